#include "window/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ops/sliding.h"
#include "support/guarded.h"
#include "support/random.h"

enum { MOST_SORTED_VALUES = 30000, FEWEST_WINDOWS = 6 };

typedef struct array {
    guarded memory;
    midspan_tensor tensor;
    int64_t shape[TRIAL_RANK], strides[TRIAL_RANK];
} array;

static int64_t product(const int64_t *lengths, int rank) {
    int64_t count = 1;
    for (int a = 0; a < rank; a++)
        count *= lengths[a];
    return count;
}

static void open_array(array *to, int rank, const int64_t *shape, midspan_dtype dtype,
                       const int64_t *strides, guard_side side) {
    int64_t low = 0, high = element_bytes(dtype);
    for (int a = 0; a < rank; a++) {
        to->shape[a] = shape[a];
        to->strides[a] = strides[a];
        *(strides[a] < 0 ? &low : &high) += strides[a] * (shape[a] - 1);
    }
    to->memory = guarded_alloc((size_t)(high - low), side);
    to->tensor = (midspan_tensor){to->memory.data - low, dtype, rank, to->shape, to->strides, 0};
}

static char *element_at(const array *from, int64_t flat) {
    char *place = from->tensor.data;
    for (int a = from->tensor.rank - 1; a >= 0; flat /= from->tensor.shape[a--])
        place += flat % from->tensor.shape[a] * from->strides[a];
    return place;
}

/* Folds a position back one bounce at a time. -1 is the constant, or a gap. */
static int64_t fold(int64_t at, int64_t length, midspan_border mode) {
    while (at < 0 || at >= length) {
        if (mode == MIDSPAN_BORDER_CONSTANT)
            return -1;
        if (mode == MIDSPAN_BORDER_NEAREST || length == 1)
            at = at < 0 ? 0 : length - 1;
        else if (mode == MIDSPAN_BORDER_WRAP)
            at += at < 0 ? length : -length;
        else if (mode == MIDSPAN_BORDER_REFLECT)
            at = at < 0 ? -1 - at : 2 * length - 1 - at;
        else
            at = at < 0 ? -at : 2 * length - 2 - at;
    }
    return at;
}

/* The row-major index of a window's member, or -1. */
static int64_t member_of(const sliding_trial *test, int64_t centre, int64_t member) {
    const trial *input = &test->input;
    int64_t flat = 0, scale = 1;
    for (int a = input->rank - 1; a >= 0; a--) {
        const int64_t side = test->size[a], length = input->shape[a];
        const int64_t back = test->rolling && !test->center ? side - 1 : side / 2;
        const int64_t at = fold(centre % length - back + member % side, length,
                                test->rolling ? MIDSPAN_BORDER_CONSTANT : test->mode);
        if (at < 0)
            return -1;
        flat += at * scale;
        scale *= length;
        centre /= length;
        member /= side;
    }
    return flat;
}

static midspan_dtype result_type(const sliding_trial *test) {
    return test->rolling && !is_float_type(test->input.dtype) ? MIDSPAN_FLOAT64 : test->input.dtype;
}

static uint64_t expected_at(const sliding_trial *test, const array *x, uint64_t cval,
                            int64_t centre, uint64_t *window) {
    const midspan_dtype dtype = test->input.dtype;
    const int64_t members = product(test->size, test->input.rank);
    int64_t count = 0;
    for (int64_t member = 0; member < members; member++) {
        const int64_t flat = member_of(test, centre, member);
        window[count] =
            flat < 0 ? cval
                     : read_bits(element_at(x, flat), element_bytes(dtype), test->input.swapped);
        count += !is_nan_element(dtype, window[count]) && (flat >= 0 || !test->rolling);
    }
    if (count < (test->rolling && test->min_count ? test->min_count : members))
        return infinity_bits(result_type(test)) + 1;
    const midspan_select_options options = {.even = test->rolling ? MIDSPAN_EVEN_MEAN
                                                                  : MIDSPAN_EVEN_LOWER};
    return reference_select(dtype, window, count, test->rolling ? 0 : count / 2 + 1, &options)
        .value;
}

static void describe(const sliding_trial *test, ms_window_tuning tuning) {
    const trial *input = &test->input;
    printf("%s on %s, regime %d: type %d, pattern %d, mode %d, min_count %" PRId64
           ", center %d, blocks of %" PRId64 ", seed %" PRIu64 ";",
           test->rolling ? "rolling" : "filter", ms_isa_name(tuning.isa), (int)tuning.regime,
           (int)input->dtype, (int)input->pattern, (int)test->mode, test->min_count, test->center,
           test->block_keys, input->seed);
    for (int a = 0; a < input->rank; a++)
        printf(" (%" PRId64 " long, step %" PRId64 ", side %" PRId64 ")", input->shape[a],
               input->strides[a], test->size[a]);
    printf("\n");
}

static bool matches_reference(const sliding_trial *test, const array *x, uint64_t cval,
                              const array *out) {
    const int64_t count = product(out->shape, test->input.rank);
    const int64_t skipped = test->range.start * product(out->shape + 1, test->input.rank - 1);
    const int64_t members = product(test->size, test->input.rank);
    const int64_t checks = ms_min(count, FEWEST_WINDOWS + MOST_SORTED_VALUES / (members + 20));
    uint64_t *window = malloc((size_t)members * sizeof *window);
    uint64_t seed = test->input.seed;
    bool right = window;
    for (int64_t i = 0; i < checks && right; i++) {
        const int64_t centre = checks == count ? i
                               : i < 2         ? i * (count - 1)
                                               : random_below(&seed, count);
        const uint64_t wanted = expected_at(test, x, cval, skipped + centre, window);
        const uint64_t found =
            read_bits(element_at(out, centre), element_bytes(out->tensor.dtype), false);
        right = same_number(out->tensor.dtype, wanted, found);
        if (!right)
            printf("output %" PRId64 " is %" PRIx64 ", not %" PRIx64 "\n", centre, found, wanted);
    }
    free(window);
    return right;
}

