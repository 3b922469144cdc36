#include "distance/metric.h"

#include <float.h>
#include <math.h>

#include "base/dtype.h"
#include "base/element.h"

/* A sum of k terms is off by up to k roundings, and the root multiplies that by 1 / p. */
enum { SHORT_CHUNK = 32 };
/* With no root to halve the error, or with two sums in a quotient, chunks are half as long. */
enum { HALF_CHUNK = MS_LONGEST_CHUNK / 2 };
/* Bits are counted in bytes, which hold 31 words' worth. */
enum { WORDS_CHUNK = 31 };

static const double LOG_MARGIN = 0x1p-10; /* far more than a total's error */

/* Timed on Zen 3: a term by multiplies, by a square root or a chain, and by a logarithm. */
static const double PLAIN_NS = 0.3, SQRT_NS = 1.6, POWER_NS = 4;

/* Equal rows are common, and a survey saves a second look at each pair. From here it costs under
 * 2%. */
enum { LEAST_SURVEYED_ROWS = 200 };

/* The short fit scales and marks each row. One query would not repay that, and a larger triangle
 * has no room for the marks. */
enum { MOST_FITTED_ROWS = 1 << 19 };

/* The most columns of zeros that pad a row. */
enum { PADDING_COLUMNS = 64 };

/* The roundings that fit in the promised error, with 5% to spare. */
static double rounding_budget(bool wide) {
    return wide ? 0.95e-12 / 0x1p-53 : 0.95e-5 / 0x1p-24;
}

static ms_term term_for(double p, bool propagate_nan) {
    if (p == 0)
        return propagate_nan ? MS_TERM_UNEQUAL_NAN : MS_TERM_UNEQUAL;
    if (isinf(p))
        return propagate_nan ? MS_TERM_MAX_NAN : MS_TERM_MAX;
    if (p == 0.5)
        return MS_TERM_SQRT;
    return p <= MS_TERM_POWER_8 && p == (int)p ? (ms_term)p : MS_TERM_NONE;
}

static int bit_length(int64_t count) {
    return 64 - __builtin_clzll((uint64_t)count | 1);
}

/* The total's roundings, which the root multiplies by 1 / p, are those of a chunk's sum, of a
 * term's fits and of two logarithms. One is a term's and one the total's; both are at most
 * log2(columns) in size, as a term that still matters is at most `columns` times below the largest,
 * and each unit of that size costs ln 2 in each of about 1.5 roundings. */
static bool power_fits(double p, int64_t columns, bool wide) {
    const double term_roundings = 10, roundings_per_bit = 2.1, root_roundings = 8;
    const double total = SHORT_CHUNK + term_roundings + roundings_per_bit * bit_length(columns);
    return p >= 1 || total / p + root_roundings <= rounding_budget(wide);
}

/* A fitted term counts twice, as a scaled total is divided by its largest. */
static bool chain_fits(double p, bool wide) {
    const double root_roundings = 8;
    return p > 0 && p <= MS_LONGEST_CHAIN &&
           (2 * p == (int)(2 * p) ||
            (!wide &&
             (SHORT_CHUNK + 2 * MS_FIT_ROUNDINGS) / p + root_roundings <= rounding_budget(false)));
}

static void set_safe_range(ms_metric *metric, const ms_points *x) {
    const double p = metric->p;
    const double power = metric->squared || isinf(p) ? 1 : p;
    metric->safe_high =
        fmin(metric->wide ? DBL_MAX : FLT_MAX, exp2((metric->log_infinity - LOG_MARGIN) * power));
    /* A difference in the output's own type has had its one rounding. */
    if (isinf(p) && metric->out_dtype == (metric->wide ? MIDSPAN_FLOAT64 : MIDSPAN_FLOAT32))
        metric->safe_high = INFINITY;
    /* No distance is below the input's smallest subnormal, and no float16 difference squares to
     * less than float32 holds, so for many calls zero needs no second look. */
    const double log_smallest = (ms_traits_of(x->dtype)->log_zero + 1) * (isinf(p) ? 1 : p);
    const double log_rounds_away = (metric->log_zero + LOG_MARGIN) * power;
    if (log_smallest < log_rounds_away)
        metric->safe_low = fmax(exp2(log_rounds_away), metric->wide ? DBL_TRUE_MIN : FLT_TRUE_MIN);
    /* Each term that underflows loses less than a subnormal step. */
    if (p > 1 && !isinf(p) && log_smallest < (metric->wide ? DBL_MIN_EXP : FLT_MIN_EXP))
        metric->safe_low =
            fmax(metric->safe_low, (double)x->columns * (metric->wide ? DBL_MIN : FLT_MIN));
    /* Below its least difference, such a chain may give that one's term. */
    if (metric->chain.clamps || metric->chain.last == MS_FACTOR_FITTED)
        metric->safe_low =
            fmax(metric->safe_low,
                 ldexp(pow(metric->chain.least, p) * ((double)x->columns + PADDING_COLUMNS),
                       metric->wide ? DBL_MANT_DIG : FLT_MANT_DIG));
}

