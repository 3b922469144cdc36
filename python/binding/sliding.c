/* median_filter and rolling_median. */
#include "binding.h"

#include <math.h>

typedef struct sliding {
    PyArrayObject *x, *out;
    array_view from, to;
} sliding;

/* Takes the reference to `descr`. A fresh result has x's order in memory, as a ufunc's has. */
static bool open_output(sliding *job, PyObject *out, PyArray_Descr *descr) {
    if (!descr)
        return false;
    job->out = is_given(out)
                   ? output_array("out", out, descr, PyArray_NDIM(job->x), PyArray_DIMS(job->x))
                   : (PyArrayObject *)PyArray_NewLikeArray(
                         job->x, NPY_KEEPORDER, (PyArray_Descr *)Py_NewRef((PyObject *)descr), 0);
    Py_DECREF(descr);
    if (job->out)
        view_array(&job->to, job->out);
    return job->out != NULL;
}

static PyObject *close_job(sliding *job, bool succeeded) {
    Py_DECREF(job->x);
    if (!succeeded)
        Py_CLEAR(job->out);
    return (PyObject *)job->out;
}

static bool read_size(PyObject *size, int rank, int64_t *sides) {
    static const char allowed[] = "a positive integer, or one for each axis";
    const bool is_scalar = PyArray_Check(size) ? PyArray_NDIM((PyArrayObject *)size) == 0
                                               : !PySequence_Check(size) || PyUnicode_Check(size);
    if (is_scalar) {
        int64_t side = 0;
        if (!read_integer("size", size, allowed, &side))
            return false;
        for (int axis = 0; axis < rank; axis++)
            sides[axis] = side;
        return side > 0 || refuse("size", size, allowed);
    }
    const Py_ssize_t length = PySequence_Size(size);
    if (length != rank) {
        if (length >= 0)
            PyErr_Format(
                PyExc_ValueError,
                "size is %.100R, of length %zd; it must have a side for each of x's %d axes", size,
                length, rank);
        return false;
    }
    for (int axis = 0; axis < rank; axis++) {
        PyObject *item = PySequence_GetItem(size, axis);
        const bool read =
            item && read_integer("a side in size", item, "a positive integer", &sides[axis]);
        Py_XDECREF(item);
        if (!read)
            return false;
    }
    return true;
}

static bool read_mode(PyObject *mode, midspan_border *border) {
    static const char *const names[] = {[MIDSPAN_BORDER_REFLECT] = "reflect",
                                        [MIDSPAN_BORDER_MIRROR] = "mirror",
                                        [MIDSPAN_BORDER_NEAREST] = "nearest",
                                        [MIDSPAN_BORDER_WRAP] = "wrap",
                                        [MIDSPAN_BORDER_CONSTANT] = "constant"};
    if (!mode)
        return true;
    for (size_t i = 0; PyUnicode_Check(mode) && i < sizeof names / sizeof *names; i++)
        if (PyUnicode_CompareWithASCIIString(mode, names[i]) == 0) {
            *border = (midspan_border)i;
            return true;
        }
    return refuse("mode", mode, "'reflect', 'mirror', 'nearest', 'wrap' or 'constant'");
}

/* The library checks the range, but a double would round a 64-bit integer first. */
static bool read_cval(PyObject *cval, PyArrayObject *x, midspan_filter_options *options,
                      uint64_t *element) {
    if (!cval)
        return true;
    options->cval = PyFloat_AsDouble(cval);
    if (options->cval == -1 && PyErr_Occurred())
        return refuse("cval", cval, "a real number");
    if (PyArray_ISBOOL(x) && options->cval != 0 && options->cval != 1)
        return refuse("cval", cval, "False or True, as x is boolean");
    if (!PyArray_ISINTEGER(x) || PyArray_ITEMSIZE(x) != sizeof *element ||
        fabs(options->cval) < 0x1p53 || !PyIndex_Check(cval))
        return true;
    PyObject *whole = PyNumber_Index(cval);
    if (whole)
        *element = PyArray_ISUNSIGNED(x) ? PyLong_AsUnsignedLongLong(whole)
                                         : (uint64_t)PyLong_AsLongLong(whole);
    Py_XDECREF(whole);
    options->cval_element = element;
    return !PyErr_Occurred() || refuse("cval", cval,
                                       PyArray_ISUNSIGNED(x) ? "an integer that uint64 can hold"
                                                             : "an integer that int64 can hold");
}

