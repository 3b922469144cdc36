#include "rows.h"

#include <math.h>
#include <string.h>

/* NumPy's cast cannot be interrupted, so a larger one goes in pieces. */
enum { MOST_CAST_AT_ONCE = 1 << 22 };

static bool look_up_metric(measure *chosen) {
    Py_ssize_t size = 0;
    const char *name =
        PyUnicode_Check(chosen->name) ? PyUnicode_AsUTF8AndSize(chosen->name, &size) : NULL;
    if (!name || strlen(name) != (size_t)size)
        return refuse("metric", chosen->name, "a name, such as 'cosine'");
    const double given = chosen->p;
    bool squared = false;
    library_call call = {0};
    if (!end_call(&call, midspan_metric_named(name, &chosen->metric, &chosen->p, &squared)))
        return false;
    chosen->squared |= squared;
    /* 2 is the default, which a wrapper passes on. */
    if (given == 2 ||
        (chosen->metric == MIDSPAN_MINKOWSKI && (isnan(chosen->p) || chosen->p == given)))
        return true;
    PyErr_Format(PyExc_ValueError, "p is given, but metric is %R; only 'minkowski' takes a p",
                 chosen->name);
    return false;
}

bool read_measure(PyObject *p, PyObject *metric, PyObject *squared, measure *chosen) {
    *chosen = (measure){.name = metric ? metric : Py_None, .p = 2};
    if (p && !PyFloat_CheckExact(p) && !PyLong_CheckExact(p) && PyUnicode_Check(p)) {
        if (is_given(metric))
            return refuse("p", p, "a number if metric is given too");
        chosen->name = p;
    } else if (!read_p(p, &chosen->p)) {
        return false;
    }
    return read_flag(squared, &chosen->squared) &&
           (chosen->name == Py_None || look_up_metric(chosen));
}

static bool is_float(PyArray_Descr *descr) {
    const midspan_dtype type = element_type(descr);
    return type == MIDSPAN_FLOAT16 || type == MIDSPAN_BFLOAT16 || type == MIDSPAN_FLOAT32 ||
           type == MIDSPAN_FLOAT64;
}

/* The helpers' messages call every input x. */
static void name_input_in_error(const char *name) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    PyObject *done =
        call_helper("midspan._advice", "name_input", Py_BuildValue("(Os)", error, name));
    Py_XDECREF(done);
    PyErr_Restore(type, error, traceback);
}

static bool read_set(const char *name, PyObject *object, bool batched, PyArrayObject **set) {
    *set = input_array(object, false);
    if (!*set) {
        name_input_in_error(name);
        return false;
    }
    const int rank = PyArray_NDIM(*set);
    if (rank == 2 || (rank > 2 && batched))
        return true;
    PyErr_Format(PyExc_ValueError, "%s has rank %d; it must have %s", name, rank,
                 batched ? "rank 2 or more, as shape (..., N, M)" : "rank 2, as shape (N, M)");
    return false;
}

/* The bytes of the narrowest float that NumPy deems wide enough for the array. */
static npy_intp float_size(PyArrayObject *x) {
    return PyArray_ITEMSIZE(x) * (PyArray_ISINTEGER(x) ? 2 : 1);
}

/* As NumPy promotes, except that it has no common type for bfloat16 and most others. */
static PyArray_Descr *promoted_type(PyArrayObject *a, PyArrayObject *b) {
    const bool a_is_float = is_float(PyArray_DESCR(a));
    if (!b)
        return a_is_float ? native_type(a) : PyArray_DescrFromType(NPY_DOUBLE);
    const bool b_is_float = is_float(PyArray_DESCR(b));
    const npy_intp size = float_size(a) > float_size(b) ? float_size(a) : float_size(b);
    if (size > 4 || (!a_is_float && !b_is_float))
        return PyArray_DescrFromType(NPY_DOUBLE);
    if (size == 4 || (a_is_float && b_is_float && PyArray_TYPE(a) != PyArray_TYPE(b)))
        return PyArray_DescrFromType(NPY_FLOAT);
    return native_type(a_is_float ? a : b);
}

/* A new reference to x if it is null or holds no integers, and otherwise to its values as floats
 * that are at least as wide as `type`. */
static PyArrayObject *as_floats(PyArrayObject *x, const PyArray_Descr *type) {
    if (!x || !PyArray_ISINTEGER(x))
        return (PyArrayObject *)Py_XNewRef((PyObject *)x);
    PyArray_Descr *wide =
        PyArray_DescrFromType(type->type_num == NPY_DOUBLE ? NPY_DOUBLE : NPY_FLOAT);
    return (PyArrayObject *)(PyArray_SIZE(x) <= MOST_CAST_AT_ONCE
                                 ? PyArray_CastToType(x, wide, 0)
                                 : call_helper("midspan._integers", "cast_in_pieces",
                                               Py_BuildValue("(ON)", x, wide)));
}

