/* The lanes regime: many short slices, side by side in a tile. */
#include <stdlib.h>
#include <string.h>

#include "base/element.h"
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
    /* Each rank takes two rows of a tile, and a column of the table of ranks. With these limits
     * they fit in a thread's workspace. */
    MOST_RANKS = 1024,
    MOST_TABLE_BYTES = 1 << 20,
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

/* One for each number of elements that a slice may keep. */
static int64_t table_rows(const ms_select_plan *plan) {
    const bool uneven = ms_masks_in(&plan->source) || plan->question.nan_rule == MS_NAN_SKIPPED;
    return plan->question.rule && uneven ? plan->question.length + 1 : 1;
}

static bool can_run(const ms_select_plan *plan) {
    const ms_question *question = &plan->question;
    return question->length <= plan->source.type.kernels->longest_network &&
           question->ranks <= MOST_RANKS &&
           table_rows(plan) * question->ranks * (int64_t)sizeof(ms_rank) <= MOST_TABLE_BYTES;
}

/* A network costs the same however few lanes are in use. */
static bool suits(const ms_select_plan *plan) {
    const ms_source *source = &plan->source;
    const ms_select_kernels *kernels = source->type.kernels;
    const int64_t filled =
        ms_min(source->layout.kept.axis[axis_for_lanes(source)].length, kernels->lanes);
    return can_run(plan) &&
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

/* Offsets in a worker's scratch. The block of keys comes first. */
typedef struct scratch_parts {
    int64_t lower, upper, positions, counts, spreads, sorted, offsets, ranks, known, fractions,
        bytes;
} scratch_parts;

static scratch_parts parts_of(const ms_select_plan *plan) {
    const ms_key_type *type = &plan->source.type;
    const int64_t length = plan->question.length;
    const int64_t ranks = plan->question.ranks;
    const int64_t row_bytes = plan->pitch * type->size;
    scratch_parts parts = {.lower = ms_key_rows_bytes(&plan->source, length, plan->pitch)};
    parts.upper = parts.lower + ranks * row_bytes;
    parts.positions = parts.spreads = parts.upper + ranks * row_bytes;
    parts.counts = parts.positions + row_bytes;
    parts.sorted = parts.counts + row_bytes;
    parts.offsets = parts.sorted + ms_sorted_vectors(length) * type->kernels->lanes * type->size;
    parts.ranks = parts.offsets + length * (int64_t)sizeof(int64_t);
    parts.fractions = parts.ranks + table_rows(plan) * ranks * (int64_t)sizeof(ms_rank);
    parts.known = parts.fractions + (table_rows(plan) > 1) * plan->pitch * (int64_t)sizeof(double);
    parts.bytes = parts.known + table_rows(plan);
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
    const int64_t least = interleaved && plan->question.ranks <= MOST_RANKS / INTERLEAVED_LINES
                              ? INTERLEAVED_LINES
                              : 1;
    /* A mask's bytes are transposed a whole vector at a time. */
    const int64_t width =
        ms_max(ms_clamp(lines, least, MOST_LINES) * line,
               ms_masks_in(&plan->source) ? plan->source.type.byte_kernels->lanes : 0);
    ms_cut_tiles(plan, width);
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

MS_INLINE int64_t count_at(const ms_lane_tile *tile, int64_t slice, int size) {
    return (int64_t)ms_load_bits((const char *)tile->counts + slice * size, size, false);
}

static void store_counts(const ms_select_job *job, const ms_tile *where, const ms_lane_tile *tile) {
    const ms_key_type *type = &job->plan->source.type;
    const midspan_dtype counts = job->plan->question.counts;
    if (counts == MIDSPAN_INT64)
        type->kernels->store_positions(job->counts + where->start.counts, where->step.counts,
                                       tile->counts, tile->slices);
    for (int64_t i = 0; counts == MIDSPAN_BOOL && i < tile->slices; i++)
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

/* `fractions` is null if every slice keeps all its elements. */
static void store_tile(const ms_select_job *job, const ms_tile *where, const ms_lane_tile *tile,
                       double *fractions) {
    const ms_question *question = &job->plan->question;
    const ms_key_type *type = &job->plan->source.type;
    const ms_rank *whole = ms_ranks_among(&tile->ranks, question, question->length);
    for (int64_t which = 0; which < question->ranks; which++) {
        const int64_t row = which * tile->pitch * type->size;
        for (int64_t i = 0; fractions && i < tile->slices; i++) {
            const int64_t lost = question->length - count_at(tile, i, type->size);
            fractions[i] = whole[lost * question->ranks + which].fraction;
        }
        const ms_neighbours from = {(char *)tile->lower + row,
                                    question->mean ? (char *)tile->upper + row
                                                   : (char *)tile->lower + row,
                                    tile->slices,
                                    fractions ? fractions : &whole[which].fraction,
                                    fractions != NULL,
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
    memset(scratch + parts.known, 0, (size_t)table_rows(plan));
    ms_key_rows block = {scratch, plan->question.length, .pitch = plan->pitch};
    ms_lane_tile tile = {.keys = scratch,
                         .pitch = plan->pitch,
                         .ranks = {job->context, (ms_rank *)(scratch + parts.ranks),
                                   (bool *)(scratch + parts.known)},
                         .offsets = offsets,
                         .sorted = scratch + parts.sorted,
                         .lower = scratch + parts.lower,
                         .upper = scratch + parts.upper,
                         .positions = scratch + parts.positions,
                         .counts = scratch + parts.counts,
                         .spreads = scratch + parts.spreads};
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
        (is_simple(plan, tile.has_nan) ? kernels->select_lanes : kernels->sort_lanes)(
            &tile, &plan->question, &source->type.format);
        const bool uneven = table_rows(plan) > 1 && (tile.has_nan || tile.flags.bytes);
        store_tile(job, &where, &tile, uneven ? (double *)(scratch + parts.fractions) : NULL);
    }
}

static void run(ms_select_job *job) {
    ms_parallel(job->team, ms_ceil_div(job->plan->tiles.count, job->plan->tiles_per_task),
                lanes_task, job);
}

const ms_select_method ms_select_lanes = {can_run, suits, plan_lanes, run};
