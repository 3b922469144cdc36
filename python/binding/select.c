#include "binding.h"

/* A call's arguments, whichever function they came through. */
typedef struct request {
    PyObject *x, *k, *axis, *keepdims, *even, *return_indices, *ties, *out, *threads;
    bool skip_nan;
} request;

/* The same, checked. */
typedef struct selection {
    array_view x;
    midspan_select_options options;
    int axes[MIDSPAN_MAX_RANK];
    int64_t k;
    bool keepdims;
    bool return_indices;
    int rank; /* of the results */
    npy_intp shape[MIDSPAN_MAX_RANK];
} selection;

static bool add_axis(selection *job, PyObject *item, uint64_t *reduced) {
    const int rank = job->x.tensor.rank;
    /* A 0-d array counts as a vector of one value. */
    const int limit = rank ? rank : 1;
    int64_t axis = 0;
    if (!read_integer("axis", item, "None, an integer or a tuple of integers", &axis))
        return false;
    if (axis < -limit || axis >= limit)
        return raise_axis_error(Py_BuildValue("(Li)", (long long)axis, rank));
    const int position = (int)(axis < 0 ? axis + limit : axis);
    if (*reduced >> position & 1)
        return raise_axis_error(Py_BuildValue(
            "(N)", PyUnicode_FromFormat("axis %d is repeated; each may appear once", position)));
    *reduced |= (uint64_t)1 << position;
    if (rank > 0)
        job->axes[job->options.axis_count++] = position;
    return true;
}

/* Sets the axes and the results' shape. */
static bool read_axes(selection *job, PyObject *axis) {
    uint64_t reduced = 0;
    if (!is_given(axis)) {
        reduced = UINT64_MAX;
    } else if (!PyLong_CheckExact(axis) && PyTuple_Check(axis)) {
        if (job->return_indices)
            return refuse("axis", axis, "None or one integer when return_indices is set");
        for (Py_ssize_t i = 0; i < PyTuple_Size(axis); i++)
            if (!add_axis(job, PyTuple_GetItem(axis, i), &reduced))
                return false;
    } else if (!add_axis(job, axis, &reduced)) {
        return false;
    }
    midspan_tensor *x = &job->x.tensor;
    job->rank = 0;
    for (int position = 0; position < x->rank; position++)
        if (!(reduced >> position & 1))
            job->shape[job->rank++] = (npy_intp)x->shape[position];
        else if (job->keepdims)
            job->shape[job->rank++] = 1;
    if (reduced == 0) {
        /* To the library no axes means all, so () reduces an axis of length 1: x's, or a new one.
         */
        int unit = 0;
        while (unit < x->rank && x->shape[unit] != 1)
            unit++;
        if (unit == x->rank) {
            job->x.shape[x->rank] = 1;
            job->x.strides[x->rank++] = 0;
        }
        job->axes[job->options.axis_count++] = unit;
    }
    return true;
}

static bool read_request(selection *job, const request *given) {
    bool mean = false;
    bool stable = false;
    job->keepdims = job->return_indices = false;
    job->options = (midspan_select_options){.axes = job->axes, .skip_nan = given->skip_nan};
    if (!read_integer("k", given->k, "an integer from 1 to the number of values", &job->k) ||
        !read_flag(given->keepdims, &job->keepdims) ||
        !read_flag(given->return_indices, &job->return_indices) ||
        !read_either("even", given->even, "lower", "mean", &mean) ||
        !read_either("ties", given->ties, "first", "stable", &stable))
        return false;
    if (mean && job->return_indices)
        return refuse("even", given->even, "'lower' when return_indices is set");
    job->options.even = mean ? MIDSPAN_EVEN_MEAN : MIDSPAN_EVEN_LOWER;
    job->options.ties = stable ? MIDSPAN_TIES_STABLE : MIDSPAN_TIES_FIRST;
    return read_axes(job, given->axis);
}

/* A result on its way to the caller. */
typedef struct result {
    PyArray_Descr *descr;
    PyArrayObject *array; /* null for a scalar, which is built from `scalar` with no array */
    bool supplied;
    uint64_t scalar;
    array_view view;
} result;

/* Takes the reference to `descr`. */
static bool open_result(result *to, const selection *job, const char *name, PyObject *out,
                        PyArray_Descr *descr) {
    to->descr = descr;
    to->supplied = is_given(out);
    if (!descr)
        return false;
    if (job->rank == 0 && !to->supplied && PyTypeNum_ISNUMBER(descr->type_num)) {
        to->view.tensor = (midspan_tensor){.data = &to->scalar, .dtype = element_type(descr)};
        return true;
    }
    to->array = output_array(name, out, descr, job->rank, job->shape);
    if (to->array)
        view_array(&to->view, to->array);
    return to->array != NULL;
}

