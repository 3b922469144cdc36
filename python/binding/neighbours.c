/* nearest() and within(). */
#include "rows.h"

/* within() first makes room for this many pairs, up to 96 MiB of which only the used pages count.
 * More pairs take a second pass. */
enum { FIRST_ROOM = 1 << 22 };

/* So few bytes need no look at the free memory, which takes about 0.1 ms. */
static const double SURELY_FITS = 0x1p27;

typedef struct search {
    row_sets sets;
    measure chosen;
    PyObject *threads;
} search;

static double pair_count(const row_sets *sets) {
    const double rows = (double)row_count(sets->a);
    return sets->b ? rows * (double)row_count(sets->b) : rows * (rows - 1) / 2;
}

/* The system hands out more than it has, and ends the process that then uses it. */
static bool check_room(const search *s, double pairs, int indices, const char *remedy) {
    const double distance_bytes = (double)midspan_dtype_size(element_type(s->sets.type));
    const double bytes = pairs * (indices * (double)sizeof(int64_t) + distance_bytes);
    if (bytes <= SURELY_FITS)
        return true;
    PyObject *checked =
        call_helper("midspan._memory", "check_room", Py_BuildValue("(dds)", pairs, bytes, remedy));
    Py_XDECREF(checked);
    return checked;
}

/* A tuple of fresh arrays: distances at the place `distances`, and indices at the others. */
static PyObject *new_results(const search *s, int count, int distances, int rank,
                             const npy_intp *shape, array_view *views) {
    PyObject *results = PyTuple_New(count);
    for (int place = 0; results && place < count; place++) {
        PyObject *array = place == distances
                              ? (PyObject *)distance_array(&s->sets, NULL, NULL, rank, shape)
                              : PyArray_SimpleNew(rank, shape, NPY_INT64);
        if (array)
            view_array(&views[place], (PyArrayObject *)array);
        if (!array || PyTuple_SetItem(results, place, array) < 0)
            Py_CLEAR(results);
    }
    return results;
}

static bool read_k(PyObject *argument, const row_sets *sets, int64_t *k) {
    const int64_t rows = row_count(sets->b ? sets->b : sets->a);
    const int64_t most = sets->b || !rows ? rows : rows - 1;
    if (!read_integer("k", argument, "a positive integer", k))
        return false;
    if (1 <= *k && *k <= most)
        return true;
    PyErr_Format(PyExc_ValueError, "k is %lld; it must be from 1 to the number of %s, %lld",
                 (long long)*k, sets->b ? "rows of b" : "other rows of a", (long long)most);
    return false;
}

static PyObject *find_nearest(const search *s, int64_t k) {
    const npy_intp shape[] = {row_count(s->sets.a), (npy_intp)k};
    if (!check_room(s, (double)shape[0] * (double)k, 1, "pass a smaller k, or a part of a"))
        return NULL;
    array_view a_view, b_view, out[2];
    const midspan_tensor *a = view_rows(&a_view, s->sets.a), *b = view_rows(&b_view, s->sets.b);
    PyObject *results = new_results(s, 2, 0, 2, shape, out);
    midspan_cdist_options options = {.squared = s->chosen.squared, .metric = s->chosen.metric};
    const double work = distance_work(&s->sets, pair_count(&s->sets));
    library_call call;
    if (!results || !begin_call(&call, &options.execution, s->threads, work) ||
        !end_call(&call,
                  midspan_nearest(a, b, k, s->chosen.p, &out[0].tensor, &out[1].tensor, &options)))
        Py_CLEAR(results);
    return results;
}

PyObject *py_nearest(PyObject *module, PyObject *const *args, Py_ssize_t count,
                     PyObject *keywords) {
    (void)module;
    enum { A, B, K, P, METRIC, THREADS };
    static signature expected = {.function = "nearest",
                                 .required = 1,
                                 .positional = 4,
                                 .names = {"a", "b", "k", "p", "metric", "threads"}};
    PyObject *slots[MAX_PARAMETERS] = {NULL}, *results = NULL;
    if (!bind_arguments(&expected, args, count, keywords, slots))
        return NULL;
    search s = {.threads = slots[THREADS]};
    int64_t k = 1;
    if (read_measure(slots[P], slots[METRIC], NULL, &s.chosen) &&
        read_rows(&s.sets, "a", slots[A], slots[B], false, &s.chosen) &&
        read_k(slots[K], &s.sets, &k))
        results = find_nearest(&s, k);
    release_rows(&s.sets);
    return results;
}

