#include "window/program.h"

enum { MOST_AXES = 12, UNUSED = 0 /* the slot that takes what nothing reads */ };
_Static_assert(1 << MOST_AXES >= MS_LARGEST_NETWORK_BOX, "each axis at least doubles a box");

/* Values are numbered: first the tile's inputs, then the low and the high of each exchange. */
typedef union node {
    struct {
        int32_t a, b;
    };
    ms_exchange placed;
} node;

/* Values in ascending order. */
typedef struct run {
    int32_t *values;
    int count;
} run;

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
    int input_count, node_count, pooled, memo_count, output_count;
    bool overflowed;
    node *nodes;
    int32_t *pool;
    memo *memos;
    ms_port *inputs, *outputs;
    uint16_t *slot_of, *free_slots;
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

static double merge_size(double a, double b) {
    return (a + b) / 2 * log2(fmin(a, b)) + fmax(a, b) / 2;
}

static double sort_size(double count) {
    const double levels = log2(count);
    return count / 4 * levels * (levels - 1) + count - 1;
}

ms_network_size ms_network_size_of(const ms_window_plan *plan, int64_t tile_side) {
    const builder b = builder_for(plan, tile_side, 0);
    region tile = whole_tile(&b);
    region core = core_of(&b, tile);
    ms_network_size size = {b.input_count, volume(&b, &tile), sort_size(volume(&b, &core))};
    double tiles = 1;
    for (int a; (a = widest(tile.count, b.axes)) >= 0; core = core_of(&b, tile)) {
        const midspan_range kept = candidates_among(plan, volume(&b, &core));
        const double layer = (double)volume(&b, &core) / core.count[a];
        const bool first_cut = tile.count[a] == b.tile[a];
        tile.count[a] /= 2;
        tiles *= 2;
        /* A slab's layers are sorted at the first cut, and only extended after it. */
        const double slab = layer * tile.count[a];
        const double layers = tile.count[a] * (first_cut ? 2 * sort_size(layer) : layer - 1);
        const double stacking = sort_size(slab) - tile.count[a] * sort_size(layer);
        size.exchanges += tiles * (layers + stacking * (first_cut ? 1 : 0.5) +
                                   merge_size((double)(kept.stop - kept.start), slab));
    }
    return size;
}

/* ---- The network ---- */

static int64_t pool_size(const ms_network_plan *network) {
    return 2 * network->most_exchanges + network->most_slots;
}

static int64_t memo_size(const ms_network_plan *network) {
    return 4 * network->most_slots;
}

static run new_run(builder *b, int count) {
    b->overflowed |= b->pooled + count > pool_size(&b->plan->network);
    if (b->overflowed)
        return (run){b->pool, count};
    b->pooled += count;
    return (run){b->pool + b->pooled - count, count};
}

