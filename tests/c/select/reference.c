#include "reference.h"

#include <math.h>
#include <stdlib.h>

/* 113 bits: a sum rounded to this and then to any element type is correctly rounded. */
#ifdef __SIZEOF_FLOAT128__
typedef __float128 quad;
#else
typedef long double quad;
#endif

int element_bytes(midspan_dtype dtype) {
    static const int sizes[] = {0, 2, 2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 1, 8};
    return sizes[dtype];
}

bool is_float_type(midspan_dtype dtype) {
    return dtype <= MIDSPAN_FLOAT64;
}

static int fraction_bits(midspan_dtype dtype) {
    static const int fractions[] = {0, 10, 7, 23, 52};
    return fractions[dtype];
}

static uint64_t sign_bit(midspan_dtype dtype) {
    return (uint64_t)1 << (8 * element_bytes(dtype) - 1);
}

uint64_t infinity_bits(midspan_dtype dtype) {
    return sign_bit(dtype) - ((uint64_t)1 << fraction_bits(dtype));
}

static double real_value(midspan_dtype dtype, uint64_t bits) {
    const int places = fraction_bits(dtype);
    const uint64_t one = (uint64_t)1 << places;
    const uint64_t fraction = bits % one;
    const int exponent = (int)(bits % sign_bit(dtype) / one);
    const int top = (int)(infinity_bits(dtype) / one);
    double magnitude = fraction ? NAN : INFINITY;
    if (exponent == 0)
        magnitude = ldexp((double)fraction, 1 - top / 2 - places);
    else if (exponent < top)
        magnitude = ldexp((double)(one + fraction), exponent - top / 2 - places);
    return bits & sign_bit(dtype) ? -magnitude : magnitude;
}

static __int128 integer_value(midspan_dtype dtype, uint64_t bits) {
    const bool negative =
        (dtype <= MIDSPAN_INT64 || dtype == MIDSPAN_TIME64) && (bits & sign_bit(dtype));
    return negative ? (__int128)bits - 2 * (__int128)sign_bit(dtype) : (__int128)bits;
}

bool is_nan_element(midspan_dtype dtype, uint64_t bits) {
    if (dtype == MIDSPAN_TIME64)
        return bits == sign_bit(dtype);
    return is_float_type(dtype) && isnan(real_value(dtype, bits));
}

typedef struct entry {
    __int128 integer; /* for a float, whether it is NaN */
    double real;
    int64_t index;
} entry;

static entry entry_of(midspan_dtype dtype, uint64_t bits, int64_t index) {
    if (dtype == MIDSPAN_TIME64 && is_nan_element(dtype, bits))
        return (entry){(__int128)1 << 64, 0, index};
    if (!is_float_type(dtype))
        return (entry){integer_value(dtype, bits), 0, index};
    const double real = real_value(dtype, bits);
    return isnan(real) ? (entry){1, 0, index} : (entry){0, real, index};
}

static int compare_values(const entry *a, const entry *b) {
    if (a->integer != b->integer)
        return a->integer < b->integer ? -1 : 1;
    return (a->real > b->real) - (a->real < b->real);
}

