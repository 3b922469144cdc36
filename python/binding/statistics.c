/* Quantiles and the median absolute deviation: their own arguments, and their docstrings. */
#include "select.h"

#include <string.h>

#define QUANTILE_SIGNATURE                                                                         \
    "(x, q, axis=None, *, method='linear', keepdims=False, where=None, out=None, threads=None)"    \
    "\n--\n\n"

const char quantile_doc[] =
    "quantile" QUANTILE_SIGNATURE "Quantiles of x, all from one selection. Any NaN gives NaN.\n\n"
    "q: a number from 0 to 1, or an array of them, whose axes come first in the result.\n"
    "method: one of numpy.quantile's 13. Integers give float64 unless it picks an element.\n"
    "out: an array of the result's type, or of float64, to write to and return.\n\n"
    "The other arguments are as for median().";

const char nanquantile_doc[] = "nanquantile" QUANTILE_SIGNATURE
                               "Quantiles of x with NaNs left out. Arguments as for quantile().";

#define MAD_SIGNATURE                                                                              \
    "(x, axis=None, *, scale=1.0, keepdims=False, where=None, threads=None)\n--\n\n"

const char mad_doc[] =
    "mad" MAD_SIGNATURE "The median absolute deviation, median(abs(x - median(x))) / scale.\n\n"
    "Both medians are means of the middles, as in SciPy. Any NaN gives NaN.\n\n"
    "scale: a positive number, or 'normal' to estimate a standard deviation.\n\n"
    "The other arguments are as for median().";

const char nanmad_doc[] =
    "nanmad" MAD_SIGNATURE
    "The median absolute deviation with NaNs left out. Arguments as for mad().";

static bool read_method(PyObject *argument, request *job) {
    if (!argument)
        return true;
    Py_ssize_t size = 0;
    const char *name = PyUnicode_Check(argument) ? PyUnicode_AsUTF8AndSize(argument, &size) : NULL;
    if (!name || strlen(name) != (size_t)size)
        return refuse("method", argument, "a name, such as 'linear'");
    return end_call(&(library_call){0},
                    midspan_quantile_method_named(name, &job->method, &job->picks));
}

static PyObject *quantile(signature *expected, bool skip_nan, PyObject *const *args,
                          Py_ssize_t count, PyObject *keywords) {
    PyObject *slots[MAX_PARAMETERS] = {NULL};
    if (!bind_arguments(expected, args, count, keywords, slots))
        return NULL;
    request job = {.wanted = QUANTILE,
                   .skip_nan = skip_nan,
                   .x = slots[0],
                   .axis = slots[2],
                   .keepdims = slots[4],
                   .where = slots[5],
                   .out = slots[6],
                   .threads = slots[7]};
    if (!read_method(slots[3], &job))
        return NULL;
    PyObject *q = PyFloat_Check(slots[1])
                      ? PyArray_FROM_OT(slots[1], NPY_DOUBLE)
                      : call_helper("midspan._selection", "read_q", PyTuple_Pack(1, slots[1]));
    job.q = (PyArrayObject *)q;
    PyObject *object = q ? answer_selection(&job) : NULL;
    Py_XDECREF(q);
    return object;
}

#define QUANTILE_NAMES "x", "q", "axis", "method", "keepdims", "where", "out", "threads"

PyObject *py_quantile(PyObject *module, PyObject *const *args, Py_ssize_t count,
                      PyObject *keywords) {
    (void)module;
    static signature expected = {
        .function = "quantile", .required = 2, .positional = 3, .names = {QUANTILE_NAMES}};
    return quantile(&expected, false, args, count, keywords);
}

PyObject *py_nanquantile(PyObject *module, PyObject *const *args, Py_ssize_t count,
                         PyObject *keywords) {
    (void)module;
    static signature expected = {
        .function = "nanquantile", .required = 2, .positional = 3, .names = {QUANTILE_NAMES}};
    return quantile(&expected, true, args, count, keywords);
}

static bool read_scale(PyObject *argument, double *scale) {
    if (!argument)
        return true;
    const bool normal =
        PyUnicode_Check(argument) && PyUnicode_CompareWithASCIIString(argument, "normal") == 0;
    *scale = normal ? MIDSPAN_MAD_NORMAL : PyFloat_AsDouble(argument);
    return *scale != -1 || !PyErr_Occurred() ||
           refuse("scale", argument, "a positive number or 'normal'");
}

static PyObject *mad(signature *expected, bool skip_nan, PyObject *const *args, Py_ssize_t count,
                     PyObject *keywords) {
    PyObject *slots[MAX_PARAMETERS] = {NULL};
    if (!bind_arguments(expected, args, count, keywords, slots))
        return NULL;
    request job = {.wanted = MAD,
                   .skip_nan = skip_nan,
                   .x = slots[0],
                   .axis = slots[1],
                   .scale = 1,
                   .keepdims = slots[3],
                   .where = slots[4],
                   .threads = slots[5]};
    return read_scale(slots[2], &job.scale) ? answer_selection(&job) : NULL;
}

#define MAD_NAMES "x", "axis", "scale", "keepdims", "where", "threads"

PyObject *py_mad(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    (void)module;
    static signature expected = {
        .function = "mad", .required = 1, .positional = 2, .names = {MAD_NAMES}};
    return mad(&expected, false, args, count, keywords);
}

PyObject *py_nanmad(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    (void)module;
    static signature expected = {
        .function = "nanmad", .required = 1, .positional = 2, .names = {MAD_NAMES}};
    return mad(&expected, true, args, count, keywords);
}

PyObject *py_quantile_rank(PyObject *module, PyObject *args) {
    (void)module;
    request job = {0};
    PyObject *method;
    double q, fraction;
    long long count;
    int64_t rank;
    if (!PyArg_ParseTuple(args, "dOL", &q, &method, &count) || !read_method(method, &job) ||
        !end_call(&(library_call){0},
                  midspan_quantile_rank(q, job.method, count, &rank, &fraction)))
        return NULL;
    return Py_BuildValue("Ld", (long long)rank, fraction);
}
