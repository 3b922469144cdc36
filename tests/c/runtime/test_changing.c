/* An input that changes during a call gives any value, but in bounded time, with no stray access,
 * and with indices in range. */
#include <pthread.h>
#include <stdatomic.h>

#include "jobs.h"
#include "ops/selection.h"
#include "support/random.h"
#include "unit.h"

static guarded input;
static uint64_t seed = 1;

/* Every value moves far, and now and then becomes a NaN or a zero. */
static void scribble(void) {
    const uint64_t dice = random_bits(&seed);
    const uint64_t fill = (dice >> 8 & 0xFF) * 0x0101010101010101U;
    const uint64_t noise = dice % 3 ? 0x3F3F3F3F3F3F3F3FU >> dice % 5 * 8 : 0;
    for (size_t i = 0; i < input.size / sizeof fill; i++)
        ((volatile uint64_t *)input.data)[i] = fill ^ (random_bits(&seed) & noise);
}

static void open_over_input(job *j, int number, int threads) {
    open_job(j, number, threads);
    midspan_tensor *x = &j->tensors[X];
    input = guarded_alloc((size_t)(x->shape[0] * x->shape[1]) * midspan_dtype_size(x->dtype),
                          number % 2 ? GUARD_AFTER : GUARD_BEFORE);
    x->data = input.data;
    scribble();
}

static void run_and_check(const job *j, const midspan_plan *plan) {
    const guarded space = guarded_alloc(midspan_plan_workspace_size(plan), GUARD_AFTER);
    assert_int_equal(request_run(&j->request, plan, space.data, space.size), MIDSPAN_OK);
    guarded_free(space);
    const bool indexed = is_selection(j->request.operation) && j->request.tensors[INDICES];
    for (int64_t i = 0; indexed && i < j->slices; i++) {
        int64_t index;
        memcpy(&index, (char *)j->tensors[INDICES].data + i * 8, sizeof index);
        assert_in_range(index, 0, j->tensors[X].shape[*j->request.axes] - 1);
    }
}

static atomic_bool stop;

static void *keep_writing(void *unused) {
    while (!stop)
        scribble();
    return unused;
}

TEST(another_thread_keeps_writing) {
    for (int number = 0; number < JOB_COUNT; number++) {
        job j;
        midspan_plan *plan;
        pthread_t writer;
        open_over_input(&j, number, 1 + number % 2);
        assert_int_equal(request_plan(&j.request, &plan), MIDSPAN_OK);
        stop = false;
        assert_int_equal(pthread_create(&writer, NULL, keep_writing, NULL), 0);
        for (int round = 0; round < (is_selection(j.request.operation) ? 40 : 3); round++)
            run_and_check(&j, plan);
        stop = true;
        pthread_join(writer, NULL);
        midspan_plan_destroy(plan);
        guarded_free(input);
        close_job(&j);
    }
}

/* Chance may not hit the worst moments, so these kernels change the input themselves: before the
 * sample's ranks are picked, after each pass, and before a key is looked for. */
static const ms_select_kernels *real;
static int changes_left;
static int64_t screened;

static void change(void) {
    if (changes_left-- > 0)
        scribble();
}

static int64_t changing_select(const void *keys, int64_t count, int64_t rank,
                               const ms_select_scratch *scratch) {
    change();
    return real->select(keys, count, rank, scratch);
}

static bool changing_several(const void *elements, int64_t count, const ms_key_format *format,
                             const ms_rank *ranks, int64_t rank_count,
                             const ms_select_scratch *scratch, ms_key_pair *keys) {
    change();
    return real->select_several(elements, count, format, ranks, rank_count, scratch, keys);
}

static bool changing_screen(const void *elements, int64_t count, const ms_key_format *format,
                            int64_t low, int64_t high, void *kept, ms_census *census) {
    if (screened % 200000 < count)
        scribble();
    screened += count;
    return real->screen(elements, count, format, low, high, kept, census);
}

static int64_t changing_find(const void *keys, int64_t count, int64_t key, int64_t *skip) {
    change();
    return real->find(keys, count, key, skip);
}

TEST(the_input_changes_between_any_two_steps) {
    for (int round = 0; round < 4 * JOB_COUNT; round++) {
        job j;
        midspan_plan *plan;
        open_over_input(&j, round / 4, 1);
        j.request.ties = (midspan_ties)(round % 2);
        if (is_selection(j.request.operation)) {
            assert_int_equal(request_plan(&j.request, &plan), MIDSPAN_OK);
            ms_key_type *type = &((ms_selection_plan *)plan)->select.source.type;
            ms_select_kernels changing = *(real = type->kernels);
            changing.select = changing_select;
            changing.select_several = changing_several;
            changing.screen = changing_screen;
            changing.find = changing_find;
            type->kernels = &changing;
            changes_left = 10;
            screened = 0;
            run_and_check(&j, plan);
            assert_in_range(screened / ((int64_t)input.size / type->size), 0, 16 * type->size + 4);
            midspan_plan_destroy(plan);
        }
        guarded_free(input);
        close_job(&j);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_thread_keeps_writing),
        cmocka_unit_test(the_input_changes_between_any_two_steps),
    };
    return cmocka_run_group_tests(tests, prepare_jobs, NULL);
}
