/* Private entry points for midspan.torch, which read tensors in place. Those that install() puts
 * behind every small call also test their arguments and make their results, as that takes twice
 * as long in Python. They return NotImplemented for what they leave to PyTorch. */
#include "tensors.h"

#include <math.h>

typedef struct optional_view {
    const midspan_tensor *tensor; /* null for None */
    array_view view;
} optional_view;

static int read_optional(PyObject *tensor, void *result) {
    optional_view *optional = result;
    optional->tensor = is_given(tensor) ? &optional->view.tensor : NULL;
    return !optional->tensor || view_tensor(tensor, &optional->view);
}

static double element_count(const array_view *view) {
    double count = 1;
    for (int axis = 0; axis < view->tensor.rank; axis++)
        count *= (double)view->shape[axis];
    return count;
}

static double pairwise_work(const array_view *x) {
    const double rows = x->tensor.rank ? (double)x->shape[0] : 0;
    return (element_count(x) + rows) * rows / 2;
}

static bool is_of_floats(const array_view *x) {
    return x->tensor.dtype >= MIDSPAN_FLOAT16 && x->tensor.dtype <= MIDSPAN_FLOAT64;
}

static bool has_arguments(Py_ssize_t count, Py_ssize_t wanted) {
    if (count != wanted)
        PyErr_Format(PyExc_TypeError, "expected %zd arguments, got %zd", wanted, count);
    return count == wanted;
}

/* The result of a call that filled it; otherwise drops it. */
static PyObject *if_filled(PyObject *result, bool filled) {
    if (!filled)
        Py_CLEAR(result);
    return result;
}

static bool run_pdist(const array_view *x, double p, const array_view *out,
                      const midspan_range *range, PyObject *threads) {
    midspan_pdist_options options = {.propagate_nan = true, .range = range};
    library_call call;
    return begin_call(&call, &options.execution, threads, pairwise_work(x)) &&
           end_call(&call, midspan_pdist(&x->tensor, p, &out->tensor, &options));
}

PyObject *py_strided_pdist(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    array_view x, out;
    double p;
    if (!has_arguments(count, 3) || !view_tensor(args[0], &x) || !read_p(args[1], &p))
        return NULL;
    if (!is_of_floats(&x) || x.tensor.rank != 2 || !(p >= 0) ||
        __builtin_mul_overflow(x.shape[0], x.shape[0] - 1, &out.shape[0]))
        return Py_NewRef(Py_NotImplemented);
    out.shape[0] /= 2;
    PyObject *result = new_tensor(args[0], &x, 1, &out);
    return if_filled(result, result && run_pdist(&x, p, &out, NULL, args[2]));
}

/* Fills `out` from an entry on. */
PyObject *py_strided_pdist_range(PyObject *module, PyObject *args) {
    (void)module;
    array_view x, out;
    double p;
    long long start;
    PyObject *threads;
    if (!PyArg_ParseTuple(args, "O&dLO&O", view_tensor, &x, &p, &start, view_tensor, &out,
                          &threads))
        return NULL;
    const midspan_range range = {start, start + (int64_t)element_count(&out)};
    return run_pdist(&x, p, &out, &range, threads) ? Py_NewRef(Py_None) : NULL;
}

PyObject *py_strided_pdist_backward(PyObject *module, PyObject *args) {
    (void)module;
    array_view x, grad, out;
    optional_view distances;
    double p;
    PyObject *threads;
    midspan_pdist_options options = {.propagate_nan = true};
    library_call call;
    if (!PyArg_ParseTuple(args, "O&dO&O&O&O", view_tensor, &x, &p, view_tensor, &grad,
                          read_optional, &distances, view_tensor, &out, &threads) ||
        !begin_call(&call, &options.execution, threads, pairwise_work(&x)) ||
        !end_call(&call, midspan_pdist_backward(&x.tensor, p, &grad.tensor, distances.tensor,
                                                &out.tensor, &options)))
        return NULL;
    return Py_NewRef(Py_None);
}

PyObject *py_strided_pdist_median(PyObject *module, PyObject *args) {
    (void)module;
    array_view x, out;
    double p;
    PyObject *threads;
    midspan_pdist_median_options options = {.propagate_nan = true};
    library_call call;
    if (!PyArg_ParseTuple(args, "O&dO&O", view_tensor, &x, &p, view_tensor, &out, &threads) ||
        !begin_call(&call, &options.execution, threads, pairwise_work(&x)) ||
        !end_call(&call, midspan_pdist_median(&x.tensor, p, &out.tensor, &options)))
        return NULL;
    return Py_NewRef(Py_None);
}

