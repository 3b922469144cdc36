/* The ranks regime, for a row of long windows. A block is sorted once. The window is then a set of
 * ranks, with a bit for each, and a step changes those of one face of the box. */
#include "window/core.h"
#include "window/sort.h"

enum {
    CACHED_KEYS = 16 << 10, /* the sort and the set stay in L2 up to here */
    /* A longer block would have few more windows for each key, and a sparser set. */
    WINDOWS_IN_BLOCK = 8,
    BYTES_PER_KEY = MS_SORT_BYTES_PER_KEY + 1,
};

/* Measured on Zen 1. */
static const double KEY_NANOSECONDS = 6;    /* to rank it, and for it to enter and leave */
static const double SEARCH_NANOSECONDS = 9; /* for a window */
static const double PLANE_NANOSECONDS = 3;
/* For each byte of a key, as the passes over a core grow with those, but seldom past two. */
enum { CORE_BYTES_COUNTED = 3 };
static const double CORE_NANOSECONDS = 0.7; /* for a key that is dropped */
static const double CORE_START_NANOSECONDS = 45e3;

static int64_t member_words(int64_t keys) {
    return ms_ceil_div(keys, 64);
}

static int64_t set_bytes(int64_t keys) {
    return (member_words(keys) + member_words(member_words(keys))) * (int64_t)sizeof(uint64_t);
}

static double lay_out(ms_window_plan *plan, const ms_window_limits *limits) {
    const ms_box *box = &plan->box;
    if (box->keys > MS_MOST_SORTED_KEYS)
        return INFINITY;
    const ms_box_axis *axis = &box->axis[box->longest];
    const double face = (double)box->values / (double)axis->side;
    const double core = CORE_START_NANOSECONDS + face * (double)plan->dropped * CORE_NANOSECONDS;
    /* A short core's keys span a part of the values, and the rims have as few keys among them. */
    const double spanned = (double)axis->outputs / (double)(axis->side + plan->dropped);
    const double sorted = plan->dropped ? (1 + 2 * spanned) / 3 : 1;
    const double task =
        ms_sort_nanoseconds(plan, (double)box->keys * sorted) +
        (double)box->keys * KEY_NANOSECONDS +
        (double)axis->outputs * (SEARCH_NANOSECONDS + plan->planes * PLANE_NANOSECONDS) +
        (plan->dropped ? core * (double)ms_min(plan->type.size, CORE_BYTES_COUNTED) : 0);
    const int64_t bytes = ms_sort_bytes(box->keys) + set_bytes(box->keys);
    return ms_lay_out(plan, limits, plan->dropped ? ms_max(bytes, MS_CORE_BYTES) : bytes, task);
}

static double plan_row(ms_window_plan *plan, const ms_window_limits *limits, int64_t keys) {
    ms_box *box = &plan->box;
    ms_box_axis *axis = &box->axis[box->longest];
    for (int a = 0; a < box->rank; a++)
        box->axis[a].outputs = 1;
    const int64_t room = ms_max(keys / (box->values / axis->side) - axis->side + 1, 1);
    axis->outputs = ms_ceil_div(axis->length, ms_ceil_div(axis->length, room));
    ms_measure_blocks(box);
    if (box->blocks > plan->threads) { /* shorter blocks leave no thread idle at the end */
        const int64_t lines = box->blocks / ms_ceil_div(axis->length, axis->outputs);
        axis->outputs =
            ms_ceil_div(axis->length, ms_saturating_add(box->blocks, plan->threads - 1) /
                                          plan->threads * plan->threads / lines);
        ms_measure_blocks(box);
    }
    return lay_out(plan, limits);
}

static double plan_ranks(ms_window_plan *plan, const ms_window_limits *limits) {
    const int64_t keys = ms_max(ms_saturating_mul(plan->box.values, WINDOWS_IN_BLOCK), CACHED_KEYS);
    return ms_plan_quickest(plan, limits, keys, BYTES_PER_KEY, plan_row);
}

static double plan_cores(ms_window_plan *plan, const ms_window_limits *limits) {
    /* The scratch holds the core's histograms before it holds the sort. */
    const int64_t keys = ms_min(ms_most_keys(plan, limits, BYTES_PER_KEY, 0),
                                ms_most_keys(plan, limits, 0, MS_CORE_BYTES));
    return ms_shorten_box(plan, keys) ? lay_out(plan, limits) : INFINITY;
}

static void find(const ms_window_batch *batch) {
    const ms_window_plan *plan = batch->job->plan;
    const int64_t keys = plan->box.keys;
    const ms_box_axis *axis = &plan->box.axis[plan->box.longest];
    ms_sorted sorted;
    if (!ms_sort_block(batch, &sorted))
        return;
    uint64_t *members = (uint64_t *)(batch->scratch + ms_sort_bytes(keys));
    memset(members, 0, (size_t)set_bytes(keys));
    const ms_rank_slide slide = {.keys = batch->keys,
                                 .sorted = sorted.entries,
                                 .count = keys,
                                 .side = axis->side,
                                 .windows = axis->outputs,
                                 .pitch = axis->pitch,
                                 .rank = ms_first_rank(plan),
                                 .planes = plan->planes,
                                 .plane_bytes = ms_plane_bytes(plan),
                                 .ranks = sorted.spare,
                                 .members = members,
                                 .used_words = members + member_words(keys)};
    plan->kernels->slide_ranks(&slide, batch->results, batch->cancel);
}

const ms_window_method ms_window_ranks = {plan_ranks, NULL, find};
const ms_window_method ms_window_cores = {plan_cores, NULL, find};
