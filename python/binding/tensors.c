#include "tensors.h"

#include <string.h>

enum { DTYPE, SHAPE, STRIDE, DATA_PTR, NEW_EMPTY, SIZE, NAME_COUNT };

/* DLPack's DLTensor and the start of its DLPackExchangeAPI, in major version 1. */
typedef struct dlpack_tensor {
    char *data;
    int32_t device[2];
    int32_t rank;
    uint32_t dtype;
    const int64_t *shape;
    const int64_t *strides;
    uint64_t byte_offset;
} dlpack_tensor;

typedef struct dlpack_exchange {
    uint32_t major_version;
    uint32_t minor_version;
    const void *older;
    void (*owning_conversions[3])(void);
    int (*describe)(void *tensor, dlpack_tensor *description);
} dlpack_exchange;

/* The part of PyTorch's stable C interface that makes a tensor. Each function returns 0 if it
 * succeeds. A handle is one reference to a tensor. */
typedef struct tensor_maker {
    int32_t (*empty)(int64_t rank, const int64_t *shape, const int64_t *strides, int32_t dtype,
                     int32_t device, int32_t device_index, void **handle);
    int32_t (*wrap)(void *handle, void *subclass, void **object);
    int32_t (*release)(void *handle);
    int32_t cpu;
    int32_t dtypes[MIDSPAN_UINT8]; /* by midspan_dtype, from 1 */
} tensor_maker;

/* Set once, as midspan.torch is imported. */
static PyObject *names[NAME_COUNT];
static PyObject *type_codes;
static PyObject *index_type;
/* A tenth of the attributes' cost. Null where PyTorch is too old to offer it. */
static int (*describe)(void *tensor, dlpack_tensor *description);
/* A microsecond faster than new_empty. All null where PyTorch is too old. */
static tensor_maker maker;

PyObject *py_use_tensor_types(PyObject *module, PyObject *args) {
    (void)module;
    static const char *const spellings[NAME_COUNT] = {"dtype",    "shape",     "stride",
                                                      "data_ptr", "new_empty", "size"};
    PyObject *codes, *int64, *capsule, *packed;
    if (!PyArg_ParseTuple(args, "O!OOS", &PyDict_Type, &codes, &int64, &capsule, &packed))
        return NULL;
    if (type_codes)
        return Py_NewRef(Py_None);
    for (int name = 0; name < NAME_COUNT; name++)
        if (!(names[name] = PyUnicode_InternFromString(spellings[name])))
            return NULL;
    if (PyCapsule_IsValid(capsule, "dlpack_exchange_api")) {
        const dlpack_exchange *exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
        describe = exchange->major_version == 1 ? exchange->describe : NULL;
    }
    if (PyBytes_Size(packed) == sizeof maker)
        memcpy(&maker, PyBytes_AsString(packed), sizeof maker);
    index_type = Py_NewRef(int64);
    type_codes = Py_NewRef(codes);
    return Py_NewRef(Py_None);
}

static PyObject *call_method(PyObject *tensor, int name) {
    return PyObject_CallMethodObjArgs(tensor, names[name], NULL);
}

static char *address_of(const dlpack_tensor *tensor) {
    return tensor->data ? tensor->data + tensor->byte_offset : NULL;
}

static bool read_address(PyObject *tensor, array_view *view) {
    if (describe) {
        dlpack_tensor found;
        if (describe(tensor, &found) != 0)
            return false;
        view->tensor.data = address_of(&found);
        return true;
    }
    PyObject *address = call_method(tensor, DATA_PTR);
    view->tensor.data = address ? PyLong_AsVoidPtr(address) : NULL;
    Py_XDECREF(address);
    return view->tensor.data || !PyErr_Occurred();
}

/* 0 for a type that the library lacks, and on failure. */
static midspan_dtype type_of(PyObject *tensor) {
    PyObject *dtype = PyObject_GetAttr(tensor, names[DTYPE]);
    PyObject *code = dtype ? PyDict_GetItemWithError(type_codes, dtype) : NULL;
    Py_XDECREF(dtype);
    return (midspan_dtype)(code ? PyLong_AsLong(code) : 0);
}

/* Takes the tuple's reference and returns its length, or -1. It reads no more than a view holds. */
static Py_ssize_t read_integers(PyObject *tuple, int64_t *values) {
    Py_ssize_t length = tuple ? PyTuple_Size(tuple) : -1;
    for (Py_ssize_t axis = 0; axis < length && axis < MIDSPAN_MAX_RANK; axis++) {
        values[axis] = PyLong_AsLongLong(PyTuple_GetItem(tuple, axis));
        if (values[axis] == -1 && PyErr_Occurred())
            length = -1;
    }
    Py_XDECREF(tuple);
    return length;
}

