/* The fuzzer's entry point, and the reading of choices. */
#include "fuzz_api.h"

#include <stdio.h>
#include <stdlib.h>

uint64_t choose_bytes(choices *from, int count) {
    uint64_t bits = 0;
    for (int i = 0; i < count && from->next < from->end; i++)
        bits |= (uint64_t)*from->next++ << 8 * i;
    return bits;
}

int64_t choose_below(choices *from, int64_t bound) {
    const int bytes = bound <= 1 << 8 ? 1 : bound <= 1 << 16 ? 2 : bound <= 1LL << 32 ? 4 : 8;
    return (int64_t)(choose_bytes(from, bytes) % (uint64_t)bound);
}

bool one_in(choices *from, int odds) {
    return choose_below(from, odds) == odds - 1;
}

int64_t choose_extreme(choices *from) {
    if (one_in(from, 4))
        return (int64_t)choose_bytes(from, 8);
    const uint64_t power = (uint64_t)1 << choose_below(from, 64);
    const uint64_t near = power + (uint64_t)(choose_below(from, 5) - 2);
    return (int64_t)(one_in(from, 4) ? -near : near);
}

void report(const char *condition, const char *file, int line) {
    (void)fprintf(stderr, "%s:%d: not true: %s\nthe latest error: %s\n", file, line, condition,
                  midspan_last_error());
    abort();
}

/* By a hash, not a choice: large inputs reach the most code, and would soon be most of the runs. */
static bool may_be_large(const uint8_t *data, size_t size) {
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++) {
        hash += data[i];
        hash = random_bits(&hash);
    }
    return hash % 256 == 1;
}

typedef struct family {
    void (*build)(scene *s, choices *from);
    void (*check)(const scene *s);
} family;

static family family_of(operation asked) {
    return is_selection(asked) ? (family){build_selection, check_selection}
           : is_of_sets(asked) ? (family){build_sets, check_sets}
           : is_sliding(asked) ? (family){build_sliding, check_sliding}
                               : (family){build_pdist, check_pdist};
}

static void check_call(scene *s, choices *from) {
    const guard_side side = (guard_side)choose_below(from, 2);
    const midspan_status status =
        one_in(from, 2) ? request_plan_and_run(&s->request, side) : request_call(&s->request);
    REQUIRE(status == s->expected);
    if (status == MIDSPAN_OK)
        family_of(s->request.operation).check(s);
    REQUIRE(is_untouched(s, status == MIDSPAN_OK));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { FAULTY = 6, GIANT = 7, KINDS_OF_INPUT };
    choices from = {data, data + size, may_be_large(data, size)};
    const int64_t kind = choose_below(&from, KINDS_OF_INPUT);
    scene s = {.request.operation = (operation)choose_below(&from, OPERATIONS),
               .giant = kind == GIANT};
    s.request.execution.threads = (int)choose_below(&from, 4);
    choose_tuning(&from, !s.giant && !from.large);
    if (s.giant) {
        check_giant(&s, &from);
        return 0;
    }
    /* The call and its fault are read from the tail, so that they outlast a change of scene. */
    choices tail = {size > 24 ? from.end - 24 : data, from.end, false};
    family_of(s.request.operation).build(&s, &from);
    remember_views(&s);
    if (kind == FAULTY && s.expected == MIDSPAN_OK)
        check_refusal(&s, &tail);
    else
        check_call(&s, &tail);
    for (role i = X; i < ROLES; i++)
        free_view(&s.views[i]);
    return 0;
}
