#include "binding.h"

enum { X, P, SQUARED, PROPAGATE_NAN, START, STOP, DTYPE, OUT, THREADS };

static signature pdist_signature = {
    .function = "pdist",
    .required = 1,
    .positional = 2,
    .names = {"x", "p", "squared", "propagate_nan", "start", "stop", "dtype", "out", "threads"},
};

static bool is_float(PyArray_Descr *descr) {
    const midspan_dtype type = element_type(descr);
    return type == MIDSPAN_FLOAT16 || type == MIDSPAN_BFLOAT16 || type == MIDSPAN_FLOAT32 ||
           type == MIDSPAN_FLOAT64;
}

/* A new reference to x as a float matrix. */
static PyArrayObject *input_rows(PyObject *object, double p) {
    PyArrayObject *x = input_array(object, false);
    if (!x || (PyArray_NDIM(x) == 2 && is_float(PyArray_DESCR(x))))
        return x;
    PyObject *rows = NULL;
    if (PyArray_NDIM(x) == 2)
        rows = cast_to_float64(x, p);
    else
        PyErr_Format(PyExc_ValueError, "x has rank %d; it must have rank 2, as shape (N, M)",
                     PyArray_NDIM(x));
    Py_DECREF(x);
    return (PyArrayObject *)rows;
}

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

/* A new reference to the result's type: `dtype`, or else that of `out`, or else that of x. */
static PyArray_Descr *result_type(PyObject *const *slots, PyArrayObject *x) {
    static const char allowed[] = "float16, bfloat16, float32 or float64, in native byte order";
    const char *name = "dtype";
    PyObject *request = slots[DTYPE];
    if (!is_given(request)) {
        if (!is_given(slots[OUT]) || !PyArray_Check(slots[OUT]))
            return native_type(x);
        name = "out.dtype";
        request = (PyObject *)PyArray_DESCR((PyArrayObject *)slots[OUT]);
    }
    PyArray_Descr *descr = NULL;
    if (PyArray_DescrConverter(request, &descr) && is_float(descr) &&
        PyArray_ISNBO(descr->byteorder))
        return descr;
    Py_XDECREF((PyObject *)descr);
    refuse(name, request, allowed);
    return NULL;
}

static bool fill_distances(PyArrayObject *x, double p, PyArrayObject *out,
                           midspan_pdist_options *options, PyObject *threads) {
    array_view x_view;
    array_view out_view;
    view_array(&x_view, x);
    view_array(&out_view, out);
    const double columns = x_view.shape[1] ? (double)x_view.shape[1] : 1;
    const double work = columns * ((double)x_view.shape[0] + (double)out_view.shape[0]);
    library_call call;
    return begin_call(&call, &options->execution, threads, work) &&
           end_call(&call, midspan_pdist(&x_view.tensor, p, &out_view.tensor, options));
}

static PyObject *distances(PyObject *const *slots, PyArrayObject *x, double p) {
    midspan_range range;
    midspan_pdist_options options = {.range = &range};
    if (!read_flag(slots[SQUARED], &options.squared) ||
        !read_flag(slots[PROPAGATE_NAN], &options.propagate_nan) ||
        !read_range(slots, PyArray_DIM(x, 0), &range))
        return NULL;
    PyArray_Descr *descr = result_type(slots, x);
    if (!descr)
        return NULL;
    const npy_intp length = (npy_intp)(range.stop - range.start);
    PyArrayObject *out = output_array("out", slots[OUT], descr, 1, &length);
    Py_DECREF((PyObject *)descr);
    if (out && !fill_distances(x, p, out, &options, slots[THREADS]))
        Py_CLEAR(out);
    return (PyObject *)out;
}

PyObject *py_pdist(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    (void)module;
    PyObject *slots[MAX_PARAMETERS] = {NULL};
    double p = 2;
    if (!bind_arguments(&pdist_signature, args, count, keywords, slots) || !read_p(slots[P], &p))
        return NULL;
    PyArrayObject *x = input_rows(slots[X], p);
    if (!x)
        return NULL;
    PyObject *result = distances(slots, x, p);
    Py_DECREF(x);
    return result;
}

static PyObject *median_distance(PyArrayObject *x, double p, midspan_pdist_median_options *options,
                                 PyObject *threads) {
    PyArray_Descr *descr = native_type(x);
    PyArrayObject *out = descr ? output_array("out", NULL, descr, 0, NULL) : NULL;
    Py_XDECREF((PyObject *)descr);
    if (!out)
        return NULL;
    array_view x_view;
    array_view out_view;
    view_array(&x_view, x);
    view_array(&out_view, out);
    const double rows = (double)x_view.shape[0];
    const double work = ((double)x_view.shape[1] + 1) * rows * rows / 2;
    library_call call;
    if (begin_call(&call, &options->execution, threads, work) &&
        end_call(&call, midspan_pdist_median(&x_view.tensor, p, &out_view.tensor, options)))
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
                                 .names = {"x", "p", "squared", "even", "threads"}};
    PyObject *slots[MAX_PARAMETERS] = {NULL};
    midspan_pdist_median_options options = {0};
    double p = 2;
    bool mean = false;
    if (!bind_arguments(&expected, args, count, keywords, slots) || !read_p(slots[P], &p) ||
        !read_flag(slots[SQUARED], &options.squared) ||
        !read_either("even", slots[EVEN], "lower", "mean", &mean))
        return NULL;
    options.even = mean ? MIDSPAN_EVEN_MEAN : MIDSPAN_EVEN_LOWER;
    PyArrayObject *x = input_rows(slots[X], p);
    if (!x)
        return NULL;
    PyObject *result = median_distance(x, p, &options, slots[MOST_THREADS]);
    Py_DECREF(x);
    return result;
}
