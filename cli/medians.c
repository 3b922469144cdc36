/* midspan median and midspan pdist-median. */
#include "points.h"
#include "progress.h"
#include "report.h"

static bool write_whole(writer *w, const array *result) {
    progress_begin("writing");
    return writer_begin(w, result) && writer_add(w, result, 0, 1);
}

static array reduced(const array *x, const arguments *a) {
    bool mean_of_integers = a->even == MIDSPAN_EVEN_MEAN && !is_float(x->dtype);
    array result = {.dtype = mean_of_integers ? MIDSPAN_FLOAT64 : x->dtype,
                    .boolean = x->boolean && !mean_of_integers};
    for (int axis = 0; axis < x->rank; axis++) {
        bool kept = a->has_dim && axis != a->dim && axis - x->rank != a->dim;
        if (kept || a->keepdim)
            result.shape[result.rank++] = kept ? x->shape[axis] : 1;
    }
    return result;
}

static bool select_medians(const job *j, const array *values, const array *indices) {
    const arguments *a = j->arguments;
    int64_t strides[MIDSPAN_MAX_RANK];
    midspan_tensor x = array_view(&j->input.array, strides);
    midspan_tensor values_view = array_view(values, NULL), indices_view = array_view(indices, NULL);
    share all = {0, 1};
    midspan_select_options options = {.axes = &a->dim,
                                      .axis_count = a->has_dim,
                                      .skip_nan = a->skip_nan,
                                      .even = a->even,
                                      .execution = job_execution(&all)};
    progress_begin("median");
    return job_check(j,
                     midspan_median(&x, &values_view, a->indices ? &indices_view : NULL, &options));
}

bool run_median(job *j) {
    const arguments *a = j->arguments;
    int axes = j->input.array.rank ? j->input.array.rank : 1;
    if (a->has_dim && (a->dim < -axes || a->dim >= axes))
        return FAIL(j->input.name, 0, "--dim is %d; this array's axes are %d to %d", a->dim, -axes,
                    axes - 1);
    array values = reduced(&j->input.array, a), indices = values;
    indices.dtype = MIDSPAN_INT64;
    indices.boolean = false;
    bool done = array_allocate(&values, "the medians") &&
                (!a->indices || array_allocate(&indices, "the indices")) &&
                select_medians(j, &values, &indices) &&
                (!a->indices || write_whole(&j->indices, &indices)) &&
                write_whole(&j->result, &values);
    if (done)
        job_hint_at_nan(j, &values);
    array_free(&values);
    array_free(&indices);
    return done;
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