/* Gives the regime that ran, or MS_WINDOW_AUTO if the forced one does not apply. */
static ms_window_regime run(const sliding_trial *test, const array *x, uint64_t cval,
                            const array *out, ms_window_tuning tuning) {
    const midspan_execution execution = {.threads = tuning.regime ? test->input.threads : 1};
    char element[sizeof cval];
    write_bits(element, element_bytes(test->input.dtype), false, cval);
    const midspan_range *range = test->range.stop ? &test->range : NULL;
    ms_sliding_plan plan;
    midspan_status status =
        test->rolling ? ms_plan_rolling_median(
                            &plan, &x->tensor, test->size[test->axis], test->axis, &out->tensor,
                            &(midspan_rolling_options){test->min_count, test->center,
                                                       .range = range, .execution = execution},
                            tuning)
                      : ms_plan_median_filter(
                            &plan, &x->tensor, test->size, &out->tensor,
                            &(midspan_filter_options){test->mode, .cval_element = element,
                                                      .range = range, .execution = execution},
                            tuning);
    if (status == MIDSPAN_OK && tuning.regime && plan.window.regime != tuning.regime)
        return MS_WINDOW_AUTO;
    if (status == MIDSPAN_OK) {
        const guarded workspace =
            guarded_alloc(midspan_plan_workspace_size(&plan.base), GUARD_AFTER);
        status = midspan_run_sliding(&plan.base, x->tensor.data, out->tensor.data, workspace.data,
                                     workspace.size);
        guarded_free(workspace);
    }
    if (status != MIDSPAN_OK) {
        printf("%s\n", midspan_last_error());
        describe(test, tuning);
        exit(EXIT_FAILURE);
    }
    return plan.window.regime;
}

static void open_output(array *out, const sliding_trial *test, guard_side side) {
    const trial *input = &test->input;
    int64_t strides[TRIAL_RANK] = {0};
    int64_t step = element_bytes(result_type(test)) * input->output_spacing;
    int64_t shape[TRIAL_RANK];
    memcpy(shape, input->shape, sizeof shape);
    if (test->range.stop)
        shape[0] = test->range.stop - test->range.start;
    for (int a = input->rank - 1; a >= 0; step *= shape[a--])
        strides[a] = step;
    open_array(out, input->rank, shape, result_type(test), strides, side);
}

/* Cores read a whole box for every few windows. */
static bool is_affordable(const sliding_trial *test, ms_window_regime regime) {
    int64_t longest = 1;
    for (int a = 0; a < test->input.rank; a++)
        longest = ms_max(longest, test->size[a]);
    const int64_t windows = test->block_keys ? 1 : ms_max(longest / 3, 1);
    return regime != MS_WINDOW_CORES ||
           product(test->input.shape, test->input.rank) <= 100 * windows;
}

bool sliding_trial_passes(const sliding_trial *test, int *runs) {
    const trial *input = &test->input;
    const int64_t count = product(input->shape, input->rank);
    uint64_t seed = input->seed;
    const guard_side side = (guard_side)random_below(&seed, 2);
    array x, first, out;
    open_array(&x, input->rank, input->shape, input->dtype, input->strides, side);
    x.tensor.flags = input->swapped ? MIDSPAN_BYTE_SWAPPED : 0;
    for (int64_t i = 0; i < count; i++)
        write_bits(element_at(&x, i), element_bytes(input->dtype), input->swapped,
                   pattern_bits(input, i, count, &seed));
    char element[sizeof seed];
    write_bits(element, element_bytes(input->dtype), false,
               pattern_bits(input, count / 2, count, &seed));
    const uint64_t cval = read_bits(element, element_bytes(input->dtype), false);

    open_output(&first, test, side);
    open_output(&out, test, side);
    ms_window_tuning tuning = {.isa = ms_isa_default()};
    run(test, &x, cval, &first, tuning);
    bool right = matches_reference(test, &x, cval, &first);
    for (int way = 0; way < MS_ISA_COUNT * MS_WINDOW_REGIME_COUNT && right; way++) {
        tuning =
            (ms_window_tuning){(ms_isa)(way % MS_ISA_COUNT), (ms_window_regime)(way / MS_ISA_COUNT),
                               test->block_keys, test->tile_side};
        if (!tuning.regime || !ms_isa_available(tuning.isa) || !is_affordable(test, tuning.regime))
            continue;
        memset(out.memory.data, GUARD_FILL, out.memory.size);
        if (run(test, &x, cval, &out, tuning) == MS_WINDOW_AUTO)
            continue;
        runs[tuning.regime]++;
        right = memcmp(out.memory.data, first.memory.data, out.memory.size) == 0;
        if (!right && matches_reference(test, &x, cval, &out))
            printf("the bits differ from the first run's\n");
    }
    if (!right)
        describe(test, tuning);
    guarded_free(x.memory);
    guarded_free(first.memory);
    guarded_free(out.memory);
    return right;
}
