/* Quantiles, the MAD, masks, counts and times against a sort: in every regime, on every instruction
 * set, and with the same bits in all. `quick` thins the cases. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ops/selection.h"
#include "support/guarded.h"
#include "support/random.h"
#include "trial.h"

enum { RANK = 3, MOST_Q = 150 };

typedef enum statistic { MEDIAN, QUANTILE, MAD } statistic;

/* An input or output, indexed as x is. An output's first axis is for q. */
typedef struct array {
    midspan_tensor tensor;
    int64_t shape[RANK + 1], strides[RANK + 1];
    guarded memory;
} array;

typedef struct scene {
    statistic statistic;
    int64_t shape[RANK];
    unsigned reduced;
    int axes[RANK];
    int64_t slices, length, q_count;
    double q[MOST_Q], scale;
    midspan_quantile_method method;
    bool indexed;
    midspan_select_options options;
    array x, where, mask, values, indices, counts;
} scene;

static uint64_t seed = 1;

static int64_t roll(int64_t bound) {
    return random_below(&seed, bound);
}

/* Lays out the array's shape with its axes in any order, direction and spacing. */
static void place(array *a, midspan_dtype dtype, int rank, bool tidy) {
    const int turn = tidy ? 0 : (int)roll(rank);
    int64_t span = element_bytes(dtype);
    int64_t low = 0;
    int64_t high = span;
    for (int i = rank - 1; i >= 0; i--) {
        const int axis = (i + turn) % rank;
        span *= !tidy && roll(8) == 0 ? 2 : 1;
        a->strides[axis] = !tidy && roll(6) == 0 ? -span : span;
        *(a->strides[axis] < 0 ? &low : &high) += a->strides[axis] * (a->shape[axis] - 1);
        span *= a->shape[axis];
    }
    a->memory = guarded_alloc((size_t)(high - low), roll(3) ? GUARD_AFTER : GUARD_BEFORE);
    a->tensor = (midspan_tensor){a->memory.data - low, dtype, rank, a->shape, a->strides, 0};
}

static char *address(const scene *s, const array *a, int64_t which, int64_t slice,
                     int64_t position) {
    const int first = a->tensor.rank - RANK;
    char *at = (char *)a->tensor.data + (first > 0 ? which * a->strides[0] : 0);
    for (int axis = RANK - 1; axis >= 0 && axis + first >= 0; axis--) {
        int64_t *rest = s->reduced >> axis & 1 ? &position : &slice;
        at += a->shape[axis + first] > 1 ? *rest % s->shape[axis] * a->strides[axis + first] : 0;
        *rest /= s->shape[axis];
    }
    return at;
}

static uint64_t bits_at(const scene *s, const array *a, int64_t which, int64_t slice,
                        int64_t position) {
    return read_bits(address(s, a, which, slice, position), element_bytes(a->tensor.dtype),
                     a->tensor.flags);
}

static void make_x(scene *s, midspan_dtype dtype, bool tidy) {
    memcpy(s->x.shape, s->shape, sizeof s->shape);
    place(&s->x, dtype, RANK, tidy);
    s->x.tensor.flags = roll(10) ? 0 : MIDSPAN_BYTE_SWAPPED;
    const trial look = {dtype, .pattern = (pattern)roll(PATTERN_COUNT), .seed = random_bits(&seed)};
    for (int64_t slice = 0; slice < s->slices; slice++)
        for (int64_t i = 0; i < s->length; i++) {
            const uint64_t bits = pattern_bits(&look, i, s->length, &seed);
            const bool nat =
                dtype == MIDSPAN_TIME64 && look.pattern > RARE_NANS && bits << 1 == ~(uint64_t)1;
            write_bits(address(s, &s->x, 0, slice, i), element_bytes(dtype), s->x.tensor.flags,
                       nat ? (uint64_t)INT64_MIN : bits);
        }
}

static const midspan_tensor *make_mask(const scene *s, array *mask, bool keep_if, bool tidy) {
    const int rank = roll(4) ? RANK : 1 + (int)roll(RANK);
    for (int axis = 0; axis < rank; axis++)
        mask->shape[axis] = roll(6) ? s->shape[axis + RANK - rank] : 1;
    place(mask, MIDSPAN_BOOL, rank, tidy);
    const int64_t kept = (int64_t[]){900, 900, 500, 500, 30, 1000, 0}[roll(7)];
    for (size_t i = 0; i < mask->memory.size; i++)
        mask->memory.data[i] = (char)((roll(1000) < kept) == keep_if ? 1 << roll(8) : 0);
    return &mask->tensor;
}

