/* The rows regime: each slice becomes a row of keys in cache, and is selected from there. */
#include "select/ranks.h"
#include "select/result.h"

enum {
    /* Wider groups than a cache line pay only while they stay near L2. */
    WIDE_GROUP_BYTES = 1 << 20,
    /* Streaming catches up on many rows of 4 MiB, and on columns of 64000. */
    ROW_BYTES = 2 << 20,
    ROW_GROUP_BYTES = 4 << 20,
    /* On Zen 1, screening columns where they lie catches up here, if one pass finds one rank. */
    COLUMN_BYTES = 80 << 10,
    /* Two threads streaming one row beat one thread from about 1 MiB, for any width of key. */
    SHARED_ROW_BYTES = 512 << 10,
    SPARE_ROWS = 2, /* for the rounds of select() */
};

static int64_t rows_bytes(const ms_select_plan *plan, int64_t group, int64_t pitch) {
    return SPARE_ROWS * pitch * plan->source.type.size +
           ms_key_rows_bytes(&plan->source, group, pitch);
}

static bool suits(const ms_select_plan *plan) {
    const int64_t threads = plan->threads;
    const int64_t row_bytes = plan->question.length * plan->source.type.size;
    const int64_t group = ms_min(plan->group, MS_CACHE_LINE / plan->source.type.size);
    const bool screened = ms_reads_columns(&plan->source) && plan->question.ranks == 1 &&
                          !plan->question.indexed && !plan->question.deviations;
    if (row_bytes > (screened ? COLUMN_BYTES : ms_min(ROW_BYTES, ROW_GROUP_BYTES / group)))
        return false;
    if (rows_bytes(plan, group, ms_row_pitch(plan, plan->question.length)) >
        MS_WORKSPACE_PER_THREAD + MS_FREE_WORKSPACE / threads)
        return false;
    return group * row_bytes <= SHARED_ROW_BYTES ||
           plan->source.layout.slices >= 2 * group * threads;
}

static void reserve_rows(ms_select_plan *plan, midspan_plan *owner) {
    plan->pitch = ms_row_pitch(plan, plan->question.length);
    ms_reserve_for_workers(plan, owner, rows_bytes(plan, plan->group, plan->pitch));
}

void ms_plan_lone_row(ms_select_plan *plan, midspan_plan *owner) {
    plan->regime = MS_SELECT_ROWS;
    plan->group = plan->tiles.width = plan->tiles.count = plan->tiles_per_task = 1;
    reserve_rows(plan, owner);
}

static void plan_rows(ms_select_plan *plan, midspan_plan *owner) {
    const int64_t length = plan->question.length;
    const int size = plan->source.type.size;
    const int64_t line = MS_CACHE_LINE / size;
    const int64_t lines =
        ms_min(WIDE_GROUP_BYTES / (line * (size + ms_masks_in(&plan->source))) / length,
               plan->source.layout.slices / line / (2 * (int64_t)plan->threads));
    plan->group = ms_min(plan->group, ms_max(lines, 1) * line);
    const int64_t task = ms_task_elements(plan, ms_select_elements(plan));
    ms_cut_tiles(plan, plan->group * ms_ceil_div(task, plan->group * length));
    ms_share_tiles(plan);
    reserve_rows(plan, owner);
}

typedef struct row {
    const ms_select_job *job;
    ms_rank_list list;
    ms_place place;
} row;

static void store(const void *receiver, int64_t which, ms_key_pair keys, double fraction) {
    const row *slice = receiver;
    ms_store_result(slice->job, &slice->place, which, &(ms_answer){keys, fraction, .position = -1});
}

MS_INLINE ms_key_pair keys_of_rank(const ms_rank_list *list, const char *keys, ms_rank rank) {
    const ms_select_kernels *kernels = list->type->kernels;
    const int64_t length = list->question->length;
    ms_key_pair found;
    if (ms_is_between(rank)) {
        kernels->select_several(keys, length, NULL, &rank, 1, &list->scratch, &found);
        return found;
    }
    const int64_t key = rank.index < ms_numbers_in(list->question, list->gaps)
                            ? kernels->select(keys, length, rank.index, &list->scratch)
                            : ms_largest_key(list->type->size);
    return (ms_key_pair){key, key};
}

static int64_t position_of(const row *slice, const ms_key_rows *block, int64_t number, ms_rank rank,
                           int64_t key) {
    const ms_select_plan *plan = slice->job->plan;
    const ms_key_type *type = &plan->source.type;
    const char *keys = ms_keys_of(&plan->source, block, number);
    int64_t skip =
        plan->question.stable && rank.index != ms_numbers_in(&plan->question, slice->list.gaps)
            ? rank.index - type->kernels->count_below(keys, block->count, key)
            : 0;
    if (key == ms_largest_key(type->size))
        ms_leave_out(&plan->source, block, number, ~key);
    return ms_max(type->kernels->find(keys, block->count, key, &skip), 0);
}

