#include "window/core.h"

#include "window/block.h"

enum {
    DIGIT_BITS = 16,
    CHUNK_KEYS = 4 << 10, /* in L1, unless a layer is larger */
    ENDS = 2,
};
_Static_assert(((size_t)ENDS << DIGIT_BITS) * sizeof(int64_t) <= MS_CORE_BYTES, "the histograms");

/* The core keeps a layer for each window but one, as the others' values may all lie on one side of
 * it, and two or three more for the middles themselves. */
bool ms_shorten_box(ms_window_plan *plan, int64_t most_keys) {
    ms_box *box = &plan->box;
    ms_box_axis longest = box->axis[box->longest];
    const int64_t layer = box->values / longest.side;
    const int64_t most = ms_max(ms_min(most_keys / layer / 3 - 1, longest.side / 3), 1);
    const int64_t blocks = ms_round_up(ms_ceil_div(longest.length, most), plan->threads);
    longest.outputs = ms_ceil_div(longest.length, blocks);
    const int64_t side = 2 * longest.outputs + longest.side % 2;
    if (side >= longest.side)
        return false;
    plan->dropped = longest.side - side;
    longest.side = side;
    memmove(box->axis + 1, box->axis, (size_t)box->longest * sizeof longest);
    box->axis[0] = longest;
    box->longest = 0;
    box->values = side * layer;
    for (int a = 1; a < box->rank; a++)
        box->axis[a].outputs = 1;
    ms_measure_blocks(box);
    return true;
}

/* Reads the layers of a core a few at a time, into the block's results. */
typedef struct reader {
    const ms_window_batch *batch;
    const int64_t *corner;
    midspan_range layers;
    int64_t nans;
    const char *held; /* null, or keys to read instead */
    int64_t held_count;
} reader;

/* Gives the number of keys, or 0 at the end. NaNs get the largest key. */
static int64_t read_more(reader *core) {
    const ms_window_plan *plan = core->batch->job->plan;
    char *keys = core->batch->results;
    if (core->held) {
        const int64_t count = ms_min(CHUNK_KEYS, core->held_count);
        core->held_count -= count;
        memcpy(keys, core->held + core->held_count * plan->type.size,
               (size_t)(count * plan->type.size));
        return count;
    }
    const int64_t layer = plan->box.axis[0].pitch;
    const int64_t count = ms_min(ms_max(ms_min(CHUNK_KEYS, plan->box.keys) / layer, 1),
                                 core->layers.stop - core->layers.start);
    if (count <= 0 || ms_cancelled(core->batch->cancel))
        return 0;
    if (ms_load_layers(core->batch->job, core->corner, core->layers.start, count, keys))
        core->nans +=
            plan->type.kernels->order_nans(keys, count * layer, plan->type.format.infinity);
    core->layers.start += count;
    return count * layer;
}

/* A rank's key lies from `low` to `high`, where it has `rank` of `count` keys below it. */
typedef struct search {
    int64_t low, high, rank, count;
    int64_t *histogram;
} search;

MS_INLINE void tally(search s, const char *keys, int64_t count, int size, int shift) {
    for (int64_t i = 0; i < count; i++)
        s.histogram[((uint64_t)ms_key_at(keys, i, size) - (uint64_t)s.low) >> shift]++;
}

/* Counts the keys of each search by their digit at `shift`. Gives the number of NaNs. */
static int64_t count_digits(reader core, search *ends, int shift, int bits) {
    const ms_key_type *type = &core.batch->job->plan->type;
    const int distinct = ends[0].low == ends[1].low ? 1 : ENDS;
    const bool whole = shift + bits == 8 * type->size;
    char *kept = whole ? core.batch->results : core.batch->keys;
    ends[1].histogram = ends[0].histogram + ((int64_t)(distinct - 1) << bits);
    memset(ends[0].histogram, 0, distinct * sizeof(int64_t) << bits);
    for (int64_t count; (count = read_more(&core));)
        for (const search *s = ends; s < ends + distinct; s++) {
            const int64_t inside =
                whole ? count
                      : type->kernels->bracket(core.batch->results, count, s->low, s->high, kept)
                            .inside;
            if (type->size == 8)
                tally(*s, kept, inside, 8, shift);
            else if (type->size == 4)
                tally(*s, kept, inside, 4, shift);
            else
                tally(*s, kept, inside, type->size, shift);
        }
    return core.nans;
}

static void narrow(search *s, int shift, int bits) {
    uint64_t digit = 0;
    int64_t rank = s->rank;
    for (; digit + 1 < 1U << bits && rank >= s->histogram[digit]; digit++)
        rank -= s->histogram[digit];
    const int64_t low = (int64_t)((uint64_t)s->low + (digit << shift));
    *s = (search){low, low + (((int64_t)1 << shift) - 1), rank, s->histogram[digit], s->histogram};
}

/* Holds the keys from one search to the other in the scratch, and ends both searches among them.
 * Their ranks are `apart`. Returns how many keys were passed over below. */
