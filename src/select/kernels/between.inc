/* What select/between.h does for one pair of elements, with the same bits, for a vector of pairs.
 */
#include <float.h>

#include "select/kernels/load.inc"

enum { DOUBLES = MS_VECTOR_BYTES / sizeof(double) };

typedef float vnarrow __attribute__((vector_size(MS_VECTOR_BYTES / 2)));
typedef int32_t vnarrow_whole __attribute__((vector_size(MS_VECTOR_BYTES / 2)));

MS_INLINE vf64 choose(vi64 mask, vf64 if_set, vf64 if_clear) {
    return (vf64)((mask & (vi64)if_set) | (~mask & (vi64)if_clear));
}

/* Lane by lane, as compilers make one instruction of this, and two halves of a conversion. */
MS_INLINE vf64 doubles_at(const lane_key *elements, lane_key flip, bool is_float) {
    vf64 values = {0};
    if (KEY_BYTES == sizeof(double))
        return (vf64)vkey_load(elements);
    vnarrow_whole whole = {0};
    MS_UNROLL
    for (int lane = 0; lane < DOUBLES; lane++)
        whole[lane] = (int32_t)elements[lane];
    whole ^= is_float ? 0 : (int32_t)flip;
    MS_UNROLL
    for (int lane = 0; lane < DOUBLES; lane++)
        values[lane] = is_float ? (double)((vnarrow)whole)[lane] : (double)whole[lane];
    return is_float ? values : values - (double)flip;
}

MS_INLINE int64_t interpolate_as(char *to, ms_neighbours from, lane_key flip, bool is_float,
                                 bool widened) {
    vf64 fraction = (vf64){0} + from.fractions[0];
    int64_t i = 0;
    for (; i + DOUBLES <= from.count; i += DOUBLES) {
        const vf64 a = doubles_at((const lane_key *)from.lower + i, flip, is_float);
        const vf64 b = doubles_at((const lane_key *)from.upper + i, flip, is_float);
        if (from.fraction_step)
            memcpy(&fraction, from.fractions + i, sizeof fraction);
        const vf64 distance = b - a;
        const vf64 mean = (a + b) / 2;
        const vi64 apart = (vi64)(a < b);
        const vf64 size = (vf64)((vi64)mean & INT64_MAX) + distance;
        if (is_float && vkey_any((vkey)(apart & ~(vi64)(size <= DBL_MAX))))
            break;
        const vi64 early = (vi64)(fraction < 0.5);
        const vf64 guess = choose(early, a + distance * fraction, b - distance * (1 - fraction));
        const vi64 inside =
            (early & (vi64)(guess < mean)) | ((vi64)(fraction > 0.5) & (vi64)(guess > mean));
        const vf64 result = choose(apart, choose(inside, guess, mean), a);
        const vnarrow narrow = __builtin_convertvector(result, vnarrow);
        if (widened)
            memcpy(to + i * (int64_t)sizeof(double), &result, sizeof result);
        else
            memcpy(to + i * (int64_t)sizeof(float), &narrow, sizeof narrow);
    }
    return i;
}

static int64_t interpolate(char *to, const ms_neighbours *from, const ms_key_format *format,
                           bool widened) {
    if (format->infinity)
        return KEY_BYTES < sizeof(float)
                   ? 0
                   : interpolate_as(to, *from, 0, true, widened || KEY_BYTES == sizeof(double));
    return KEY_BYTES == sizeof(double)
               ? 0
               : interpolate_as(to, *from, (lane_key)format->flip, false, true);
}