static int compare_stably(const void *left, const void *right) {
    const entry *a = left;
    const entry *b = right;
    const int order = compare_values(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

bool same_number(midspan_dtype dtype, uint64_t a, uint64_t b) {
    const entry left = entry_of(dtype, a, 0);
    const entry right = entry_of(dtype, b, 0);
    return compare_values(&left, &right) == 0;
}

/* By bisection over the bit patterns; a tie goes to the even one. */
static uint64_t nearest_element(midspan_dtype dtype, quad value) {
    if (isnan((double)value))
        return infinity_bits(dtype) + 1;
    const quad magnitude = value < 0 ? -value : value;
    uint64_t bits = 0;
    for (uint64_t step = sign_bit(dtype) / 2; step > 0; step /= 2)
        if (real_value(dtype, bits + step) <= magnitude)
            bits += step;
    const quad below = real_value(dtype, bits);
    const quad above = bits + 1 == infinity_bits(dtype) ? 2 * below - real_value(dtype, bits - 1)
                                                        : real_value(dtype, bits + 1);
    const quad halfway = (below + above) / 2;
    bits += magnitude > halfway || (magnitude == halfway && bits % 2);
    return value < 0 ? bits | sign_bit(dtype) : bits;
}

static uint64_t mean_of(midspan_dtype dtype, const entry *lower, const entry *upper) {
    if (is_float_type(dtype))
        return nearest_element(dtype, ((quad)lower->real + upper->real) / 2);
    if (dtype == MIDSPAN_TIME64)
        return (uint64_t)((lower->integer + upper->integer) / 2);
    return nearest_element(MIDSPAN_FLOAT64, (quad)(lower->integer + upper->integer) / 2);
}

answer reference_select(midspan_dtype dtype, const uint64_t *slice, int64_t length, int64_t k,
                        const midspan_select_options *options) {
    entry *sorted = malloc((size_t)length * sizeof *sorted);
    if (!sorted)
        abort();
    int64_t numbers = 0;
    for (int64_t i = 0; i < length; i++) {
        sorted[i] = entry_of(dtype, slice[i], i);
        numbers += !is_nan_element(dtype, slice[i]);
    }
    qsort(sorted, (size_t)length, sizeof *sorted, compare_stably);

    const bool first_nan = k == 0 && (options->skip_nan ? numbers == 0 : numbers < length);
    int64_t rank = first_nan ? numbers : k ? k - 1 : (numbers - 1) / 2;
    answer result;
    if (options->even == MIDSPAN_EVEN_MEAN && !first_nan) {
        result = (answer){mean_of(dtype, &sorted[rank], &sorted[numbers / 2]), -1};
    } else {
        while (options->ties == MIDSPAN_TIES_FIRST && rank > 0 &&
               compare_values(&sorted[rank - 1], &sorted[rank]) == 0)
            rank--;
        result = (answer){slice[sorted[rank].index], sorted[rank].index};
    }
    free(sorted);
    return result;
}

static entry *sorted_entries(midspan_dtype dtype, const uint64_t *slice, int64_t length) {
    entry *sorted = malloc((size_t)(length + 1) * sizeof *sorted);
    if (!sorted)
        abort();
    for (int64_t i = 0; i < length; i++)
        sorted[i] = entry_of(dtype, slice[i], i);
    qsort(sorted, (size_t)length, sizeof *sorted, compare_stably);
    return sorted;
}

void sort_positions(midspan_dtype dtype, const uint64_t *slice, int64_t length, int64_t *order) {
    entry *sorted = sorted_entries(dtype, slice, length);
    for (int64_t i = 0; i < length; i++)
        order[i] = sorted[i].index;
    free(sorted);
}

static double unclamped_position(midspan_quantile_method method, double q, double n) {
    const double linear = (n - 1) * q;
    const double step = n * q - 1;
    switch (method) {
    case MIDSPAN_QUANTILE_LINEAR:
        return linear;
    case MIDSPAN_QUANTILE_LOWER:
        return floor(linear);
    case MIDSPAN_QUANTILE_HIGHER:
        return ceil(linear);
    case MIDSPAN_QUANTILE_NEAREST:
        return nearbyint(linear);
    case MIDSPAN_QUANTILE_MIDPOINT:
        return (floor(linear) + ceil(linear)) / 2;
    case MIDSPAN_QUANTILE_INVERTED_CDF:
        return ceil(step);
    case MIDSPAN_QUANTILE_AVERAGED_INVERTED_CDF:
        return (ceil(step) + floor(step + 1)) / 2;
    case MIDSPAN_QUANTILE_CLOSEST_OBSERVATION:
        return nearbyint(n * q) - 1;
    case MIDSPAN_QUANTILE_INTERPOLATED_INVERTED_CDF:
        return step;
    case MIDSPAN_QUANTILE_HAZEN:
        return n * q + 0.5 - 1;
    case MIDSPAN_QUANTILE_WEIBULL:
        return n * q + q - 1;
    case MIDSPAN_QUANTILE_MEDIAN_UNBIASED:
        return n * q + (1.0 / 3 + q * (1 - 1.0 / 3 - 1.0 / 3)) - 1;
    default:
        return n * q + (0.375 + q / 4) - 1;
    }
}

double reference_position(midspan_quantile_method method, double q, int64_t count) {
    return fmin(fmax(unclamped_position(method, q, (double)count), 0), (double)(count - 1));
}

static quad value_of(midspan_dtype dtype, uint64_t bits) {
    return is_float_type(dtype) ? (quad)real_value(dtype, bits) : (quad)integer_value(dtype, bits);
}

static quad size_of(quad value) {
    return value < 0 ? -value : value;
}

bool is_between(midspan_dtype dtype, uint64_t lower, uint64_t upper, double fraction,
                midspan_dtype result, uint64_t bits) {
    const quad a = value_of(dtype, lower);
    const quad b = fraction > 0 ? value_of(dtype, upper) : a;
    const quad got = value_of(result, bits);
    const bool infinite = isinf((double)a) || isinf((double)b);
    const quad exact = a == b            ? a
                       : infinite        ? a + b
                       : fraction == 0.5 ? (a + b) / 2
                                         : a + (b - a) * fraction;
    if (!is_float_type(result))
        return size_of(got - exact) <= (a == b ? 0 : 0.5 + 0x1p-40);
    if (a == b || infinite || fraction == 0.5)
        return same_number(result, bits, nearest_element(result, exact));
    const quad slack = (size_of(a) + size_of(b)) * 0x1p-52 + 0x1p-1074;
    return got >=
               value_of(result, nearest_element(result, exact - slack < a ? a : exact - slack)) &&
           got <= value_of(result, nearest_element(result, exact + slack > b ? b : exact + slack));
}

/* Bisection is too slow for every deviation. Rounding a difference to float64 first is harmless. */
static double rounded_difference(midspan_dtype dtype, double a, double b) {
    const double size = fabs(a - b);
    if (dtype == MIDSPAN_FLOAT64 || isinf(size) || size == 0)
        return size;
    const double last_place =
        fmax(ldexp(1, ilogb(size) - fraction_bits(dtype)), real_value(dtype, 1));
    const double rounded = nearbyint(size / last_place) * last_place;
    return rounded > real_value(dtype, infinity_bits(dtype) - 1) ? INFINITY : rounded;
}

uint64_t reference_mad(midspan_dtype dtype, const uint64_t *slice, int64_t length, double scale) {
    entry *sorted = sorted_entries(dtype, slice, length);
    const entry *lower = &sorted[(length - 1) / 2];
    const entry *upper = &sorted[length / 2];
    const bool is_float = is_float_type(dtype);
    const double centre = is_float ? real_value(dtype, mean_of(dtype, lower, upper)) : 0;
    const __int128 twice_centre = lower->integer + upper->integer;
    for (int64_t i = 0; isfinite(centre) && i < length; i++) {
        const __int128 twice = 2 * sorted[i].integer - twice_centre;
        sorted[i].integer = twice < 0 ? -twice : twice;
        sorted[i].real = is_float ? rounded_difference(dtype, sorted[i].real, centre) : 0;
    }
    qsort(sorted, (size_t)length, sizeof *sorted, compare_stably);
    const __int128 four_times = lower->integer + upper->integer;
    const double mad =
        is_float ? real_value(dtype, mean_of(dtype, lower, upper)) : (double)four_times / 4;
    free(sorted);
    if (dtype != MIDSPAN_TIME64)
        return nearest_element(is_float ? dtype : MIDSPAN_FLOAT64,
                               isfinite(centre) ? mad / scale : NAN);
    if (scale == 1)
        return (uint64_t)(four_times / 4);
    const double whole = floor(mad / scale);
    return whole >= 0x1p63 ? INT64_MAX : (uint64_t)whole + (mad / scale - whole > 0.5);
}
