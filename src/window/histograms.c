/* The histograms regime, for large boxes. Each column of a block has a histogram of 8-bit digits,
 * and a window's is its neighbour's with one column added and one taken away. See Perreault and
 * Hebert, "Median filtering in constant time" (2007).
 *
 * An 8-bit key is its own digit. Wider keys are sorted and cut into equal buckets, one for each
 * digit. The median is then picked from those keys of its bucket that lie in the window. */
#include "window/sort.h"

enum {
    LEAST_KEYS = 32 << 10,
    /* A block this many sides long has few keys beyond its outputs. */
    SIDES_IN_BLOCK = 4,
    ACROSS = 0, /* the axis that a row of columns lies along */
    DOWN = 1,   /* the one that the columns move along */
    DEEP = 2,   /* a third that a block may have several outputs along */
    ROWS_PER_CHECK = 64,
};

/* Measured on Zen 1. */
static const double TALLY_NANOSECONDS = 3;    /* for a key to enter a column or to leave it */
static const double SEARCH_NANOSECONDS = 9;   /* for a window */
static const double START_NANOSECONDS = 1.5;  /* for each column of a row's first window */
static const double CLEAR_NANOSECONDS = 0.03; /* for a byte */
static const double BUCKET_NANOSECONDS = 4;   /* for a key to get its digit and coordinates */
static const double LOCATE_NANOSECONDS = 14;  /* for a window */
static const double SCAN_NANOSECONDS = 1.5;   /* for a vector of a bucket */

/* The least width of a lane that holds a number. */
static int size_for(int64_t number) {
    return number <= UINT8_MAX ? 1 : number <= UINT16_MAX ? 2 : 4;
}

static bool is_wide(const ms_window_plan *plan) {
    return plan->type.size > 1;
}

/* The three longest sides. Of equal ones, the columns lie across the innermost. */
static void choose_axes(const ms_box *box, int *moving) {
    moving[DOWN] = box->longest;
    moving[ACROSS] = moving[DEEP] = -1;
    for (int role = ACROSS; role <= DEEP; role += DEEP - ACROSS)
        for (int a = 0; a < box->rank; a++)
            if (a != moving[DOWN] && (role == ACROSS || a != moving[ACROSS]) &&
                box->axis[a].side > 1 &&
                (moving[role] < 0 || box->axis[a].side >= box->axis[moving[role]].side))
                moving[role] = a;
}

static int64_t histogram_bytes(const ms_window_plan *plan, int64_t columns) {
    const int size = size_for(plan->box.values);
    const int64_t bins = ms_max(MS_FEWEST_BINS, ms_window_kernels_for(plan, size)->lanes);
    return ms_round_up(ms_plane_columns(columns) * (MS_DIGITS + bins) * size, MS_CACHE_LINE);
}

static double plan_block(ms_window_plan *plan, const ms_window_limits *limits, int64_t keys) {
    ms_box *box = &plan->box;
    ms_histogram_plan *own = &plan->histograms;
    const ms_box_axis *across = &box->axis[own->moving[ACROSS]];
    const ms_box_axis *down = &box->axis[own->moving[DOWN]];
    ms_block_wish wish = {keys, 1, 1, .fixed_axes = UINT64_MAX};
    for (int role = 0; role < own->axes; role++)
        wish.fixed_axes ^= (uint64_t)1 << own->moving[role];
    ms_cut_blocks(box, wish);
    if (box->keys > MS_MOST_SORTED_KEYS)
        return INFINITY;
    own->coordinate_size = 1;
    for (int role = 0; role < own->axes; role++)
        own->coordinate_size = (int)ms_max(
            own->coordinate_size, size_for(ms_block_extent(&box->axis[own->moving[role]])));
    if (own->axes * own->coordinate_size > (int)sizeof(uint64_t))
        return INFINITY;
    const int lanes = ms_window_kernels_for(plan, own->coordinate_size)->lanes;
    own->bucket_keys = ms_round_up(ms_ceil_div(box->keys, MS_DIGITS), lanes);

    const int64_t columns = ms_block_extent(across);
    int64_t bytes = is_wide(plan) ? ms_sort_bytes(box->keys) : 0;
    own->digits = ms_reserve(&bytes, is_wide(plan) ? box->keys : 0);
    own->columns = ms_reserve(&bytes, histogram_bytes(plan, columns));
    own->findings = ms_reserve(&bytes, across->outputs * (int64_t)sizeof(ms_finding));

    const double outputs = (double)ms_block_outputs(box);
    const double rows = outputs / (double)across->outputs;
    const double sheets = rows / (double)down->outputs;
    const double depth = (double)box->values / (double)(across->side * down->side);
    const double tallies = sheets * (double)(columns * (2 * down->outputs + down->side)) * depth;
    const double vectors = size_for(box->values) == 4 ? 2 : 1;
    double task = sheets * (double)histogram_bytes(plan, columns) * CLEAR_NANOSECONDS +
                  vectors * (tallies * TALLY_NANOSECONDS + outputs * SEARCH_NANOSECONDS +
                             rows * (double)across->side * START_NANOSECONDS);
    if (is_wide(plan))
        task += ms_sort_nanoseconds(plan, (double)box->keys) +
                (double)box->keys * BUCKET_NANOSECONDS +
                outputs * (LOCATE_NANOSECONDS +
                           (double)own->bucket_keys / lanes / 2 * own->axes * SCAN_NANOSECONDS);
    return ms_lay_out(plan, limits, bytes, task);
}

