/* The rows regime: each slice becomes a row of keys in cache, and is selected from there. */
#include <string.h>

#include "select/result.h"

enum {
    /* Wider groups than a cache line pay only while they stay near L2. */
    WIDE_GROUP_BYTES = 1 << 20,
    /* Streaming catches up on many rows of 4 MiB, and on columns of 64000. */
    ROW_BYTES = 2 << 20,
    ROW_GROUP_BYTES = 4 << 20,
    /* Two threads streaming one row beat one thread from about 1 MiB, for any width of key. */
    SHARED_ROW_BYTES = 512 << 10,
    SPARE_ROWS = 2, /* for the rounds of select() */
};

static bool suits(const ms_select_plan *plan) {
    const int64_t threads = plan->threads;
    const int64_t row_bytes = plan->question.length * plan->source.type.size;
    const int64_t group = ms_min(plan->group, MS_CACHE_LINE / plan->source.type.size);
    const int64_t flag_bytes = group * plan->question.length * ms_masks_in(&plan->source);
    if (row_bytes > ms_min(ROW_BYTES, ROW_GROUP_BYTES / group) ||
        (group + SPARE_ROWS) * row_bytes + flag_bytes >
            MS_WORKSPACE_PER_THREAD + MS_FREE_WORKSPACE / threads)
        return false;
    return group * row_bytes <= SHARED_ROW_BYTES ||
           plan->source.layout.slices >= 2 * group * threads;
}

static void plan_rows(ms_select_plan *plan, midspan_plan *owner) {
    const int64_t length = plan->question.length;
    const int size = plan->source.type.size;
    const int64_t line = MS_CACHE_LINE / size;
    const int64_t lines =
        ms_min(WIDE_GROUP_BYTES / (line * (size + ms_masks_in(&plan->source))) / length,
               plan->source.layout.slices / line / (2 * (int64_t)plan->threads));
    plan->group = ms_min(plan->group, ms_max(lines, 1) * line);
    plan->pitch = ms_row_pitch(plan, length);
    const int64_t task = ms_task_elements(plan, ms_select_elements(plan));
    ms_cut_tiles(plan, plan->group * ms_ceil_div(task, plan->group * length));
    ms_share_tiles(plan);
    ms_reserve_for_workers(plan, owner,
                           SPARE_ROWS * plan->pitch * size +
                               ms_key_rows_bytes(&plan->source, plan->group, plan->pitch));
}

typedef struct row {
    const ms_select_job *job;
    ms_select_scratch scratch;
    ms_place place;
    ms_gaps gaps;
} row;

/* In any order, the keys that a sort would put from `start` up to `end`; and the one after. */
typedef struct part {
    char *keys;
    int64_t start;
    int64_t end;
    int64_t next;
} part;

MS_INLINE ms_rank rank_in(const row *slice, int64_t which) {
    return ms_rank_of(&slice->job->plan->question, slice->job->context, which, slice->gaps);
}

MS_INLINE ms_key_pair keys_of_rank(const row *slice, part from, ms_rank rank) {
    const ms_select_plan *plan = slice->job->plan;
    const ms_select_kernels *kernels = plan->source.type.kernels;
    const int64_t count = from.end - from.start;
    const int64_t index = rank.index - from.start;
    const int64_t key = rank.index < ms_numbers_in(&plan->question, slice->gaps)
                            ? kernels->select(from.keys, count, index, &slice->scratch)
                            : ms_largest_key(plan->source.type.size);
    if (!ms_is_between(rank))
        return (ms_key_pair){key, key};
    return (ms_key_pair){key, index + 1 < count ? kernels->successor(from.keys, count, index, key)
                                                : from.next};
}

static void store(const row *slice, int64_t which, ms_key_pair keys, ms_rank rank) {
    ms_store_result(slice->job, &slice->place, which,
                    &(ms_answer){keys, rank.fraction, .position = -1});
}

/* Splits the keys at the middle one of ranks [first, end), so r ranks cost log r passes. The
 * smaller keys go last in memory and are done first, as a split overwrites what follows its keys.
 */
static void select_ranks(const row *slice, part from, int64_t first, int64_t end) {
    const ms_key_type *type = &slice->job->plan->source.type;
    const int64_t top = ms_largest_key(type->size);
    while (end - first > 1) {
        const int64_t count = from.end - from.start;
        int64_t which = first + (end - first) / 2;
        const int64_t key =
            keys_of_rank(slice, from, (ms_rank){rank_in(slice, which).index, 0}).lower;
        void *spare = slice->scratch.first;
        const int64_t below =
            key > ~top ? type->kernels->bracket(from.keys, count, ~top, key - 1, spare).inside : 0;
        const int64_t above =
            key < top ? type->kernels->bracket(from.keys, count, key + 1, top, from.keys).inside
                      : 0;
        const int64_t next =
            above ? type->kernels->successor(from.keys, above, -1, key) : from.next;
        const part smaller = {from.keys + above * type->size, from.start, from.start + below, key};
        memcpy(smaller.keys, spare, (size_t)(below * type->size));
        while (which > first && rank_in(slice, which - 1).index >= smaller.end)
            which--;
        select_ranks(slice, smaller, first, which);
        from.start = from.end - above;
        for (first = which; first < end && rank_in(slice, first).index < from.start; first++) {
            const ms_rank rank = rank_in(slice, first);
            const ms_key_pair keys = {key,
                                      rank.index + ms_is_between(rank) < from.start ? key : next};
            store(slice, first, keys, rank);
        }
    }
    if (first < end)
        store(slice, first, keys_of_rank(slice, from, rank_in(slice, first)),
              rank_in(slice, first));
}

