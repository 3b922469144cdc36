/* How a distance is computed: the terms that are summed, in which precision, and where the plain
 * sum can be trusted. Only this, its chain and exact.c read p. docs/pdist-methods.md derives the
 * bounds. */
#ifndef MS_DISTANCE_METRIC_H
#define MS_DISTANCE_METRIC_H

#include "base/cancel.h"
#include "distance/chain.h"
#include "distance/pairs.h"

/* What one column adds to a pair's total, for values a and b at distance d. */
typedef enum ms_term {
    MS_TERM_NONE = 0,
    MS_TERM_POWER_1 = 1, /* d^1 to d^8 by multiplies; the number is the exponent */
    MS_TERM_POWER_2 = 2,
    MS_TERM_POWER_3 = 3,
    MS_TERM_POWER_4 = 4,
    MS_TERM_POWER_5 = 5,
    MS_TERM_POWER_6 = 6,
    MS_TERM_POWER_7 = 7,
    MS_TERM_POWER_8 = 8,
    MS_TERM_UNEQUAL,      /* 1 if a != b */
    MS_TERM_UNEQUAL_NAN,  /* the same, but NaN if d is */
    MS_TERM_UNEQUAL_BITS, /* the same, faster, for finite values with no -0 */
    MS_TERM_MAX,          /* keeps the largest d that is not NaN */
    MS_TERM_MAX_NAN,      /* keeps the largest d, or NaN */
    MS_TERM_SQRT,
    MS_TERM_BITS,         /* the number of bits in which the words a and b differ */
    MS_TERM_SHARE,        /* d / (|a| + |b|), or 0 */
    MS_TERM_TAME_SHARE,   /* the same, faster, if that sum is finite */
    MS_TERM_SUM,          /* |a + b| */
    MS_TERM_PRODUCT,      /* a * b, for the Gram form */
    MS_TERM_LARGER,       /* max(a, b) in fixed point, for its counterpart at p = 1 */
    MS_TERM_OUTLIERS,     /* keeps the largest d where a or b is far out: that at p = inf */
    MS_TERM_CHAIN,        /* d^p by the metric's chain */
    MS_TERM_SCALED_CHAIN, /* the same in a unit near the pair's largest d */
    MS_TERM_SCALED_POWER, /* (d / the pair's largest d)^p, by logarithms */
} ms_term;

/* How a distance changes with one column's difference. */
typedef enum ms_slope {
    MS_SLOPE_NONE,   /* p = 0 */
    MS_SLOPE_SIGN,   /* p = 1 */
    MS_SLOPE_LINEAR, /* p = 2 */
    MS_SLOPE_TIE,    /* p = inf */
    MS_SLOPE_POWER,
} ms_slope;

/* A chunk's terms are added plainly; so are this many chunks, and then their rounding is kept. */
enum { MS_LONGEST_CHUNK = 128, MS_CHUNKS_PER_FOLD = 16 };

enum { MS_METRICS = MIDSPAN_CANBERRA + 1 };

/* What the caller asked for. */
typedef struct ms_norm {
    midspan_metric metric;
    double p;
    bool squared;
    bool propagate_nan;
} ms_norm;

/* What becomes of a row before its terms are taken. */
typedef enum ms_preparation {
    MS_AS_STORED,
    MS_AS_BITS,      /* a bit for each column that is not 0, in words of the working precision */
    MS_UNIT,         /* scaled to a squared length of 1/2 */
    MS_CENTRED_UNIT, /* the same, about its mean */
} ms_preparation;

/* For those last two, a value x becomes (x * scale - mean - rest) * factor. */
typedef struct ms_form {
    double scale;
    double mean;
    double rest;
    double factor;
} ms_form;

