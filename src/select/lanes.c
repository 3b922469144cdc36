/* The lanes regime: many short slices, side by side in a tile. */
#include <stdlib.h>
#include <string.h>

#include "select/result.h"

enum {
    /* Half of L1. Tiles of 4 and 8 KiB were slower along axis 0 of 101 x 33001. */
    TILE_BYTES = 16 << 10,
    /* The cache lines in a row of a tile. Along axis 0 of 101 x 33001, eight were 20% quicker than
     * two. With no prefetching, 32 were 35% quicker than two on 101 x 32768. */
    INTERLEAVED_LINES = 8,
    MOST_LINES = 32,
    WIDE_LINES = 64, /* with no prefetching; on Zen 1, 9% quicker again on 25 x 512 x 512 */
    WIDE_TILE_BYTES = 256 << 10,
    /* One block of the network, which beats a row's selection even in a single lane. */
    ALWAYS_SHORT = 16,
    /* The limits that keep a tile within a thread's workspace. */
    MOST_RANKS = 1024,
    LONGEST_SORT = 4096,
    MOST_TILE_BYTES = 1 << 20,
    RANK_CACHE_BYTES = 256 << 10,
    /* Slices of 1024 with a tenth left out keep about this many different counts. */
    RANK_CACHE_ROWS = 64,
};

/* The innermost kept axis that fills a vector, else the longest. */
static int axis_for_lanes(const ms_source *source) {
    const ms_axes *kept = &source->layout.kept;
    const int lanes = source->type.kernels->lanes;
    int best = kept->count - 1;
    for (int axis = best - 1; axis >= 0 && kept->axis[best].length < lanes; axis--)
        if (kept->axis[axis].length > kept->axis[best].length)
            best = axis;
    return best;
}

/* Whether a rule's ranks may differ from slice to slice. */
static bool is_uneven(const ms_select_plan *plan) {
    return plan->question.rule &&
           (ms_masks_in(&plan->source) || plan->question.nan_rule == MS_NAN_SKIPPED);
}

static int64_t cache_rows(const ms_select_plan *plan) {
    int64_t rows = is_uneven(plan) ? RANK_CACHE_ROWS : 1;
    while (rows * plan->question.ranks * (int64_t)sizeof(ms_rank) > RANK_CACHE_BYTES)
        rows /= 2;
    return rows;
}

/* What one slice takes in a tile: its keys, their flags, and its results. */
static int64_t slice_bytes(const ms_select_plan *plan) {
    const int64_t size = plan->source.type.size;
    return plan->question.length * (size + ms_masks_in(&plan->source)) +
           plan->question.ranks * (2 * size + is_uneven(plan) * (int64_t)sizeof(double));
}

static bool can_run(const ms_select_plan *plan) {
    const ms_key_type *type = &plan->source.type;
    const bool long_sort = plan->question.ranks > 1 && type->size > 1;
    return plan->question.length <= (long_sort ? LONGEST_SORT : type->kernels->longest_network) &&
           plan->question.ranks <= MOST_RANKS;
}

/* A network costs the same however few lanes are in use, and however many ranks are wanted. */
static bool suits(const ms_select_plan *plan) {
    const ms_source *source = &plan->source;
    const ms_select_kernels *kernels = source->type.kernels;
    if (plan->question.length <= ALWAYS_SHORT)
        return can_run(plan);
    const int64_t filled =
        ms_min(source->layout.kept.axis[axis_for_lanes(source)].length, kernels->lanes);
    /* Rows of 1024 were quicker for up to three ranks, and rows of 4096 for up to six. */
    const int64_t ranks = ms_min(plan->question.ranks, MOST_RANKS);
    const int64_t longest =
        ms_min(kernels->longest_network * (ranks * ranks + 4) / 5, 2 * (int64_t)LONGEST_SORT);
    return can_run(plan) && plan->question.length <= longest * filled / kernels->lanes;
}

/* Whether the elements of a slice fall in so few cache sets that prefetched ones evict each other.
 * Prefetching made axis 0 of 250 x 16384 float32 take half as long again. */
static bool crowds_cache_sets(int64_t length, int64_t step) {
    enum { WAY_BYTES = 64 << 10, WAYS = 16 };
    const int64_t alignment = (int64_t)1 << __builtin_ctzll((uint64_t)step | WAY_BYTES);
    return step != 0 && length * alignment > (int64_t)WAYS * WAY_BYTES;
}

/* Offsets in a worker's scratch. The block of keys comes first. */
typedef struct scratch_parts {
    int64_t lower, upper, positions, counts, sorted, offsets, ranks, kept, fractions, bytes;
} scratch_parts;

