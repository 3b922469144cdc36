/* The module's table and its docstrings, whose first lines give inspect.signature() its answer. */
#define BINDING_IMPORTS_NUMPY
#include "binding.h"

static const char pdist_doc[] =
    "pdist(x, p=2.0, *, metric=None, squared=False, propagate_nan=False, start=0, stop=None, "
    "dtype=None, out=None, threads=None)\n--\n\n"
    "The distance between every two rows of x, of shape (..., N, M).\n\n"
    "Rows i < j go to entry i * (2*N - i - 1) // 2 + (j - i - 1), as in SciPy and PyTorch.\n\n"
    "p: the norm, from 0 (the number of columns that differ) to inf (the largest difference).\n"
    "metric: SciPy's name of one, such as 'cosine'. It may also stand in p's place.\n"
    "squared: leave out the root; needs p = 2.\n"
    "propagate_nan: a NaN difference gives NaN at p = 0 and p = inf too.\n"
    "start, stop: compute only these entries.\n"
    "dtype: the result's float type; by default that of out, or of x (float64 for integers).\n"
    "out: an array to write to and return.\n"
    "threads: the most threads to use. The result does not depend on it.";

#define MEDIAN_SIGNATURE                                                                           \
    "(x, axis=None, *, keepdims=False, even='lower', return_indices=False, ties='first', "         \
    "where=None, out=None, threads=None)\n--\n\n"

static const char median_doc[] =
    "median" MEDIAN_SIGNATURE "The median of x, by selection. Any NaN gives NaN.\n\n"
    "axis: None for everything, an integer, or a tuple if no indices are asked for.\n"
    "keepdims: keep the reduced axes at length 1.\n"
    "even: for an even count, the 'lower' middle, or the 'mean' of the two as in NumPy.\n"
    "return_indices: return (values, indices), with int64 indices.\n"
    "ties: the index of the 'first' equal element, or of the one that a 'stable' sort picks.\n"
    "where: booleans that broadcast to x; false leaves an element out, as x's own mask does.\n"
    "out: an array for the values, or with return_indices a pair of arrays.\n"
    "threads: the most threads to use. The result does not depend on it.";

static const char nanmedian_doc[] =
    "nanmedian" MEDIAN_SIGNATURE
    "The median of x with NaNs left out. Arguments as for median().\n\n"
    "A slice with nothing left gives NaN and index 0.";

static const char kthvalue_doc[] =
    "kthvalue(x, k, axis=None, *, keepdims=False, return_indices=False, ties='first', "
    "threads=None)\n--\n\n"
    "The k-th smallest value of x, counting from 1, with NaN last.\n\n"
    "The other arguments are as for median().";

static const char pdist_median_doc[] =
    "pdist_median(x, p=2.0, *, metric=None, squared=False, even='lower', threads=None)\n--\n\n"
    "The median of all distances between the rows of x, in bounded memory.\n\n"
    "It has the bits of median(pdist(x, p, metric=metric, squared=squared), even=even).";

static const char median_filter_doc[] =
    "median_filter(x, size, *, mode='reflect', cval=0, out=None, threads=None)\n--\n\n"
    "The median of the box around each element of x, as in scipy.ndimage.\n\n"
    "A box of n values gives the one of rank n // 2, or NaN if it has one.\n\n"
    "size: the box's side, or one for each axis.\n"
    "mode: what lies outside x: 'reflect', 'mirror', 'nearest', 'wrap', or the 'constant' cval.\n"
    "out: an array of x's shape and type, apart from x, to write to and return.\n"
    "threads: the most threads to use. The result does not depend on it.";

static const char rolling_median_doc[] =
    "rolling_median(x, window, axis=-1, *, min_count=None, center=False, out=None, "
    "threads=None)\n--\n\n"
    "The median of the window that ends at each element, as Bottleneck's move_median.\n\n"
    "NaNs are left out, and an even count gives the mean of the middles. Integers give float64.\n\n"
    "min_count: a window with fewer values gives NaN; by default the whole window.\n"
    "center: put the window around its element, as in pandas.\n"
    "out, threads: as for median_filter().";

