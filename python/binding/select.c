#include "select.h"

#include <string.h>

/* A request, checked. */
typedef struct selection {
    array_view x, where, mask;
    PyObject *masked; /* null, or what makes a masked result */
    midspan_select_options options;
    int axes[MIDSPAN_MAX_RANK];
    int64_t k;
    bool keepdims;
    bool return_indices;
    bool no_q;  /* q is empty, so masks decide nothing */
    int q_rank; /* the axes of q, which lead the results' */
    int rank;   /* of the results */
    npy_intp shape[2 * MIDSPAN_MAX_RANK];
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

/* Replaces the first `count` axes with one. Their elements must be evenly spaced. */
static void merge_leading_axes(array_view *view, int count) {
    int64_t length = 1;
    for (int axis = 0; axis < count; axis++)
        length *= view->shape[axis];
    const int64_t stride = count ? view->strides[count - 1] : 0;
    const int rest = view->tensor.rank - count;
    memmove(view->shape + 1, view->shape + count, (size_t)rest * sizeof *view->shape);
    memmove(view->strides + 1, view->strides + count, (size_t)rest * sizeof *view->strides);
    view->shape[0] = length;
    view->strides[0] = stride;
    view->tensor.rank = rest + 1;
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
    job->rank = job->q_rank;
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
            merge_leading_axes(&job->x, 0);
            unit = 0;
        }
        job->axes[job->options.axis_count++] = unit;
    }
    return true;
}

static bool read_request(selection *job, const request *given) {
    bool mean = false;
    bool stable = false;
    job->keepdims = job->return_indices = false;
    job->q_rank = given->q ? PyArray_NDIM(given->q) : 0;
    job->no_q = given->q && PyArray_SIZE(given->q) == 0;
    if (job->no_q)
        job->options.where = job->options.mask = NULL;
    for (int axis = 0; axis < job->q_rank; axis++)
        job->shape[axis] = PyArray_DIM(given->q, axis);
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
    PyArrayObject *array;    /* null for a scalar, which is built from `scalar` with no array */
    PyArrayObject *supplied; /* null, or the caller's: `array` itself, or one to copy that into */
    uint64_t scalar;
    array_view view;
} result;

typedef struct results {
    result values, indices;
    PyArrayObject *filled; /* null, or whether anything is left of each slice */
    array_view filled_view;
} results;

/* Takes the reference to `descr`. If `staged`, the library does not write to `out` itself. */
static bool open_result(result *to, const selection *job, const char *name, PyObject *out,
                        PyArray_Descr *descr, bool staged) {
    to->descr = descr;
    if (!descr)
        return false;
    if (job->rank == 0 && !is_given(out) && PyTypeNum_ISNUMBER(descr->type_num)) {
        to->view.tensor = (midspan_tensor){.data = &to->scalar,
                                           .dtype = element_type(descr),
                                           .shape = to->view.shape,
                                           .strides = to->view.strides};
        return true;
    }
    to->array = output_array(name, out, descr, job->rank, job->shape);
    if (to->array && is_given(out)) {
        to->supplied = to->array;
        to->array = staged ? output_array(name, NULL, descr, job->rank, job->shape)
                           : (PyArrayObject *)Py_NewRef(out);
    }
    if (to->array)
        view_array(&to->view, to->array);
    return to->array != NULL;
}

static PyObject *result_object(result *from) {
    if (!from->array)
        return PyArray_Scalar(&from->scalar, from->descr, NULL);
    if (!from->supplied)
        return PyArray_Return((PyArrayObject *)Py_NewRef((PyObject *)from->array));
    if (from->supplied != from->array && PyArray_CopyInto(from->supplied, from->array) < 0)
        return NULL;
    return Py_NewRef((PyObject *)from->supplied);
}

static void close_result(result *done) {
    Py_XDECREF((PyObject *)done->descr);
    Py_XDECREF((PyObject *)done->array);
    Py_XDECREF((PyObject *)done->supplied);
}