static int64_t position_of(const row *slice, const ms_key_rows *block, int64_t number, ms_rank rank,
                           int64_t key) {
    const ms_select_plan *plan = slice->job->plan;
    const ms_key_type *type = &plan->source.type;
    const char *keys = ms_keys_of(&plan->source, block, number);
    int64_t skip =
        plan->question.stable && rank.index != ms_numbers_in(&plan->question, slice->gaps)
            ? rank.index - type->kernels->count_below(keys, block->count, key)
            : 0;
    if (key == ms_largest_key(type->size))
        ms_leave_out(&plan->source, block, number, ~key);
    return ms_max(type->kernels->find(keys, block->count, key, &skip), 0);
}

static void select_row(row *slice, const ms_key_rows *block, int64_t number) {
    const ms_select_plan *plan = slice->job->plan;
    const part whole = {ms_keys_of(&plan->source, block, number), 0, block->count, 0};
    slice->gaps = ms_order_gaps(&plan->source, block, number);
    if (plan->question.ranks > 1) {
        select_ranks(slice, whole, 0, plan->question.ranks);
    } else {
        const ms_rank rank = rank_in(slice, 0);
        ms_answer answer = {keys_of_rank(slice, whole, rank), rank.fraction, .position = -1};
        if (plan->question.deviations) {
            answer.middles = answer.keys;
            ms_deviate(&plan->source, block, number, answer.middles);
            answer.keys = keys_of_rank(slice, whole, rank);
        }
        if (ms_needs_position(plan, answer.keys.lower))
            answer.position = position_of(slice, block, number, rank, answer.keys.lower);
        ms_store_result(slice->job, &slice->place, 0, &answer);
    }
    if (ms_needs_count(plan))
        ms_store_count(slice->job, &slice->place, ms_kept_in(&plan->question, slice->gaps));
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
static bool select_in_place(const row *slice, int64_t rank) {
    const ms_select_plan *plan = slice->job->plan;
    const ms_key_type *type = &plan->source.type;
    const char *elements = slice->job->inputs.x + slice->place.x;
    const int64_t length = plan->question.length;
    int64_t key;
    if (!type->kernels->select_elements(elements, length, rank, &type->format, &slice->scratch,
                                        &key))
        return false;
    const int64_t position =
        ms_needs_position(plan, key) ? first_position(type, elements, length, key) : -1;
    ms_store_result(slice->job, &slice->place, 0, &(ms_answer){{key, key}, .position = position});
    return true;
}

static void rows_task(void *context, int64_t task, int worker) {
    const ms_select_job *job = context;
    const ms_select_plan *plan = job->plan;
    const ms_source *source = &plan->source;
    const int64_t row_bytes = plan->pitch * source->type.size;
    char *work = ms_worker_scratch(job, worker);
    ms_key_rows block = {work + SPARE_ROWS * row_bytes, plan->group, plan->pitch,
                         .count = plan->question.length};
    row slice = {.job = job, .scratch = {work, work + row_bytes, NULL, plan->unlucky}};
    const ms_rank usual = rank_in(&slice, 0);
    const bool dense = ms_is_dense(source);
    const bool in_place = ms_reads_in_place(source) && plan->group == 1 &&
                          source->type.kernels->select_elements && plan->question.ranks == 1 &&
                          !ms_is_between(usual) && !plan->question.stable &&
                          !plan->question.deviations && !plan->question.counts;

    const midspan_range tiles = ms_begin_tiles(job, task, worker);
    for (int64_t number = tiles.start; number < tiles.stop; number++) {
        const ms_tile tile = ms_tile_at(&source->layout, &plan->tiles, number);
        for (int64_t first = 0; first < tile.slices; first += plan->group) {
            const int64_t slices = ms_min(plan->group, tile.slices - first);
            slice.place = ms_advance(tile.start, tile.step, first);
            const char *elements = job->inputs.x + slice.place.x;
            slice.scratch.ahead = dense && first + 1 < tile.slices ? elements + tile.step.x : NULL;
            /* After a slice with a NaN, expect another. */
            if (in_place && !block.has_nan && select_in_place(&slice, usual.index))
                continue;
            ms_load_slices(source, &job->inputs, &slice.place, slices, 0, &block);
            for (int64_t i = 0; i < slices; i++) {
                slice.place = ms_advance(tile.start, tile.step, first + i);
                select_row(&slice, &block, i);
            }
        }
    }
}

static void run(ms_select_job *job) {
    ms_parallel(job->team, ms_ceil_div(job->plan->tiles.count, job->plan->tiles_per_task),
                rows_task, job);
}

const ms_select_method ms_select_rows = {NULL, suits, plan_rows, run};