/* Reads the address, the shape and the strides in elements. Returns the rank, or -1. */
static Py_ssize_t read_layout(PyObject *tensor, array_view *view) {
    if (!describe) {
        const bool read = read_integers(call_method(tensor, STRIDE), view->strides) >= 0 &&
                          read_address(tensor, view);
        return read ? read_integers(PyObject_GetAttr(tensor, names[SHAPE]), view->shape) : -1;
    }
    dlpack_tensor found;
    if (describe(tensor, &found) != 0)
        return -1;
    view->tensor.data = address_of(&found);
    for (int axis = 0; axis < found.rank && axis < MIDSPAN_MAX_RANK; axis++) {
        view->shape[axis] = found.shape[axis];
        view->strides[axis] = found.strides[axis];
    }
    return found.rank;
}

int view_tensor(PyObject *tensor, void *result) {
    array_view *view = result;
    if (PyArray_Check(tensor)) {
        view_array(view, (PyArrayObject *)tensor);
        return true;
    }
    if (!type_codes)
        return refuse("a tensor", tensor, "a NumPy array until midspan.torch is imported");
    view->tensor = (midspan_tensor){.shape = view->shape, .strides = view->strides};
    const midspan_dtype dtype = type_of(tensor);
    if (!dtype)
        return !PyErr_Occurred();
    const Py_ssize_t rank = read_layout(tensor, view);
    if (rank < 0 || rank > MIDSPAN_MAX_RANK)
        return rank >= 0;
    view->tensor.dtype = dtype;
    view->tensor.rank = (int)rank;
    const int64_t item_size = (int64_t)midspan_dtype_size(dtype);
    /* Only a stride that is never stepped along can overflow. */
    for (int axis = 0; axis < rank; axis++)
        if (__builtin_mul_overflow(view->strides[axis], item_size, &view->strides[axis]))
            view->strides[axis] = 0;
    return true;
}

static PyObject *as_tuple(const int64_t *values, int length) {
    PyObject *tuple = PyTuple_New(length);
    for (int i = 0; tuple && i < length; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (!value || PyTuple_SetItem(tuple, i, value) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* PyTorch reads a shape fastest as separate arguments, and otherwise by keyword. */
static PyObject *call_new_empty(PyObject *method, PyObject *shape, PyObject *dtype) {
    const bool is_scalar = PyTuple_Size(shape) == 0;
    if (!is_scalar && !dtype)
        return PyObject_Call(method, shape, NULL);
    PyObject *keywords = PyDict_New();
    const bool filled = keywords &&
                        (!is_scalar || PyDict_SetItem(keywords, names[SIZE], shape) == 0) &&
                        (!dtype || PyDict_SetItem(keywords, names[DTYPE], dtype) == 0);
    PyObject *tensor = filled ? PyObject_Call(method, shape, keywords) : NULL;
    Py_XDECREF(keywords);
    return tensor;
}

static PyObject *new_empty(PyObject *like, const array_view *view, PyObject *dtype) {
    PyObject *shape = as_tuple(view->shape, view->tensor.rank);
    PyObject *method = shape ? PyObject_GetAttr(like, names[NEW_EMPTY]) : NULL;
    PyObject *tensor = method ? call_new_empty(method, shape, dtype) : NULL;
    Py_XDECREF(method);
    Py_XDECREF(shape);
    return tensor;
}

/* Null on failure, whose exception is left for new_empty to raise. */
static PyObject *make_tensor(const midspan_tensor *wanted) {
    int64_t strides[MIDSPAN_MAX_RANK], step = 1;
    for (int axis = wanted->rank - 1; axis >= 0; axis--) {
        strides[axis] = step;
        if (__builtin_mul_overflow(step, wanted->shape[axis] ? wanted->shape[axis] : 1, &step))
            return NULL;
    }
    void *handle, *tensor;
    if (maker.empty(wanted->rank, wanted->shape, strides, maker.dtypes[wanted->dtype - 1],
                    maker.cpu, -1, &handle) != 0)
        return NULL;
    if (maker.wrap(handle, NULL, &tensor) != 0) {
        tensor = NULL;
        PyErr_Clear();
    }
    maker.release(handle);
    return tensor;
}

PyObject *new_tensor(PyObject *like, const array_view *like_view, int rank, array_view *view) {
    view->tensor = (midspan_tensor){.dtype = like_view ? like_view->tensor.dtype : MIDSPAN_INT64,
                                    .rank = rank,
                                    .shape = view->shape};
    PyObject *tensor = maker.empty ? make_tensor(&view->tensor) : NULL;
    if (!tensor)
        tensor = new_empty(like, view, like_view ? NULL : index_type);
    if (tensor && !read_address(tensor, view))
        Py_CLEAR(tensor);
    return tensor;
}
