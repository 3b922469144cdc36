/* Private entry points for midspan.torch. They take memory by address, as NumPy has no bfloat16
 * and Tensor.numpy() forbids resizing the tensor ever after. The caller keeps the memory alive. */
#include "binding.h"

#include <math.h>

static bool read_scaled(PyObject *tuple, int rank, int64_t scale, int64_t *values) {
    for (int axis = 0; axis < rank; axis++) {
        PyObject *item = PyTuple_GetItem(tuple, axis);
        const int64_t value = item ? PyLong_AsLongLong(item) : -1;
        if (value == -1 && PyErr_Occurred())
            return false;
        /* Only a stride that is never stepped along can overflow. */
        if (__builtin_mul_overflow(value, scale, &values[axis]))
            values[axis] = 0;
    }
    return true;
}

/* A converter for "O&", from (address, midspan_dtype, shape, strides in elements). */
static int read_view(PyObject *description, void *result) {
    array_view *view = result;
    PyObject *address, *shape, *strides;
    int dtype;
    if (!PyArg_ParseTuple(description, "OiO!O!", &address, &dtype, &PyTuple_Type, &shape,
                          &PyTuple_Type, &strides))
        return false;
    if (PyTuple_Size(shape) > MIDSPAN_MAX_RANK)
        return refuse("shape", shape, "of rank 64 or less");
    midspan_tensor *tensor = &view->tensor;
    *tensor = (midspan_tensor){.data = PyLong_AsVoidPtr(address),
                               .dtype = (midspan_dtype)dtype,
                               .rank = (int)PyTuple_Size(shape),
                               .shape = view->shape,
                               .strides = view->strides};
    const int64_t item_size = (int64_t)midspan_dtype_size(tensor->dtype);
    return !PyErr_Occurred() && read_scaled(shape, tensor->rank, 1, view->shape) &&
           read_scaled(strides, tensor->rank, item_size, view->strides);
}

typedef struct optional_view {
    const midspan_tensor *tensor; /* null for None */
    array_view view;
} optional_view;

static int read_optional(PyObject *description, void *result) {
    optional_view *optional = result;
    optional->tensor = is_given(description) ? &optional->view.tensor : NULL;
    return !optional->tensor || read_view(description, &optional->view);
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

/* With a start, it fills `out` from that entry on. */
PyObject *py_strided_pdist(PyObject *module, PyObject *args) {
    (void)module;
    array_view x, out;
    double p;
    PyObject *threads;
    long long start = 0;
    if (!PyArg_ParseTuple(args, "O&dO&O|L", read_view, &x, &p, read_view, &out, &threads, &start))
        return NULL;
    const midspan_range range = {start, start + (int64_t)element_count(&out)};
    midspan_pdist_options options = {.propagate_nan = true, .range = &range};
    library_call call;
    if (!begin_call(&call, &options.execution, threads, pairwise_work(&x)) ||
        !end_call(&call, midspan_pdist(&x.tensor, p, &out.tensor, &options)))
        return NULL;
    return Py_NewRef(Py_None);
}

PyObject *py_strided_pdist_backward(PyObject *module, PyObject *args) {
    (void)module;
    array_view x, grad, out;
    optional_view distances;
    double p;
    PyObject *threads;
    midspan_pdist_options options = {.propagate_nan = true};
    library_call call;
    if (!PyArg_ParseTuple(args, "O&dO&O&O&O", read_view, &x, &p, read_view, &grad, read_view, &out,
                          read_optional, &distances, &threads) ||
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
    if (!PyArg_ParseTuple(args, "O&dO&O", read_view, &x, &p, read_view, &out, &threads) ||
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

PyObject *py_strided_cdist(PyObject *module, PyObject *args) {
    (void)module;
    array_view a, b, out;
    double p;
    PyObject *threads;
    if (!PyArg_ParseTuple(args, "O&O&dO&O", read_view, &a, read_view, &b, &p, read_view, &out,
                          &threads))
        return NULL;
    midspan_cdist_options options = cdist_options(p);
    library_call call;
    if (!begin_call(&call, &options.execution, threads, cdist_work(&a, &b, &out)) ||
        !end_call(&call, midspan_cdist(&a.tensor, &b.tensor, p, &out.tensor, &options)))
        return NULL;
    return Py_NewRef(Py_None);
}

PyObject *py_strided_cdist_backward(PyObject *module, PyObject *args) {
    (void)module;
    array_view a, b, grad;
    optional_view distances, out_a, out_b;
    double p;
    PyObject *threads;
    if (!PyArg_ParseTuple(args, "O&O&dO&O&O&O&O", read_view, &a, read_view, &b, &p, read_view,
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

PyObject *py_strided_select(PyObject *module, PyObject *args) {
    (void)module;
    array_view x, values, indices;
    long long k;
    int skip_nan, axis;
    PyObject *threads;
    if (!PyArg_ParseTuple(args, "O&LpO&O|iO&", read_view, &x, &k, &skip_nan, read_view, &values,
                          &threads, &axis, read_view, &indices))
        return NULL;
    const bool along_axis = PyTuple_Size(args) == 7;
    const midspan_tensor *where = along_axis ? &indices.tensor : NULL;
    midspan_select_options options = {
        .axes = &axis, .axis_count = along_axis, .skip_nan = skip_nan, .ties = MIDSPAN_TIES_STABLE};
    library_call call;
    if (!begin_call(&call, &options.execution, threads, element_count(&x)) ||
        !end_call(&call, k ? midspan_kthvalue(&x.tensor, k, &values.tensor, where, &options)
                           : midspan_median(&x.tensor, &values.tensor, where, &options)))
        return NULL;
    return Py_NewRef(Py_None);
}

PyObject *py_strided_quantile(PyObject *module, PyObject *args) {
    (void)module;
    array_view x, q, values, indices, counts;
    const char *name;
    int skip_nan;
    PyObject *along, *threads;
    int64_t axis = 0;
    if (!PyArg_ParseTuple(args, "O&O&spOO&O|O&O&", read_view, &x, read_view, &q, &name, &skip_nan,
                          &along, read_view, &values, &threads, read_view, &indices, read_view,
                          &counts) ||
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
