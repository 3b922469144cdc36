#include "window/program.h"

#include "window/steps.h"

enum { MOST_AXES = 12 };
_Static_assert(1 << MOST_AXES >= MS_LARGEST_NETWORK_BOX, "each axis at least doubles a box");

/* Part of a tile's inputs, or of its outputs. */
typedef struct region {
    int16_t start[MOST_AXES];
    int16_t count[MOST_AXES];
} region;

/* A sorted region, known by the numbers of its first and last inputs. */
typedef struct memo {
    uint16_t first, last;
    int32_t run; /* where it is in the pool, plus 1 */
} memo;

typedef struct builder {
    const ms_window_plan *plan;
    int axes;
    int side[MOST_AXES], tile[MOST_AXES];
    int64_t step[MOST_AXES]; /* in bytes, in the block */
    int64_t plane_bytes;
    int input_count, memo_count;
    memo *memos;
    ms_steps steps;
    ms_program program;
} builder;

int64_t ms_tile_outputs(const ms_box_axis *axis, int64_t tile_side) {
    const int64_t most = ms_min(ms_min(axis->side, tile_side), axis->length);
    return (int64_t)1 << (63 - __builtin_clzll((uint64_t)most));
}

/* The axis along which a tile is halved next, or -1. */
static int widest(const int16_t *outputs, int axes) {
    int best = -1;
    for (int a = 0; a < axes; a++)
        if (outputs[a] > (best < 0 ? 1 : outputs[best]))
            best = a;
    return best;
}

static builder builder_for(const ms_window_plan *plan, int64_t tile_side, int64_t place_bytes) {
    builder b = {.plan = plan, .input_count = 1};
    for (const ms_box_axis *axis = plan->box.axis; axis < plan->box.axis + plan->box.rank; axis++)
        if (axis->side > 1) {
            b.side[b.axes] = (int)axis->side;
            b.tile[b.axes] = (int)ms_tile_outputs(axis, tile_side);
            b.step[b.axes] = place_bytes ? axis->pitch * place_bytes : 0;
            b.input_count *= b.side[b.axes] + b.tile[b.axes] - 1;
            b.axes++;
        }
    return b;
}

static region whole_tile(const builder *b) {
    region tile = {0};
    for (int a = 0; a < b->axes; a++)
        tile.count[a] = (int16_t)b->tile[a];
    return tile;
}

static region core_of(const builder *b, region tile) {
    for (int a = 0; a < b->axes; a++) {
        tile.start[a] = (int16_t)(tile.start[a] + tile.count[a] - 1);
        tile.count[a] = (int16_t)(b->side[a] - tile.count[a] + 1);
    }
    return tile;
}

static int volume(const builder *b, const region *part) {
    int product = 1;
    for (int a = 0; a < b->axes; a++)
        product *= part->count[a];
    return product;
}

/* The ranks that can still be wanted among `seen` of a window's values. */
static midspan_range candidates_among(const ms_window_plan *plan, int64_t seen) {
    return (midspan_range){ms_max(ms_first_rank(plan) - (plan->box.values - seen), 0),
                           ms_min(ms_first_rank(plan) + plan->planes, seen)};
}

/* ---- Estimates, for the plan ---- */

static double sort_words(double count) {
    return count < 1.5 ? 0 : 2 * sort_words(count / 2) + ms_merge_words(count, 0, count);
}

ms_network_size ms_network_size_of(const ms_window_plan *plan, int64_t tile_side) {
    const builder b = builder_for(plan, tile_side, 0);
    region tile = whole_tile(&b);
    region core = core_of(&b, tile);
    ms_network_size size = {b.input_count, volume(&b, &tile), sort_words(volume(&b, &core))};
    double tiles = 1;
    for (int a; (a = widest(tile.count, b.axes)) >= 0; core = core_of(&b, tile)) {
        const midspan_range kept = candidates_among(plan, volume(&b, &core));
        const double layer = (double)volume(&b, &core) / core.count[a];
        const bool first_cut = tile.count[a] == b.tile[a];
        tile.count[a] /= 2;
        tiles *= 2;
        /* A slab's layers are sorted at the first cut, and only extended after it. */
        const double slab = layer * tile.count[a];
        const double layers = tile.count[a] * (first_cut ? 2 * sort_words(layer)
                                                         : 1.5 * ms_merge_words(layer, 0, layer));
        const double stacking = sort_words(slab) - tile.count[a] * sort_words(layer);
        const midspan_range next = candidates_among(plan, volume(&b, &core) + (int64_t)slab);
        size.words += tiles * (layers + stacking * (first_cut ? 1 : 0.5) +
                               ms_merge_words((double)(kept.stop - kept.start), slab,
                                              (double)(next.stop - next.start)));
    }
    return size;
}