static run merge(builder *b, run first, run second) {
    const int stages = ms_merge_stages(first.count, second.count);
    const run all = new_run(b, first.count + second.count);
    if (b->overflowed)
        return all;
    memcpy(all.values, first.values, (size_t)first.count * sizeof *all.values);
    memcpy(all.values + first.count, second.values, (size_t)second.count * sizeof *all.values);
    for (int distance = 1 << (stages - 1); distance > 0; distance /= 2)
        for (int wire = 0; wire + distance < all.count; wire++) {
            if (!ms_merge_compares(first.count, second.count, distance, wire))
                continue;
            if (b->node_count == b->plan->network.most_exchanges) {
                b->overflowed = true;
                return all;
            }
            b->nodes[b->node_count] = (node){{all.values[wire], all.values[wire + distance]}};
            all.values[wire] = b->input_count + 2 * b->node_count++;
            all.values[wire + distance] = all.values[wire] + 1;
        }
    return all;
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

static run sorted(builder *b, region part, region tile) {
    const int count = volume(b, &part);
    const memo *known = memo_of(b, &part);
    if (known->run || b->overflowed)
        return (run){b->pool + ms_max(known->run - 1, 0), count};
    run all;
    if (count == 1) {
        all = new_run(b, 1);
        all.values[0] = known->first;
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
        const run first = sorted(b, parts[0], tiles[0]);
        all = merge(b, first, sorted(b, parts[1], tiles[1]));
    }
    b->overflowed |= ++b->memo_count == memo_size(&b->plan->network);
    if (!b->overflowed)
        memo_of(b, &part)->run = (int32_t)(all.values - b->pool) + 1;
    return all;
}

/* `known` holds the core's sorted values from rank `first` on, as far as they can matter. */
static void descend(builder *b, region tile, run known, int64_t first) {
    if (b->overflowed)
        return;
    const region core = core_of(b, tile);
    const midspan_range kept = candidates_among(b->plan, volume(b, &core));
    known = (run){known.values + (kept.start - first), (int)(kept.stop - kept.start)};
    const int a = widest(tile.count, b->axes);
    if (a < 0) {
        int64_t offset = 0;
        for (int i = 0; i < b->axes; i++)
            offset += tile.start[i] * b->step[i];
        for (int plane = 0; plane < known.count; plane++)
            b->outputs[b->output_count++] =
                (ms_port){(int32_t)(offset + plane * b->plane_bytes), known.values[plane]};
        return;
    }
    const int16_t half = (int16_t)(tile.count[a] / 2);
    for (int second = 0; second < 2; second++) {
        region slab = core, child = tile;
        slab.start[a] = (int16_t)(core.start[a] + (second ? core.count[a] : -half));
        slab.count[a] = half;
        child.count[a] = 0;
        const run merged = merge(b, known, sorted(b, slab, child));
        child.start[a] = (int16_t)(tile.start[a] + second * half);
        child.count[a] = half;
        descend(b, child, merged, kept.start);
    }
}

/* ---- Slots ---- */

typedef struct slot_stack {
    int free_count;
    int used;
} slot_stack;

static uint16_t claim_slot(builder *b, slot_stack *stack, int32_t value) {
    if (b->slot_of[value] == UNUSED) {
        b->overflowed |= !stack->free_count && stack->used == b->plan->network.most_slots;
        b->slot_of[value] =
            (uint16_t)(stack->free_count ? b->free_slots[--stack->free_count] : stack->used++);
    }
    return b->slot_of[value];
}

/* Goes backwards: a value takes a slot at its last use and frees it where it is made. An exchange
 * that nothing uses is dropped. */
static ms_program place(builder *b) {
    slot_stack stack = {0, UNUSED + 1};
    memset(b->slot_of, 0, (size_t)(b->input_count + 2 * b->node_count) * sizeof *b->slot_of);
    for (int i = 0; i < b->output_count; i++)
        b->outputs[i].slot = claim_slot(b, &stack, b->outputs[i].slot);
    int first = b->node_count;
    for (int i = b->node_count - 1; i >= 0 && !b->overflowed; i--) {
        const uint16_t *made = &b->slot_of[b->input_count + 2 * i];
        if (made[0] == UNUSED && made[1] == UNUSED)
            continue;
        for (int j = 1; j >= 0; j--)
            if (made[j] != UNUSED)
                b->free_slots[stack.free_count++] = made[j];
        const uint16_t left = claim_slot(b, &stack, b->nodes[i].a);
        const uint16_t right = claim_slot(b, &stack, b->nodes[i].b);
        b->nodes[--first].placed = (ms_exchange){left, right, made[0], made[1]};
    }
    for (int input = 0; input < b->input_count; input++) {
        int64_t offset = 0;
        for (int a = b->axes - 1, rest = input; a >= 0; a--) {
            offset += rest % (b->side[a] + b->tile[a] - 1) * b->step[a];
            rest /= b->side[a] + b->tile[a] - 1;
        }
        b->inputs[input] = (ms_port){(int32_t)offset, b->slot_of[input]};
    }
    return (ms_program){b->inputs,      b->outputs,      &b->nodes[first].placed,
                        b->input_count, b->output_count, b->node_count - first};
}

/* Offsets of a builder's arrays. The nodes come first. */
typedef struct parts {
    int64_t pool, memos, inputs, outputs, slot_of, free_slots, bytes;
} parts;

static parts parts_of(const ms_network_plan *network) {
    const int64_t slots = network->most_slots;
    parts at = {0};
    ms_reserve(&at.bytes, network->most_exchanges * (int64_t)sizeof(node));
    at.pool = ms_reserve(&at.bytes, pool_size(network) * (int64_t)sizeof(int32_t));
    at.memos = ms_reserve(&at.bytes, memo_size(network) * (int64_t)sizeof(memo));
    at.inputs = ms_reserve(&at.bytes, slots * (int64_t)sizeof(ms_port));
    at.outputs = ms_reserve(&at.bytes, slots * (int64_t)sizeof(ms_port));
    at.slot_of =
        ms_reserve(&at.bytes, (slots + 2 * network->most_exchanges) * (int64_t)sizeof(uint16_t));
    at.free_slots = ms_reserve(&at.bytes, slots * (int64_t)sizeof(uint16_t));
    return at;
}

/* A tile of one window always fits: it is a merge sort, whose level j has at most j / 2 exchanges
 * for each value. */
int64_t ms_bound_program(ms_window_plan *plan) {
    ms_network_plan *network = &plan->network;
    const ms_network_size size = ms_network_size_of(plan, network->tile_side);
    int64_t levels = 0;
    for (int a = 0; a < plan->box.rank; a++)
        levels += ms_merge_stages((int)plan->box.axis[a].side, 1) - 1;
    network->most_exchanges =
        ms_max((int64_t)(1.5 * size.exchanges), plan->box.values * levels * (levels + 1) / 4) + 16;
    network->most_slots = 3 * size.inputs + size.outputs * plan->planes + 2;
    return parts_of(network).bytes;
}

void ms_build_program(ms_window_job *job, int64_t place_bytes, int64_t plane_bytes) {
    const ms_window_plan *plan = job->plan;
    MS_ASSERT(plan->network.most_slots < UINT16_MAX);
    const parts at = parts_of(&plan->network);
    char *memory = job->workspace + plan->shared;
    /* The bounds rest on an estimate. Should it be too low, a smaller tile serves the same blocks.
     */
    for (job->tile_side = plan->network.tile_side;; job->tile_side /= 2) {
        MS_ASSERT(job->tile_side > 0);
        builder b = builder_for(plan, job->tile_side, place_bytes);
        b.plane_bytes = plane_bytes;
        b.nodes = (node *)memory;
        b.pool = (int32_t *)(memory + at.pool);
        b.memos = memset(memory + at.memos, 0, (size_t)(at.inputs - at.memos));
        b.inputs = (ms_port *)(memory + at.inputs);
        b.outputs = (ms_port *)(memory + at.outputs);
        b.slot_of = (uint16_t *)(memory + at.slot_of);
        b.free_slots = (uint16_t *)(memory + at.free_slots);
        const region tile = whole_tile(&b);
        descend(&b, tile, sorted(&b, core_of(&b, tile), tile), 0);
        if (!b.overflowed)
            job->program = place(&b);
        if (!b.overflowed)
            return;
    }
}
