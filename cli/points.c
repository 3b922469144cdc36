#include "points.h"

#include "integers.h"
#include "report.h"

#include <inttypes.h>
#include <string.h>

/* Each part packs the input anew, so it should span many rows. */
enum { MOST_PART = 1 << 25, PART_ROWS = 256 };

static bool check_rank(const input *in) {
    return in->array.rank == 2 ||
           FAIL(in->name, 0, "the array has rank %d; distances need a matrix, of rank 2",
                in->array.rank);
}

static bool has_name(const input *in, const char *wanted) {
    const char *name = in->names;
    for (int64_t left = in->array.shape[1]; left--; name += strlen(name) + 1)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

/* Columns are paired by place, which would be a silent error if the headers show another order. */
static bool check_order(const input *a, const input *b) {
    const char *in_a = a->names, *in_b = b->names;
    for (int64_t left = in_a && in_b ? a->array.shape[1] : 0; left--;) {
        if (*in_b && strcmp(in_a, in_b) != 0 && has_name(a, in_b))
            return FAIL(b->name, 0,
                        "the column \"%s\" has another place in %s; name the columns with "
                        "--columns, which puts them in one order",
                        in_b, a->name);
        in_a += strlen(in_a) + 1;
        in_b += strlen(in_b) + 1;
    }
    return true;
}

bool points_prepare(job *j) {
    input *a = &j->input, *b = &j->second;
    if (!j->arguments->second)
        return check_rank(a) && integers_make_float(j);
    if (!check_rank(a) || !check_rank(b))
        return false;
    if (a->array.shape[1] != b->array.shape[1])
        return FAIL(b->name, 0,
                    "it has %" PRId64 " columns and %s has %" PRId64 "; they must agree",
                    b->array.shape[1], a->name, a->array.shape[1]);
    return check_order(a, b) && integers_make_float(j);
}

const array *points_others(const job *j) {
    return j->arguments->second ? &j->second.array : &j->input.array;
}

midspan_dtype points_result_type(const job *j) {
    const array *a = &j->input.array, *b = points_others(j);
    if (a->boolean || b->boolean)
        return !a->boolean ? a->dtype : !b->boolean ? b->dtype : MIDSPAN_FLOAT64;
    if (a->dtype == b->dtype)
        return a->dtype;
    return a->dtype == MIDSPAN_FLOAT64 || b->dtype == MIDSPAN_FLOAT64 ? MIDSPAN_FLOAT64
                                                                      : MIDSPAN_FLOAT32;
}

int64_t points_part_length(int64_t row_length) {
    return larger(smaller(row_length, MOST_PART / PART_ROWS) * PART_ROWS, LEAST_PART);
}

const midspan_tensor *points_band(band *b, const array *x, int64_t first, int64_t count) {
    int64_t size = (int64_t)midspan_dtype_size(x->dtype);
    *b = (band){.shape = {count, x->shape[1]},
                .strides = {x->column_major ? size : size * x->shape[1],
                            x->column_major ? size * x->shape[0] : size}};
    b->tensor = (midspan_tensor){.data = (char *)x->data + first * b->strides[0],
                                 .dtype = x->boolean ? MIDSPAN_BOOL : x->dtype,
                                 .rank = 2,
                                 .shape = b->shape,
                                 .strides = b->strides,
                                 .flags = x->byte_swapped ? MIDSPAN_BYTE_SWAPPED : 0};
    return &b->tensor;
}

const midspan_tensor *points_all(band *b, const array *x) {
    return points_band(b, x, 0, x->shape[0]);
}

share points_computing(const job *j, int64_t first, int64_t count) {
    double rows = (double)larger(j->input.array.shape[0], 1);
    return (share){(double)first / rows, ((double)first + (double)count / 2) / rows};
}

bool points_write(writer *w, const array *part, share computing) {
    return writer_add(w, part, computing.to, 2 * computing.to - computing.from);
}

midspan_cdist_options points_options(const job *j, share *covered) {
    const arguments *a = j->arguments;
    return (midspan_cdist_options){
        .squared = a->squared, .metric = a->metric, .execution = job_execution(covered)};
}
