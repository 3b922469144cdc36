#include "metrics.h"

#include <math.h>

/* A row's mean is origin + shift. From its first value, a constant row's deviations are exactly 0.
 */
typedef struct direction {
    long double origin, shift, length;
} direction;

static direction direction_of(const double *row, int64_t columns, bool centred) {
    direction d = {centred && columns ? row[0] : 0, 0, 0};
    for (int64_t k = 0; centred && k < columns; k++)
        d.shift += (row[k] - d.origin) / columns;
    for (int64_t k = 0; k < columns; k++)
        d.length += (row[k] - d.origin - d.shift) * (row[k] - d.origin - d.shift);
    d.length = sqrtl(d.length);
    return d;
}

/* Half the squared chord is 1 - cos, and does not cancel. */
static long double angle(const double *a, const double *b, int64_t columns, bool centred) {
    const direction u = direction_of(a, columns, centred);
    const direction v = direction_of(b, columns, centred);
    long double sum = columns ? 0 : NAN;
    for (int64_t k = 0; k < columns; k++) {
        const long double d =
            (a[k] - u.origin - u.shift) / u.length - (b[k] - v.origin - v.shift) / v.length;
        sum += d * d;
    }
    return sum / 2;
}

long double reference_metric(const double *a, const double *b, int64_t columns, double p,
                             const midspan_pdist_options *options) {
    const midspan_metric metric = options->metric;
    if (metric == MIDSPAN_MINKOWSKI)
        return reference_distance(a, b, columns, p, options);
    if (metric == MIDSPAN_COSINE || metric == MIDSPAN_CORRELATION)
        return angle(a, b, columns, metric == MIDSPAN_CORRELATION);
    long double above = 0;
    long double below = 0;
    for (int64_t k = 0; k < columns; k++) {
        const long double x = a[k];
        const long double y = b[k];
        if (metric == MIDSPAN_HAMMING) {
            above += x != y;
            below += 1;
        } else if (metric == MIDSPAN_JACCARD) {
            above += (x != 0) != (y != 0);
            below += x != 0 || y != 0;
        } else if (metric == MIDSPAN_BRAYCURTIS) {
            above += fabsl(x - y);
            below += fabsl(x + y);
        } else if (x != 0 || y != 0) {
            above += fabsl(x - y) / (fabsl(x) + fabsl(y));
        }
    }
    return metric == MIDSPAN_CANBERRA || (metric == MIDSPAN_JACCARD && below == 0) ? above
                                                                                   : above / below;
}

bool metric_is_accurate(double got, long double exact, midspan_metric metric, bool wide,
                        midspan_dtype out) {
    const midspan_dtype in = wide ? MIDSPAN_FLOAT64 : MIDSPAN_FLOAT32;
    if ((metric != MIDSPAN_COSINE && metric != MIDSPAN_CORRELATION) || isnan(exact))
        return is_accurate(got, exact, in, out);
    const bool tight = wide && out == MIDSPAN_FLOAT64;
    return got >= 0 && got <= 2 &&
           (is_accurate(got, exact, in, out) ||
            fabsl(got - exact) <= (tight ? 1e-12L * exact + 1e-18L : 1e-5L * exact + 1e-13L));
}
