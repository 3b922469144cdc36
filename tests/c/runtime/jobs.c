#include "jobs.h"

#include <stdlib.h>

#include "ops/pdist.h"
#include "ops/pdist_median.h"
#include "ops/selection.h"
#include "ops/sliding.h"
#include "support/random.h"
#include "unit.h"

enum { VALUES = 1 << 19, UNWRITTEN = 0x5A, STORED = 0, FUSED = 1, ANY = -1 };

static const struct recipe {
    operation operation;
    int regime;
    midspan_dtype dtype;
    int64_t shape[2];
    double p; /* or a window's side */
    int axis;
} recipes[JOB_COUNT] = {
    {PDIST, MS_DISTANCE_PANELS, MIDSPAN_FLOAT32, {600, 3}, 2, 0},
    {PDIST, MS_DISTANCE_PANELS, MIDSPAN_FLOAT32, {120, 20}, 1.5, 0},
    {PDIST, MS_DISTANCE_GRAM, MIDSPAN_FLOAT32, {384, 64}, 2, 0},
    {PDIST, MS_DISTANCE_FEW_ROWS, MIDSPAN_FLOAT32, {9, 50000}, 1, 0},
    {BACKWARD, ANY, MIDSPAN_FLOAT32, {200, 40}, 2, 0},
    {BACKWARD, ANY, MIDSPAN_FLOAT32, {6, 3000}, 3, 0},
    {PDIST_MEDIAN, STORED, MIDSPAN_FLOAT32, {600, 3}, 2, 0},
    {PDIST_MEDIAN, FUSED, MIDSPAN_FLOAT64, {1450, 1}, 1, 0},
    {MEDIAN, MS_SELECT_STREAM, MIDSPAN_FLOAT32, {1, 200000}, 0, 1},
    {MEDIAN, MS_SELECT_STREAM, MIDSPAN_UINT8, {1, 600000}, 0, 1},
    {MEDIAN, MS_SELECT_STREAM, MIDSPAN_INT16, {3, 270000}, 0, 1},
    {MEDIAN, MS_SELECT_STREAM, MIDSPAN_FLOAT32, {70000, 3}, 0, 0},
    {MEDIAN, MS_SELECT_LANES, MIDSPAN_FLOAT32, {22000, 9}, 0, 1},
    {MEDIAN, MS_SELECT_LANES, MIDSPAN_FLOAT32, {15, 14000}, 0, 0},
    {MEDIAN, MS_SELECT_ROWS, MIDSPAN_FLOAT32, {200, 1000}, 0, 1},
    {MEDIAN, MS_SELECT_ROWS, MIDSPAN_FLOAT32, {1000, 200}, 0, 0},
    {KTHVALUE, MS_SELECT_ROWS, MIDSPAN_INT64, {100, 2000}, 0, 1},
    {KTHVALUE, MS_SELECT_STREAM, MIDSPAN_FLOAT64, {1, 200000}, 0, 1},
    {QUANTILE, MS_SELECT_STREAM, MIDSPAN_FLOAT32, {1, 200000}, 0, 1},
    {CDIST, ANY, MIDSPAN_FLOAT32, {280, 70}, 2, 0},
    {NEAREST, ANY, MIDSPAN_FLOAT32, {300, 40}, 2, 0},
    {WITHIN, ANY, MIDSPAN_FLOAT32, {900, 2}, 2, 0},
    {FILTER, MS_WINDOW_SQUARES, MIDSPAN_UINT16, {200, 400}, 5, 0},
    {FILTER, MS_WINDOW_HISTOGRAMS, MIDSPAN_FLOAT32, {60, 100}, 31, 0},
    {FILTER, MS_WINDOW_HISTOGRAMS, MIDSPAN_UINT8, {100, 120}, 40, 0},
    {FILTER, MS_WINDOW_CORES, MIDSPAN_FLOAT32, {2, 2}, 200, 0},
    {ROLLING, MS_WINDOW_NETWORKS, MIDSPAN_FLOAT32, {4, 9000}, 10, 1},
    {ROLLING, MS_WINDOW_RANKS, MIDSPAN_FLOAT64, {6000, 2}, 3000, 0},
};

/* Their bytes serve for the other types too. */
static float input[VALUES];
static char *answers[JOB_COUNT];

static void add_tensor(job *j, role as, midspan_dtype dtype, int rank, const int64_t *shape) {
    j->tensors[as] = (midspan_tensor){input, dtype, rank, shape, NULL, 0};
    j->request.tensors[as] = &j->tensors[as];
}