static const char info_doc[] =
    "info()\n--\n\n"
    "A dict of the 'version', the instruction set in use ('isa') and the default 'threads'.";

static PyObject *py_info(PyObject *module, PyObject *no_arguments) {
    (void)module;
    (void)no_arguments;
    return Py_BuildValue("{s:s,s:s,s:i}", "version", midspan_version(), "isa", midspan_isa(),
                         "threads", midspan_default_threads());
}

enum { FASTCALL = METH_FASTCALL | METH_KEYWORDS };

static PyMethodDef functions[] = {
    {"pdist", (PyCFunction)(void (*)(void))py_pdist, FASTCALL, pdist_doc},
    {"cdist", (PyCFunction)(void (*)(void))py_cdist, FASTCALL, cdist_doc},
    {"nearest", (PyCFunction)(void (*)(void))py_nearest, FASTCALL, nearest_doc},
    {"within", (PyCFunction)(void (*)(void))py_within, FASTCALL, within_doc},
    {"median", (PyCFunction)(void (*)(void))py_median, FASTCALL, median_doc},
    {"nanmedian", (PyCFunction)(void (*)(void))py_nanmedian, FASTCALL, nanmedian_doc},
    {"kthvalue", (PyCFunction)(void (*)(void))py_kthvalue, FASTCALL, kthvalue_doc},
    {"quantile", (PyCFunction)(void (*)(void))py_quantile, FASTCALL, quantile_doc},
    {"nanquantile", (PyCFunction)(void (*)(void))py_nanquantile, FASTCALL, nanquantile_doc},
    {"mad", (PyCFunction)(void (*)(void))py_mad, FASTCALL, mad_doc},
    {"nanmad", (PyCFunction)(void (*)(void))py_nanmad, FASTCALL, nanmad_doc},
    {"pdist_median", (PyCFunction)(void (*)(void))py_pdist_median, FASTCALL, pdist_median_doc},
    {"median_filter", (PyCFunction)(void (*)(void))py_median_filter, FASTCALL, median_filter_doc},
    {"rolling_median", (PyCFunction)(void (*)(void))py_rolling_median, FASTCALL,
     rolling_median_doc},
    {"info", py_info, METH_NOARGS, info_doc},
    {"_use_tensor_types", py_use_tensor_types, METH_VARARGS, NULL},
    {"_strided_pdist", (PyCFunction)(void (*)(void))py_strided_pdist, METH_FASTCALL, NULL},
    {"_strided_pdist_range", py_strided_pdist_range, METH_VARARGS, NULL},
    {"_strided_pdist_backward", py_strided_pdist_backward, METH_VARARGS, NULL},
    {"_strided_pdist_median", py_strided_pdist_median, METH_VARARGS, NULL},
    {"_strided_cdist", (PyCFunction)(void (*)(void))py_strided_cdist, METH_FASTCALL, NULL},
    {"_strided_cdist_backward", py_strided_cdist_backward, METH_VARARGS, NULL},
    {"_strided_median", (PyCFunction)(void (*)(void))py_strided_median, METH_FASTCALL, NULL},
    {"_strided_select", (PyCFunction)(void (*)(void))py_strided_select, METH_FASTCALL, NULL},
    {"_strided_select_into", py_strided_select_into, METH_VARARGS, NULL},
    {"_strided_quantile", py_strided_quantile, METH_VARARGS, NULL},
    {"_quantile_rank", py_quantile_rank, METH_VARARGS, NULL},
    {"_count_keys", py_count_keys, METH_VARARGS, NULL},
    {"_bits_of_key", py_bits_of_key, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "midspan._core", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = _import_array() < 0 ? NULL : PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
    if (module && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) < 0)
        Py_CLEAR(module);
#endif
    return module;
}
