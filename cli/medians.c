/* midspan median, quantile, mad and pdist-median. */
#include "points.h"
#include "progress.h"
#include "report.h"

#include <string.h>

static bool write_whole(writer *w, const array *result) {
    progress_begin("writing");
    return writer_begin(w, result) && writer_add(w, result, 0, 1);
}

/* Sets the result's type and shape. `between` says that a value need not be an element. */
static bool reduce(const job *j, bool between, array *result) {
    const arguments *a = j->arguments;
    const array *x = &j->input.array;
    int axes = x->rank ? x->rank : 1;
    if (a->has_dim && (a->dim < -axes || a->dim >= axes))
        return FAIL(j->input.name, 0, "--dim is %d; this array's axes are %d to %d", a->dim, -axes,
                    axes - 1);
    bool widened = between && !is_float(x->dtype);
    *result =
        (array){.dtype = widened ? MIDSPAN_FLOAT64 : x->dtype, .boolean = x->boolean && !widened};
    for (int axis = 0; axis < x->rank; axis++) {
        bool kept = a->has_dim && axis != a->dim && axis - x->rank != a->dim;
        if (kept || a->keepdim)
            result->shape[result->rank++] = kept ? x->shape[axis] : 1;
    }
    return true;
}

/* What every call of the selection engine takes. It points into itself. */
typedef struct selection {
    int64_t strides[MIDSPAN_MAX_RANK];
    midspan_tensor x, values;
    share all;
    midspan_select_options options;
} selection;

static bool begin_selection(selection *s, const job *j, const char *name, array *values) {
    const arguments *a = j->arguments;
    if (!array_allocate(values, "the result"))
        return false;
    s->x = array_view(&j->input.array, s->strides);
    s->values = array_view(values, NULL);
    s->all = (share){0, 1};
    s->options = (midspan_select_options){.axes = &a->dim,
                                          .axis_count = a->has_dim,
                                          .skip_nan = a->skip_nan,
                                          .even = a->even,
                                          .execution = job_execution(&s->all)};
    progress_begin(name);
    return true;
}

/* Writes the values if they were `found`, and frees them. */
static bool end_selection(job *j, bool found, array *values) {
    bool done = found && write_whole(&j->result, values);
    if (done)
        job_hint_at_nan(j, values);
    array_free(values);
    return done;
}

bool run_median(job *j) {
    array values;
    if (!reduce(j, j->arguments->even == MIDSPAN_EVEN_MEAN, &values))
        return false;
    array indices = values;
    indices.dtype = MIDSPAN_INT64;
    indices.boolean = false;
    bool indexed = j->arguments->indices;
    selection s;
    bool found = (!indexed || array_allocate(&indices, "the indices")) &&
                 begin_selection(&s, j, "median", &values);
    midspan_tensor places = array_view(&indices, NULL);
    found = found &&
            job_check(j, midspan_median(&s.x, &s.values, indexed ? &places : NULL, &s.options)) &&
            (!indexed || write_whole(&j->indices, &indices));
    array_free(&indices);
    return end_selection(j, found, &values);
}

bool run_quantile(job *j) {
    midspan_quantile_method method;
    bool picks;
    array slice;
    if (!job_check(j, midspan_quantile_method_named(j->arguments->method, &method, &picks)) ||
        !reduce(j, !picks, &slice))
        return false;
    if (slice.rank == MIDSPAN_MAX_RANK)
        return FAIL(j->input.name, 0, "the result would have more than %d axes", MIDSPAN_MAX_RANK);
    int64_t count = read_quantiles(j->arguments->q, NULL);
    array q = {.dtype = MIDSPAN_FLOAT64, .rank = 1, .shape = {count}}, values = slice;
    values.rank++;
    values.shape[0] = count;
    memcpy(values.shape + 1, slice.shape, (size_t)slice.rank * sizeof *slice.shape);
    selection s;
    bool found =
        array_allocate(&q, "the list of -q") && read_quantiles(j->arguments->q, q.data) &&
        begin_selection(&s, j, "quantile", &values) &&
        job_check(j, midspan_quantile(&s.x, q.data, count, method, &s.values, NULL, &s.options));
    array_free(&q);
    if (count == 1) { /* One quantile has a median's shape. */
        values.rank--;
        memcpy(values.shape, slice.shape, sizeof slice.shape);
    }
    return end_selection(j, found, &values);
}

bool run_mad(job *j) {
    array values;
    if (!reduce(j, true, &values))
        return false;
    selection s;
    bool found = begin_selection(&s, j, "mad", &values) &&
                 job_check(j, midspan_mad(&s.x, j->arguments->scale, &s.values, &s.options));
    return end_selection(j, found, &values);
}

bool run_pdist_median(job *j) {
    if (!points_prepare(j))
        return false;
    if (j->input.array.shape[0] < 2)
        return FAIL(j->input.name, 0, "there are no distances, as there are fewer than two rows");
    uint64_t element;
    array result = {.data = &element, .dtype = points_result_type(j)};
    band rows;
    const midspan_tensor *x = points_all(&rows, &j->input.array), out = array_view(&result, NULL);
    share all = {0, 1};
    midspan_pdist_median_options options = {.squared = j->arguments->squared,
                                            .metric = j->arguments->metric,
                                            .even = j->arguments->even,
                                            .execution = job_execution(&all)};
    progress_begin("median");
    return job_check(j, midspan_pdist_median(x, j->arguments->p, &out, &options)) &&
           write_whole(&j->result, &result);
}
