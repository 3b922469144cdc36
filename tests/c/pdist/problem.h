/* Seeded inputs for the sweeps: every kind of data, at the tile edges, in every layout. */
#ifndef TESTS_PDIST_PROBLEM_H
#define TESTS_PDIST_PROBLEM_H

#include "reference.h"
#include "runtime/cpu.h"
#include "support/guarded.h"
#include "support/random.h"

#define COUNT(array) ((int64_t)(sizeof(array) / sizeof *(array)))
#define PICK(array, random) ((array)[random_below(random, COUNT(array))])

typedef enum data_kind {
    PLAIN,
    OFFSET,
    CLUSTERS,
    WHOLE,
    ANY_SCALE,
    WILD,
    SPECIAL,
    SPIKE,
    SPARSE,
    NO_DATA,
    KINDS
} data_kind;
typedef enum layout_kind {
    ROW_MAJOR,
    COLUMN_MAJOR,
    REVERSED_WITH_GAPS,
    SWAPPED,
    LAYOUTS
} layout_kind;

enum { QUICK_CASES = 450 };

typedef struct problem {
    int64_t number;
    uint64_t random;
    int64_t rows, columns, pairs;
    double p;
    midspan_pdist_options options;
    midspan_dtype in, out;
    data_kind kind;
    layout_kind layout;
    guard_side side;
    double *values;
    long double *exact;
} problem;

/* A power of two from anywhere in the input type's range, and a value of the problem's kind. */
double any_magnitude(problem *c);
double draw_value(problem *c, int64_t row, int64_t column, double scale);

/* Fills `exact` from `values`. */
void find_exact_distances(problem *c);

problem make_problem(int64_t number);
void free_problem(problem *c);

/* Lays the values out so that they reach both ends of the returned buffer. */
guarded lay_out(const problem *c, midspan_tensor *x, int64_t strides[2]);

/* Describes the case and aborts. `variant` tells the ways to run it apart. */
_Noreturn void fail(const problem *c, ms_isa isa, int variant, const char *what);

#endif