static size_t bytes_of(const midspan_tensor *tensor) {
    size_t bytes = midspan_dtype_size(tensor->dtype);
    for (int axis = 0; axis < tensor->rank; axis++)
        bytes *= (size_t)tensor->shape[axis];
    return bytes;
}

void open_job(job *j, int number, int threads) {
    const struct recipe *r = &recipes[number];
    *j = (job){.number = number,
               .request = {r->operation, .p = r->p, .radius = 0.025, .found = &j->found, .k = 77,
                           .min_count = 1, .size = {(int64_t)r->p, (int64_t)r->p}, .axes = &r->axis,
                           .axis_count = 1, .ties = (midspan_ties)(number % 2),
                           .execution.threads = threads},
               .pairs = r->shape[0] * (r->shape[0] - 1) / 2,
               .slices = r->shape[1 - r->axis]};
    add_tensor(j, X, r->dtype, 2, r->shape);
    if (r->operation == BACKWARD) {
        add_tensor(j, GRAD, r->dtype, 1, &j->pairs);
        add_tensor(j, OUT, r->dtype, 2, r->shape);
    } else if (is_sliding(r->operation)) {
        add_tensor(j, OUT, r->dtype, 2, r->shape);
    } else if (r->operation == WITHIN) {
        j->shape[0] = 2 * r->shape[0];
        add_tensor(j, OUT, r->dtype, 1, j->shape);
        add_tensor(j, INDICES, MIDSPAN_INT64, 1, j->shape);
        add_tensor(j, PARTNERS, MIDSPAN_INT64, 1, j->shape);
    } else if (is_of_sets(r->operation)) {
        j->shape[0] = r->shape[0];
        j->shape[1] = r->operation == NEAREST ? j->request.k : r->shape[0];
        add_tensor(j, OUT, r->dtype, 2, j->shape);
        if (r->operation == NEAREST)
            add_tensor(j, INDICES, MIDSPAN_INT64, 2, j->shape);
        else
            j->request.tensors[OTHER] = &j->tensors[X];
        j->request.metric = r->operation == CDIST ? MIDSPAN_CORRELATION : MIDSPAN_MINKOWSKI;
    } else if (r->operation == QUANTILE) {
        static const double tenths[] = {0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1};
        j->request.q = tenths;
        j->shape[0] = j->request.q_count = sizeof tenths / sizeof *tenths;
        j->shape[1] = j->slices;
        add_tensor(j, OUT, r->dtype, 2, j->shape);
    } else if (is_selection(r->operation)) {
        add_tensor(j, OUT, r->dtype, 1, &j->slices);
        add_tensor(j, INDICES, MIDSPAN_INT64, 1, &j->slices);
    } else {
        add_tensor(j, OUT, r->dtype, r->operation == PDIST, &j->pairs);
    }
    for (role i = OUT; i < ROLES; i++)
        j->result_bytes += bytes_of(&j->tensors[i]);
    j->result = malloc(j->result_bytes);
    if (!j->result)
        abort();
    memset(j->result, UNWRITTEN, j->result_bytes);
    j->tensors[OUT].data = j->result;
    for (role i = INDICES; i < ROLES; i++)
        j->tensors[i].data = (char *)j->tensors[i - 1].data + bytes_of(&j->tensors[i - 1]);
}

void close_job(job *j) {
    free(j->result);
}

bool is_unwritten(const job *j) {
    return j->result[0] == UNWRITTEN && memcmp(j->result, j->result + 1, j->result_bytes - 1) == 0;
}

bool take_result(job *j) {
    const bool right = memcmp(j->result, answers[j->number], j->result_bytes) == 0;
    memset(j->result, UNWRITTEN, j->result_bytes);
    return right;
}

bool is_planned_as_meant(int number, const midspan_plan *plan) {
    const struct recipe *r = &recipes[number];
    int regime = ANY;
    if (r->operation == PDIST)
        regime = (int)((const ms_pdist_plan *)plan)->engine.regime;
    else if (r->operation == PDIST_MEDIAN)
        regime = ((const ms_fusion_plan *)plan)->fused ? FUSED : STORED;
    else if (is_selection(r->operation))
        regime = (int)((const ms_selection_plan *)plan)->select.regime;
    else if (is_sliding(r->operation))
        regime = (int)((const ms_sliding_plan *)plan)->window.regime;
    return regime == r->regime && plan->threads > 1;
}

int prepare_jobs(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < VALUES; i++)
        input[i] = (float)random_unit(&seed);
    for (int number = 0; number < JOB_COUNT; number++) {
        job j;
        open_job(&j, number, 1);
        assert_int_equal(request_call(&j.request), MIDSPAN_OK);
        assert_false(is_unwritten(&j));
        answers[number] = j.result;
    }
    return 0;
}
