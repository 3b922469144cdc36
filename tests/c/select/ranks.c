/* Lists of ranks through the engine's own interface, against a sort: in every regime, on every
 * instruction set, with ranks that depend on each slice's count. `quick` thins the cases. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "select/engine.h"
#include "support/guarded.h"
#include "support/random.h"

enum { MOST_RANKS = 101, WHOLE = 1000 };

/* Rank i lies shares[i] / WHOLE of the way from the least value to the largest. */
typedef struct scene {
    midspan_dtype dtype;
    int64_t slices;
    bool interleaved;
    ms_question question;
    int64_t shares[MOST_RANKS];
    double *values; /* slice after slice; every type holds them, and their means, exactly */
    double *expected;
    int64_t *positions;
} scene;

static uint64_t seed = 1;

static int64_t roll(int64_t bound) {
    return random_below(&seed, bound);
}

static ms_rank rule(const void *context, int64_t which, int64_t kept) {
    const scene *s = context;
    const int64_t scaled = (kept - 1) * s->shares[which];
    return (ms_rank){scaled / WHOLE, s->question.mean && scaled % WHOLE != 0 ? 0.5 : 0};
}

static int by_share(const void *a, const void *b) {
    return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

/* Of pointers to values: stable, with NaN last. */
static int by_value(const void *left, const void *right) {
    const double *a = *(const double *const *)left;
    const double *b = *(const double *const *)right;
    if (!isnan(*a) != !isnan(*b))
        return isnan(*a) ? 1 : -1;
    return *a < *b ? -1 : *a > *b ? 1 : (a > b) - (a < b);
}

static void expect(scene *s, int64_t slice, const double **order) {
    const ms_question *q = &s->question;
    const double *values = s->values + slice * q->length;
    int64_t numbers = 0;
    for (int64_t i = 0; i < q->length; i++) {
        order[i] = values + i;
        numbers += !isnan(values[i]);
    }
    qsort((void *)order, (size_t)q->length, sizeof *order, by_value);
    const int64_t kept = q->nan_rule == MS_NAN_LAST ? q->length : numbers;
    const bool spoilt = kept == 0 || (q->nan_rule == MS_NAN_WINS && numbers < q->length);
    for (int64_t which = 0; which < q->ranks; which++) {
        const ms_rank rank = spoilt ? (ms_rank){numbers, 0} : rule(s, which, kept);
        const double lower = *order[rank.index];
        const double upper = *order[rank.index + ms_is_between(rank)];
        s->expected[which * s->slices + slice] = (lower + upper) / 2;
        s->positions[slice] = order[rank.index] - values;
    }
}

static void put(char *to, midspan_dtype dtype, double value) {
    if (dtype == MIDSPAN_FLOAT64)
        *(double *)to = value;
    else if (dtype == MIDSPAN_FLOAT32)
        *(float *)to = (float)value;
    else if (dtype == MIDSPAN_INT16)
        *(int16_t *)to = (int16_t)value;
    else
        *(uint8_t *)to = (uint8_t)value;
}

static double get(const char *from, midspan_dtype dtype) {
    if (dtype == MIDSPAN_FLOAT64 || dtype == MIDSPAN_FLOAT32)
        return dtype == MIDSPAN_FLOAT64 ? *(const double *)from : *(const float *)from;
    return dtype == MIDSPAN_INT16 ? *(const int16_t *)from : *(const uint8_t *)from;
}

static void fill(scene *s, char *x) {
    const int64_t size = (int64_t)midspan_dtype_size(s->dtype);
    const int64_t length = s->question.length;
    const int64_t span = (int64_t)1 << (size == 1 ? 8 : size == 2 ? 16 : 22);
    for (int64_t slice = 0; slice < s->slices; slice++) {
        const int64_t step = roll(3) ? 1 : (span - 1) / 3; /* ties, with the type's limits */
        const int64_t nans = size < 4 || roll(2) ? 0 : roll(12);
        for (int64_t i = 0; i < length; i++) {
            const int64_t number = roll((span - 1) / step + 1) * step - (size == 1 ? 0 : span / 2);
            const double value = roll(10) < nans ? NAN : (double)number;
            s->values[slice * length + i] = value;
            put(x + (s->interleaved ? i * s->slices + slice : slice * length + i) * size, s->dtype,
                value);
        }
    }
}

static midspan_dtype result_type(const scene *s) {
    return s->question.mean && midspan_dtype_size(s->dtype) < 4 ? MIDSPAN_FLOAT64 : s->dtype;
}

static void plan_scene(ms_select_plan *plan, midspan_plan *owner, const scene *s,
                       ms_select_tuning tuning) {
    const int64_t size = (int64_t)midspan_dtype_size(s->dtype);
    const int64_t out = (int64_t)midspan_dtype_size(result_type(s));
    const int64_t length = s->question.length;
    plan->question = s->question;
    plan->question.widened = result_type(s) != s->dtype;
    plan->source = (ms_source){
        ms_key_type_of(s->dtype, false, tuning.isa),
        {.slices = s->slices,
         .rank_step = s->slices * out,
         .kept = {1, {{s->slices, {s->interleaved ? size : length * size, out, .indices = 8}}}},
         .reduced = {1, {{length, {.x = s->interleaved ? s->slices * size : size}}}}}};
    ms_schedule_select(plan, owner, &tuning);
}

static void check(const scene *s, const char *x, ms_select_tuning tuning) {
    ms_select_plan plan;
    midspan_plan owner = {.threads = 1 + (int)roll(3)};
    plan_scene(&plan, &owner, s, tuning);
    if (plan.regime != tuning.regime)
        return;
    /* As if the workspace held only some of the bands. */
    if (plan.regime == MS_SELECT_STREAM && roll(2))
        plan.stream.search.bands = 1 + roll(plan.stream.search.bands);
    /* As if the keys crowded into few bins. */
    if (plan.regime == MS_SELECT_STREAM && roll(2))
        plan.stream.bins.room >>= roll(12);
    if (roll(4) == 0)
        plan.stream.bins.count = 0;
    if (roll(2))
        plan.stream.search.shared_keys = 1;
    const int64_t results = s->slices * s->question.ranks;
    const size_t size = midspan_dtype_size(result_type(s));
    const guarded work = guarded_alloc((size_t)owner.scratch_bytes, GUARD_AFTER);
    const guarded values = guarded_alloc((size_t)results * size, GUARD_AFTER);
    const guarded indices = guarded_alloc((size_t)s->slices * sizeof(int64_t), GUARD_AFTER);
    memset(values.data, 0x5A, values.size);
    ms_run_select(&(ms_select_job){&plan,
                                   s,
                                   {.x = x},
                                   values.data,
                                   indices.data,
                                   work.data,
                                   .team = &(ms_team){.threads = plan.threads}});
    for (int64_t i = 0; i < results; i++) {
        const double value = get(values.data + (size_t)i * size, result_type(s));
        if ((value == s->expected[i] || (isnan(value) && isnan(s->expected[i]))) &&
            (!s->question.indexed || ((int64_t *)indices.data)[i] == s->positions[i]))
            continue;
        printf("%s regime %d, type %d, %" PRId64 " x %" PRId64 ", %" PRId64
               " ranks: result %" PRId64 " is %g, not %g, or its index is wrong\n",
               ms_isa_name(tuning.isa), tuning.regime, s->dtype, s->slices, s->question.length,
               s->question.ranks, i, value, s->expected[i]);
        exit(EXIT_FAILURE);
    }
    guarded_free(work);
    guarded_free(values);
    guarded_free(indices);
}

static void try_scene(midspan_dtype dtype, int64_t length, int64_t slices) {
    const int64_t ranks = (int64_t[]){1, 1, 2, 3, 9, MOST_RANKS}[roll(6)];
    const bool indexed = ranks == 1 && roll(2);
    scene s = {dtype, slices, roll(2),
               .question = {length, ranks, rule, (ms_nan_rule)roll(3), .indexed = indexed,
                            .stable = indexed}};
    /* The mean of a number and a NaN is not defined. */
    s.question.mean = !indexed && s.question.nan_rule != MS_NAN_LAST && roll(2);
    for (int64_t i = 0; i < ranks; i++)
        s.shares[i] = roll(5) ? roll(WHOLE) : roll(2) * WHOLE;
    qsort(s.shares, (size_t)ranks, sizeof *s.shares, by_share);
    s.values = calloc((size_t)(slices * length), sizeof *s.values);
    s.expected = calloc((size_t)(slices * ranks), sizeof *s.expected);
    s.positions = calloc((size_t)slices, sizeof *s.positions);
    const double **order = (const double **)calloc((size_t)length, sizeof *order);
    if (!s.values || !s.expected || !s.positions || !order)
        abort();
    const guarded x =
        guarded_alloc((size_t)(slices * length) * midspan_dtype_size(dtype), GUARD_AFTER);
    fill(&s, x.data);
    for (int64_t slice = 0; slice < slices; slice++)
        expect(&s, slice, order);
    for (ms_isa isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++)
        for (int way = 0; way < 4 && ms_isa_available(isa); way++) {
            const ms_select_regime regimes[] = {MS_SELECT_LANES, MS_SELECT_ROWS, MS_SELECT_STREAM,
                                                MS_SELECT_STREAM};
            check(&s, x.data, (ms_select_tuning){isa, regimes[way], way == 3});
        }
    guarded_free(x);
    free(s.values);
    free(s.expected);
    free(s.positions);
    free((void *)order);
}

static void the_workspace_keeps_to_its_limit(midspan_dtype dtype) {
    for (int i = 0; i < 5000; i++) {
        const scene s = {dtype, 1 + roll((int64_t)1 << roll(20)), roll(2),
                         .question = {1 + roll((int64_t)1 << roll(34)),
                                      1 + roll((int64_t)1 << roll(16)), .rule = rule}};
        ms_select_plan plan;
        midspan_plan owner = {.threads = 1 << roll(8)};
        plan_scene(&plan, &owner, &s, ms_usual_tuning());
        const int64_t eighth = s.slices * s.question.length * plan.source.type.size / 8;
        if (owner.scratch_bytes > ms_max(eighth, 16 << 20) + (int64_t)owner.threads * (2 << 20)) {
            printf("%" PRId64 " ranks of %" PRId64 " x %" PRId64 " take %" PRId64 " bytes\n",
                   s.question.ranks, s.slices, s.question.length, owner.scratch_bytes);
            exit(EXIT_FAILURE);
        }
    }
}

int main(int argc, char **argv) {
    static const midspan_dtype types[] = {MIDSPAN_UINT8, MIDSPAN_INT16, MIDSPAN_FLOAT32,
                                          MIDSPAN_FLOAT64};
    const int rounds = argc > 1 && strcmp(argv[1], "quick") == 0 ? 1 : 5;
    for (int round = 0; round < 4 * rounds; round++) {
        const midspan_dtype dtype = types[round % 4];
        for (int i = 0; i < 12; i++) {
            try_scene(dtype, 1 + roll(i % 2 ? 20 : 260), 1 + roll(i % 4 ? 12 : 70));
            try_scene(dtype, 1 + roll(3000), 1 + roll(3));
        }
        try_scene(dtype, 60000 + roll(30000), 1 + roll(3));
        try_scene(dtype, 132000 + roll(10000), 1); /* enough for a second thread */
        the_workspace_keeps_to_its_limit(dtype);
    }
    return EXIT_SUCCESS;
}
