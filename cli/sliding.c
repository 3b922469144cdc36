/* midspan filter and midspan rolling, which hold one range of the first axis at a time. */
#include "jobs.h"
#include "progress.h"
#include "report.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* Each range reads the rows around it anew, so it should span several windows. */
enum { LEAST_RANGE_BYTES = 32 << 20, MOST_RANGE_BYTES = 512 << 20, RANGE_WINDOWS = 4 };

typedef struct sliding {
    const job *job;
    int64_t sides[MIDSPAN_MAX_RANK];
    int dim; /* -1 for a filter */
    midspan_filter_options filter;
} sliding;

static bool compute(const sliding *s, const midspan_range *range, const array *piece,
                    share covered) {
    const arguments *a = s->job->arguments;
    int64_t strides[MIDSPAN_MAX_RANK];
    midspan_tensor x = array_view(&s->job->input.array, strides), out = array_view(piece, NULL);
    midspan_filter_options filter = s->filter;
    filter.range = range;
    filter.execution = job_execution(&covered);
    midspan_rolling_options rolling = {a->sliding.min_count, a->sliding.center, range,
                                       .execution = filter.execution};
    return job_check(
        s->job, s->dim < 0 ? midspan_median_filter(&x, s->sides, &out, &filter)
                           : midspan_rolling_median(&x, s->sides[s->dim], s->dim, &out, &rolling));
}

static int64_t rows_in_range(const array *whole, int64_t side) {
    if (array_count(whole) == 0)
        return whole->shape[0];
    double row_bytes = (double)array_count(whole) / (double)whole->shape[0] *
                       (double)midspan_dtype_size(whole->dtype);
    double bytes = fmax(LEAST_RANGE_BYTES, RANGE_WINDOWS * (double)side * row_bytes);
    return (int64_t)fmin(ceil(fmin(bytes, MOST_RANGE_BYTES) / row_bytes), (double)whole->shape[0]);
}

/* The first range is computed before anything is written, so that a refusal writes nothing. */
static bool stream(const sliding *s, writer *w, array whole) {
    whole.data = whole.allocation = NULL;
    whole.byte_swapped = whole.column_major = false;
    int64_t total = whole.rank ? whole.shape[0] : 1;
    int64_t length = whole.rank ? rows_in_range(&whole, s->sides[0]) : 1;
    array piece = whole;
    piece.shape[0] = length;
    progress_begin("medians");
    bool done = array_allocate(&piece, "a range of medians");
    for (int64_t start = 0; done; start += length) {
        midspan_range range = {start, total - start < length ? total : start + length};
        piece.shape[0] = range.stop - start;
        double from = (double)start / fmax((double)total, 1);
        double to = (double)range.stop / fmax((double)total, 1), middle = (from + to) / 2;
        done = compute(s, whole.rank ? &range : NULL, &piece, (share){from, middle}) &&
               (start > 0 || writer_begin(w, &whole)) && writer_add(w, &piece, middle, to);
        if (range.stop == total)
            break;
    }
    array_free(&piece);
    return done;
}

/* The library checks the range, but a double would round a 64-bit integer first. */
static bool read_cval(const job *j, midspan_filter_options *options, uint64_t *element) {
    const array *x = &j->input.array;
    const char *text = j->arguments->sliding.cval;
    options->cval = text ? strtod(text, NULL) : 0;
    if (x->boolean && options->cval != 0 && options->cval != 1)
        return FAIL(j->input.name, 0, "--cval is %s; booleans take 0 or 1", text);
    if (!text || is_float(x->dtype) || midspan_dtype_size(x->dtype) != sizeof *element ||
        fabs(options->cval) < 0x1p53)
        return true;
    char *end;
    errno = 0;
    bool is_signed = is_signed_integer(x->dtype);
    *element = is_signed ? (uint64_t)strtoll(text, &end, 10) : strtoull(text, &end, 10);
    options->cval_element = element;
    return (!*end && !errno && (is_signed || options->cval > 0)) ||
           FAIL(j->input.name, 0, "--cval is %s; give the digits of an integer that %s can hold",
                text, is_signed ? "int64" : "uint64");
}

bool run_filter(job *j) {
    const sliding_arguments *a = &j->arguments->sliding;
    const array *x = &j->input.array;
    if (a->side_count != 1 && a->side_count != x->rank)
        return FAIL(j->input.name, 0, "--size has %d sides; give one, or one for each of %d axes",
                    a->side_count, x->rank);
    sliding s = {j, .dim = -1, .filter.mode = a->mode};
    for (int axis = 0; axis < x->rank; axis++)
        s.sides[axis] = a->sides[a->side_count == 1 ? 0 : axis];
    uint64_t element;
    return read_cval(j, &s.filter, &element) && stream(&s, &j->result, *x);
}

bool run_rolling(job *j) {
    const arguments *a = j->arguments;
    array whole = j->input.array;
    if (whole.rank == 0)
        return FAIL(j->input.name, 0, "the array is a single number, with no axis to roll along");
    if (a->dim < -whole.rank || a->dim >= whole.rank)
        return FAIL(j->input.name, 0, "--dim is %d; this array's axes are %d to %d", a->dim,
                    -whole.rank, whole.rank - 1);
    sliding s = {j, .dim = a->dim < 0 ? a->dim + whole.rank : a->dim};
    s.sides[s.dim] = a->sliding.window;
    whole.dtype = is_float(whole.dtype) ? whole.dtype : MIDSPAN_FLOAT64;
    whole.boolean = false;
    return stream(&s, &j->result, whole);
}