static const midspan_tensor *make_output(const scene *s, array *a, midspan_dtype dtype,
                                         bool listed) {
    a->shape[0] = s->q_count;
    for (int axis = 0; axis < RANK; axis++)
        a->shape[listed + axis] = s->reduced >> axis & 1 ? 1 : s->shape[axis];
    place(a, dtype, RANK + listed, roll(2));
    return &a->tensor;
}

static bool picks(midspan_quantile_method method) {
    return (method >= MIDSPAN_QUANTILE_LOWER && method <= MIDSPAN_QUANTILE_NEAREST) ||
           method == MIDSPAN_QUANTILE_INVERTED_CDF ||
           method == MIDSPAN_QUANTILE_CLOSEST_OBSERVATION;
}

static void choose_question(scene *s, midspan_dtype dtype) {
    const bool listed = s->statistic == QUANTILE;
    s->method = roll(3) ? (midspan_quantile_method)roll(13) : MIDSPAN_QUANTILE_LINEAR;
    s->scale = (double[]){1, 1, MIDSPAN_MAD_NORMAL, 3}[roll(4)];
    s->options.skip_nan = roll(2);
    s->options.ties = (midspan_ties)roll(2);
    s->options.even = s->statistic == MEDIAN ? (midspan_even)roll(2) : MIDSPAN_EVEN_LOWER;
    const bool mean = listed ? !picks(s->method) : s->statistic == MAD || s->options.even;
    s->indexed = !mean && s->options.axis_count != 2 && roll(2);
    s->q_count = !listed ? 1 : (int64_t[]){1, 2, 3, 5, 20, MOST_Q}[roll(s->indexed ? 3 : 6)];
    for (int64_t i = 0; i < s->q_count; i++)
        s->q[i] = roll(2) ? random_unit(&seed) : (double)roll(9) / 8;
    const bool widened =
        dtype != MIDSPAN_TIME64 && ((mean && !is_float_type(dtype)) || (listed && roll(4) == 0));
    make_output(s, &s->values, widened ? MIDSPAN_FLOAT64 : dtype, listed);
    make_output(s, &s->indices, MIDSPAN_INT64, listed);
    make_output(s, &s->counts, roll(3) ? MIDSPAN_INT64 : MIDSPAN_BOOL, false);
    const bool has_nan = is_float_type(s->values.tensor.dtype) || dtype == MIDSPAN_TIME64;
    if (roll(3) == 0 || (!has_nan && (s->options.where || s->options.mask)))
        s->options.counts = &s->counts.tensor;
}

/* The elements of a slice that take part. */
typedef struct subset {
    uint64_t *bits;
    int64_t *places; /* in the whole slice */
    int64_t *order;
    int64_t count, numbers;
} subset;

static void gather(const scene *s, int64_t slice, subset *kept) {
    kept->count = kept->numbers = 0;
    for (int64_t i = 0; i < s->length; i++) {
        const uint64_t bits = bits_at(s, &s->x, 0, slice, i);
        const bool nan = is_nan_element(s->x.tensor.dtype, bits);
        if ((s->options.where && !bits_at(s, &s->where, 0, slice, i)) ||
            (s->options.mask && bits_at(s, &s->mask, 0, slice, i)) || (nan && s->options.skip_nan))
            continue;
        kept->numbers += !nan;
        kept->bits[kept->count] = bits;
        kept->places[kept->count++] = i;
    }
    sort_positions(s->x.tensor.dtype, kept->bits, kept->count, kept->order);
}