static double plan_histograms(ms_window_plan *plan, const ms_window_limits *limits) {
    ms_histogram_plan *own = &plan->histograms;
    choose_axes(&plan->box, own->moving);
    if (own->moving[ACROSS] < 0)
        return INFINITY;
    own->axes = own->moving[DEEP] < 0 ? 2 : 3;
    int64_t keys = plan->box.values;
    for (int role = 0; role < own->axes; role++)
        keys *= SIDES_IN_BLOCK;
    return ms_plan_quickest(plan, limits, ms_max(keys, LEAST_KEYS),
                            is_wide(plan) ? MS_SORT_BYTES_PER_KEY + 1 : 0, plan_block);
}

/* One block's state. */
typedef struct sweep {
    const ms_window_batch *batch;
    const ms_window_kernels *kernels; /* for the counts' width */
    const int8_t *digits;
    ms_histograms columns;
    ms_finding *found;
    const uint64_t *sorted;
    ms_buckets buckets;
} sweep;

/* Exact for a place, and several times quicker than a division. */
typedef struct divisor {
    uint64_t factor;
    int shift;
} divisor;

static divisor divisor_of(int64_t value) {
    const int shift = MS_PLACE_BITS + 64 - __builtin_clzll((uint64_t)value);
    return (divisor){(uint64_t)ms_ceil_div((int64_t)1 << shift, value), shift};
}

MS_INLINE void store_coordinates(char *to, const uint64_t *sorted, int64_t count,
                                 const ms_box_axis *axis, int size) {
    const uint64_t extent = (uint64_t)ms_block_extent(axis);
    const divisor inner = divisor_of(axis->pitch);
    const divisor outer = divisor_of(axis->pitch * (int64_t)extent);
    for (int64_t rank = 0; rank < count; rank++) {
        const uint64_t place = ms_place_in(sorted[rank]);
        ms_store_bits(to + rank * size, size,
                      (place * inner.factor >> inner.shift) -
                          (place * outer.factor >> outer.shift) * extent);
    }
}

static bool fill_buckets(sweep *s) {
    const ms_window_plan *plan = s->batch->job->plan;
    const ms_histogram_plan *own = &plan->histograms;
    const int64_t keys = plan->box.keys;
    ms_sorted sorted;
    if (!ms_sort_block(s->batch, &sorted))
        return false;
    int8_t *digits = (int8_t *)(s->batch->scratch + own->digits);
    for (int64_t rank = 0, digit = INT8_MIN; rank < keys; digit++)
        for (const int64_t end = ms_min(rank + own->bucket_keys, keys); rank < end; rank++)
            digits[ms_place_in(sorted.entries[rank])] = (int8_t)digit;
    s->digits = digits;
    s->sorted = sorted.entries;
    s->buckets = (ms_buckets){own->bucket_keys, .axes = own->axes};
    for (int role = 0; role < own->axes; role++) {
        const ms_box_axis *axis = &plan->box.axis[own->moving[role]];
        char *to = sorted.spare + role * keys * own->coordinate_size;
        if (own->coordinate_size == 1)
            store_coordinates(to, sorted.entries, keys, axis, 1);
        else if (own->coordinate_size == 2)
            store_coordinates(to, sorted.entries, keys, axis, 2);
        else
            store_coordinates(to, sorted.entries, keys, axis, 4);
        s->buckets.coordinates[role] = to;
        s->buckets.side[role] = axis->side;
    }
    return true;
}

