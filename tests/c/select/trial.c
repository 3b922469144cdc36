#include "trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ops/selection.h"
#include "support/guarded.h"
#include "support/random.h"

uint64_t pattern_bits(const trial *test, int64_t i, int64_t length, uint64_t *seed) {
    const uint64_t sign = (uint64_t)1 << (8 * element_bytes(test->dtype) - 1);
    const bool is_float = is_float_type(test->dtype);
    const uint64_t top = is_float ? infinity_bits(test->dtype) : sign - 1;
    const uint64_t noise = random_bits(seed);
    const uint64_t any = is_float ? (noise & sign) | random_bits(seed) % (top + 1) : noise;
    const uint64_t nan = (noise & sign) | (is_float ? top + 1 + noise % (sign - 1 - top) : top);
    const uint64_t extremes[] = {top, top - 1, sign | top, sign | (top - 1), sign, sign + 1, 0};
    const int64_t roll = random_below(seed, 1000);
    switch (test->pattern) {
    case SORTED:
        return (uint64_t)((unsigned __int128)top * (uint64_t)i / (uint64_t)length);
    case REVERSED:
        return (uint64_t)((unsigned __int128)top * (uint64_t)(length - i) / (uint64_t)length);
    case CONSTANT:
        return extremes[test->seed % 7];
    case TWO_VALUES:
        return 5 + (test->seed % 2 ? noise % 2 : (uint64_t)i % 2 * 90);
    case ORGAN_PIPE:
        return (uint64_t)(i < length - i ? i : length - i) % top;
    case PERIODIC:
        return (uint64_t)i % (2U << test->seed % 6);
    case ONE_OUTLIER:
        return i == length / 3 ? top - 1 : 7;
    case AROUND_ZERO:
        return (noise & sign) | (uint64_t)roll % 3;
    case BELL:
        return (noise & sign) |
               (top - top / 4 * (test->seed % 3) - any % (top / 32) * (uint64_t)roll / 1000);
    case ONE_SIDED:
        return roll < (int64_t)(test->seed % 900)
                   ? 0
                   : (test->seed & sign) + (top + 1 - is_float - any % 200 % top);
    case CLUSTERED:
        return top / 2 + (any % (top / 2) >> roll % (8 * element_bytes(test->dtype)));
    case EXTREMES:
        return extremes[roll % 7];
    case RARE_NANS:
        return random_below(seed, 2 * length) == 0 ? nan : any;
    case SOME_NANS:
        return roll < 200 ? nan : any & (sign | 0x0F);
    case MOSTLY_NANS:
        return roll < 900 || test->seed % 4 == 0 ? nan : any;
    default:
        return any;
    }
}

static bool is_reduced(const trial *test, int axis) {
    return test->reduced >> axis & 1;
}

static int64_t count_along(const trial *test, bool reduced) {
    int64_t count = 1;
    for (int axis = 0; axis < test->rank; axis++)
        count *= is_reduced(test, axis) == reduced ? test->shape[axis] : 1;
    return count;
}

int64_t slice_length(const trial *test) {
    return count_along(test, true);
}

static int64_t offset_along(const trial *test, bool reduced, int64_t index) {
    int64_t offset = 0;
    for (int axis = test->rank - 1; axis >= 0; axis--)
        if (is_reduced(test, axis) == reduced) {
            offset += index % test->shape[axis] * test->strides[axis];
            index /= test->shape[axis];
        }
    return offset;
}

