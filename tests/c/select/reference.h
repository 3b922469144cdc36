/* Order statistics by a stable sort. Shares no code with the library. */
#ifndef TESTS_SELECT_REFERENCE_H
#define TESTS_SELECT_REFERENCE_H

#include <midspan/midspan.h>

/* Elements travel as their bits, zero-extended. */
int element_bytes(midspan_dtype dtype);
bool is_float_type(midspan_dtype dtype);
bool is_nan_element(midspan_dtype dtype, uint64_t bits);
uint64_t infinity_bits(midspan_dtype dtype);

/* Equal as numbers, or both NaN. */
bool same_number(midspan_dtype dtype, uint64_t a, uint64_t b);

typedef struct answer {
    uint64_t value; /* float64 for a mean of integers */
    int64_t index;  /* -1 for a mean */
} answer;

/* `k` is 0 for a median. */
answer reference_select(midspan_dtype dtype, const uint64_t *slice, int64_t length, int64_t k,
                        const midspan_select_options *options);

/* The position of NumPy's quantile among `count` sorted values, from 0. */
double reference_position(midspan_quantile_method method, double q, int64_t count);

/* Whether `bits`, of type `result`, lies `fraction` of the way from one element to another. It may
 * be off by a few roundings in float64 and one in its own type; a time by half a tick. */
bool is_between(midspan_dtype dtype, uint64_t lower, uint64_t upper, double fraction,
                midspan_dtype result, uint64_t bits);

/* For a slice with elements and no NaN. Integers give float64. */
uint64_t reference_mad(midspan_dtype dtype, const uint64_t *slice, int64_t length, double scale);

/* The positions of a slice's elements in stable order, with NaN last. */
void sort_positions(midspan_dtype dtype, const uint64_t *slice, int64_t length, int64_t *order);

#endif