static bool has_no_nan(const PyArray_Descr *descr) {
    return PyTypeNum_ISINTEGER(descr->type_num) || PyTypeNum_ISBOOL(descr->type_num);
}

static PyArray_Descr *values_type(const selection *job, const request *given, PyArrayObject *x) {
    if (given->wanted == MAD && PyArray_TYPE(x) == NPY_DATETIME)
        return (PyArray_Descr *)call_helper("midspan._selection", "duration_type",
                                            PyTuple_Pack(1, PyArray_DESCR(x)));
    const bool between =
        given->q ? !given->picks : given->wanted == MAD || job->options.even == MIDSPAN_EVEN_MEAN;
    const bool asked_wide = given->q && given->out && PyArray_Check(given->out) &&
                            PyArray_TYPE((PyArrayObject *)given->out) == NPY_DOUBLE &&
                            !PyArray_ISDATETIME(x);
    return asked_wide || (between && has_no_nan(PyArray_DESCR(x)))
               ? PyArray_DescrFromType(NPY_DOUBLE)
               : native_type(x);
}

static const midspan_tensor *view_flags(array_view *view, PyArrayObject *flags) {
    view_array(view, flags);
    view->tensor.dtype = MIDSPAN_BOOL;
    return &view->tensor;
}

static bool open_filled(selection *job, results *to) {
    to->filled = (PyArrayObject *)PyArray_SimpleNew(job->rank - job->q_rank,
                                                    job->shape + job->q_rank, NPY_BOOL);
    if (to->filled && !job->no_q)
        job->options.counts = view_flags(&to->filled_view, to->filled);
    return to->filled != NULL;
}

static bool open_results(selection *job, const request *given, PyArrayObject *x, results *to) {
    PyObject *out = given->out;
    const bool pair = job->return_indices && out && PyTuple_Check(out);
    if (pair && PyTuple_Size(out) != 2)
        return refuse("out", out, "an array or a pair (values, indices)");
    PyArray_Descr *descr = values_type(job, given, x);
    /* An empty slice is then an error, which must leave `out` as it was. */
    const bool may_fail = descr && job->options.where && !job->masked && has_no_nan(descr);
    if (!open_result(&to->values, job, pair ? "out[0]" : "out",
                     pair ? PyTuple_GetItem(out, 0) : out, descr, may_fail || job->q_rank > 1))
        return false;
    if (given->q)
        merge_leading_axes(&to->values.view, job->q_rank);
    return (!job->return_indices ||
            open_result(&to->indices, job, "out[1]", pair ? PyTuple_GetItem(out, 1) : NULL,
                        PyArray_DescrFromType(NPY_INT64), may_fail)) &&
           (!(may_fail || job->masked) || open_filled(job, to));
}

static midspan_status compute(const selection *job, const request *given, const results *to) {
    const midspan_tensor *x = &job->x.tensor;
    const midspan_tensor *values = &to->values.view.tensor;
    const midspan_tensor *indices = job->return_indices ? &to->indices.view.tensor : NULL;
    switch (given->wanted) {
    case MEDIAN:
        return midspan_median(x, values, indices, &job->options);
    case KTHVALUE:
        return midspan_kthvalue(x, job->k, values, indices, &job->options);
    case QUANTILE:
        return midspan_quantile(x, PyArray_DATA(given->q), values->shape[0], given->method, values,
                                NULL, &job->options);
    default:
        return midspan_mad(x, given->scale, values, &job->options);
    }
}

static bool run(selection *job, const request *given, const results *to) {
    double work = given->q ? (double)to->values.view.shape[0] : 1;
    for (int axis = 0; axis < job->x.tensor.rank; axis++)
        work *= (double)job->x.shape[axis];
    library_call call;
    return begin_call(&call, &job->options.execution, given->threads, work) &&
           end_call(&call, compute(job, given, to));
}

static PyObject *result_pair(result *values, result *indices) {
    PyObject *first = result_object(values);
    PyObject *second = first ? result_object(indices) : NULL;
    PyObject *pair = second ? PyTuple_Pack(2, first, second) : NULL;
    Py_XDECREF(first);
    Py_XDECREF(second);
    return pair;
}

