/* CPython's public parser builds a tuple and a dict, which costs as much as a small median. */
#include "binding.h"

/* The parameter's position, or -1. */
static int find_parameter(signature *expected, PyObject *keyword) {
    for (int i = 0; expected->names[i]; i++)
        if (expected->interned[i] == keyword)
            return i;
    for (int i = 0; expected->names[i]; i++) {
        if (PyUnicode_CompareWithASCIIString(keyword, expected->names[i]) != 0)
            continue;
        if (!expected->interned[i])
            expected->interned[i] = PyUnicode_InternFromString(expected->names[i]);
        return expected->interned[i] ? i : -1;
    }
    PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R", expected->function,
                 keyword);
    return -1;
}

bool bind_arguments(signature *expected, PyObject *const *args, Py_ssize_t count,
                    PyObject *keywords, PyObject **slots) {
    if (count > expected->positional) {
        PyErr_Format(PyExc_TypeError, "%s() takes at most %d positional arguments (%zd given)",
                     expected->function, expected->positional, count);
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++)
        slots[i] = args[i];
    const Py_ssize_t keyword_count = keywords ? PyTuple_Size(keywords) : 0;
    for (Py_ssize_t i = 0; i < keyword_count; i++) {
        const int slot = find_parameter(expected, PyTuple_GetItem(keywords, i));
        if (slot < 0)
            return false;
        if (slots[slot]) {
            PyErr_Format(PyExc_TypeError, "%s() got multiple values for argument '%s'",
                         expected->function, expected->names[slot]);
            return false;
        }
        slots[slot] = args[count + i];
    }
    for (int i = 0; i < expected->required; i++)
        if (!slots[i]) {
            PyErr_Format(PyExc_TypeError, "%s() missing required argument '%s'", expected->function,
                         expected->names[i]);
            return false;
        }
    return true;
}

PyObject *call_helper(const char *module, const char *name, PyObject *arguments) {
    PyObject *helpers = arguments ? PyImport_ImportModule(module) : NULL;
    PyObject *function = helpers ? PyObject_GetAttrString(helpers, name) : NULL;
    PyObject *result = function ? PyObject_CallObject(function, arguments) : NULL;
    Py_XDECREF(function);
    Py_XDECREF(helpers);
    Py_XDECREF(arguments);
    return result;
}

/* A failed conversion gives way to the clearer message; an interrupt does not. */
static bool clear_failed_conversion(void) {
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_TypeError) &&
        !PyErr_ExceptionMatches(PyExc_ValueError) && !PyErr_ExceptionMatches(PyExc_OverflowError) &&
        !PyErr_ExceptionMatches(PyExc_RuntimeError))
        return false;
    PyErr_Clear();
    return true;
}

bool refuse(const char *name, PyObject *argument, const char *allowed) {
    if (!clear_failed_conversion())
        return false;
    if (PyArray_Check(argument) && PyArray_NDIM((PyArrayObject *)argument) > 0)
        PyErr_Format(PyExc_ValueError, "%s is an array; it must be %s", name, allowed);
    else
        PyErr_Format(PyExc_ValueError, "%s is %.100R; it must be %s", name, argument, allowed);
    return false;
}

bool read_flag(PyObject *argument, bool *value) {
    if (!argument)
        return true;
    const int truth = PyObject_IsTrue(argument);
    *value = truth > 0;
    return truth >= 0;
}

bool read_p(PyObject *argument, double *value) {
    if (!argument)
        return true;
    *value = PyFloat_AsDouble(argument);
    if (*value != -1 || !PyErr_Occurred())
        return true;
    if (clear_failed_conversion())
        Py_XDECREF(call_helper("midspan._advice", "refuse_p", PyTuple_Pack(1, argument)));
    return false;
}

bool read_integer(const char *name, PyObject *argument, const char *allowed, int64_t *value) {
    if (!argument)
        return true;
    /* True in an integer's place is a flag that has slipped a position. */
    if (PyBool_Check(argument))
        return refuse(name, argument, allowed);
    *value = PyLong_AsLongLong(argument);
    return *value != -1 || !PyErr_Occurred() || refuse(name, argument, allowed);
}

bool read_either(const char *name, PyObject *argument, const char *first, const char *second,
                 bool *is_second) {
    if (!argument)
        return true;
    if (PyUnicode_Check(argument)) {
        *is_second = PyUnicode_CompareWithASCIIString(argument, second) == 0;
        if (*is_second || PyUnicode_CompareWithASCIIString(argument, first) == 0)
            return true;
    }
    PyErr_Format(PyExc_ValueError, "%s is %.100R; it must be '%s' or '%s'", name, argument, first,
                 second);
    return false;
}