static bool may_be_rounded(PyArrayObject *x, PyArrayObject *cast) {
    if (cast == x || PyArray_ITEMSIZE(x) < 8)
        return false;
    const double *values = PyArray_DATA(cast);
    const npy_intp count = PyArray_SIZE(cast);
    for (npy_intp i = 0; i < count; i++)
        if (fabs(values[i]) >= 0x1p53)
            return true;
    return false;
}

static void replace_sets(row_sets *sets, PyArrayObject *a, PyArrayObject *b) {
    Py_XDECREF((PyObject *)sets->a);
    Py_XDECREF((PyObject *)sets->b);
    sets->a = a;
    sets->b = b;
}

static bool convert_large_integers(row_sets *sets, const char *name, const measure *chosen) {
    PyObject *named = sets->b ? Py_BuildValue("{sOsO}", name, sets->a, "b", sets->b)
                              : Py_BuildValue("{sO}", name, sets->a);
    PyObject *converted = call_helper("midspan._integers", "sets_as_float64",
                                      Py_BuildValue("(NdO)", named, chosen->p, chosen->name));
    if (!converted)
        return false;
    replace_sets(sets, (PyArrayObject *)PySequence_GetItem(converted, 0),
                 sets->b ? (PyArrayObject *)PySequence_GetItem(converted, 1) : NULL);
    Py_DECREF(converted);
    return true;
}

static bool convert_integers(row_sets *sets, const char *name, const measure *chosen) {
    PyArrayObject *a = as_floats(sets->a, sets->type);
    PyArrayObject *b = a ? as_floats(sets->b, sets->type) : NULL;
    const bool cast = a && (b || !sets->b);
    if (cast && !may_be_rounded(sets->a, a) && !may_be_rounded(sets->b, b)) {
        replace_sets(sets, a, b);
        return true;
    }
    Py_XDECREF((PyObject *)a);
    Py_XDECREF((PyObject *)b);
    return cast && convert_large_integers(sets, name, chosen);
}

static npy_intp column_count(PyArrayObject *x) {
    return PyArray_DIM(x, PyArray_NDIM(x) - 1);
}

bool read_rows(row_sets *sets, const char *name, PyObject *a, PyObject *b, bool batched,
               const measure *chosen) {
    if (!read_set(name, a, batched, &sets->a) ||
        (is_given(b) && !read_set("b", b, batched, &sets->b)))
        return false;
    if (sets->b && column_count(sets->a) != column_count(sets->b))
        return refuse_shapes(sets, "they must have the same number of columns");
    sets->type = promoted_type(sets->a, sets->b);
    const bool has_integers = PyArray_ISINTEGER(sets->a) || (sets->b && PyArray_ISINTEGER(sets->b));
    return sets->type && (!has_integers || convert_integers(sets, name, chosen));
}

void release_rows(row_sets *sets) {
    replace_sets(sets, NULL, NULL);
    Py_XDECREF((PyObject *)sets->type);
}

/* 0 for null. PyArray_SIZE() calls into NumPy, which shows in the smallest calls. */
static double size_of(PyArrayObject *x) {
    double size = x != NULL;
    for (int axis = 0; x && axis < PyArray_NDIM(x); axis++)
        size *= (double)PyArray_DIM(x, axis);
    return size;
}

double distance_work(const row_sets *sets, double distances) {
    const double columns = column_count(sets->a) ? (double)column_count(sets->a) : 1;
    return size_of(sets->a) + size_of(sets->b) + distances * columns;
}

const midspan_tensor *view_rows(array_view *view, PyArrayObject *rows) {
    if (!rows)
        return NULL;
    view_array(view, rows);
    if (PyArray_ISBOOL(rows))
        view->tensor.dtype = MIDSPAN_BOOL;
    return &view->tensor;
}

PyArrayObject *distance_array(const row_sets *sets, PyObject *dtype, PyObject *out, int rank,
                              const npy_intp *shape) {
    const char *name = "dtype";
    if (!is_given(dtype)) {
        if (!is_given(out) || !PyArray_Check(out))
            return output_array("out", out, sets->type, rank, shape);
        name = "out.dtype";
        dtype = (PyObject *)PyArray_DESCR((PyArrayObject *)out);
    }
    PyArray_Descr *descr = NULL;
    PyArrayObject *result = NULL;
    if (PyArray_DescrConverter(dtype, &descr) && is_float(descr) && PyArray_ISNBO(descr->byteorder))
        result = output_array("out", out, descr, rank, shape);
    else
        refuse(name, dtype, "float16, bfloat16, float32 or float64, in native byte order");
    Py_XDECREF((PyObject *)descr);
    return result;
}

bool refuse_shapes(const row_sets *sets, const char *rule) {
    PyObject *a = PyArray_IntTupleFromIntp(PyArray_NDIM(sets->a), PyArray_DIMS(sets->a));
    PyObject *b = a ? PyArray_IntTupleFromIntp(PyArray_NDIM(sets->b), PyArray_DIMS(sets->b)) : NULL;
    if (b)
        PyErr_Format(PyExc_ValueError, "a has shape %R and b has shape %R; %s", a, b, rule);
    Py_XDECREF(a);
    Py_XDECREF(b);
    return false;
}