PyObject *py_median_filter(PyObject *module, PyObject *const *args, Py_ssize_t count,
                           PyObject *keywords) {
    (void)module;
    enum { X, SIZE, MODE, CVAL, OUT, THREADS };
    static signature expected = {.function = "median_filter",
                                 .required = 2,
                                 .positional = 2,
                                 .names = {"x", "size", "mode", "cval", "out", "threads"}};
    PyObject *slots[MAX_PARAMETERS] = {NULL};
    sliding job = {0};
    if (!bind_arguments(&expected, args, count, keywords, slots) ||
        !(job.x = input_array(slots[X], false)))
        return NULL;
    view_array(&job.from, job.x);
    int64_t sides[MIDSPAN_MAX_RANK] = {0};
    uint64_t element;
    midspan_filter_options options = {0};
    if (!read_size(slots[SIZE], job.from.tensor.rank, sides) ||
        !read_mode(slots[MODE], &options.mode) ||
        !read_cval(slots[CVAL], job.x, &options, &element) ||
        !open_output(&job, slots[OUT], native_type(job.x)))
        return close_job(&job, false);
    double work = 1;
    for (int axis = 0; axis < job.from.tensor.rank; axis++)
        work *= (double)job.from.shape[axis] * (double)sides[axis];
    library_call call;
    return close_job(&job, begin_call(&call, &options.execution, slots[THREADS], work) &&
                               end_call(&call, midspan_median_filter(&job.from.tensor, sides,
                                                                     &job.to.tensor, &options)));
}

static bool read_axis(PyObject *argument, int rank, int64_t *axis) {
    return read_integer("axis", argument, "an integer", axis) &&
           ((*axis >= -rank && *axis < rank) ||
            raise_axis_error(Py_BuildValue("(Li)", (long long)*axis, rank)));
}

static bool read_min_count(PyObject *argument, int64_t *min_count) {
    static const char allowed[] = "1 to the window, or None for the whole window";
    return !is_given(argument) || (read_integer("min_count", argument, allowed, min_count) &&
                                   (*min_count > 0 || refuse("min_count", argument, allowed)));
}

/* A window leaves NaNs out, so a null may become one. */
static PyArrayObject *rolling_input(PyObject *x) {
    PyObject *filled = PyArray_CheckExact(x)
                           ? Py_NewRef(x)
                           : call_helper("midspan._selection", "nulls_as_nan", PyTuple_Pack(1, x));
    PyArrayObject *array = filled ? input_array(filled, false) : NULL;
    Py_XDECREF(filled);
    return array;
}

PyObject *py_rolling_median(PyObject *module, PyObject *const *args, Py_ssize_t count,
                            PyObject *keywords) {
    (void)module;
    enum { X, WINDOW, AXIS, MIN_COUNT, CENTER, OUT, THREADS };
    static signature expected = {
        .function = "rolling_median",
        .required = 2,
        .positional = 3,
        .names = {"x", "window", "axis", "min_count", "center", "out", "threads"}};
    PyObject *slots[MAX_PARAMETERS] = {NULL};
    sliding job = {0};
    if (!bind_arguments(&expected, args, count, keywords, slots) ||
        !(job.x = rolling_input(slots[X])))
        return NULL;
    view_array(&job.from, job.x);
    int64_t window = 0;
    int64_t axis = -1;
    midspan_rolling_options options = {0};
    const bool widen = PyArray_ISINTEGER(job.x) || PyArray_ISBOOL(job.x);
    library_call call;
    return close_job(
        &job, read_integer("window", slots[WINDOW], "a positive integer", &window) &&
                  read_axis(slots[AXIS], job.from.tensor.rank, &axis) &&
                  read_min_count(slots[MIN_COUNT], &options.min_count) &&
                  read_flag(slots[CENTER], &options.center) &&
                  open_output(&job, slots[OUT],
                              widen ? PyArray_DescrFromType(NPY_DOUBLE) : native_type(job.x)) &&
                  begin_call(&call, &options.execution, slots[THREADS],
                             (double)PyArray_SIZE(job.x) * (double)window) &&
                  end_call(&call, midspan_rolling_median(&job.from.tensor, window, (int)axis,
                                                         &job.to.tensor, &options)));
}