/* Unlike its pdist, PyTorch's cdist passes over a NaN at p = inf. */
static midspan_cdist_options cdist_options(double p) {
    return (midspan_cdist_options){.propagate_nan = !isinf(p)};
}

static double cdist_work(const array_view *a, const array_view *b, const array_view *pairs) {
    const double columns = a->tensor.rank ? (double)a->shape[a->tensor.rank - 1] : 0;
    return element_count(pairs) * (columns + 1) + element_count(a) + element_count(b);
}

/* Counts from the last axis, which is 1. Axes before the first broadcast. */
static int64_t length_from_end(const array_view *x, int axis) {
    return axis <= x->tensor.rank ? x->shape[x->tensor.rank - axis] : 1;
}

/* Writes the result's shape and returns its rank, or 0 if the sets do not go together. */
static int cdist_shape(const array_view *a, const array_view *b, int64_t *shape) {
    if (a->tensor.rank < 2 || b->tensor.rank < 2 || length_from_end(a, 1) != length_from_end(b, 1))
        return 0;
    const int rank = a->tensor.rank > b->tensor.rank ? a->tensor.rank : b->tensor.rank;
    shape[rank - 2] = length_from_end(a, 2);
    shape[rank - 1] = length_from_end(b, 2);
    for (int axis = 3; axis <= rank; axis++) {
        const int64_t first = length_from_end(a, axis), second = length_from_end(b, axis);
        if (first != second && first != 1 && second != 1)
            return 0;
        shape[rank - axis] = first == 1 ? second : first;
    }
    return rank;
}

PyObject *py_strided_cdist(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    array_view a, b, out;
    double p;
    if (!has_arguments(count, 4) || !view_tensor(args[0], &a) || !view_tensor(args[1], &b) ||
        !read_p(args[2], &p))
        return NULL;
    const int rank = cdist_shape(&a, &b, out.shape);
    if (!rank || !is_of_floats(&a) || b.tensor.dtype != a.tensor.dtype || !(p >= 0))
        return Py_NewRef(Py_NotImplemented);
    midspan_cdist_options options = cdist_options(p);
    library_call call;
    PyObject *result = new_tensor(args[0], &a, rank, &out);
    return if_filled(
        result, result &&
                    begin_call(&call, &options.execution, args[3], cdist_work(&a, &b, &out)) &&
                    end_call(&call, midspan_cdist(&a.tensor, &b.tensor, p, &out.tensor, &options)));
}

PyObject *py_strided_cdist_backward(PyObject *module, PyObject *args) {
    (void)module;
    array_view a, b, grad;
    optional_view distances, out_a, out_b;
    double p;
    PyObject *threads;
    if (!PyArg_ParseTuple(args, "O&O&dO&O&O&O&O", view_tensor, &a, view_tensor, &b, &p, view_tensor,
                          &grad, read_optional, &distances, read_optional, &out_a, read_optional,
                          &out_b, &threads))
        return NULL;
    midspan_cdist_options options = cdist_options(p);
    library_call call;
    if (!begin_call(&call, &options.execution, threads, cdist_work(&a, &b, &grad)) ||
        !end_call(&call,
                  midspan_cdist_backward(&a.tensor, &b.tensor, p, &grad.tensor, distances.tensor,
                                         out_a.tensor, out_b.tensor, &options)))
        return NULL;
    return Py_NewRef(Py_None);
}

typedef struct selection {
    array_view x;
    int64_t k; /* 0 for the median */
    int axis;
    bool skip_nan;
    midspan_status status;
} selection;

/* With no indices, everything is reduced. */
static bool run_selection(selection *job, const array_view *values, const array_view *indices,
                          PyObject *threads) {
    const midspan_tensor *x = &job->x.tensor, *where = indices ? &indices->tensor : NULL;
    midspan_select_options options = {.axes = &job->axis,
                                      .axis_count = indices != NULL,
                                      .skip_nan = job->skip_nan,
                                      .ties = MIDSPAN_TIES_STABLE};
    library_call call;
    job->status = MIDSPAN_OK;
    if (!begin_call(&call, &options.execution, threads, element_count(&job->x)))
        return false;
    job->status = job->k ? midspan_kthvalue(x, job->k, &values->tensor, where, &options)
                         : midspan_median(x, &values->tensor, where, &options);
    return end_call(&call, job->status);
}