MS_INLINE scratch_parts parts_of(const ms_select_plan *plan) {
    const ms_key_type *type = &plan->source.type;
    const int64_t length = plan->question.length;
    const int64_t ranks = plan->question.ranks;
    const int64_t row_bytes = plan->pitch * type->size;
    scratch_parts parts = {.lower = ms_key_rows_bytes(&plan->source, length, plan->pitch)};
    parts.upper = parts.lower + ranks * row_bytes;
    parts.positions = parts.upper + ranks * row_bytes;
    parts.counts = parts.positions + row_bytes;
    parts.sorted = parts.counts + row_bytes;
    parts.offsets = parts.sorted + ms_sorted_vectors(length) * type->kernels->lanes * type->size;
    parts.ranks = parts.offsets + length * (int64_t)sizeof(int64_t);
    parts.kept = parts.ranks + cache_rows(plan) * ranks * (int64_t)sizeof(ms_rank);
    parts.fractions = parts.kept + cache_rows(plan) * (int64_t)sizeof(int64_t);
    parts.bytes = parts.fractions + is_uneven(plan) * ranks * plan->pitch * (int64_t)sizeof(double);
    return parts;
}

static void plan_lanes(ms_select_plan *plan, midspan_plan *owner) {
    const ms_layout *layout = &plan->source.layout;
    const int64_t line = MS_CACHE_LINE / plan->source.type.size;
    const int64_t along = ms_innermost(&layout->reduced)->step.x;
    plan->tiles.axis = axis_for_lanes(&plan->source);
    const bool interleaved = layout->kept.axis[plan->tiles.axis].step.x < llabs(along);
    plan->prefetch = !crowds_cache_sets(plan->question.length, along);
    const int64_t rows = ms_max(plan->question.length, plan->question.ranks);
    const int64_t lines = plan->prefetch
                              ? ms_min(TILE_BYTES / MS_CACHE_LINE / rows, MOST_LINES)
                              : ms_min(WIDE_TILE_BYTES / MS_CACHE_LINE / rows, WIDE_LINES);
    /* A mask's bytes are transposed a whole vector at a time. */
    const int64_t least =
        ms_max(interleaved ? INTERLEAVED_LINES * line : 0,
               ms_masks_in(&plan->source) ? plan->source.type.byte_kernels->lanes : 0);
    const int64_t most = (MOST_TILE_BYTES / slice_bytes(plan) / line - 1) * line;
    ms_cut_tiles(plan, ms_clamp(ms_max(lines * line, least), line, most));
    plan->pitch = (ms_ceil_div(plan->tiles.width, line) | 1) * line;
    ms_share_tiles(plan);
    ms_reserve_for_workers(plan, owner, parts_of(plan).bytes);
}

/* Dense slices are prefetched in the order of memory, interleaved ones as they are sorted. */
static void aim_prefetch(const ms_select_plan *plan, ms_lane_tile *tile) {
    const ms_layout *layout = &plan->source.layout;
    const int64_t slice_step = layout->kept.axis[plan->tiles.axis].step.x;
    const int64_t along = ms_innermost(&layout->reduced)->step.x;
    const int64_t length = plan->question.length;
    const uintptr_t vector_step =
        (uintptr_t)slice_step * (uintptr_t)plan->source.type.kernels->lanes;
    tile->ahead_vector_step = vector_step;
    if (llabs(along) < slice_step && slice_step / 2 <= length * plan->source.type.size)
        tile->ahead_position_step = vector_step / (uintptr_t)length;
    else
        tile->ahead_position_step = layout->reduced.count == 1 ? (uintptr_t)along : 0;
}

/* Whether one rank of every lane can be had with no whole sort. */
static bool is_simple(const ms_select_plan *plan, bool has_nan) {
    const ms_question *question = &plan->question;
    if (question->ranks > 1 || question->deviations || ms_needs_count(plan))
        return false;
    return !has_nan || !(plan->source.type.format.timed ||
                         (question->rule && question->nan_rule == MS_NAN_SKIPPED));
}