static void select_row(row *slice, const ms_key_rows *block, int64_t number) {
    const ms_select_plan *plan = slice->job->plan;
    ms_rank_list *list = &slice->list;
    char *keys = ms_keys_of(&plan->source, block, number);
    list->gaps = ms_order_gaps(&plan->source, block, number);
    if (plan->question.ranks > 1) {
        ms_select_ranks(list, (ms_sorted_part){keys, 0, block->count, 0}, 0, plan->question.ranks);
    } else {
        const ms_rank rank = ms_rank_in(list, 0);
        ms_answer answer = {keys_of_rank(list, keys, rank), rank.fraction, .position = -1};
        if (plan->question.deviations) {
            answer.middles = answer.keys;
            ms_deviate(&plan->source, block, number, answer.middles);
            answer.keys = keys_of_rank(list, keys, rank);
        }
        if (ms_needs_position(plan, answer.keys.lower))
            answer.position = position_of(slice, block, number, rank, answer.keys.lower);
        ms_store_result(slice->job, &slice->place, 0, &answer);
    }
    if (ms_needs_count(plan))
        ms_store_count(slice->job, &slice->place, ms_kept_in(&plan->question, list->gaps));
}

/* The key is missing only if another thread has written to the slice. */
static int64_t first_position(const ms_key_type *type, const char *elements, int64_t length,
                              int64_t key) {
    const int64_t bits = (int64_t)ms_element_of_key(type, key);
    const int64_t position = type->kernels->find(elements, length, bits, &(int64_t){0});
    const int64_t negative_zero =
        key != 0 || !type->format.infinity
            ? -1
            : type->kernels->find(elements, position < 0 ? length : position,
                                  ~ms_largest_key(type->size), &(int64_t){0});
    return negative_zero < 0 ? ms_max(position, 0) : negative_zero;
}

/* With no copy as keys. False if there is a NaN. */
static bool select_in_place(const row *slice, const ms_rank *ranks) {
    const ms_select_plan *plan = slice->job->plan;
    const ms_key_type *type = &plan->source.type;
    const char *elements = slice->job->inputs.x + slice->place.x;
    const int64_t length = plan->question.length;
    ms_key_pair keys[MS_SHARING_RANKS];
    if (!type->kernels->select_several(elements, length, &type->format, ranks, plan->question.ranks,
                                       &slice->list.scratch, keys))
        return false;
    for (int64_t which = 0; which < plan->question.ranks; which++) {
        const int64_t key = keys[which].lower;
        const int64_t position =
            ms_needs_position(plan, key) ? first_position(type, elements, length, key) : -1;
        ms_store_result(slice->job, &slice->place, which,
                        &(ms_answer){keys[which], ranks[which].fraction, .position = position});
    }
    return true;
}

static void rows_task(void *context, int64_t task, int worker) {
    const ms_select_job *job = context;
    const ms_select_plan *plan = job->plan;
    const ms_source *source = &plan->source;
    const ms_question *question = &plan->question;
    const int64_t row_bytes = plan->pitch * source->type.size;
    char *work = ms_worker_scratch(job, worker);
    ms_key_rows block = {work + SPARE_ROWS * row_bytes, plan->group, plan->pitch,
                         .count = question->length};
    row slice;
    slice.job = job;
    slice.list = (ms_rank_list){&source->type,
                                question,
                                job->context,
                                {0, 0},
                                {work, work + row_bytes, NULL, plan->unlucky},
                                store,
                                &slice};
    const bool dense = ms_is_dense(source);
    const bool in_place = dense && ms_is_plain(source) && plan->group == 1 &&
                          source->type.size > 1 && question->ranks <= MS_SHARING_RANKS &&
                          !question->stable && !question->deviations && !question->counts;
    ms_rank usual[MS_SHARING_RANKS];
    for (int64_t which = 0; in_place && which < question->ranks; which++)
        usual[which] = ms_rank_in(&slice.list, which);

    const midspan_range tiles = ms_begin_tiles(job, task, worker);
    for (int64_t number = tiles.start; number < tiles.stop; number++) {
        const ms_tile tile = ms_tile_at(&source->layout, &plan->tiles, number);
        slice.place = tile.start;
        for (int64_t first = 0; first < tile.slices; first += plan->group) {
            const int64_t slices = ms_min(plan->group, tile.slices - first);
            const char *elements = job->inputs.x + slice.place.x;
            slice.list.scratch.ahead =
                dense && first + 1 < tile.slices ? elements + tile.step.x : NULL;
            /* After a slice with a NaN, expect another. */
            const bool done = in_place && !block.has_nan && select_in_place(&slice, usual);
            if (!done)
                ms_load_slices(source, &job->inputs, &slice.place, slices, 0, &block);
            for (int64_t i = 0; i < slices; i++) {
                if (!done)
                    select_row(&slice, &block, i);
                slice.place = ms_advance(slice.place, tile.step, 1);
            }
        }
    }
}

static void run(ms_select_job *job) {
    ms_parallel(job->team, ms_ceil_div(job->plan->tiles.count, job->plan->tiles_per_task),
                rows_task, job);
}

const ms_select_method ms_select_rows = {NULL, suits, plan_rows, run};
