#include "binding.h"

_Static_assert(NPY_MAXDIMS <= MIDSPAN_MAX_RANK, "a view must hold any array's shape");

/* An array can have this type only once ml_dtypes is loaded, so it is never imported here. */
static bool is_bfloat16(const PyArray_Descr *descr) {
    static PyObject *_Atomic bfloat16;
    if (!bfloat16) {
        PyObject *module = PyDict_GetItemString(PyImport_GetModuleDict(), "ml_dtypes");
        if (module)
            bfloat16 = PyObject_GetAttrString(module, "bfloat16");
        PyErr_Clear();
    }
    return bfloat16 && (PyObject *)descr->typeobj == bfloat16;
}

midspan_dtype element_type(PyArray_Descr *descr) {
    static const midspan_dtype builtin[NPY_HALF + 1] = {
        [NPY_BOOL] = MIDSPAN_UINT8,
        [NPY_BYTE] = MIDSPAN_INT8,
        [NPY_UBYTE] = MIDSPAN_UINT8,
        [NPY_SHORT] = MIDSPAN_INT16,
        [NPY_USHORT] = MIDSPAN_UINT16,
        [NPY_INT] = MIDSPAN_INT32,
        [NPY_UINT] = MIDSPAN_UINT32,
        [NPY_LONG] = sizeof(long) == 8 ? MIDSPAN_INT64 : MIDSPAN_INT32,
        [NPY_ULONG] = sizeof(long) == 8 ? MIDSPAN_UINT64 : MIDSPAN_UINT32,
        [NPY_LONGLONG] = MIDSPAN_INT64,
        [NPY_ULONGLONG] = MIDSPAN_UINT64,
        [NPY_HALF] = MIDSPAN_FLOAT16,
        [NPY_FLOAT] = MIDSPAN_FLOAT32,
        [NPY_DOUBLE] = MIDSPAN_FLOAT64,
    };
    if (descr->type_num >= 0 && descr->type_num <= NPY_HALF)
        return builtin[descr->type_num];
    return is_bfloat16(descr) ? MIDSPAN_BFLOAT16 : (midspan_dtype)0;
}

/* A selection also takes dates and durations. */
static midspan_dtype ordered_type(PyArray_Descr *descr) {
    return PyTypeNum_ISDATETIME(descr->type_num) ? MIDSPAN_TIME64 : element_type(descr);
}

static PyObject *as_array(PyObject *x) {
    /* Kept, as an import costs as much as converting a short list. */
    static PyObject *_Atomic helpers;
    if (!helpers) {
        PyObject *module = PyImport_ImportModule("midspan._arrays");
        if (!module)
            return NULL;
        helpers = module;
    }
    return PyObject_CallMethod(helpers, "as_array", "(O)", x);
}

bool check_input_type(PyArrayObject *array, PyObject *x, bool takes_times) {
    if ((takes_times ? ordered_type : element_type)(PyArray_DESCR(array)))
        return true;
    Py_XDECREF(call_helper("midspan._advice", "refuse_dtype", PyTuple_Pack(2, array, x)));
    return false;
}

PyArrayObject *input_array(PyObject *x, bool takes_times) {
    PyObject *array = PyArray_CheckExact(x) ? Py_NewRef(x) : as_array(x);
    if (array && !check_input_type((PyArrayObject *)array, x, takes_times))
        Py_CLEAR(array);
    return (PyArrayObject *)array;
}

PyArray_Descr *native_type(PyArrayObject *array) {
    PyArray_Descr *descr = PyArray_DESCR(array);
    return PyArray_ISNOTSWAPPED(array) ? (PyArray_Descr *)Py_NewRef((PyObject *)descr)
                                       : PyArray_DescrNewByteorder(descr, NPY_NATIVE);
}

static bool check_output_shape(const char *name, PyArrayObject *out, int rank,
                               const npy_intp *shape) {
    if (PyArray_NDIM(out) == rank && PyArray_CompareLists(PyArray_DIMS(out), shape, rank))
        return true;
    PyObject *actual = PyArray_IntTupleFromIntp(PyArray_NDIM(out), PyArray_DIMS(out));
    PyObject *wanted = actual ? PyArray_IntTupleFromIntp(rank, shape) : NULL;
    if (wanted)
        PyErr_Format(PyExc_ValueError, "%s has shape %R; it must have %R", name, actual, wanted);
    Py_XDECREF(actual);
    Py_XDECREF(wanted);
    return false;
}

static bool check_output(const char *name, PyObject *out, PyArray_Descr *descr, int rank,
                         const npy_intp *shape) {
    if (!PyArray_Check(out))
        return refuse(name, out, "a NumPy array");
    if (!PyArray_CheckExact(out)) {
        PyObject *checked =
            call_helper("midspan._advice", "refuse_masked_output", PyTuple_Pack(1, out));
        if (!checked)
            return false;
        Py_DECREF(checked);
    }
    PyArrayObject *array = (PyArrayObject *)out;
    if (!PyArray_EquivTypes(PyArray_DESCR(array), descr)) {
        PyErr_Format(PyExc_ValueError, "%s has dtype %S; it must have dtype %S", name,
                     PyArray_DESCR(array), descr);
        return false;
    }
    return check_output_shape(name, array, rank, shape) &&
           PyArray_FailUnlessWriteable(array, name) == 0;
}

PyArrayObject *output_array(const char *name, PyObject *out, PyArray_Descr *descr, int rank,
                            const npy_intp *shape) {
    if (is_given(out))
        return check_output(name, out, descr, rank, shape) ? (PyArrayObject *)Py_NewRef(out) : NULL;
    Py_INCREF((PyObject *)descr);
    return (PyArrayObject *)PyArray_NewFromDescr(&PyArray_Type, descr, rank, shape, NULL, NULL, 0,
                                                 NULL);
}

void view_array(array_view *view, PyArrayObject *array) {
    const int rank = PyArray_NDIM(array);
    for (int axis = 0; axis < rank; axis++) {
        view->shape[axis] = PyArray_DIM(array, axis);
        view->strides[axis] = PyArray_STRIDE(array, axis);
    }
    view->tensor = (midspan_tensor){
        .data = PyArray_DATA(array),
        .dtype = ordered_type(PyArray_DESCR(array)),
        .rank = rank,
        .shape = view->shape,
        .strides = view->strides,
        .flags = PyArray_ISNOTSWAPPED(array) ? 0 : MIDSPAN_BYTE_SWAPPED,
    };
}