/* The unit lies far enough below the output's edge for sums of squares to stay finite, and near
 * enough for the chain's least difference to add nothing. */
static void set_units(ms_metric *metric) {
    const int log_unit = (int)(metric->log_infinity * 5 / 8);
    metric->high_unit =
        ms_double_from_bits((uint64_t)(DBL_MAX_EXP - 1 + log_unit) << (DBL_MANT_DIG - 1));
    metric->high_edge = exp2(metric->log_infinity - log_unit * (metric->squared ? 2 : 1));
    /* Where no distance can round to 0. In this unit the least difference is 0. */
    if (!metric->squared && metric->out_dtype == (metric->wide ? MIDSPAN_FLOAT64 : MIDSPAN_FLOAT32))
        metric->low_unit = metric->wide ? 0x1p-800 : 0x1p-100;
}

/* `spent` roundings of the budget are taken already. */
static void set_gram_form(ms_metric *metric, double spent) {
    enum { NORM_AND_CENTRE_ROUNDINGS = 16 };
    const double least_guard = 0.125; /* keeps float64 far inside its bound at no cost */
    const int64_t roundings =
        ms_min(metric->columns, metric->chunk) + NORM_AND_CENTRE_ROUNDINGS +
        ms_min(ms_ceil_div(metric->columns, metric->chunk), MS_CHUNKS_PER_FOLD + 3);
    /* The root halves the error. */
    const double guard =
        (double)roundings / (metric->squared ? 1 : 2) / (rounding_budget(metric->wide) - spent);
    metric->gram_term = metric->term == MS_TERM_POWER_2   ? MS_TERM_PRODUCT
                        : metric->term == MS_TERM_POWER_1 ? MS_TERM_LARGER
                                                          : MS_TERM_OUTLIERS;
    metric->guard = metric->term == MS_TERM_POWER_2 ? fmax(guard, least_guard) : 1;
    metric->shortcut_low = metric->safe_low;
}

static void set_short_fit(ms_metric *metric) {
    metric->has_short_fit = true;
    ms_set_short_fit(&metric->short_fit, metric->p);
    metric->shortcut_low =
        fmax(metric->safe_low, metric->short_fit.least * (double)metric->columns);
}

/* A slope magnifies the distance's rounding p times, and the root of a small p its own. */
static void set_slope(ms_metric *metric) {
    const double p = metric->p;
    const double least_narrow_p = 0.5, largest_narrow_p = 16, largest_wide_p = 1e6;
    metric->slope = p == 0     ? MS_SLOPE_NONE
                    : p == 1   ? MS_SLOPE_SIGN
                    : p == 2   ? MS_SLOPE_LINEAR
                    : isinf(p) ? MS_SLOPE_TIE
                               : MS_SLOPE_POWER;
    metric->slope_exponent = p - 1;
    metric->wide_slope = p < least_narrow_p || (p > largest_narrow_p && !isinf(p));
    metric->exact_slope = p > largest_wide_p && !isinf(p);
}

