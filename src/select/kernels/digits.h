/* Radix selection among bytes. Wider keys are reduced to these first, as a vector holds most. */
#ifndef MS_SELECT_KERNELS_DIGITS_H
#define MS_SELECT_KERNELS_DIGITS_H

#include "select/kernels.h"
#include "simd/vector.h"

/* The digits from `low` to `high`. */
typedef struct ms_digit_range {
    int low;
    int high;
    ms_census census;
} ms_digit_range;

/* Halves the range that holds `rank`, a counting pass at a time, until it is one digit or holds
 * `enough` at most. Prefetches `ahead_per_digit` bytes for each digit, unless `ahead` is 0. */
ms_digit_range MS_FOR_TARGET(ms_narrow_digits)(const int8_t *digits, int64_t count, int64_t rank,
                                               int64_t enough, uintptr_t ahead,
                                               uintptr_t ahead_per_digit);

/* Where the first digit from `low` to `high` is, in a whole number of vectors. There must be one.
 */
int64_t MS_FOR_TARGET(ms_first_digit)(const int8_t *digits, int low, int high);

enum { MS_LOCATED_DIGITS = 64 * MS_VECTOR_BYTES }; /* a vector for each bit of a word */

/* Lists, in any order, where the digits from `low` to `high` are, and returns their number.
 * `count` is a whole number of vectors, MS_LOCATED_DIGITS at most. */
int64_t MS_FOR_TARGET(ms_locate_digits)(const int8_t *digits, int64_t count, int low, int high,
                                        uint16_t *places);

#endif