typedef struct ms_metric {
    midspan_metric kind;
    ms_preparation preparation;
    int64_t columns;      /* once prepared */
    double of_no_columns; /* the distance */
    double divisor;       /* of a count, or 0 */
    bool of_union;        /* a count of bits is divided by those that either row has */
    ms_term divisor_term; /* none, or the total is divided by the total of this */
    bool by_strips;       /* no register tile has its terms */
    double p;
    bool squared;
    bool propagate_nan;
    bool wide; /* computes in float64, else in float32 */
    int chunk; /* columns */
    midspan_dtype out_dtype;
    double vector_ns; /* roughly what a vector of terms takes, to size tasks by */

    ms_term term; /* none if there is no plain sum */
    /* Values are tame if the sum of any two is finite, and each is 0 or at least `least_tame` in
     * size. Among those, `tame_term` gives the same result faster, and with a least size only equal
     * rows are below the safe range. */
    ms_term tame_term;
    double least_tame;
    ms_term gram_term;  /* none, or a form with fewer operations that rests on a guard: */
    double guard;       /* its total holds from this share of the sum of its rows' norms */
    bool has_short_fit; /* instead of the chain, between moderate rows */
    ms_short_fit short_fit;
    double shortcut_low; /* the least total that holds in either of those ways */

    /* A plain total outside these may have underflowed or overflowed, in the sum or the output. */
    double safe_low;
    double safe_high;
    /* Such a pair is done again: its largest difference, then terms in that unit, if any. With
     * neither, it goes to the last resort at once. */
    ms_term largest_term;
    ms_term scaled_term;
    ms_chain chain;
    /* At p = 1 and 2 one unit may serve every total above that range, and one every total below;
     * else these are 0. In the high unit, the output starts to round to infinity at the edge. */
    double high_unit;
    double high_edge;
    double low_unit;
    double exponent; /* of a term by logarithms, and of any term's root */
    double root;
    double log_zero; /* log2 of where the output type starts to round to zero and to infinity */
    double log_infinity;
    double log_negligible; /* all the terms below 2^this of the largest add up to nothing */
    bool beyond_float64;   /* the root magnifies float64's rounding past the bound */

    ms_slope slope;
    double slope_exponent; /* of difference / distance */
    bool wide_slope;       /* float32 would lose too many digits of it */
    bool exact_slope;      /* so would float64 */
} ms_metric;

/* What a thread needs to know of a job. `a` and `b` are one pointer if they are one set. */
typedef struct ms_operands {
    const ms_points *a;
    const ms_points *b;
    const ms_metric *metric;
    ms_cancel cancel;
} ms_operands;

MS_INLINE bool ms_term_is_max(ms_term term) {
    return term == MS_TERM_MAX || term == MS_TERM_MAX_NAN || term == MS_TERM_OUTLIERS;
}

MS_INLINE bool ms_term_is_gram(ms_term term) {
    return term == MS_TERM_PRODUCT || term == MS_TERM_LARGER || term == MS_TERM_OUTLIERS;
}

MS_INLINE bool ms_has_forms(const ms_metric *metric) {
    return metric->preparation == MS_UNIT || metric->preparation == MS_CENTRED_UNIT;
}

/* Whether panels have norms even in the direct form. */
MS_INLINE bool ms_has_own_norms(const ms_metric *metric) {
    return metric->of_union || metric->has_short_fit;
}

/* The exponent of a term that is a whole power, or 0. */
MS_INLINE int ms_whole_power(ms_term term) {
    return term <= MS_TERM_POWER_8 ? (int)term : 0;
}

/* Whether results can be written to a vector as they are. */
MS_INLINE bool ms_is_working(const ms_metric *metric, ms_vector out) {
    return metric->wide ? out.dtype == MIDSPAN_FLOAT64 && out.stride == sizeof(double)
                        : out.dtype == MIDSPAN_FLOAT32 && out.stride == sizeof(float);
}

void ms_choose_metric(ms_metric *metric, ms_norm norm, const ms_pairs *pairs,
                      midspan_dtype out_dtype);

#endif
