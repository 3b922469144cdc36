/* What the distance calls share: their metric, their one or two sets of rows, and their types. */
#ifndef BINDING_ROWS_H
#define BINDING_ROWS_H

#include "binding.h"

typedef struct measure {
    PyObject *name; /* borrowed; None if no metric was named */
    midspan_metric metric;
    double p;
    bool squared;
} measure;

/* Any of the three may be null. A string in p's place is the metric. */
bool read_measure(PyObject *p, PyObject *metric, PyObject *squared, measure *chosen);

/* Arrays of floats or booleans with equally many columns. Start from {0}, and always release it. */
typedef struct row_sets {
    PyArrayObject *a, *b; /* b may be null */
    PyArray_Descr *type;  /* of the distances, unless the caller asks for another */
} row_sets;

/* `name` is that of a, and b may be left out. Only `batched` sets may have a rank above 2. */
bool read_rows(row_sets *sets, const char *name, PyObject *a, PyObject *b, bool batched,
               const measure *chosen);

void release_rows(row_sets *sets);

static inline npy_intp row_count(PyArrayObject *x) {
    return PyArray_DIM(x, PyArray_NDIM(x) - 2);
}

/* For begin_call(): the steps of reading the sets and of finding this many distances. */
double distance_work(const row_sets *sets, double distances);

/* The tensor in `view`, or null for a null array. */
const midspan_tensor *view_rows(array_view *view, PyArrayObject *rows);

/* A new reference to `out`, or to a fresh array of `dtype` or else of the sets' type. */
PyArrayObject *distance_array(const row_sets *sets, PyObject *dtype, PyObject *out, int rank,
                              const npy_intp *shape);

/* Raises ValueError("a has shape ... and b has shape ...; RULE") and returns false. */
bool refuse_shapes(const row_sets *sets, const char *rule);

#endif
