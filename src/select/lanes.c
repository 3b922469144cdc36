/* The lanes regime: many short slices, side by side in a tile. */
#include <stdlib.h>

#include "select/result.h"

enum {
    /* Half of L1. Tiles of 4 and 8 KiB were slower along axis 0 of 101 x 33001. */
    TILE_BYTES = 16 << 10,
    /* The cache lines in a row of a tile. Along axis 0 of 101 x 33001, eight were 20% quicker than
     * two. With no prefetching, 32 were 35% quicker than two on 101 x 32768. */
    INTERLEAVED_LINES = 8,
    MOST_LINES = 32,
    WIDE_TILE_BYTES = 256 << 10,
    /* One block of the network, which beats a row's selection even in a single lane. */
    ALWAYS_SHORT = 16,
    /* Each rank takes two rows of a tile; this many fit in a thread's workspace. */
    MOST_RANKS = 1024,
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

/* A network costs the same however few lanes are in use. */
static bool suits(const ms_select_plan *plan) {
    const ms_source *source = &plan->source;
    const ms_select_kernels *kernels = source->type.kernels;
    const int64_t filled =
        ms_min(source->layout.kept.axis[axis_for_lanes(source)].length, kernels->lanes);
    return plan->question.ranks <= MOST_RANKS &&
           plan->question.length <=
               ms_max(ALWAYS_SHORT, kernels->longest_network * filled / kernels->lanes);
}

/* Whether the elements of a slice fall in so few cache sets that prefetched ones evict each other.
 * Prefetching made axis 0 of 250 x 16384 float32 take half as long again. */
static bool crowds_cache_sets(int64_t length, int64_t step) {
    enum { WAY_BYTES = 64 << 10, WAYS = 16 };
    const int64_t alignment = (int64_t)1 << __builtin_ctzll((uint64_t)step | WAY_BYTES);
    return step != 0 && length * alignment > (int64_t)WAYS * WAY_BYTES;
}

/* Offsets in a worker's scratch. The keys come first. */
typedef struct scratch_parts {
    int64_t lower, upper, positions, sorted, offsets, bytes;
} scratch_parts;

static scratch_parts parts_of(const ms_select_plan *plan) {
    const ms_key_type *type = &plan->source.type;
    const int64_t length = plan->question.length;
    const int64_t row_bytes = plan->pitch * type->size;
    scratch_parts parts = {.lower = length * row_bytes};
    parts.upper = parts.lower + plan->question.ranks * row_bytes;
    parts.positions = parts.upper + plan->question.ranks * row_bytes;
    parts.sorted = parts.positions + row_bytes;
    parts.offsets = parts.sorted + ms_sorted_vectors(length) * type->kernels->lanes * type->size;
    parts.bytes = parts.offsets + length * (int64_t)sizeof(int64_t);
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
    const int64_t lines = (plan->prefetch ? TILE_BYTES : WIDE_TILE_BYTES) / MS_CACHE_LINE / rows;
    ms_cut_tiles(plan, ms_clamp(lines, interleaved ? INTERLEAVED_LINES : 1, MOST_LINES) * line);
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

static void store_tile(const ms_select_job *job, const ms_tile *where, const ms_lane_tile *tile) {
    const ms_question *question = &job->plan->question;
    const ms_source *source = &job->plan->source;
    for (int64_t which = 0; which < question->ranks; which++) {
        const int64_t row = which * tile->pitch * source->type.size;
        ms_store_results(&source->type, question,
                         job->values + where->start.values + which * source->layout.rank_step,
                         where->step.values, (char *)tile->lower + row, (char *)tile->upper + row,
                         tile->slices);
    }
    if (question->indexed)
        source->type.kernels->store_positions(job->indices + where->start.indices,
                                              where->step.indices, tile->positions, tile->slices);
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
    ms_lane_tile tile = {.keys = scratch,
                         .pitch = plan->pitch,
                         .context = job->context,
                         .offsets = offsets,
                         .sorted = scratch + parts.sorted,
                         .lower = scratch + parts.lower,
                         .upper = scratch + parts.upper,
                         .positions = scratch + parts.positions};
    if (plan->prefetch)
        aim_prefetch(plan, &tile);

    const midspan_range tiles = ms_begin_tiles(job, task, worker);
    for (int64_t number = tiles.start; number < tiles.stop; number++) {
        const ms_tile where = ms_tile_at(&source->layout, &plan->tiles, number);
        tile.source = job->x + where.start.x;
        tile.slice_step = where.step.x;
        tile.slices = where.slices;
        tile.ahead = (uintptr_t)tile.source + (uintptr_t)where.slices * (uintptr_t)where.step.x;
        tile.has_nan = ms_load_lanes(source, &tile, plan->question.length);
        source->type.kernels->select_lanes(&tile, &plan->question, &source->type.format);
        store_tile(job, &where, &tile);
    }
}

static void run(ms_select_job *job) {
    ms_parallel(job->team, ms_ceil_div(job->plan->tiles.count, job->plan->tiles_per_task),
                lanes_task, job);
}

const ms_select_method ms_select_lanes = {suits, plan_lanes, run};
