/* SciPy's metrics by their definitions, in long double. Shares no code with the library. */
#ifndef TESTS_PDIST_METRICS_H
#define TESTS_PDIST_METRICS_H

#include "reference.h"

long double reference_metric(const double *a, const double *b, int64_t columns, double p,
                             const midspan_pdist_options *options);

/* `wide` is true if either set is float64. */
bool metric_is_accurate(double got, long double exact, midspan_metric metric, bool wide,
                        midspan_dtype out);

#endif