static bool result_is_right(const scene *s, const subset *kept, int64_t which, int64_t slice) {
    const midspan_dtype dtype = s->x.tensor.dtype;
    const midspan_dtype result = s->values.tensor.dtype;
    const uint64_t value = bits_at(s, &s->values, which, slice, 0);
    const int64_t index = (int64_t)bits_at(s, &s->indices, which, slice, 0);
    if (kept->numbers < kept->count || kept->count == 0) {
        const int64_t first_nan = kept->count ? kept->places[kept->order[kept->numbers]] : 0;
        const bool has_nan = is_float_type(result) || result == MIDSPAN_TIME64;
        return (has_nan ? is_nan_element(result, value) : value == 0) &&
               (!s->indexed || index == first_nan);
    }
    if (s->statistic == MAD)
        return same_number(result, value, reference_mad(dtype, kept->bits, kept->count, s->scale));
    if (s->options.even)
        return same_number(result, value,
                           reference_select(dtype, kept->bits, kept->count, 0, &s->options).value);
    const double position = s->statistic == MEDIAN
                                ? floor((double)(kept->count - 1) / 2)
                                : reference_position(s->method, s->q[which], kept->count);
    int64_t rank = (int64_t)position;
    const uint64_t lower = kept->bits[kept->order[rank]];
    const uint64_t upper = kept->bits[kept->order[(int64_t)ceil(position)]];
    if (!is_between(dtype, lower, upper, position - (double)rank, result, value))
        return false;
    while (s->indexed && !s->options.ties && rank > 0 &&
           same_number(dtype, kept->bits[kept->order[rank - 1]], lower))
        rank--;
    return !s->indexed || (index == kept->places[kept->order[rank]] &&
                           (result != dtype || value == kept->bits[kept->order[rank]]));
}

static bool all_are_right(const scene *s) {
    subset kept = {calloc((size_t)s->length, 8), calloc((size_t)s->length, 8),
                   .order = calloc((size_t)s->length, 8)};
    if (!kept.bits || !kept.places || !kept.order)
        abort();
    bool right = true;
    for (int64_t slice = 0; right && slice < s->slices; slice++) {
        gather(s, slice, &kept);
        const int64_t count = s->counts.tensor.dtype == MIDSPAN_BOOL ? kept.count > 0 : kept.count;
        right = !s->options.counts || (int64_t)bits_at(s, &s->counts, 0, slice, 0) == count;
        for (int64_t which = 0; right && which < s->q_count; which++)
            right = result_is_right(s, &kept, which, slice);
        if (!right)
            printf("slice %" PRId64 ", which keeps %" PRId64 ", is wrong\n", slice, kept.count);
    }
    free(kept.bits);
    free(kept.places);
    free(kept.order);
    return right;
}

static void *data_of(const midspan_tensor *tensor) {
    return tensor ? tensor->data : NULL;
}

/* False if the regime does not take the scene. */
static bool run(scene *s, ms_select_tuning tuning) {
    ms_selection_plan fixed;
    ms_selection_plan *plan = &fixed;
    const midspan_tensor *x = &s->x.tensor;
    const midspan_tensor *values = &s->values.tensor;
    const midspan_tensor *indices = s->indexed ? &s->indices.tensor : NULL;
    s->options.execution.threads = 1 + (int)roll(3);
    midspan_status status =
        s->statistic == MEDIAN ? ms_plan_median(plan, x, values, indices, &s->options, tuning)
        : s->statistic == MAD  ? ms_plan_mad(plan, x, s->scale, values, &s->options, tuning)
                               : ms_plan_quantile(&plan, x, s->q, s->q_count, s->method, values,
                                                  indices, &s->options, tuning);
    const bool taken = status == MIDSPAN_OK && plan->select.regime == tuning.regime;
    if (taken) {
        const guarded work = guarded_alloc(midspan_plan_workspace_size(&plan->base), GUARD_AFTER);
        memset(s->values.memory.data, 0x5A, s->values.memory.size);
        memset(s->indices.memory.data, 0x5A, s->indices.memory.size);
        memset(s->counts.memory.data, 0x5A, s->counts.memory.size);
        status = midspan_run_select_masked(&plan->base, x->data, data_of(s->options.where),
                                           data_of(s->options.mask), values->data, data_of(indices),
                                           data_of(s->options.counts), work.data, work.size);
        guarded_free(work);
    }
    if (status != MIDSPAN_OK) {
        puts(midspan_last_error());
        exit(EXIT_FAILURE);
    }
    if (plan != &fixed)
        midspan_plan_destroy(&plan->base);
    return taken;
}

