#include "reference.h"

#include <math.h>
#include <string.h>

typedef struct format {
    int digits;
    int min_exponent; /* of the smallest normal number */
} format;

static format format_of(midspan_dtype dtype) {
    static const format formats[] = {[MIDSPAN_FLOAT16] = {11, -14},
                                     [MIDSPAN_BFLOAT16] = {8, -126},
                                     [MIDSPAN_FLOAT32] = {24, -126},
                                     [MIDSPAN_FLOAT64] = {53, -1022}};
    return formats[dtype];
}

static long double last_place(long double value, format f) {
    const int exponent =
        value != 0 && ilogbl(value) > f.min_exponent ? ilogbl(value) : f.min_exponent;
    return ldexpl(1, exponent - f.digits + 1);
}

long double round_to_type(long double value, midspan_dtype dtype) {
    if (!isfinite(value))
        return value;
    const format f = format_of(dtype);
    const long double rounded = rintl(value / last_place(value, f)) * last_place(value, f);
    return fabsl(rounded) >= ldexpl(1, 2 - f.min_exponent) ? copysignl(INFINITY, value) : rounded;
}

static uint16_t encode_float16(double value) {
    const unsigned sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return (uint16_t)(sign | (isnan(value) ? 0x7E00 : 0x7C00));
    const int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
    return (uint16_t)(sign |
                      (unsigned)((exponent + 14) * 1024 + (int)ldexp(fabs(value), 10 - exponent)));
}

static double decode_float16(uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

typedef union element {
    unsigned char bytes[8];
    uint16_t half;
    uint32_t word;
    float single;
    double full;
} element;

void encode(void *to, midspan_dtype dtype, bool swapped, double value) {
    element e = {.full = value};
    if (dtype != MIDSPAN_FLOAT64)
        e.single = (float)value;
    if (dtype == MIDSPAN_BOOL) /* any byte but 0 is true */
        e.bytes[0] = value != 0 ? (unsigned char)(1U << (uintptr_t)to % 8) : 0;
    if (dtype == MIDSPAN_BFLOAT16)
        e.half = (uint16_t)(e.word >> 16);
    if (dtype == MIDSPAN_FLOAT16)
        e.half = encode_float16(value);
    const size_t size = midspan_dtype_size(dtype);
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)to)[i] = e.bytes[swapped ? size - 1 - i : i];
}

double decode(const void *from, midspan_dtype dtype) {
    element e = {0};
    memcpy(&e, from, midspan_dtype_size(dtype));
    if (dtype == MIDSPAN_FLOAT16)
        return decode_float16(e.half);
    if (dtype == MIDSPAN_BFLOAT16)
        e.word = (uint32_t)e.half << 16;
    return dtype == MIDSPAN_FLOAT64 ? e.full : e.single;
}

static long double raise_to(long double base, double p) {
    if (p == 0.5)
        return sqrtl(base);
    if (p > 8 || p != floor(p))
        return base == 0 ? 0 : expl(p * logl(base));
    long double power = base;
    for (int i = 1; i < p; i++)
        power *= base;
    return power;
}

long double reference_distance(const double *a, const double *b, int64_t columns, double p,
                               const midspan_pdist_options *options) {
    long double largest = 0;
    int64_t unequal = 0;
    for (int64_t k = 0; k < columns; k++) {
        const long double d = fabsl((long double)a[k] - b[k]);
        if (isnan(d) && (options->propagate_nan || (p > 0 && isfinite(p))))
            return NAN;
        largest = d > largest ? d : largest;
        unequal += a[k] != b[k];
    }
    if (p == 0)
        return (long double)unequal;
    if (isinf(p) || isinf(largest) || largest == 0)
        return largest;
    /* Extended precision has the range for low powers as they are, which keeps exact sums exact. */
    const long double unit = p == 1 || p == 2 ? 1 : largest;
    long double sum = 0;
    for (int64_t k = 0; k < columns; k++)
        sum += raise_to(fabsl((long double)a[k] - b[k]) / unit, p);
    if (p == 2)
        return options->squared ? sum : sqrtl(sum);
    return unit * powl(sum, 1.0L / p);
}

bool is_accurate(double got, long double exact, midspan_dtype in, midspan_dtype out) {
    const long double rounded = round_to_type(exact, out);
    if (isnan(exact) || isnan(got))
        return isnan(exact) && isnan(got);
    if (isinf(got) || got == 0 || exact == 0 || isinf(exact))
        return got == rounded;
    const format f = format_of(out);
    long double allowed =
        exact * (in == MIDSPAN_FLOAT64 && out == in ? 1e-12L : 1e-5L) + last_place(0, f);
    if (f.digits < 24)
        allowed = last_place(exact, f);
    return fabsl(got - exact) <= allowed;
}