static PyObject *result_object(result *from) {
    if (!from->array)
        return PyArray_Scalar(&from->scalar, from->descr, NULL);
    Py_INCREF((PyObject *)from->array);
    return from->supplied ? (PyObject *)from->array : PyArray_Return(from->array);
}

static void close_result(result *done) {
    Py_XDECREF((PyObject *)done->descr);
    Py_XDECREF((PyObject *)done->array);
}

static bool open_results(const selection *job, PyArrayObject *x, PyObject *out, result *values,
                         result *indices) {
    const bool widen =
        job->options.even == MIDSPAN_EVEN_MEAN && (PyArray_ISINTEGER(x) || PyArray_ISBOOL(x));
    const bool pair = job->return_indices && out && PyTuple_Check(out);
    if (pair && PyTuple_Size(out) != 2)
        return refuse("out", out, "an array or a pair (values, indices)");
    return open_result(values, job, pair ? "out[0]" : "out", pair ? PyTuple_GetItem(out, 0) : out,
                       widen ? PyArray_DescrFromType(NPY_DOUBLE) : native_type(x)) &&
           (!job->return_indices ||
            open_result(indices, job, "out[1]", pair ? PyTuple_GetItem(out, 1) : NULL,
                        PyArray_DescrFromType(NPY_INT64)));
}

static bool run(selection *job, const request *given, result *values, result *indices) {
    const midspan_tensor *x = &job->x.tensor;
    const midspan_tensor *to = &values->view.tensor;
    const midspan_tensor *where = job->return_indices ? &indices->view.tensor : NULL;
    double work = 1;
    for (int axis = 0; axis < x->rank; axis++)
        work *= (double)x->shape[axis];
    library_call call;
    return begin_call(&call, &job->options.execution, given->threads, work) &&
           end_call(&call, given->k ? midspan_kthvalue(x, job->k, to, where, &job->options)
                                    : midspan_median(x, to, where, &job->options));
}

static PyObject *result_pair(result *values, result *indices) {
    PyObject *first = result_object(values);
    PyObject *second = first ? result_object(indices) : NULL;
    PyObject *pair = second ? PyTuple_Pack(2, first, second) : NULL;
    Py_XDECREF(first);
    Py_XDECREF(second);
    return pair;
}

static PyObject *answer(const request *given) {
    PyArrayObject *x = input_array(given->x, given->skip_nan);
    if (!x)
        return NULL;
    /* Zeroing these whole, a few kilobytes, would show in the time of a small call. */
    selection job;
    result values;
    result indices;
    values.descr = indices.descr = NULL;
    values.array = indices.array = NULL;
    view_array(&job.x, x);
    PyObject *object = NULL;
    if (read_request(&job, given) && open_results(&job, x, given->out, &values, &indices) &&
        run(&job, given, &values, &indices))
        object = job.return_indices ? result_pair(&values, &indices) : result_object(&values);
    close_result(&values);
    close_result(&indices);
    Py_DECREF(x);
    return object;
}

#define MEDIAN_NAMES "x", "axis", "keepdims", "even", "return_indices", "ties", "out", "threads"

static PyObject *median(signature *expected, bool skip_nan, PyObject *const *args, Py_ssize_t count,
                        PyObject *keywords) {
    PyObject *slots[MAX_PARAMETERS] = {NULL};
    if (!bind_arguments(expected, args, count, keywords, slots))
        return NULL;
    return answer(&(request){.x = slots[0],
                             .axis = slots[1],
                             .keepdims = slots[2],
                             .even = slots[3],
                             .return_indices = slots[4],
                             .ties = slots[5],
                             .out = slots[6],
                             .threads = slots[7],
                             .skip_nan = skip_nan});
}

PyObject *py_median(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    (void)module;
    static signature expected = {
        .function = "median", .required = 1, .positional = 2, .names = {MEDIAN_NAMES}};
    return median(&expected, false, args, count, keywords);
}

PyObject *py_nanmedian(PyObject *module, PyObject *const *args, Py_ssize_t count,
                       PyObject *keywords) {
    (void)module;
    static signature expected = {
        .function = "nanmedian", .required = 1, .positional = 2, .names = {MEDIAN_NAMES}};
    return median(&expected, true, args, count, keywords);
}

PyObject *py_kthvalue(PyObject *module, PyObject *const *args, Py_ssize_t count,
                      PyObject *keywords) {
    (void)module;
    static signature expected = {
        .function = "kthvalue",
        .required = 2,
        .positional = 3,
        .names = {"x", "k", "axis", "keepdims", "return_indices", "ties", "threads"},
    };
    PyObject *slots[MAX_PARAMETERS] = {NULL};
    if (!bind_arguments(&expected, args, count, keywords, slots))
        return NULL;
    return answer(&(request){.x = slots[0],
                             .k = slots[1],
                             .axis = slots[2],
                             .keepdims = slots[3],
                             .return_indices = slots[4],
                             .ties = slots[5],
                             .threads = slots[6]});
}