static uint64_t hash_of_outputs(const scene *s) {
    const guarded *outputs[] = {&s->values.memory, &s->indices.memory, &s->counts.memory};
    uint64_t hash = 0;
    for (int i = 0; i < 3; i++)
        for (size_t at = 0; at < outputs[i]->size; at++)
            hash = (hash ^ (uint8_t)outputs[i]->data[at]) * 0x100000001B3U;
    return hash;
}

static void run_every_way(scene *s) {
    static const ms_select_tuning ways[] = {{.regime = MS_SELECT_ROWS},
                                            {.regime = MS_SELECT_ROWS, .unlucky = true},
                                            {.regime = MS_SELECT_LANES},
                                            {.regime = MS_SELECT_STREAM},
                                            {.regime = MS_SELECT_STREAM, .unlucky = true}};
    uint64_t first_hash = 0;
    int runs = 0;
    for (ms_isa isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++)
        for (int way = 0, count = ms_isa_available(isa) ? 5 : 0; way < count; way++) {
            if (!run(s, (ms_select_tuning){isa, ways[way].regime, ways[way].unlucky}))
                continue;
            const bool first = runs++ == 0;
            first_hash = first ? hash_of_outputs(s) : first_hash;
            if (first ? all_are_right(s) : hash_of_outputs(s) == first_hash)
                continue;
            printf("%s way %d: statistic %d of type %d, %" PRId64 " x %" PRId64 ", %" PRId64
                   " q by method %d, skip %d, indexed %d, where %d, mask %d: %s\n",
                   ms_isa_name(isa), way, s->statistic, s->x.tensor.dtype, s->slices, s->length,
                   s->q_count, s->method, s->options.skip_nan, s->indexed, !!s->options.where,
                   !!s->options.mask, all_are_right(s) ? "other bits" : "wrong");
            exit(EXIT_FAILURE);
        }
}

/* About this many slices of about this length. */
static void try_scene(midspan_dtype dtype, int64_t slices, int64_t length) {
    scene s = {(statistic)(roll(2) ? QUANTILE : roll(2) * MAD), .reduced = 1 + (unsigned)roll(7),
               .slices = 1, .length = 1};
    s.options.axes = s.axes;
    const int short_axis = (int)roll(RANK);
    for (int i = 0; i < RANK; i++) {
        const int axis = (short_axis + i) % RANK;
        const bool reduced = s.reduced >> axis & 1;
        bool last = true;
        for (int later = i + 1; later < RANK; later++)
            last &= (s.reduced >> (short_axis + later) % RANK & 1) != reduced;
        int64_t *made = reduced ? &s.length : &s.slices;
        *made *= s.shape[axis] = last ? ms_ceil_div(reduced ? length : slices, *made) : 1 + roll(3);
    }
    for (int axis = 0; axis < RANK; axis++)
        if (s.reduced >> axis & 1)
            s.axes[s.options.axis_count++] = axis;
    const bool tidy = roll(2);
    make_x(&s, dtype, tidy);
    s.options.where = roll(3) ? NULL : make_mask(&s, &s.where, true, tidy);
    s.options.mask = roll(3) ? NULL : make_mask(&s, &s.mask, false, tidy);
    choose_question(&s, dtype);
    run_every_way(&s);
    const array *arrays[] = {&s.x, &s.where, &s.mask, &s.values, &s.indices, &s.counts};
    for (int i = 0; i < 6; i++)
        if (arrays[i]->memory.data)
            guarded_free(arrays[i]->memory);
}

int main(int argc, char **argv) {
    const int rounds = argc < 2 ? 6 : strcmp(argv[1], "quick") == 0 ? 1 : 100;
    for (int round = 0; round < rounds; round++)
        for (midspan_dtype dtype = MIDSPAN_FLOAT16; dtype <= MIDSPAN_TIME64; dtype++) {
            if (dtype == MIDSPAN_BOOL)
                continue;
            for (int i = 0; i < 4; i++) {
                try_scene(dtype, 1 + roll(80), 1 + roll(20));
                try_scene(dtype, 1 + roll(i ? 12 : 70), 1 + roll(270));
                try_scene(dtype, 1 + roll(3), 1 + roll(3000));
            }
            if (roll(3) == 0)
                try_scene(dtype, 1 + roll(2), 70000 + roll(30000));
        }
    return EXIT_SUCCESS;
}
