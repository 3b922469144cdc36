#include "simd/real.h"

#include <tgmath.h>

#include "checks.h"
#include "simd/power.h"
#include "support/random.h"

static const double EPSILON = MS_REAL_BITS == 32 ? FLT_EPSILON : DBL_EPSILON;

/* Over every exponent, or near 1, or an edge. NaNs are quiet. */
static vreal any_reals(uint64_t *seed) {
    static const real edges[] = {0,        (real)-0.0, 1,        -1,        REAL_MIN / 4,
                                 REAL_MIN, REAL_MAX,   INFINITY, -INFINITY, NAN};
    vreal values = {0};
    for (int i = 0; i < LANES; i++) {
        const int64_t kind = random_below(seed, 4);
        const int reach = kind == 1 ? REAL_BIAS + REAL_FRACTION : 20;
        const int exponent = (int)random_below(seed, 2 * reach) - reach;
        values[i] = kind ? ldexp((real)(2 * random_unit(seed) - 1), exponent)
                         : edges[random_below(seed, sizeof edges / sizeof *edges)];
    }
    return values;
}

static bool same(real a, real b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* Either zero will do. */
static bool equal(real a, real b) {
    return a == b || same(a, b);
}

static void check_arithmetic(vreal a, vreal b, vreal c) {
    const vmask less = a < b;
    real copy[LANES + 1];
    vr_store(copy + 1, a);
    for (int i = 0; i < LANES; i++) {
        const real fused = vr_fma(a, b, c)[i];
        EXPECT(same(copy[i + 1], a[i]) && same(vr_load(copy + 1)[i], a[i]));
        EXPECT(equal(vr_splat(a[0])[i], a[0]));
        EXPECT(same(fused, fma(a[i], b[i], c[i])) || same(fused, a[i] * b[i] + c[i]));
        EXPECT(same(vr_sub_aside(a, b)[i], a[i] - b[i]));
        EXPECT(same(vr_sqrt(a)[i], sqrt(a[i])));
        EXPECT(same(vr_abs(a)[i], fabs(a[i])));
        EXPECT(same(vr_from_bits((vmask)a)[i], a[i]));
        EXPECT(same(vr_keep(less, c)[i], a[i] < b[i] ? c[i] : 0));
        EXPECT(same(vr_select(less, b, c)[i], a[i] < b[i] ? b[i] : c[i]));
        EXPECT(vr_is_finite(a)[i] == (isfinite(a[i]) ? -1 : 0));
        EXPECT((vr_lanes_set(less) >> i & 1) == (a[i] < b[i]));
        for (int shift = 0; shift < MS_REAL_BITS; shift += 8)
            EXPECT((int)(vr_byte_counts((vbits)a)[i] >> shift & 255) ==
                   __builtin_popcount(((vbits)a)[i] >> shift & 255));
    }
    EXPECT((uint64_t)vr_lanes_set(less) >> LANES == 0);
}

static void check_extremes_and_tallies(vreal a, vreal b) {
    const vtally nothing = {0};
    const vtally unequal = vr_tally_unequal(vr_tally_unequal(nothing, a, b), a, a);
    const vtally alike = vr_tally_same_bits(vr_tally_same_bits(nothing, a, b), a, a);
    for (int i = 0; i < LANES; i++) {
        const real larger = fmax(fabs(a[i]), fabs(b[i]));
        EXPECT(
            same(vr_max_nan(vr_abs(a), vr_abs(b))[i], isnan(a[i]) || isnan(b[i]) ? NAN : larger));
        EXPECT(vr_from_tally(unequal)[i] == (real)((a[i] != b[i]) + (isnan(a[i]) != 0)));
        EXPECT(vr_from_tally(alike)[i] == (real)(1 + (((vmask)a)[i] == ((vmask)b)[i])));
        if (isnan(b[i]))
            continue;
        EXPECT(equal(vr_min(a, b)[i], fmin(a[i], b[i])));
        EXPECT(equal(vr_max(a, b)[i], fmax(a[i], b[i])));
        EXPECT(same(vr_max_abs(vr_abs(b), a)[i], larger));
    }
}

static void check_across_lanes(uint64_t *seed) {
    vbits counts = {0};
    real sum = 0;
    for (int i = 0; i < LANES; i++) {
        counts[i] = (real_bits)random_below(seed, ((int64_t)1 << REAL_FRACTION) / LANES);
        sum += (real)counts[i];
        EXPECT(vr_from_count(counts)[i] == (real)counts[i]);
    }
    EXPECT(vr_sum(vr_from_count(counts)) == sum);
    vquad rows[QUAD_LANES] = {{0}};
    for (int i = 0; i < QUAD_LANES * QUAD_LANES; i++)
        rows[i / QUAD_LANES][i % QUAD_LANES] = (real)i;
    vq_transpose(rows);
    for (int i = 0; i < QUAD_LANES * QUAD_LANES; i++)
        EXPECT(rows[i % QUAD_LANES][i / QUAD_LANES] == (real)i);
}

/* The fits are off by up to two epsilons, and a few roundings follow. */
static void check_powers(vreal a, uint64_t *seed) {
    vreal y = {0};
    for (int i = 0; i < LANES; i++)
        y[i] = (real)((2 * random_unit(seed) - 1) * (REAL_BIAS - 3));
    const vreal x = vr_abs(a);
    const vlog logarithm = vr_log2(x);
    const vlog normal = vr_log2_normal(x);
    const vreal whole = vr_round(y);
    for (int i = 0; i < LANES; i++) {
        const double rest = y[i] - whole[i];
        EXPECT(whole[i] == rint(y[i]));
        EXPECT(vr_polynomial(whole, (const real[]){2, -3, 5}, 3)[i] ==
               (2 * whole[i] - 3) * whole[i] + 5);
        EXPECT(vr_scale(vr_splat(1.25F), whole)[i] == ldexp((real)1.25, (int)whole[i]));
        EXPECT(fabs(vr_exp2_rest(y - whole)[i] / exp2(rest) - 1) <= 4 * EPSILON);
        EXPECT(fabs(vr_exp2(y)[i] / exp2((double)y[i]) - 1) <= 4 * EPSILON);
        EXPECT(vr_exp2_rest(vr_splat(0))[i] == 1);
        if (x[i] == 0 || !isfinite(x[i]))
            continue;
        const double mantissa = ldexp((double)x[i], -(int)logarithm.whole[i]);
        EXPECT(logarithm.whole[i] == rint(logarithm.whole[i]) && fabs(logarithm.rest[i]) < 0.501);
        EXPECT(fabs(logarithm.rest[i] - log2(mantissa)) <= 2 * EPSILON);
        EXPECT(x[i] < REAL_MIN ||
               (normal.whole[i] == logarithm.whole[i] && normal.rest[i] == logarithm.rest[i]));
    }
}

#if MS_REAL_BITS == 32
/* A 16-bit float's value, by its definition. With `unbounded`, infinity is one more power of two.
 */
static double value_of(unsigned bits, int fraction_bits, bool unbounded) {
    const int bias = (1 << (14 - fraction_bits)) - 1;
    const int exponent = (int)((bits & 0x7FFF) >> fraction_bits);
    const double fraction = ldexp((double)(bits % (1U << fraction_bits)), -fraction_bits);
    double size = exponent ? ldexp(1 + fraction, exponent - bias) : ldexp(fraction, 1 - bias);
    if (exponent == 2 * bias + 1 && !unbounded)
        size = fraction == 0 ? INFINITY : NAN;
    return bits & 0x8000 ? -size : size;
}

/* To nearest, ties to even, by bisection. */
static float rounded(float value, int fraction_bits) {
    unsigned low = 0;
    unsigned high = 0x7FFFU >> fraction_bits << fraction_bits;
    while (high - low > 1) {
        const unsigned middle = (low + high) / 2;
        *(value_of(middle, fraction_bits, true) <= fabs(value) ? &low : &high) = middle;
    }
    const double half =
        (value_of(low, fraction_bits, true) + value_of(high, fraction_bits, true)) / 2;
    const bool up = fabs(value) > half || (fabs(value) == half && low % 2);
    return isnan(value) ? value : copysign((float)value_of(low + up, fraction_bits, false), value);
}

static void check_halves(vreal a, uint64_t *seed) {
    /* Short fractions make ties common. */
    a = (vreal)((vbits)a & (random_below(seed, 2) ? ~0U : ~0U << (12 + random_below(seed, 4))));
    uint16_t bits[LANES], copied[LANES], half[LANES], brain[LANES];
    for (int i = 0; i < LANES; i++)
        bits[i] = (uint16_t)random_bits(seed);
    vr_store_bits16(copied, vr_load_bits16(bits));
    vr_store_float16(half, a);
    vr_store_bfloat16(brain, a);
    for (int i = 0; i < LANES; i++) {
        EXPECT(vr_load_bits16(bits)[i] == bits[i] && copied[i] == bits[i]);
        EXPECT(same(vr_load_float16(bits)[i], (float)value_of(bits[i], 10, false)));
        EXPECT(same(vr_load_bfloat16(bits)[i], (float)value_of(bits[i], 7, false)));
        EXPECT(same((float)value_of(half[i], 10, false), rounded(a[i], 10)));
        EXPECT(same((float)value_of(brain[i], 7, false), rounded(a[i], 7)));
    }
}
#endif

static void check_round(uint64_t *seed) {
    const vreal a = any_reals(seed);
    const vreal b = any_reals(seed);
    check_arithmetic(a, b, any_reals(seed));
    check_extremes_and_tallies(a, b);
    check_across_lanes(seed);
    check_powers(a, seed);
#if MS_REAL_BITS == 32
    check_halves(a, seed);
    static const real table[] = {2, 3, 5, 7, 11, 13, 17, 19};
    for (int i = 0; i < LANES; i++)
        EXPECT(vr_lookup(table, (vbits)a)[i] == table[((vbits)a)[i] % 8]);
#endif
}

const simd_checks MS_FOR_TARGET(MS_PASTE(real, MS_REAL_BITS)) = {check_round};