static void set_minkowski(ms_metric *metric, const ms_points *x) {
    /* Past these bounds every term is already 0 or 1, and a root is 1 or overflows. */
    const double least_exponent = 0x1p-80, largest_exponent = 0x1p80, largest_root = 0x1p14;
    const double p = metric->p;
    ms_term term = term_for(p, metric->propagate_nan);
    metric->wide = metric->wide || (!term && !power_fits(p, x->columns, false));
    const bool chained = chain_fits(p, metric->wide);
    if (chained)
        ms_set_chain(&metric->chain, p, metric->wide);
    metric->term = term = term || !chained ? term : MS_TERM_CHAIN;
    metric->chunk = p > 0 && p < 1                             ? SHORT_CHUNK
                    : metric->squared || term == MS_TERM_CHAIN ? HALF_CHUNK
                                                               : MS_LONGEST_CHUNK;
    metric->vector_ns = !term                                           ? POWER_NS
                        : term == MS_TERM_SQRT || term == MS_TERM_CHAIN ? SQRT_NS
                                                                        : PLAIN_NS;
    metric->tame_term = p == 0 ? MS_TERM_UNEQUAL_BITS : isinf(p) ? MS_TERM_MAX : term;
    metric->largest_term = isinf(p) ? term : MS_TERM_MAX_NAN;
    metric->scaled_term = isinf(p)  ? MS_TERM_NONE
                          : chained ? MS_TERM_SCALED_CHAIN
                                    : MS_TERM_SCALED_POWER;
    metric->exponent = p < least_exponent     ? least_exponent
                       : p > largest_exponent ? largest_exponent
                                              : p;
    metric->root = p < 1 / largest_root ? largest_root : 1 / p;
    if (!term)
        metric->beyond_float64 = x->dtype == MIDSPAN_FLOAT64 && !power_fits(p, x->columns, true);
    else if (p > 0)
        set_safe_range(metric, x);
    metric->log_negligible = -(metric->wide ? DBL_MANT_DIG : FLT_MANT_DIG) - bit_length(x->columns);
    if (p == 2 || p == 1)
        set_units(metric);
    if (p == 2 || (p == 1 && !metric->wide) || isinf(p))
        set_gram_form(metric, 0);
    set_slope(metric);
}

/* The distance is the squared one between unit rows. Rounding those once moves a distance c by
 * up to sqrt(8 / c) roundings, so a small one is found again from the stored values. In float64
 * that error is within the bound's absolute part. */
static void set_angle(ms_metric *metric, const ms_points *x) {
    (void)x;
    const double gram_share = 8; /* roundings: sqrt(8 / guard), with a guard of at least 1/8 */
    const double direct_share = rounding_budget(false) - (HALF_CHUNK + MS_CHUNKS_PER_FOLD + 6);
    const double nearly_2 = 1.9999;
    metric->squared = true;
    metric->safe_low = metric->wide ? 0 : 8 / (direct_share * direct_share);
    metric->safe_high = metric->wide ? 2 : nearly_2;
    set_gram_form(metric, gram_share);
    metric->shortcut_low = 0; /* about the centre, the guard bounds the rows' rounding too */
}

static void set_count(ms_metric *metric, const ms_points *x) {
    metric->divisor = metric->of_union ? 0 : (double)x->columns;
    if (metric->of_union || x->dtype == MIDSPAN_BOOL) {
        metric->preparation = MS_AS_BITS;
        metric->columns = ms_ceil_div(x->columns, metric->wide ? 64 : 32);
        metric->chunk = WORDS_CHUNK;
        metric->term = metric->tame_term = MS_TERM_BITS;
    } else {
        metric->tame_term = MS_TERM_UNEQUAL_BITS;
    }
}

/* Sums of sizes and their quotients lose nothing to underflow, so only the result has a range. */
static void set_quotient(ms_metric *metric, const ms_points *x) {
    (void)x;
    metric->safe_low =
        fmax(exp2(metric->log_zero + LOG_MARGIN), metric->wide ? DBL_TRUE_MIN : FLT_TRUE_MIN);
    metric->safe_high =
        fmin(exp2(metric->log_infinity - LOG_MARGIN), metric->wide ? DBL_MAX : FLT_MAX);
    metric->vector_ns = SQRT_NS;
    if (metric->term == MS_TERM_SHARE)
        metric->tame_term = MS_TERM_TAME_SHARE;
    /* A share that is not 0 is at least a rounding. */
    if (!metric->divisor_term &&
        metric->log_zero < -(metric->wide ? DBL_MANT_DIG : FLT_MANT_DIG) - 2)
        metric->safe_low = 0;
}