static int64_t hold(reader *core, search *ends, int64_t apart) {
    const ms_window_batch *batch = core->batch;
    const ms_key_type *type = &batch->job->plan->type;
    ms_census all = {0, 0};
    for (int64_t read; (read = read_more(core));) {
        const ms_census census =
            type->kernels->bracket(batch->results, read, ends[0].low, ends[1].high, batch->results);
        const int64_t taken = ms_min(census.inside, batch->job->plan->box.keys - all.inside);
        memcpy(batch->scratch + all.inside * type->size, batch->results,
               (size_t)(taken * type->size));
        all = (ms_census){all.below + census.below, all.inside + taken};
    }
    core->held = batch->scratch;
    core->held_count = all.inside;
    ms_key_pair keys[ENDS] = {{0, 0}, {0, 0}};
    const ms_rank ranks[ENDS] = {{ms_min(ends[0].rank, all.inside - 1), 0},
                                 {ms_min(ends[0].rank + apart, all.inside - 1), 0}};
    if (all.inside > 0)
        type->kernels->select_several(
            core->held, all.inside, NULL, ranks, ENDS,
            &(ms_select_scratch){batch->keys, batch->results, NULL, false}, keys);
    ends[0].low = keys[0].lower;
    ends[1].low = keys[1].lower;
    return all.below;
}

/* Writes the `count` keys from rank `first` on, given the lowest and the highest of them. The
 * bounds hold even if x changes meanwhile. */
static void collect(reader core, int64_t low, int64_t high, int64_t first, int64_t count,
                    char *to) {
    const ms_window_plan *plan = core.batch->job->plan;
    const int size = plan->type.size;
    char *chunk = core.batch->results;
    int64_t between = 0;
    int64_t lows = -first;
    for (int64_t read; low < high && (read = read_more(&core));) {
        const ms_census census =
            low + 1 < high ? plan->type.kernels->bracket(chunk, read, low + 1, high - 1, chunk)
                           : (ms_census){plan->type.kernels->count_below(chunk, read, high), 0};
        const int64_t taken = ms_min(census.inside, count - between);
        memcpy(to + between * size, chunk, (size_t)(taken * size));
        between += taken;
        lows += census.below;
    }
    lows = ms_clamp(lows, 0, count - between);
    plan->kernels->fill(to + between * size, lows, low);
    plan->kernels->fill(to + (between + lows) * size, count - between - lows, high);
}

ms_contents ms_load_with_short_core(ms_window_batch *batch, const int64_t *corner) {
    const ms_window_plan *plan = batch->job->plan;
    const ms_box_axis *axis = &plan->box.axis[0];
    const int size = plan->type.size;
    const int64_t rim = axis->outputs - 1;
    const int64_t side = axis->side + plan->dropped;
    const int64_t room = (axis->side - rim) * axis->pitch;
    const int64_t first = corner[0] - axis->back;
    reader core = {batch, corner, .layers = {rim, side}};
    if (plan->has_gaps)
        core.layers = (midspan_range){ms_max(rim, -first), ms_min(side, axis->x_length - first)};

    /* The first pass also finds how many values there are, and so which ranks to keep. */
    const int bits = (int)ms_min(8 * size, DIGIT_BITS);
    const int64_t top = ms_largest_key(size);
    search ends[ENDS] = {{~top, top, .histogram = (int64_t *)batch->scratch},
                         {.low = ~top, .high = top}};
    int shift = 8 * size - bits;
    const int64_t nans = count_digits(core, ends, shift, bits);
    int64_t values = (core.layers.stop - core.layers.start) * axis->pitch - nans;
    if (nans && !plan->has_gaps) { /* every result is NaN, so nothing need be sorted */
        values = 0;
        batch->middles.lower = INT64_MAX;
    }
    const int64_t dropped = ms_ceil_div(ms_max(values - room, 0), 2);
    const int64_t kept = values - 2 * dropped;
    ends[0].rank = dropped;
    ends[1].rank = dropped + kept - 1;
    int64_t passed_over = 0;
    while (kept > 0) {
        narrow(&ends[0], shift, bits);
        narrow(&ends[1], shift, bits);
        if ((shift -= bits) < 0)
            break;
        if (ends[0].rank + kept + (ends[1].count - 1 - ends[1].rank) <= plan->box.keys) {
            passed_over = hold(&core, ends, kept - 1);
            break;
        }
        count_digits(core, ends, shift, bits);
    }

    /* Spare places are gaps, on the side where x ends. In floats they are NaNs as well. */
    const int64_t lead = first + rim < 0 && plan->has_gaps ? room - kept : 0;
    char *middle = batch->keys + rim * axis->pitch * size;
    plan->kernels->fill(middle, room, ms_quiet_nan_key(plan->type.format.infinity));
    if (kept > 0)
        collect(core, ends[0].low, ends[1].low, dropped - passed_over, kept, middle + lead * size);
    /* The kept keys then outnumber a window's others. */
    if (dropped > 0)
        batch->middles = (ms_key_pair){ends[0].low, ends[1].low};
    ms_contents contents = {
        .has_nan = nans > 0,
        .inside = {lead ? rim + lead : ms_clamp(-first, 0, rim),
                   axis->x_length - first < side
                       ? rim + lead + kept
                       : ms_min(axis->x_length - first - plan->dropped, ms_block_extent(axis))},
        .min_count = ms_max(plan->rule.min_count - 2 * dropped, 1)};
    contents.has_nan |= ms_load_layers(batch->job, corner, 0, rim, batch->keys);
    contents.has_nan |= ms_load_layers(batch->job, corner, side, rim, middle + room * size);
    return contents;
}