/* The three vectors, of length `room`. They hold the pairs only if `count` is no larger. */
static PyObject *try_within(const search *s, double radius, npy_intp room, int64_t *count) {
    array_view a_view, b_view, out[3];
    const midspan_tensor *a = view_rows(&a_view, s->sets.a), *b = view_rows(&b_view, s->sets.b);
    PyObject *results = new_results(s, 3, 2, 1, &room, out);
    midspan_cdist_options options = {.squared = s->chosen.squared, .metric = s->chosen.metric};
    const double work = distance_work(&s->sets, pair_count(&s->sets));
    library_call call;
    if (!results || !begin_call(&call, &options.execution, s->threads, work) ||
        !end_call(&call, midspan_within(a, b, radius, s->chosen.p, &out[0].tensor, &out[1].tensor,
                                        &out[2].tensor, count, &options)))
        Py_CLEAR(results);
    return results;
}

static PyObject *find_within(const search *s, double radius) {
    const double pairs = pair_count(&s->sets);
    npy_intp room = pairs < FIRST_ROOM ? (npy_intp)pairs : FIRST_ROOM;
    int64_t count = 0;
    PyObject *results = try_within(s, radius, room, &count);
    while (results && count > room) {
        Py_CLEAR(results);
        room = (npy_intp)count;
        if (check_room(s, (double)count, 2, "pass a smaller radius, or a part of a"))
            results = try_within(s, radius, room, &count);
    }
    room = (npy_intp)count;
    for (int place = 0; results && place < 3; place++) {
        PyObject *none = PyArray_Resize((PyArrayObject *)PyTuple_GetItem(results, place),
                                        &(PyArray_Dims){&room, 1}, false, NPY_CORDER);
        if (!none)
            Py_CLEAR(results);
        Py_XDECREF(none);
    }
    return results;
}

static bool read_radius(PyObject *argument, double *radius) {
    if (!argument) {
        PyErr_SetString(PyExc_TypeError, "within() missing required keyword argument 'radius'");
        return false;
    }
    *radius = PyFloat_AsDouble(argument);
    return *radius >= 0 || refuse("radius", argument, "a number from 0 to infinity");
}

PyObject *py_within(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    (void)module;
    enum { A, B, P, RADIUS, METRIC, THREADS };
    static signature expected = {.function = "within",
                                 .required = 1,
                                 .positional = 3,
                                 .names = {"a", "b", "p", "radius", "metric", "threads"}};
    PyObject *slots[MAX_PARAMETERS] = {NULL}, *results = NULL;
    if (!bind_arguments(&expected, args, count, keywords, slots))
        return NULL;
    search s = {.threads = slots[THREADS]};
    double radius;
    if (read_radius(slots[RADIUS], &radius) &&
        read_measure(slots[P], slots[METRIC], NULL, &s.chosen) &&
        read_rows(&s.sets, "a", slots[A], slots[B], false, &s.chosen))
        results = find_within(&s, radius);
    release_rows(&s.sets);
    return results;
}

const char nearest_doc[] =
    "nearest(a, b=None, k=1, p=2.0, *, metric=None, threads=None)\n--\n\n"
    "(distances, indices) of the k nearest rows of b for each row of a, nearest first.\n\n"
    "With no b, they are among a's other rows. Equal distances go to the lower index, and NaN\n"
    "is farthest. The other arguments are as for pdist().";

const char within_doc[] =
    "within(a, b=None, p=2.0, *, radius, metric=None, threads=None)\n--\n\n"
    "(i, j, distances) of the rows a[i] and b[j] that are at most radius apart.\n\n"
    "They are ordered by i, then j. With no b, they are a's pairs with i < j. The other\n"
    "arguments are as for pdist().";