static PyObject *hand_back(const selection *job, results *from) {
    if (from->filled && !job->masked) {
        PyObject *checked = call_helper("midspan._selection", "refuse_empty",
                                        PyTuple_Pack(2, from->filled, from->values.descr));
        if (!checked)
            return NULL;
        Py_DECREF(checked);
    }
    PyObject *object = job->return_indices ? result_pair(&from->values, &from->indices)
                                           : result_object(&from->values);
    if (!object || !job->masked)
        return object;
    return call_helper("midspan._selection", "mask_empty",
                       Py_BuildValue("OON", job->masked, from->filled, object));
}

/* A new reference to x as a plain array. *owner, if it is set, keeps the masks alive. */
static PyArrayObject *read_input(selection *job, const request *given, PyObject **owner) {
    PyObject *x = given->x;
    const bool plain = PyArray_CheckExact(x) || PyList_CheckExact(x) || PyTuple_CheckExact(x);
    if ((plain && !is_given(given->where)) || given->wanted == KTHVALUE)
        return input_array(x, true);
    *owner = call_helper(
        "midspan._selection", "read_input",
        Py_BuildValue("OOi", x, given->where ? given->where : Py_None, given->skip_nan));
    PyObject *values, *mask, *masked, *where;
    if (!*owner ||
        !PyArg_ParseTuple(*owner, "O!OOO", &PyArray_Type, &values, &mask, &masked, &where) ||
        !check_input_type((PyArrayObject *)values, x, true))
        return NULL;
    if (PyArray_Check(mask))
        job->options.mask = view_flags(&job->mask, (PyArrayObject *)mask);
    if (PyArray_Check(where))
        job->options.where = view_flags(&job->where, (PyArrayObject *)where);
    job->masked = is_given(masked) ? masked : NULL;
    return (PyArrayObject *)Py_NewRef(values);
}

PyObject *answer_selection(const request *given) {
    /* Zeroing these whole, a few kilobytes, would show in the time of a small call. */
    selection job;
    results to;
    job.options = (midspan_select_options){.axes = job.axes, .skip_nan = given->skip_nan};
    job.masked = NULL;
    to.values.descr = to.indices.descr = NULL;
    to.values.array = to.indices.array = to.values.supplied = to.indices.supplied = NULL;
    to.filled = NULL;
    PyObject *owner = NULL;
    PyObject *object = NULL;
    PyArrayObject *x = read_input(&job, given, &owner);
    if (x) {
        view_array(&job.x, x);
        if (read_request(&job, given) && open_results(&job, given, x, &to) && run(&job, given, &to))
            object = hand_back(&job, &to);
    }
    close_result(&to.values);
    close_result(&to.indices);
    Py_XDECREF((PyObject *)to.filled);
    Py_XDECREF((PyObject *)x);
    Py_XDECREF(owner);
    return object;
}

#define MEDIAN_NAMES                                                                               \
    "x", "axis", "keepdims", "even", "return_indices", "ties", "out", "threads", "where"

static PyObject *median(signature *expected, bool skip_nan, PyObject *const *args, Py_ssize_t count,
                        PyObject *keywords) {
    PyObject *slots[MAX_PARAMETERS] = {NULL};
    if (!bind_arguments(expected, args, count, keywords, slots))
        return NULL;
    return answer_selection(&(request){.wanted = MEDIAN,
                                       .x = slots[0],
                                       .axis = slots[1],
                                       .keepdims = slots[2],
                                       .even = slots[3],
                                       .return_indices = slots[4],
                                       .ties = slots[5],
                                       .out = slots[6],
                                       .threads = slots[7],
                                       .where = slots[8],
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
    return answer_selection(&(request){.wanted = KTHVALUE,
                                       .x = slots[0],
                                       .k = slots[1],
                                       .axis = slots[2],
                                       .keepdims = slots[3],
                                       .return_indices = slots[4],
                                       .ties = slots[5],
                                       .threads = slots[6]});
}
