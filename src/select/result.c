#include "select/result.h"

#include "base/dtype.h"
#include "base/element.h"

/* For the narrower types, rounding a sum to double first never changes the final rounding. */
MS_INLINE double real_mean(double a, double b) {
    const double sum = a + b;
    return MS_UNLIKELY(isinf(sum)) ? a / 2 + b / 2 : sum / 2;
}

/* The sums of the high and the low halves are exact, so only the last addition rounds. */
MS_INLINE double integer_mean(uint64_t a, uint64_t b, int size, bool is_unsigned) {
    const uint64_t sign = is_unsigned ? 0 : (uint64_t)1 << (8 * size - 1);
    a ^= sign;
    b ^= sign;
    if (size < 8)
        return (double)(int64_t)(a + b - 2 * sign) / 2;
    const int64_t high = (int64_t)((a >> 32) + (b >> 32) - (sign >> 31));
    const int64_t low = (int64_t)((a & UINT32_MAX) + (b & UINT32_MAX));
    return (double)high * 0x1p31 + (double)low / 2;
}

typedef struct middles {
    const char *lower;
    const char *upper;
    int64_t count;
} middles;

MS_INLINE void store_real_means(char *to, int64_t step, middles from, midspan_dtype dtype,
                                int size) {
    for (int64_t i = 0; i < from.count; i++) {
        const double a = ms_load_real(from.lower + i * size, dtype, false);
        const double b = ms_load_real(from.upper + i * size, dtype, false);
        if (a < b)
            ms_store_real(to + i * step, dtype, real_mean(a, b));
        else
            memcpy(to + i * step, from.lower + i * size, (size_t)size);
    }
}

MS_INLINE void store_integer_means(char *to, int64_t step, middles from, bool is_unsigned,
                                   int size) {
    for (int64_t i = 0; i < from.count; i++)
        ms_store_real(to + i * step, MIDSPAN_FLOAT64,
                      integer_mean(ms_load_bits(from.lower + i * size, size, false),
                                   ms_load_bits(from.upper + i * size, size, false), size,
                                   is_unsigned));
}

/* Correctly rounded, and with no overflow. A lower middle that is NaN, or equals the upper one,
 * keeps its bits. */
static void store_means(char *to, int64_t step, midspan_dtype dtype, const char *lower,
                        const char *upper, int64_t count) {
    const middles from = {lower, upper, count};
    const bool is_unsigned = ms_dtype_is_unsigned(dtype);
    const size_t size = midspan_dtype_size(dtype);
    if (dtype == MIDSPAN_FLOAT16)
        store_real_means(to, step, from, MIDSPAN_FLOAT16, 2);
    else if (dtype == MIDSPAN_BFLOAT16)
        store_real_means(to, step, from, MIDSPAN_BFLOAT16, 2);
    else if (dtype == MIDSPAN_FLOAT32)
        store_real_means(to, step, from, MIDSPAN_FLOAT32, 4);
    else if (dtype == MIDSPAN_FLOAT64)
        store_real_means(to, step, from, MIDSPAN_FLOAT64, 8);
    else if (size == 1)
        store_integer_means(to, step, from, is_unsigned, 1);
    else if (size == 2)
        store_integer_means(to, step, from, is_unsigned, 2);
    else if (size == 4)
        store_integer_means(to, step, from, is_unsigned, 4);
    else
        store_integer_means(to, step, from, is_unsigned, 8);
}

void ms_store_results(const ms_key_type *type, const ms_question *question, char *to, int64_t step,
                      const char *lower, const char *upper, int64_t count) {
    if (question->mean)
        store_means(to, step, type->dtype, lower, upper, count);
    else
        type->kernels->store_elements(to, step, lower, count);
}

void ms_store_value(const ms_key_type *type, const ms_question *question, char *to, uint64_t lower,
                    int64_t upper_key) {
    char pair[2][sizeof lower];
    ms_store_bits(question->mean ? pair[0] : to, type->size, lower);
    if (!question->mean)
        return;
    ms_store_bits(pair[1], type->size, ms_element_of_key(type, upper_key));
    store_means(to, 0, type->dtype, pair[0], pair[1], 1);
}

void ms_store_result(const ms_select_job *job, ms_place place, int64_t which, ms_key_pair keys,
                     int64_t position) {
    const ms_select_plan *plan = job->plan;
    const ms_key_type *type = &plan->source.type;
    const ms_layout *layout = &plan->source.layout;
    MS_ASSERT(position < plan->question.length && (position >= 0 || !plan->question.indexed));
    const uint64_t element =
        position < 0 ? ms_element_of_key(type, keys.lower)
                     : ms_load_bits(job->x + place.x + ms_offset_of(&layout->reduced, position),
                                    type->size, type->format.swapped);
    ms_store_value(type, &plan->question, job->values + place.values + which * layout->rank_step,
                   element, keys.upper);
    if (plan->question.indexed)
        ms_store_bits(job->indices + place.indices, sizeof position, (uint64_t)position);
}
