/* The selection engine's keys and its counting pass, for the search across Dask's workers. */
#include "binding.h"

#include "select/source.h"

static bool read_key_type(PyArrayObject *values, ms_key_type *type) {
    const midspan_dtype dtype = element_type(PyArray_DESCR(values));
    if (!dtype || !PyArray_IS_C_CONTIGUOUS(values) || PyArray_ISBYTESWAPPED(values)) {
        PyErr_SetString(PyExc_TypeError, "values must be contiguous numbers in native byte order");
        return false;
    }
    *type = ms_key_type_of(dtype, false, ms_isa_default());
    return true;
}

PyObject *py_count_keys(PyObject *module, PyObject *args) {
    (void)module;
    PyArrayObject *values, *kept;
    long long low, high;
    ms_key_type type;
    if (!PyArg_ParseTuple(args, "O!LLO!", &PyArray_Type, &values, &low, &high, &PyArray_Type,
                          &kept) ||
        !read_key_type(values, &type))
        return NULL;
    const int64_t count = PyArray_SIZE(values);
    const int64_t top = ms_largest_key(type.size);
    if (low < ~top || low > high || high > top)
        return PyErr_Format(PyExc_ValueError, "%lld to %lld is no range of keys", low, high);
    if (!PyArray_ISCARRAY(kept) || !PyArray_ISSIGNED(kept) || PyArray_ITEMSIZE(kept) != type.size ||
        PyArray_NBYTES(kept) < count * type.size + MS_KEY_SLACK)
        return PyErr_Format(PyExc_ValueError, "kept must hold all the keys, and %d bytes more",
                            MS_KEY_SLACK);
    const void *elements = PyArray_DATA(values);
    void *keys = PyArray_DATA(kept);
    ms_census census;
    PyThreadState *suspended = PyEval_SaveThread();
    const bool numbers =
        type.kernels->screen(elements, count, &type.format, low, high, keys, &census);
    if (numbers)
        census.inside = type.kernels->bracket(keys, census.inside, low, high, keys).inside;
    PyEval_RestoreThread(suspended);
    return numbers ? Py_BuildValue("LL", (long long)census.below, (long long)census.inside)
                   : Py_BuildValue("");
}

PyObject *py_bits_of_key(PyObject *module, PyObject *args) {
    (void)module;
    PyArrayObject *values;
    long long key;
    ms_key_type type;
    if (!PyArg_ParseTuple(args, "O!L", &PyArray_Type, &values, &key) ||
        !read_key_type(values, &type))
        return NULL;
    return PyLong_FromLongLong((long long)ms_element_of_key(&type, key));
}