/* ---- The network ---- */

static int64_t memo_size(const ms_network_plan *network) {
    return 4 * network->most_slots;
}

static memo *memo_of(builder *b, const region *part) {
    int first = 0, last = 0;
    for (int a = 0; a < b->axes; a++) {
        first = first * (b->side[a] + b->tile[a] - 1) + part->start[a];
        last = last * (b->side[a] + b->tile[a] - 1) + part->start[a] + part->count[a] - 1;
    }
    const uint64_t size = (uint64_t)memo_size(&b->plan->network);
    const uint32_t scattered = ((uint32_t)first << 16 | (uint32_t)last) * 0x9E3779B1U;
    memo *entry = &b->memos[scattered * size >> 32];
    while (entry->run && (entry->first != first || entry->last != last))
        entry = entry + 1 == b->memos + size ? b->memos : entry + 1;
    entry->first = (uint16_t)first;
    entry->last = (uint16_t)last;
    return entry;
}

/* Says where to cut a region, so that its parts are those that other regions are made of. `tile`
 * holds, for each axis that the region spans the core of, that tile's outputs; else 0. A slab is
 * cut into layers first. A layer is its part of the parent's core, and what that has gained. */
static int choose_cut(const builder *b, const region *part, region *tile, int *axis) {
    *axis = -1;
    for (int a = 0; a < b->axes; a++)
        if (!tile->count[a] && part->count[a] > 1) {
            *axis = a;
            return part->count[a] / 2;
        }
    for (int a = 0; a < b->axes; a++)
        if (tile->count[a] && tile->count[a] < b->tile[a] &&
            (*axis < 0 || tile->count[a] <= tile->count[*axis]))
            *axis = a;
    if (*axis >= 0) {
        const int gained = tile->count[*axis];
        return tile->start[*axis] & gained ? part->count[*axis] - gained : gained;
    }
    for (*axis = 0; part->count[*axis] == 1;)
        ++*axis;
    tile->count[*axis] = 0;
    return part->count[*axis] / 2;
}

static ms_run sorted(builder *b, region part, region tile) {
    const int count = volume(b, &part);
    const memo *known = memo_of(b, &part);
    if (known->run || b->steps.overflowed)
        return (ms_run){b->steps.pool + ms_max(known->run - 1, 0), count};
    ms_run all;
    if (count == 1) {
        all = ms_input_run(&b->steps, known->first);
    } else {
        int a;
        const int cut = choose_cut(b, &part, &tile, &a);
        region parts[2] = {part, part}, tiles[2] = {tile, tile};
        parts[0].count[a] = (int16_t)cut;
        parts[1].start[a] = (int16_t)(part.start[a] + cut);
        parts[1].count[a] = (int16_t)(part.count[a] - cut);
        const int parent = !(tile.start[a] & tile.count[a]);
        tiles[parent].count[a] = (int16_t)(2 * tile.count[a]);
        tiles[!parent].count[a] = 0;
        const ms_run first = sorted(b, parts[0], tiles[0]);
        const ms_run second = sorted(b, parts[1], tiles[1]);
        all = ms_merge_runs(&b->steps, first, second, (midspan_range){0, count});
    }
    b->steps.overflowed |= ++b->memo_count == memo_size(&b->plan->network);
    if (!b->steps.overflowed)
        memo_of(b, &part)->run = (int32_t)(all.values - b->steps.pool) + 1;
    return all;
}

