/* One element at a time: unaligned access, byte order and the 16-bit float formats. */
#ifndef MS_BASE_ELEMENT_H
#define MS_BASE_ELEMENT_H

#include <math.h>
#include <string.h>

#include <midspan/midspan.h>

#include "base/common.h"

/* The bits of an element of `size` bytes, zero-extended. */
MS_INLINE uint64_t ms_load_bits(const void *from, int size, bool swapped) {
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    switch (size) {
    case 1:
        return *(const uint8_t *)from;
    case 2:
        memcpy(&two, from, 2);
        return swapped ? __builtin_bswap16(two) : two;
    case 4:
        memcpy(&four, from, 4);
        return swapped ? __builtin_bswap32(four) : four;
    default:
        memcpy(&eight, from, 8);
        return swapped ? __builtin_bswap64(eight) : eight;
    }
}

MS_INLINE void ms_store_bits(void *to, int size, uint64_t bits) {
    switch (size) {
    case 1:
        *(uint8_t *)to = (uint8_t)bits;
        break;
    case 2:
        memcpy(to, &(uint16_t){(uint16_t)bits}, 2);
        break;
    case 4:
        memcpy(to, &(uint32_t){(uint32_t)bits}, 4);
        break;
    default:
        memcpy(to, &bits, 8);
    }
}

typedef union {
    float value;
    uint32_t bits;
} ms_float_pun;

typedef union {
    double value;
    uint64_t bits;
} ms_double_pun;

MS_INLINE uint32_t ms_float_bits(float value) {
    return (ms_float_pun){.value = value}.bits;
}
MS_INLINE float ms_float_from_bits(uint32_t bits) {
    return (ms_float_pun){.bits = bits}.value;
}
MS_INLINE uint64_t ms_double_bits(double value) {
    return (ms_double_pun){.value = value}.bits;
}
MS_INLINE double ms_double_from_bits(uint64_t bits) {
    return (ms_double_pun){.bits = bits}.value;
}

MS_INLINE float ms_bfloat16_to_float(uint16_t bits) {
    return ms_float_from_bits((uint32_t)bits << 16);
}

MS_INLINE float ms_float16_to_float(uint16_t bits) {
    const uint32_t sign = (uint32_t)(bits & 0x8000U) << 16;
    const uint32_t magnitude = bits & 0x7FFFU;
    if (magnitude >= 0x7C00U)
        return ms_float_from_bits(sign | 0x7F800000U | (magnitude << 13));
    if (magnitude < 0x0400U)
        return ms_float_from_bits(sign | ms_float_bits((float)magnitude * 0x1p-24F));
    return ms_float_from_bits(sign | ((magnitude << 13) + ((127U - 15U) << 23)));
}

/* Rounds once, to nearest even, to a 16-bit format with `fraction` bits after the point. */
MS_INLINE uint16_t ms_double_to_half(double value, int fraction) {
    const int bias = (1 << (14 - fraction)) - 1;
    const uint32_t infinity = (uint32_t)(2 * bias + 1) << fraction;
    const uint32_t sign = (uint32_t)(ms_double_bits(value) >> 48) & 0x8000U;
    if (isnan(value))
        return (uint16_t)(sign | infinity | (1U << (fraction - 1)));
    const int64_t exponent = ms_max((int64_t)(ms_double_bits(fabs(value)) >> 52) - 1023, 1 - bias);
    if (exponent > bias)
        return (uint16_t)(sign | infinity);
    /* Adding a number whose last place is the format's makes the hardware do the rounding. */
    const uint64_t anchor = (uint64_t)(exponent - fraction + 52 + 1023) << 52;
    const uint64_t steps = ms_double_bits(fabs(value) + ms_double_from_bits(anchor)) - anchor;
    return (uint16_t)(sign | (((uint64_t)(exponent + bias - 1) << fraction) + steps));
}

/* The exact value of an element of a float type, or of a boolean. */
MS_INLINE double ms_load_real(const void *from, midspan_dtype dtype, bool swapped) {
    switch (dtype) {
    case MIDSPAN_BOOL:
        return *(const char *)from != 0;
    case MIDSPAN_FLOAT16:
        return ms_float16_to_float((uint16_t)ms_load_bits(from, 2, swapped));
    case MIDSPAN_BFLOAT16:
        return ms_bfloat16_to_float((uint16_t)ms_load_bits(from, 2, swapped));
    case MIDSPAN_FLOAT32:
        return ms_float_from_bits((uint32_t)ms_load_bits(from, 4, swapped));
    default:
        return ms_double_from_bits(ms_load_bits(from, 8, swapped));
    }
}

/* Stores the element of a float type that is nearest to `value`. */
MS_INLINE void ms_store_real(void *to, midspan_dtype dtype, double value) {
    switch (dtype) {
    case MIDSPAN_FLOAT16:
        ms_store_bits(to, 2, ms_double_to_half(value, 10));
        break;
    case MIDSPAN_BFLOAT16:
        ms_store_bits(to, 2, ms_double_to_half(value, 7));
        break;
    case MIDSPAN_FLOAT32:
        ms_store_bits(to, 4, ms_float_bits((float)value));
        break;
    default:
        ms_store_bits(to, 8, ms_double_bits(value));
    }
}

#endif