/* Moves the columns down to the row at `place`, over the box's other axes from `a` on. */
static void tally_rows(const sweep *s, int a, int64_t place, bool full) {
    const ms_window_plan *plan = s->batch->job->plan;
    const int *moving = plan->histograms.moving;
    const ms_box_axis *axes = plan->box.axis;
    while (a < plan->box.rank && (a == moving[ACROSS] || a == moving[DOWN] || axes[a].side == 1))
        a++;
    if (a < plan->box.rank) {
        for (int64_t i = 0; i < axes[a].side; i++)
            tally_rows(s, a + 1, place + i * axes[a].pitch, full);
        return;
    }
    const int64_t height = axes[moving[DOWN]].side * axes[moving[DOWN]].pitch;
    s->kernels->tally_row(&s->columns, s->digits + place, full ? s->digits + place - height : NULL);
}

MS_INLINE void store_sized(const sweep *s, int64_t place, int64_t windows, int size) {
    const char *keys = s->batch->keys;
    const ms_finding *found = s->found;
    const uint64_t *sorted = s->sorted;
    const int64_t step = s->columns.step * size;
    char *to = s->batch->results + place * size;
    for (int64_t i = 0; i < windows; i++)
        if (size == 1)
            to[i * step] = (char)(found[i].digit ^ 0x80);
        else
            memcpy(to + i * step, keys + (size_t)ms_place_in(sorted[found[i].rank]) * size,
                   (size_t)size);
}

static void find_row(const sweep *s, const int64_t *starts, int64_t place) {
    const ms_window_plan *plan = s->batch->job->plan;
    const ms_box_axis *across = &plan->box.axis[plan->histograms.moving[ACROSS]];
    s->kernels->search_row(&s->columns, across->side, (int32_t)ms_first_rank(plan), s->found);
    if (is_wide(plan))
        ms_window_kernels_for(plan, plan->histograms.coordinate_size)
            ->locate_row(&s->buckets, starts, s->found, across->outputs);
    if (plan->type.size == 1)
        store_sized(s, place, across->outputs, 1);
    else if (plan->type.size == 2)
        store_sized(s, place, across->outputs, 2);
    else if (plan->type.size == 4)
        store_sized(s, place, across->outputs, 4);
    else
        store_sized(s, place, across->outputs, 8);
}

static void find(const ms_window_batch *batch) {
    const ms_window_plan *plan = batch->job->plan;
    const ms_histogram_plan *own = &plan->histograms;
    const ms_box_axis *across = &plan->box.axis[own->moving[ACROSS]];
    const ms_box_axis *down = &plan->box.axis[own->moving[DOWN]];
    const ms_box_axis *deep =
        own->axes > DEEP ? &plan->box.axis[own->moving[DEEP]] : &(ms_box_axis){.outputs = 1};
    sweep s = {batch,
               ms_window_kernels_for(plan, size_for(plan->box.values)),
               (const int8_t *)batch->keys,
               {batch->scratch + own->columns, ms_block_extent(across), across->pitch},
               .found = (ms_finding *)(batch->scratch + own->findings)};
    if (is_wide(plan) && !fill_buckets(&s))
        return;
    for (int64_t sheet = 0, rows = 0; sheet < deep->outputs; sheet++) {
        memset(s.columns.counts, 0, (size_t)histogram_bytes(plan, s.columns.count));
        for (int64_t top = 1 - down->side; top < down->outputs; top++) {
            const int64_t place = sheet * deep->pitch + top * down->pitch;
            tally_rows(&s, 0, place + (down->side - 1) * down->pitch, top > 0);
            if (top >= 0)
                find_row(&s, (int64_t[]){[ACROSS] = 0, [DOWN] = top, [DEEP] = sheet}, place);
            if (ms_cancelled_at(batch->cancel, rows++, ROWS_PER_CHECK))
                return;
        }
    }
}

const ms_window_method ms_window_histograms = {plan_histograms, NULL, find};