/* `known` holds the sorted values of the tile's core, as far as they can be a median. */
static void descend(builder *b, region tile, ms_run known) {
    const int a = widest(tile.count, b->axes);
    if (a < 0) {
        int64_t offset = 0;
        for (int i = 0; i < b->axes; i++)
            offset += tile.start[i] * b->step[i];
        for (int plane = 0; plane < known.count && !b->steps.overflowed; plane++)
            b->program.outputs[b->program.output_count++] =
                (ms_port){(int32_t)(offset + plane * b->plane_bytes), known.values[plane]};
        return;
    }
    const region core = core_of(b, tile);
    const int64_t dropped = candidates_among(b->plan, volume(b, &core)).start;
    const int16_t half = (int16_t)(tile.count[a] / 2);
    for (int second = 0; second < 2 && !b->steps.overflowed; second++) {
        region slab = core, child = tile;
        slab.start[a] = (int16_t)(core.start[a] + (second ? core.count[a] : -half));
        slab.count[a] = half;
        child.count[a] = 0;
        const ms_run gained = sorted(b, slab, child);
        const midspan_range kept = candidates_among(b->plan, volume(b, &core) + gained.count);
        child.start[a] = (int16_t)(tile.start[a] + second * half);
        child.count[a] = half;
        descend(b, child,
                ms_merge_runs(&b->steps, known, gained,
                              (midspan_range){kept.start - dropped, kept.stop - dropped}));
    }
}

static void list_inputs(builder *b) {
    for (int input = 0; input < b->input_count; input++) {
        int64_t offset = 0;
        for (int a = b->axes - 1, rest = input; a >= 0; a--) {
            offset += rest % (b->side[a] + b->tile[a] - 1) * b->step[a];
            rest /= b->side[a] + b->tile[a] - 1;
        }
        b->program.inputs[b->program.input_count++] = (ms_port){(int32_t)offset, input};
    }
}

/* Offsets of a builder's arrays. The memos come first. */
typedef struct parts {
    int64_t inputs, outputs, steps, bytes;
} parts;

static parts parts_of(const ms_network_plan *network) {
    parts at = {0};
    ms_reserve(&at.bytes, memo_size(network) * (int64_t)sizeof(memo));
    at.inputs = ms_reserve(&at.bytes, network->most_slots * (int64_t)sizeof(ms_port));
    at.outputs = ms_reserve(&at.bytes, network->most_slots * (int64_t)sizeof(ms_port));
    at.steps = ms_reserve(&at.bytes, ms_steps_bytes(network));
    return at;
}

/* A tile of one window always fits. It is a merge sort, whose level j has a pass over the values
 * for every four stages of j, and a pass has at most three words for two values. */
int64_t ms_bound_program(ms_window_plan *plan, const ms_network_size *size) {
    ms_network_plan *network = &plan->network;
    int64_t passes = 0;
    for (int a = 0, level = 0; a < plan->box.rank; a++)
        for (int left = ms_doublings_to((int)plan->box.axis[a].side); left > 0; left--)
            passes += ms_ceil_div(++level, ms_doublings_to(MS_WIDEST_STEP));
    network->most_words = ms_max((int64_t)(2 * size->words), 2 * plan->box.values * passes) + 16;
    network->most_slots = 3 * size->inputs + size->outputs * plan->planes + 2;
    return parts_of(network).bytes;
}

void ms_build_program(ms_window_job *job, int64_t place_bytes, int64_t plane_bytes) {
    const ms_window_plan *plan = job->plan;
    MS_ASSERT(plan->network.most_slots <= MS_MOST_SLOTS);
    const parts at = parts_of(&plan->network);
    char *memory = job->workspace + plan->shared;
    /* The bounds rest on an estimate. If it is too low, a smaller tile serves the same blocks. */
    for (job->tile_side = plan->network.tile_side;; job->tile_side /= 2) {
        MS_ASSERT(job->tile_side > 0);
        builder b = builder_for(plan, job->tile_side, place_bytes);
        b.plane_bytes = plane_bytes;
        b.memos = memset(memory, 0, (size_t)at.inputs);
        b.program.inputs = (ms_port *)(memory + at.inputs);
        b.program.outputs = (ms_port *)(memory + at.outputs);
        b.steps = ms_begin_steps(&plan->network, b.input_count, memory + at.steps);
        list_inputs(&b);
        const region tile = whole_tile(&b);
        const ms_run core = sorted(&b, core_of(&b, tile), tile);
        const midspan_range kept = candidates_among(plan, core.count);
        descend(&b, tile, (ms_run){core.values + kept.start, (int)(kept.stop - kept.start)});
        ms_end_steps(&b.steps, &b.program);
        job->program = b.program;
        if (!b.steps.overflowed)
            return;
    }
}
