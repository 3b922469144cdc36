#include "rows.h"

enum { A, B, P, METRIC, SQUARED, PROPAGATE_NAN, DTYPE, OUT, THREADS };

/* The length of the axis that lies this far from the last; 1 if there is none. */
static npy_intp length_from_end(PyArrayObject *x, int distance) {
    const int axis = PyArray_NDIM(x) - 1 - distance;
    return axis < 0 ? 1 : PyArray_DIM(x, axis);
}

static bool result_shape(const row_sets *sets, int *rank, npy_intp *shape) {
    PyArrayObject *a = sets->a, *b = sets->b ? sets->b : a;
    *rank = PyArray_NDIM(a) > PyArray_NDIM(b) ? PyArray_NDIM(a) : PyArray_NDIM(b);
    shape[*rank - 2] = row_count(a);
    shape[*rank - 1] = row_count(b);
    for (int distance = 2; distance < *rank; distance++) {
        const npy_intp in_a = length_from_end(a, distance), in_b = length_from_end(b, distance);
        if (in_a != in_b && in_a != 1 && in_b != 1)
            return refuse_shapes(sets, "the axes before the last two must broadcast");
        shape[*rank - 1 - distance] = in_a == 1 ? in_b : in_a;
    }
    return true;
}

static PyObject *distances(PyObject *const *slots, const row_sets *sets, const measure *chosen) {
    midspan_cdist_options options = {.squared = chosen->squared, .metric = chosen->metric};
    int rank;
    npy_intp shape[MIDSPAN_MAX_RANK];
    if (!read_flag(slots[PROPAGATE_NAN], &options.propagate_nan) ||
        !result_shape(sets, &rank, shape))
        return NULL;
    PyArrayObject *out = distance_array(sets, slots[DTYPE], slots[OUT], rank, shape);
    if (!out)
        return NULL;
    array_view a_view, b_view, out_view;
    const midspan_tensor *a = view_rows(&a_view, sets->a), *b = view_rows(&b_view, sets->b);
    view_array(&out_view, out);
    const double work = distance_work(sets, (double)PyArray_SIZE(out));
    library_call call;
    if (!begin_call(&call, &options.execution, slots[THREADS], work) ||
        !end_call(&call, midspan_cdist(a, b, chosen->p, &out_view.tensor, &options)))
        Py_CLEAR(out);
    return (PyObject *)out;
}

PyObject *py_cdist(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    (void)module;
    static signature expected = {
        .function = "cdist",
        .required = 1,
        .positional = 3,
        .names = {"a", "b", "p", "metric", "squared", "propagate_nan", "dtype", "out", "threads"}};
    PyObject *slots[MAX_PARAMETERS] = {NULL}, *result = NULL;
    measure chosen;
    row_sets sets = {0};
    if (bind_arguments(&expected, args, count, keywords, slots) &&
        read_measure(slots[P], slots[METRIC], slots[SQUARED], &chosen) &&
        read_rows(&sets, "a", slots[A], slots[B], true, &chosen))
        result = distances(slots, &sets, &chosen);
    release_rows(&sets);
    return result;
}

const char cdist_doc[] =
    "cdist(a, b=None, p=2.0, *, metric=None, squared=False, propagate_nan=False, dtype=None, "
    "out=None, threads=None)\n--\n\n"
    "The distance from every row of a, of shape (..., N, M), to every row of b, (..., K, M).\n\n"
    "The leading axes broadcast, and the result has shape (..., N, K). With no b, it is the\n"
    "symmetric matrix of pdist(a). The other arguments are as for pdist().";