uint64_t read_bits(const char *from, int size, bool swapped) {
    const bool big_endian = (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != swapped;
    uint64_t bits = 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | (uint8_t)from[big_endian ? i : size - 1 - i];
    return bits;
}

void write_bits(char *to, int size, bool swapped, uint64_t bits) {
    const bool big_endian = (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != swapped;
    for (int i = 0; i < size; i++, bits >>= 8)
        to[big_endian ? size - 1 - i : i] = (char)bits;
}

/* A tensor whose first or last byte touches a guard page. */
typedef struct placed {
    midspan_tensor tensor;
    int64_t shape[TRIAL_RANK];
    int64_t strides[TRIAL_RANK];
    guarded memory;
} placed;

static void place(placed *result, midspan_dtype dtype, int rank, uint64_t seed) {
    int64_t low = 0;
    int64_t high = element_bytes(dtype);
    for (int axis = 0; axis < rank; axis++)
        *(result->strides[axis] < 0 ? &low : &high) +=
            result->strides[axis] * (result->shape[axis] - 1);
    result->memory = guarded_alloc((size_t)(high - low), seed % 3 ? GUARD_AFTER : GUARD_BEFORE);
    result->tensor =
        (midspan_tensor){result->memory.data - low, dtype, rank, result->shape, result->strides, 0};
}

static void place_output(placed *result, const trial *test, midspan_dtype dtype) {
    int rank = 0;
    for (int axis = 0; axis < test->rank; axis++)
        if (test->keep_axes || !is_reduced(test, axis))
            result->shape[rank++] = is_reduced(test, axis) ? 1 : test->shape[axis];
    int64_t stride = test->output_spacing * element_bytes(dtype);
    for (int axis = rank - 1; axis >= 0; axis--) {
        result->strides[axis] = stride;
        stride *= result->shape[axis];
    }
    place(result, dtype, rank, test->seed);
}

static uint64_t output_at(const placed *output, const trial *test, int64_t slice) {
    const int size = element_bytes(output->tensor.dtype);
    return read_bits((char *)output->tensor.data + slice * test->output_spacing * size, size,
                     false);
}

typedef struct bench {
    const trial *test;
    int64_t slices;
    int64_t length;
    int axes[TRIAL_RANK];
    midspan_select_options options;
    placed x, values, indices;
    uint64_t *elements; /* slice after slice */
    answer *expected;
    int runs;
} bench;

static void prepare_input(bench *b) {
    const trial *test = b->test;
    const int size = element_bytes(test->dtype);
    memcpy(b->x.shape, test->shape, sizeof test->shape);
    memcpy(b->x.strides, test->strides, sizeof test->strides);
    place(&b->x, test->dtype, test->rank, test->seed);
    b->x.tensor.flags = test->swapped ? MIDSPAN_BYTE_SWAPPED : 0;
    uint64_t seed = test->seed;
    /* Elements may overlap, so all are written before any is read back. */
    for (int reading = 0; reading < 2; reading++)
        for (int64_t slice = 0; slice < b->slices; slice++) {
            char *start = (char *)b->x.tensor.data + offset_along(test, false, slice);
            for (int64_t i = 0; i < b->length; i++) {
                char *element = start + offset_along(test, true, i);
                if (reading)
                    b->elements[slice * b->length + i] = read_bits(element, size, test->swapped);
                else
                    write_bits(element, size, test->swapped,
                               pattern_bits(test, i, b->length, &seed));
            }
        }
}

static bool is_in_slice(const bench *b, int64_t slice, uint64_t bits) {
    for (int64_t i = 0; i < b->length; i++)
        if (b->elements[slice * b->length + i] == bits)
            return true;
    return false;
}

/* With no index, any of several equal elements will do, so long as every run picks the same. */
static bool slice_is_right(bench *b, int64_t slice) {
    const trial *test = b->test;
    answer *expected = &b->expected[slice];
    const uint64_t value = output_at(&b->values, test, slice);
    const int64_t index = test->indexed ? (int64_t)output_at(&b->indices, test, slice) : -1;
    if (!test->indexed && b->runs == 0 &&
        same_number(b->values.tensor.dtype, value, expected->value) &&
        (test->even == MIDSPAN_EVEN_MEAN || is_in_slice(b, slice, value)))
        expected->value = value;
    if (value == expected->value && (!test->indexed || index == expected->index))
        return true;
    printf("slice %" PRId64 ": %" PRIx64 " at %" PRId64 ", not %" PRIx64 " at %" PRId64 "\n", slice,
           value, index, expected->value, expected->index);
    return false;
}

static void describe(const trial *test, ms_select_tuning tuning) {
    printf("%s regime %d unlucky %d: type %d pattern %d k %" PRId64 " skip %d even %d ties %d "
           "indexed %d swapped %d seed %" PRIu64 "\n",
           ms_isa_name(tuning.isa), tuning.regime, tuning.unlucky, test->dtype, test->pattern,
           test->k, test->skip_nan, test->even, test->ties, test->indexed, test->swapped,
           test->seed);
    for (int axis = 0; axis < test->rank; axis++)
        printf("  axis %d: length %" PRId64 " stride %" PRId64 "%s\n", axis, test->shape[axis],
               test->strides[axis], is_reduced(test, axis) ? " reduced" : "");
}

static bool run_passes(bench *b, ms_select_tuning tuning) {
    const trial *test = b->test;
    ms_selection_plan plan;
    b->options.execution.threads = 1 + b->runs % test->threads;
    const midspan_tensor *indices = test->indexed ? &b->indices.tensor : NULL;
    midspan_status status =
        test->k
            ? ms_plan_kthvalue(&plan, &b->x.tensor, test->k, &b->values.tensor, indices,
                               &b->options, tuning)
            : ms_plan_median(&plan, &b->x.tensor, &b->values.tensor, indices, &b->options, tuning);
    if (status == MIDSPAN_OK && tuning.regime == MS_SELECT_LANES &&
        plan.select.regime != MS_SELECT_LANES)
        return true;
    if (status == MIDSPAN_OK) {
        const guarded work = guarded_alloc(midspan_plan_workspace_size(&plan.base), GUARD_AFTER);
        memset(b->values.memory.data, 0x5A, b->values.memory.size);
        memset(b->indices.memory.data, 0x5A, b->indices.memory.size);
        status =
            midspan_run_select(&plan.base, b->x.tensor.data, b->values.tensor.data,
                               test->indexed ? b->indices.tensor.data : NULL, work.data, work.size);
        guarded_free(work);
    }
    bool right = status == MIDSPAN_OK;
    if (!right)
        puts(midspan_last_error());
    for (int64_t slice = 0; right && slice < b->slices; slice++)
        right = slice_is_right(b, slice);
    if (!right)
        describe(test, tuning);
    b->runs++;
    return right;
}

static bool every_run_passes(bench *b) {
    static const ms_select_tuning ways[] = {
        {.regime = MS_SELECT_AUTO},   {.regime = MS_SELECT_LANES},
        {.regime = MS_SELECT_ROWS},   {.regime = MS_SELECT_ROWS, .unlucky = true},
        {.regime = MS_SELECT_STREAM}, {.regime = MS_SELECT_STREAM, .unlucky = true}};
    /* Asking the processor is slow in a virtual machine. */
    static unsigned available;
    if (!available)
        for (ms_isa isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++)
            available |= (unsigned)ms_isa_available(isa) << isa;
    for (ms_isa isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++)
        for (size_t i = 0; available >> isa & 1 && i < sizeof ways / sizeof *ways; i++)
            if (!run_passes(b, (ms_select_tuning){isa, ways[i].regime, ways[i].unlucky}))
                return false;
    return true;
}

bool trial_passes(const trial *test) {
    bench b = {.test = test, .slices = count_along(test, false), .length = slice_length(test)};
    b.options = (midspan_select_options){
        .axes = b.axes, .skip_nan = test->skip_nan, .even = test->even, .ties = test->ties};
    for (int axis = 0; axis < test->rank; axis++)
        if (is_reduced(test, axis))
            b.axes[b.options.axis_count++] = test->seed % 2 ? axis : axis - test->rank;
    b.elements = calloc((size_t)(b.slices * b.length), sizeof *b.elements);
    b.expected = calloc((size_t)b.slices, sizeof *b.expected);
    if (!b.elements || !b.expected)
        abort();
    prepare_input(&b);
    const bool widened = test->even == MIDSPAN_EVEN_MEAN && !is_float_type(test->dtype);
    place_output(&b.values, test, widened ? MIDSPAN_FLOAT64 : test->dtype);
    place_output(&b.indices, test, MIDSPAN_INT64);
    for (int64_t slice = 0; slice < b.slices; slice++)
        b.expected[slice] = reference_select(test->dtype, b.elements + slice * b.length, b.length,
                                             test->k, &b.options);
    /* A write to the input faults. */
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (mprotect(b.x.memory.mapping + page, b.x.memory.mapped - 2 * page, PROT_READ) != 0)
        abort();
    const bool passed = every_run_passes(&b);
    guarded_free(b.x.memory);
    guarded_free(b.values.memory);
    guarded_free(b.indices.memory);
    free(b.elements);
    free(b.expected);
    return passed;
}
