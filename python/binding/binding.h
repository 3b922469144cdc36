/* What the extension's files share. A function that returns false or null has set an exception. */
#ifndef BINDING_BINDING_H
#define BINDING_BINDING_H

/* A free-threaded Python has no stable ABI, so there the extension serves one version. */
#include <pyconfig.h>
#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API 0x030B0000
#endif
#include <Python.h>

/* From 3.12 on these add no reference, even under the limited API, while 3.11 counts them. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#undef Py_RETURN_RICHCOMPARE

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define NPY_TARGET_VERSION NPY_1_23_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL binding_numpy_api
#ifndef BINDING_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <midspan/midspan.h>

/* ---- arguments.c: Python objects to C values. A null object is an argument left out. ---- */

enum { MAX_PARAMETERS = 12 };

typedef struct signature {
    const char *function;
    int required;
    int positional;
    const char *names[MAX_PARAMETERS];
    PyObject *_Atomic interned[MAX_PARAMETERS]; /* filled on first use */
} signature;

/* Sorts a fastcall's arguments into `slots`, which start as null, in the signature's order. */
bool bind_arguments(signature *expected, PyObject *const *args, Py_ssize_t count,
                    PyObject *keywords, PyObject **slots);

static inline bool is_given(const PyObject *argument) {
    return argument && argument != Py_None;
}

/* Calls a function of the package, which handles the rare cases. Takes the tuple's reference. */
PyObject *call_helper(const char *module, const char *name, PyObject *arguments);

/* Raises ValueError("NAME is REPR; it must be ALLOWED") and returns false. */
bool refuse(const char *name, PyObject *argument, const char *allowed);

/* Each leaves *value as it is for an argument left out. */
bool read_flag(PyObject *argument, bool *value);
bool read_p(PyObject *argument, double *value);
bool read_integer(const char *name, PyObject *argument, const char *allowed, int64_t *value);
bool read_either(const char *name, PyObject *argument, const char *first, const char *second,
                 bool *is_second);

/* ---- arrays.c: NumPy arrays as tensors ---- */

/* The shape and strides are copies, as another thread may reshape the array during a call. */
typedef struct array_view {
    midspan_tensor tensor;
    int64_t shape[MIDSPAN_MAX_RANK + 1];
    int64_t strides[MIDSPAN_MAX_RANK + 1];
} array_view;

/* The library's type for a NumPy type, or 0 with no exception. Booleans count as uint8. */
midspan_dtype element_type(PyArray_Descr *descr);

/* Whether the library takes the type of `array`, which is what x was converted to. */
bool check_input_type(PyArrayObject *array, PyObject *x, bool takes_times);

/* A new reference to x as a plain array of a type that the library takes. Masks are refused. */
PyArrayObject *input_array(PyObject *x, bool takes_times);

/* A new reference to the array's type in the machine's byte order. */
PyArray_Descr *native_type(PyArrayObject *array);

/* A new reference to a fresh array, or to `out` if it is given, writable and of this shape and
 * type. */
PyArrayObject *output_array(const char *name, PyObject *out, PyArray_Descr *descr, int rank,
                            const npy_intp *shape);

void view_array(array_view *view, PyArrayObject *array);

/* ---- call.c: the steps around every call into the library ---- */

typedef struct library_call {
    PyThreadState *suspended; /* null while the GIL is held */
    double next_check;        /* for signals, in seconds; the rest is set only on the main thread */
    unsigned forks;
} library_call;

/* Fills in `execution` and lets go of the GIL. `work` is about the number of element steps.
 * Python's signal handlers may run before end_call(), and one that raises cancels the call. */
bool begin_call(library_call *call, midspan_execution *execution, PyObject *threads, double work);

/* Takes the GIL back, and raises the exception for a failure. */
bool end_call(library_call *call, midspan_status status);

/* Raises numpy.exceptions.AxisError(*arguments), whose reference it takes, and returns false. */
bool raise_axis_error(PyObject *arguments);

/* ---- The module's functions ---- */

PyObject *py_pdist(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords);
PyObject *py_pdist_median(PyObject *module, PyObject *const *args, Py_ssize_t count,
                          PyObject *keywords);
PyObject *py_cdist(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords);
PyObject *py_nearest(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords);
PyObject *py_within(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords);
extern const char cdist_doc[], nearest_doc[], within_doc[];
PyObject *py_median(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords);
PyObject *py_nanmedian(PyObject *module, PyObject *const *args, Py_ssize_t count,
                       PyObject *keywords);
PyObject *py_kthvalue(PyObject *module, PyObject *const *args, Py_ssize_t count,
                      PyObject *keywords);
PyObject *py_quantile(PyObject *module, PyObject *const *args, Py_ssize_t count,
                      PyObject *keywords);
PyObject *py_nanquantile(PyObject *module, PyObject *const *args, Py_ssize_t count,
                         PyObject *keywords);
PyObject *py_mad(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords);
PyObject *py_nanmad(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords);
extern const char quantile_doc[], nanquantile_doc[], mad_doc[], nanmad_doc[];

PyObject *py_median_filter(PyObject *module, PyObject *const *args, Py_ssize_t count,
                           PyObject *keywords);
PyObject *py_rolling_median(PyObject *module, PyObject *const *args, Py_ssize_t count,
                            PyObject *keywords);

PyObject *py_use_tensor_types(PyObject *module, PyObject *args);
PyObject *py_strided_pdist(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *py_strided_pdist_range(PyObject *module, PyObject *args);
PyObject *py_strided_pdist_backward(PyObject *module, PyObject *args);
PyObject *py_strided_pdist_median(PyObject *module, PyObject *args);
PyObject *py_strided_cdist(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *py_strided_cdist_backward(PyObject *module, PyObject *args);
PyObject *py_strided_select(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *py_strided_select_into(PyObject *module, PyObject *args);
PyObject *py_strided_median(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *py_strided_quantile(PyObject *module, PyObject *args);
PyObject *py_quantile_rank(PyObject *module, PyObject *args);

PyObject *py_count_keys(PyObject *module, PyObject *args);
PyObject *py_bits_of_key(PyObject *module, PyObject *args);

#endif