static void store_counts(const ms_select_job *job, const ms_tile *where, const ms_lane_tile *tile) {
    const ms_key_type *type = &job->plan->source.type;
    const midspan_dtype counts = job->plan->question.counts;
    if (counts == MIDSPAN_INT64)
        type->kernels->store_positions(job->counts + where->start.counts, where->step.counts,
                                       tile->counts, tile->slices);
    else if (counts && where->step.counts == 1)
        memset(job->counts + where->start.counts, 1, (size_t)tile->slices);
    else if (counts)
        for (int64_t i = 0; i < tile->slices; i++)
            job->counts[where->start.counts + i * where->step.counts] = 1;
    for (int64_t i = 0, skipped; i < tile->slices; i += skipped + 1) {
        skipped = type->kernels->find((const char *)tile->counts + i * type->size, tile->slices - i,
                                      0, &(int64_t){0});
        if (skipped < 0)
            break;
        const ms_place empty = ms_advance(where->start, where->step, i + skipped);
        ms_store_count(job, &empty, 0);
    }
}

static void store_tile(const ms_select_job *job, const ms_tile *where, const ms_lane_tile *tile) {
    const ms_question *question = &job->plan->question;
    const ms_key_type *type = &job->plan->source.type;
    const ms_rank *whole = ms_ranks_among(&tile->ranks, question, question->length);
    for (int64_t which = 0; which < question->ranks; which++) {
        const int64_t row = which * tile->pitch * type->size;
        const ms_neighbours from = {
            (char *)tile->lower + row,
            question->mean ? (char *)tile->upper + row : (char *)tile->lower + row,
            tile->slices,
            tile->fractions ? tile->fractions + which * tile->pitch : &whole[which].fraction,
            tile->fractions != NULL,
            tile->spreads};
        ms_store_results(type, question, ms_value_at(job, &where->start, which), where->step.values,
                         &from);
    }
    if (question->indexed)
        type->kernels->store_positions(job->indices + where->start.indices, where->step.indices,
                                       tile->positions, tile->slices);
    if (ms_needs_count(job->plan))
        store_counts(job, where, tile);
}

static void lanes_task(void *context, int64_t task, int worker) {
    const ms_select_job *job = context;
    const ms_select_plan *plan = job->plan;
    const ms_source *source = &plan->source;
    const scratch_parts parts = parts_of(plan);
    char *scratch = ms_worker_scratch(job, worker);
    int64_t *offsets = (int64_t *)(scratch + parts.offsets);
    for (int64_t position = 0; position < plan->question.length; position++)
        offsets[position] = ms_offset_of(&source->layout.reduced, position);
    const ms_rank_cache cache = {job->context, cache_rows(plan), (int64_t *)(scratch + parts.kept),
                                 (ms_rank *)(scratch + parts.ranks)};
    for (int64_t row = 0; row < cache.rows; row++)
        cache.kept[row] = -1;
    ms_key_rows block = {scratch, plan->question.length, .pitch = plan->pitch};
    /* Field by field, as clearing the whole takes a small call a twentieth longer. */
    ms_lane_tile tile;
    tile.keys = scratch;
    tile.pitch = plan->pitch;
    tile.ranks = cache;
    tile.offsets = offsets;
    tile.sorted = scratch + parts.sorted;
    tile.lower = scratch + parts.lower;
    tile.upper = scratch + parts.upper;
    tile.positions = tile.spreads = scratch + parts.positions;
    tile.counts = scratch + parts.counts;
    tile.ahead_vector_step = tile.ahead_position_step = 0;
    if (plan->prefetch)
        aim_prefetch(plan, &tile);

    const ms_select_kernels *kernels = source->type.kernels;
    const midspan_range tiles = ms_begin_tiles(job, task, worker);
    for (int64_t number = tiles.start; number < tiles.stop; number++) {
        const ms_tile where = ms_tile_at(&source->layout, &plan->tiles, number);
        tile.source = job->inputs.x + where.start.x;
        tile.slice_step = where.step.x;
        tile.slices = where.slices;
        tile.ahead = (uintptr_t)tile.source + (uintptr_t)where.slices * (uintptr_t)where.step.x;
        ms_load_lanes(source, &job->inputs, &where, &block);
        tile.has_nan = block.has_nan;
        tile.flags = block.flags;
        const bool uneven = is_uneven(plan) && (tile.has_nan || tile.flags.bytes);
        tile.fractions = uneven ? (double *)(scratch + parts.fractions) : NULL;
        (is_simple(plan, tile.has_nan) ? kernels->select_lanes : kernels->sort_lanes)(
            &tile, &plan->question, &source->type.format);
        store_tile(job, &where, &tile);
    }
}

static void run(ms_select_job *job) {
    ms_parallel(job->team, ms_ceil_div(job->plan->tiles.count, job->plan->tiles_per_task),
                lanes_task, job);
}

const ms_select_method ms_select_lanes = {can_run, suits, plan_lanes, run};
