/* The last resort: row i of `a` and row j of `b`, in extended precision. */
#ifndef MS_DISTANCE_EXACT_H
#define MS_DISTANCE_EXACT_H

#include "distance/metric.h"

/* For a quotient; or for p > 0 and a pair whose largest difference is finite and not 0. The result
 * is already rounded to the output type, as rounding it twice could cross into zero or infinity. */
double ms_exact_distance(const ms_operands *job, int64_t i, int64_t j);

/* Adds `weight` times the slopes of the pair's distance to its rows' sums, where those have an
 * address. For p > 0 and a pair at a distance that is neither 0 nor NaN; unless `squared`, with no
 * infinite difference. */
void ms_add_exact_gradient(const ms_operands *job, int64_t i, int64_t j, double weight,
                           ms_vector i_sums, ms_vector j_sums);

#endif