static const struct {
    void (*complete)(ms_metric *metric, const ms_points *x);
    double of_no_columns;
    ms_preparation preparation;
    ms_term term;
    ms_term divisor_term;
    int chunk;
} METRICS[MS_METRICS] = {
    [MIDSPAN_MINKOWSKI] = {set_minkowski, 0, MS_AS_STORED, MS_TERM_NONE, MS_TERM_NONE, 0},
    [MIDSPAN_COSINE] = {set_angle, NAN, MS_UNIT, MS_TERM_POWER_2, MS_TERM_NONE, HALF_CHUNK},
    [MIDSPAN_CORRELATION] = {set_angle, NAN, MS_CENTRED_UNIT, MS_TERM_POWER_2, MS_TERM_NONE,
                             HALF_CHUNK},
    [MIDSPAN_HAMMING] = {set_count, NAN, MS_AS_STORED, MS_TERM_UNEQUAL, MS_TERM_NONE,
                         MS_LONGEST_CHUNK},
    [MIDSPAN_JACCARD] = {set_count, 0, MS_AS_BITS, MS_TERM_BITS, MS_TERM_NONE, WORDS_CHUNK},
    [MIDSPAN_BRAYCURTIS] = {set_quotient, NAN, MS_AS_STORED, MS_TERM_POWER_1, MS_TERM_SUM,
                            HALF_CHUNK},
    [MIDSPAN_CANBERRA] = {set_quotient, 0, MS_AS_STORED, MS_TERM_SHARE, MS_TERM_NONE,
                          MS_LONGEST_CHUNK},
};

void ms_choose_metric(ms_metric *metric, ms_norm norm, const ms_pairs *pairs,
                      midspan_dtype out_dtype) {
    /* The set whose type has the finer steps decides. */
    const ms_points *x =
        ms_traits_of(pairs->a.dtype)->log_zero < ms_traits_of(pairs->b.dtype)->log_zero ? &pairs->a
                                                                                        : &pairs->b;
    *metric = (ms_metric){
        .kind = norm.metric,
        .preparation = METRICS[norm.metric].preparation,
        .columns = x->columns,
        .of_no_columns = METRICS[norm.metric].of_no_columns,
        .of_union = METRICS[norm.metric].preparation == MS_AS_BITS,
        .divisor_term = METRICS[norm.metric].divisor_term,
        .p = norm.p,
        .squared = norm.squared,
        .propagate_nan = norm.propagate_nan,
        /* A float64 result must not overflow where float32 would. */
        .wide = x->dtype == MIDSPAN_FLOAT64 || out_dtype == MIDSPAN_FLOAT64,
        .chunk = METRICS[norm.metric].chunk,
        .out_dtype = out_dtype,
        .vector_ns = PLAIN_NS,
        .term = METRICS[norm.metric].term,
        .tame_term = METRICS[norm.metric].term,
        .safe_high = INFINITY,
        .log_zero = ms_traits_of(out_dtype)->log_zero,
        .log_infinity = ms_traits_of(out_dtype)->log_infinity,
    };
    METRICS[norm.metric].complete(metric, x);
    if (metric->kind == MIDSPAN_MINKOWSKI && metric->term == MS_TERM_POWER_2 &&
        ms_min(pairs->a.rows, pairs->b.rows) >= LEAST_SURVEYED_ROWS)
        metric->least_tame =
            2 * sqrt(metric->safe_low) / (metric->wide ? DBL_EPSILON : FLT_EPSILON);
    if (metric->chain.last == MS_FACTOR_FITTED && norm.p > 1 && norm.p < 3 &&
        ms_min(pairs->a.rows, pairs->b.rows) > 1 && !(pairs->upper && x->rows > MOST_FITTED_ROWS))
        set_short_fit(metric);
    metric->by_strips = !metric->term ||
                        (metric->term == MS_TERM_CHAIN && !metric->has_short_fit) ||
                        metric->divisor_term;
}
