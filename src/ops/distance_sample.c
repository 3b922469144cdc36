#include "ops/distance_sample.h"

#include "base/element.h"

enum {
    SMALLEST_GROUP = 4,
    TASK_TERMS = 1 << 17, /* some tens of microseconds */
    TERMS_PER_PAIR = 64,  /* what a pair in so small a group costs beside its columns */
};

void ms_plan_sample(ms_sample_plan *sample, midspan_plan *owner, const ms_distance_plan *all,
                    double wanted, int64_t most, ms_isa isa) {
    const ms_points *x = &all->pairs.a;
    const int64_t item_size = (int64_t)midspan_dtype_size(x->dtype);
    const int64_t rows =
        ms_min(ms_max((int64_t)(2 * wanted / (double)x->rows) + 1, SMALLEST_GROUP), x->rows);
    const int64_t pairs = ms_max(ms_pair_count(rows), 1);
    sample->groups = ms_clamp(most / pairs, 1, x->rows / rows);
    sample->size = sample->groups * pairs;

    const int64_t row_bytes = ms_saturating_mul(x->columns, item_size);
    ms_distance_plan *group = &sample->group;
    group->pairs = ms_triangle(
        (ms_points){NULL, x->dtype, x->swapped, rows, x->columns, row_bytes, item_size});
    group->metric = all->metric;
    ms_plan_distances(group, 1, isa, MS_DISTANCE_AUTO);

    sample->scratch_bytes = 0;
    ms_reserve(&sample->scratch_bytes, ms_saturating_mul(row_bytes, rows));
    sample->rows_bytes = ms_reserve(&sample->scratch_bytes, group->workspace_bytes);
    sample->order = ms_plan_reserve(owner, x->rows * (int64_t)sizeof(uint32_t));
    sample->scratch =
        ms_plan_reserve(owner, ms_saturating_mul(sample->scratch_bytes, owner->threads));
}

typedef struct drawing {
    const ms_sample_plan *sample;
    const ms_points *x;
    char *to;
    char *workspace;
    ms_team *team;
    const uint32_t *order;
    int64_t groups_per_task;
} drawing;

/* With a fixed seed, so that a call's time repeats. Its result never depends on the sample. */
static void shuffle(uint32_t *order, int64_t count) {
    uint64_t state = 1;
    for (int64_t row = 0; row < count; row++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const uint64_t other = (state >> 32) * (uint64_t)(row + 1) >> 32;
        order[row] = (uint32_t)row;
        order[row] = order[other];
        order[other] = (uint32_t)row;
    }
}

static void copy_row(char *to, const ms_points *x, int64_t row, int size) {
    if (x->column_stride == size)
        memcpy(to, ms_coordinate(x, row, 0), (size_t)(x->columns * size));
    else
        for (int64_t column = 0; column < x->columns; column++)
            ms_store_bits(to + column * size, size,
                          ms_load_bits(ms_coordinate(x, row, column), size, false));
}

static void draw_task(void *context, int64_t task, int worker) {
    const drawing *run = context;
    const ms_sample_plan *sample = run->sample;
    char *scratch = run->workspace + sample->scratch + worker * sample->scratch_bytes;
    const ms_points *x = &sample->group.pairs.a;
    const midspan_range all = sample->group.pairs.entries;
    const midspan_dtype dtype = sample->group.metric.out_dtype;
    const int64_t size = (int64_t)midspan_dtype_size(dtype);
    const int64_t first = task * run->groups_per_task;
    for (int64_t group = first; group < ms_min(first + run->groups_per_task, sample->groups);
         group++) {
        for (int64_t row = 0; row < x->rows; row++)
            copy_row(scratch + row * x->row_stride, run->x, run->order[group * x->rows + row],
                     (int)x->column_stride);
        ms_run_condensed(&sample->group, scratch, all,
                         (ms_vector){run->to + group * all.stop * size, dtype, size},
                         scratch + sample->rows_bytes,
                         &(ms_team){.threads = 1, .outer = ms_team_cancel(run->team, worker)});
    }
}

void ms_draw_sample(const ms_sample_plan *sample, const ms_points *x, void *to, char *workspace,
                    ms_team *team) {
    uint32_t *order = (uint32_t *)(workspace + sample->order);
    shuffle(order, x->rows);
    const int64_t groups =
        TASK_TERMS / sample->group.pairs.entries.stop / (x->columns + TERMS_PER_PAIR) + 1;
    drawing run = {sample, x, to, workspace, team, order, groups};
    ms_parallel(team, ms_ceil_div(sample->groups, groups), draw_task, &run);
}
