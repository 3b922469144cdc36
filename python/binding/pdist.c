#include "rows.h"

enum { X, P, METRIC, SQUARED, PROPAGATE_NAN, START, STOP, DTYPE, OUT, THREADS };

static bool read_range(PyObject *const *slots, int64_t rows, midspan_range *range) {
    int64_t pairs;
    if (__builtin_mul_overflow(rows / 2, rows % 2 ? rows : rows - 1, &pairs)) {
        PyErr_Format(PyExc_ValueError, "x has %lld rows; its pairs must number under 2^63",
                     (long long)rows);
        return false;
    }
    *range = (midspan_range){0, pairs};
    if (!read_integer("start", slots[START], "an entry's index", &range->start) ||
        (is_given(slots[STOP]) &&
         !read_integer("stop", slots[STOP], "an entry's index, or None", &range->stop)))
        return false;
    if (0 <= range->start && range->start <= range->stop && range->stop <= pairs)
        return true;
    PyErr_Format(PyExc_ValueError,
                 "start is %lld and stop is %lld; they must satisfy 0 <= start <= stop <= %lld",
                 (long long)range->start, (long long)range->stop, (long long)pairs);
    return false;
}

static PyObject *distances(PyObject *const *slots, const row_sets *sets, const measure *chosen) {
    midspan_range range;
    midspan_pdist_options options = {
        .squared = chosen->squared, .metric = chosen->metric, .range = &range};
    if (!read_flag(slots[PROPAGATE_NAN], &options.propagate_nan) ||
        !read_range(slots, row_count(sets->a), &range))
        return NULL;
    const int rank = PyArray_NDIM(sets->a) - 1;
    npy_intp shape[MIDSPAN_MAX_RANK];
    for (int axis = 0; axis < rank - 1; axis++)
        shape[axis] = PyArray_DIM(sets->a, axis);
    shape[rank - 1] = (npy_intp)(range.stop - range.start);
    PyArrayObject *out = distance_array(sets, slots[DTYPE], slots[OUT], rank, shape);
    if (!out)
        return NULL;
    array_view x_view, out_view;
    const midspan_tensor *x = view_rows(&x_view, sets->a);
    view_array(&out_view, out);
    const double work = distance_work(sets, (double)PyArray_SIZE(out));
    library_call call;
    if (!begin_call(&call, &options.execution, slots[THREADS], work) ||
        !end_call(&call, midspan_pdist(x, chosen->p, &out_view.tensor, &options)))
        Py_CLEAR(out);
    return (PyObject *)out;
}

PyObject *py_pdist(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    (void)module;
    static signature expected = {.function = "pdist",
                                 .required = 1,
                                 .positional = 2,
                                 .names = {"x", "p", "metric", "squared", "propagate_nan", "start",
                                           "stop", "dtype", "out", "threads"}};
    PyObject *slots[MAX_PARAMETERS] = {NULL}, *result = NULL;
    measure chosen;
    row_sets sets = {0};
    if (bind_arguments(&expected, args, count, keywords, slots) &&
        read_measure(slots[P], slots[METRIC], slots[SQUARED], &chosen) &&
        read_rows(&sets, "x", slots[X], NULL, true, &chosen))
        result = distances(slots, &sets, &chosen);
    release_rows(&sets);
    return result;
}

static PyObject *median_distance(const row_sets *sets, const measure *chosen, bool mean,
                                 PyObject *threads) {
    midspan_pdist_median_options options = {.squared = chosen->squared,
                                            .metric = chosen->metric,
                                            .even = mean ? MIDSPAN_EVEN_MEAN : MIDSPAN_EVEN_LOWER};
    PyArrayObject *out = distance_array(sets, NULL, NULL, 0, NULL);
    if (!out)
        return NULL;
    array_view x_view, out_view;
    const midspan_tensor *x = view_rows(&x_view, sets->a);
    view_array(&out_view, out);
    const double rows = (double)x_view.shape[0];
    const double work = ((double)x_view.shape[1] + 1) * rows * rows / 2;
    library_call call;
    if (begin_call(&call, &options.execution, threads, work) &&
        end_call(&call, midspan_pdist_median(x, chosen->p, &out_view.tensor, &options)))
        return PyArray_Return(out);
    Py_DECREF(out);
    return NULL;
}

PyObject *py_pdist_median(PyObject *module, PyObject *const *args, Py_ssize_t count,
                          PyObject *keywords) {
    (void)module;
    enum { EVEN = SQUARED + 1, MOST_THREADS };
    static signature expected = {.function = "pdist_median",
                                 .required = 1,
                                 .positional = 2,
                                 .names = {"x", "p", "metric", "squared", "even", "threads"}};
    PyObject *slots[MAX_PARAMETERS] = {NULL}, *result = NULL;
    measure chosen;
    row_sets sets = {0};
    bool mean = false;
    if (bind_arguments(&expected, args, count, keywords, slots) &&
        read_measure(slots[P], slots[METRIC], slots[SQUARED], &chosen) &&
        read_either("even", slots[EVEN], "lower", "mean", &mean) &&
        read_rows(&sets, "x", slots[X], NULL, false, &chosen))
        result = median_distance(&sets, &chosen, mean, slots[MOST_THREADS]);
    release_rows(&sets);
    return result;
}