PyObject *py_strided_median(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    selection job;
    array_view value;
    job.k = job.axis = 0;
    if (!has_arguments(count, 3) || !view_tensor(args[0], &job.x) ||
        !read_flag(args[1], &job.skip_nan))
        return NULL;
    if (!job.x.tensor.dtype || element_count(&job.x) == 0)
        return Py_NewRef(Py_NotImplemented);
    PyObject *result = new_tensor(args[0], &job.x, 0, &value);
    return if_filled(result, result && run_selection(&job, &value, NULL, args[2]));
}

/* Writes the shape that is left of x's, and returns its rank. */
static int reduced_shape(const selection *job, bool keepdim, int64_t *shape) {
    int rank = 0;
    for (int axis = 0; axis < job->x.tensor.rank; axis++)
        if (axis != job->axis || keepdim)
            shape[rank++] = axis == job->axis ? 1 : job->x.shape[axis];
    return rank;
}

PyObject *py_strided_select(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    enum { X, K, DIM, KEEPDIM, SKIP_NAN, THREADS, COUNT };
    selection job;
    int64_t dim;
    bool keepdim;
    job.k = 0;
    if (!has_arguments(count, COUNT) || !view_tensor(args[X], &job.x) ||
        (is_given(args[K]) && !read_integer("k", args[K], "an integer", &job.k)) ||
        !read_integer("dim", args[DIM], "an integer", &dim) ||
        !read_flag(args[KEEPDIM], &keepdim) || !read_flag(args[SKIP_NAN], &job.skip_nan))
        return NULL;
    const int axes = job.x.tensor.rank ? job.x.tensor.rank : 1;
    if (!job.x.tensor.dtype || element_count(&job.x) == 0 || dim < -axes || dim >= axes)
        return Py_NewRef(Py_NotImplemented);
    job.axis = (int)(dim < 0 ? dim + axes : dim);
    if (is_given(args[K]) && (job.k < 1 || job.k > length_from_end(&job.x, axes - job.axis)))
        return Py_NewRef(Py_NotImplemented);
    array_view values, indices;
    PyObject *found =
        new_tensor(args[X], &job.x, reduced_shape(&job, keepdim, values.shape), &values);
    PyObject *places =
        found ? new_tensor(args[X], NULL, reduced_shape(&job, keepdim, indices.shape), &indices)
              : NULL;
    const bool filled = places && run_selection(&job, &values, &indices, args[THREADS]);
    PyObject *both = filled ? PyTuple_Pack(2, found, places) : NULL;
    Py_XDECREF(found);
    Py_XDECREF(places);
    return both;
}

PyObject *py_strided_select_into(PyObject *module, PyObject *args) {
    (void)module;
    selection job;
    array_view values, indices;
    long long k;
    int skip_nan;
    PyObject *threads;
    if (!PyArg_ParseTuple(args, "O&LipO&O&O", view_tensor, &job.x, &k, &job.axis, &skip_nan,
                          view_tensor, &values, view_tensor, &indices, &threads))
        return NULL;
    job.k = k;
    job.skip_nan = skip_nan;
    if (run_selection(&job, &values, &indices, threads))
        return Py_NewRef(Py_None);
    /* That of an overlap. A signal handler's ValueError must reach the caller. */
    if (job.status != MIDSPAN_ERROR_VALUE)
        return NULL;
    PyErr_Clear();
    return Py_NewRef(Py_NotImplemented);
}

PyObject *py_strided_quantile(PyObject *module, PyObject *args) {
    (void)module;
    array_view x, q, values, indices, counts;
    const char *name;
    int skip_nan;
    PyObject *along, *threads;
    int64_t axis = 0;
    if (!PyArg_ParseTuple(args, "O&O&spOO&O|O&O&", view_tensor, &x, view_tensor, &q, &name,
                          &skip_nan, &along, view_tensor, &values, &threads, view_tensor, &indices,
                          view_tensor, &counts) ||
        (is_given(along) && !read_integer("dim", along, "an integer", &axis)))
        return NULL;
    const bool indexed = PyTuple_Size(args) == 9;
    midspan_select_options options = {.axes = &(int){(int)axis},
                                      .axis_count = is_given(along),
                                      .skip_nan = skip_nan,
                                      .ties = MIDSPAN_TIES_STABLE,
                                      .counts = indexed ? &counts.tensor : NULL};
    midspan_quantile_method method;
    library_call call = {0};
    if (!end_call(&call, midspan_quantile_method_named(name, &method, NULL)) ||
        !begin_call(&call, &options.execution, threads, element_count(&x) * element_count(&q)) ||
        !end_call(&call,
                  midspan_quantile(&x.tensor, q.tensor.data, (int64_t)element_count(&q), method,
                                   &values.tensor, indexed ? &indices.tensor : NULL, &options)))
        return NULL;
    return Py_NewRef(Py_None);
}
