/* The backward of pdist and cdist by the chain rule, in extended precision. */
#ifndef TESTS_PDIST_GRADIENT_H
#define TESTS_PDIST_GRADIENT_H

#include "problem.h"

/* An entry of the gradient, and the sum of its terms' sizes, which bounds its rounding. */
typedef struct expectation {
    long double sum;
    long double scale;
} expectation;

/* At an extreme p the reference's distance overflows or is too coarse; see the known values. */
bool has_reference_gradient(double p);

/* One for each of x's elements, which the caller frees. */
expectation *expect_gradient(const problem *c, const double *grad);

/* The same for cdist of the first `split` rows and the rest. */
expectation *expect_cdist_gradient(const problem *c, int64_t split, const double *grad);

bool is_right_gradient(const problem *c, double got, expectation wanted);

/* Incoming gradients of the output's type, of some scale, and now and then not finite. */
void draw_incoming(problem *c, char *to, int64_t count, int64_t stride);

/* Checks each seeded problem that the reference can afford, and returns main's status. */
int sweep_gradients(const char *name, bool quick, void (*check)(problem *c));

#endif
