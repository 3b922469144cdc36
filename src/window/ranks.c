/* The ranks regime: a block's keys are sorted once and become digits. The window then snakes
 * through the block with a tally of its digits, so a step costs one face of the box. */
#include "window/core.h"
#include "window/sort.h"

enum {
    /* The sort and the tally stay in L2 up to here. */
    CACHED_KEYS = 16 << 10,
    WORD = 8,     /* the tallies that are searched at once */
    GROUP = 1024, /* the digits that a search can skip at once */
    /* With a face this small, keeping each group's total costs less than a long search might. */
    SMALL_FACE = 8,
    CHECK_PERIOD = 1 << 20, /* the updates between looks for a cancellation */
};

/* Measured on Zen 3. */
static const double SORT_NANOSECONDS = 2; /* for a key, and again for each of its bytes to 4 */
static const double SORT_START_NANOSECONDS = 3000;
static const double SWAP_NANOSECONDS = 1;   /* one key leaves the window and another enters */
static const double SEARCH_NANOSECONDS = 8; /* for a rank */
static const double CORE_NANOSECONDS = 2;   /* for a key that is dropped */

typedef struct slider {
    const ms_batch *batch;
    ms_digits digits;
    uint8_t *tally;
    int32_t *group_totals; /* null for a large face */
    uint32_t cursor;       /* a multiple of WORD */
    int64_t below;         /* the window's keys with digits below the cursor */
    int64_t place;
    int64_t work;
    bool cancelled;
    uint64_t backwards; /* a bit for each axis */
    int axes;
    ms_box_axis const *axis[MIDSPAN_MAX_RANK]; /* the longest first, then the innermost */
} slider;

static int64_t tally_bytes(int64_t digits) {
    return ms_round_up(digits, GROUP) + ms_ceil_div(digits, GROUP) * (int64_t)sizeof(int32_t);
}

/* ---- Planning ---- */

static int64_t most_keys(const ms_window_plan *plan, const ms_window_limits *limits) {
    enum { FIXED_BYTES = 64 << 10 };
    const int64_t bytes = MS_WINDOW_BYTES_PER_THREAD + limits->workspace / plan->threads;
    /* Two entries and a tally, with a spare byte for the group totals. */
    const int64_t keys = (bytes - FIXED_BYTES) / (ms_bytes_per_key(plan) + 2 * 8 + 2);
    return ms_min(ms_min(keys, MS_MOST_SORTED_KEYS), limits->block_keys);
}

static double lay_out(ms_window_plan *plan, const ms_window_limits *limits) {
    const ms_box *box = &plan->box;
    if (box->keys > MS_MOST_SORTED_KEYS)
        return INFINITY;
    const double face = (double)box->values / (double)box->axis[box->longest].side;
    const double task =
        SORT_START_NANOSECONDS +
        (double)box->keys * SORT_NANOSECONDS * (double)(1 + ms_min(plan->type.size, 4)) +
        (double)ms_block_outputs(box) *
            (face * SWAP_NANOSECONDS + plan->planes * SEARCH_NANOSECONDS) +
        face * (double)plan->dropped * CORE_NANOSECONDS;
    const int64_t bytes = ms_sort_bytes(box->keys) + tally_bytes(box->keys);
    return ms_lay_out(plan, limits, plan->dropped ? ms_max(bytes, MS_CORE_BYTES) : bytes, task);
}

static double plan_for_threads(ms_window_plan *plan, const ms_window_limits *limits, int threads) {
    ms_box *box = &plan->box;
    plan->threads = threads;
    /* Enough that a block has about as many outputs as other keys. */
    int64_t wanted = ms_saturating_mul(box->values, 2);
    for (int a = 0; a < box->rank; a++)
        wanted = ms_saturating_mul(wanted, box->axis[a].side > 1 ? 2 : 1);
    ms_cut_blocks(box, (ms_block_wish){ms_min(ms_max(wanted, CACHED_KEYS), most_keys(plan, limits)),
                                       threads, 1});
    return lay_out(plan, limits);
}

/* Fewer threads have more of the workspace each, which a large box may need. */
static double plan_ranks(ms_window_plan *plan, const ms_window_limits *limits) {
    int best = plan->threads;
    double least = INFINITY;
    for (int threads = best; threads > 0 && plan->box.values > CACHED_KEYS; threads /= 2) {
        const double time = plan_for_threads(plan, limits, threads);
        if (time < least) {
            least = time;
            best = threads;
        }
    }
    return plan_for_threads(plan, limits, best);
}

static double plan_cores(ms_window_plan *plan, const ms_window_limits *limits) {
    return ms_shorten_box(plan, most_keys(plan, limits)) ? lay_out(plan, limits) : INFINITY;
}

/* ---- Sliding ---- */

MS_INLINE void swap_run(slider *s, const uint32_t *leaving, const uint32_t *entering, int64_t count,
                        int64_t pitch, bool grouped) {
    uint8_t *tally = s->tally;
    int32_t *totals = s->group_totals;
    const uint32_t cursor = s->cursor;
    int64_t below = s->below;
    for (int64_t i = 0; i < count * pitch; i += pitch) {
        const uint32_t old = leaving[i], new = entering[i];
        tally[old]--;
        tally[new]++;
        below += new < cursor;
        below -= old < cursor;
        if (grouped) {
            totals[old / GROUP]--;
            totals[new / GROUP]++;
        }
    }
    s->below = below;
}

/* Swaps a face across axis `moving`, as far as it lies along the axes up to `a`. */
static void swap_face(slider *s, int moving, int a, const uint32_t *leaving,
                      const uint32_t *entering) {
    a -= a == moving;
    const int64_t count = a < 0 ? 1 : s->axis[a]->side;
    const int64_t pitch = a < 0 ? 1 : s->axis[a]->pitch;
    if (a > (moving == 0))
        for (int64_t i = 0; i < count; i++)
            swap_face(s, moving, a - 1, leaving + i * pitch, entering + i * pitch);
    else if (s->group_totals)
        swap_run(s, leaving, entering, count, pitch, true);
    else
        swap_run(s, leaving, entering, count, pitch, false);
}

static void add_box(slider *s, int a, const uint32_t *digits) {
    for (int64_t i = 0; i < s->axis[a]->side; i++) {
        const uint32_t *part = digits + i * s->axis[a]->pitch;
        if (a > 0) {
            add_box(s, a - 1, part);
            continue;
        }
        s->tally[*part]++;
        if (s->group_totals)
            s->group_totals[*part / GROUP]++;
    }
}

static const uint64_t EACH_BYTE = 0x0101010101010101;

/* Byte j is the sum of the tallies of digits `first` to `first` + j. */
MS_INLINE uint64_t running_sums(const uint8_t *tally, uint32_t first) {
    return ms_load_bits(tally + first, WORD, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) * EACH_BYTE;
}

MS_INLINE uint32_t digit_of_rank(slider *s, int64_t rank) {
    const int32_t *totals = s->group_totals;
    uint32_t cursor = s->cursor;
    int64_t below = s->below;
    while (below > rank) {
        if (totals && cursor % GROUP == 0 && below - totals[cursor / GROUP - 1] > rank) {
            cursor -= GROUP;
            below -= totals[cursor / GROUP];
        } else {
            cursor -= WORD;
            below -= (int64_t)(running_sums(s->tally, cursor) >> 56);
        }
    }
    uint64_t sums;
    while (below + (int64_t)((sums = running_sums(s->tally, cursor)) >> 56) <= rank) {
        if (totals && cursor % GROUP == 0 && below + totals[cursor / GROUP] <= rank) {
            below += totals[cursor / GROUP];
            cursor += GROUP;
        } else {
            below += (int64_t)(sums >> 56);
            cursor += WORD;
        }
    }
    s->cursor = cursor;
    s->below = below;
    /* The top bit of a byte survives where its sum passes the rank. */
    const uint64_t tops = EACH_BYTE << 7;
    const uint64_t passed = ((sums | tops) - (uint64_t)(rank - below + 1) * EACH_BYTE) & tops;
    return cursor + (uint32_t)__builtin_ctzll(passed) / 8;
}

MS_INLINE void take_step(slider *s, int a) {
    const ms_box_axis *axis = s->axis[a];
    const bool backwards = s->backwards >> a & 1;
    const uint32_t *first = s->digits.of_place + s->place - (backwards ? axis->pitch : 0);
    const uint32_t *last = first + axis->side * axis->pitch;
    s->place += backwards ? -axis->pitch : axis->pitch;
    if (s->group_totals && s->batch->job->plan->box.values == axis->side)
        swap_run(s, backwards ? last : first, backwards ? first : last, 1, 1, true);
    else
        swap_face(s, a, s->axes - 1, backwards ? last : first, backwards ? first : last);
}

MS_INLINE void slide_sized(slider *s, int size) {
    const ms_window_plan *plan = s->batch->job->plan;
    const int64_t rank = ms_first_rank(plan);
    const int64_t plane_bytes = ms_plane_bytes(plan);
    const int64_t face = plan->box.values / s->axis[0]->side;
    const int planes = plan->planes;
    const char *keys = s->batch->keys;
    char *results = s->batch->results;
    for (int64_t left = s->axis[0]->outputs; left > 0 && !s->cancelled; left--) {
        for (int plane = 0; plane < planes; plane++) {
            const uint32_t source = s->digits.place_of[digit_of_rank(s, rank + plane)];
            memcpy(results + plane * plane_bytes + s->place * size, keys + source * size,
                   (size_t)size);
        }
        if (left > 1)
            take_step(s, 0);
        if ((s->work += face) > CHECK_PERIOD) {
            s->work = 0;
            s->cancelled = ms_cancelled(s->batch->cancel);
        }
    }
}

/* Visits every output along the axes up to `a`, and ends where the next visit starts. */
static void snake(slider *s, int a) {
    const int size = s->batch->job->plan->type.size;
    if (a > 0)
        for (int64_t left = s->axis[a]->outputs; left > 0 && !s->cancelled; left--) {
            snake(s, a - 1);
            if (left > 1 && !s->cancelled)
                take_step(s, a);
        }
    else if (size == 1)
        slide_sized(s, 1);
    else if (size == 2)
        slide_sized(s, 2);
    else if (size == 4)
        slide_sized(s, 4);
    else
        slide_sized(s, 8);
    s->backwards ^= (uint64_t)1 << a;
}

static void find(const ms_batch *batch) {
    const ms_window_plan *plan = batch->job->plan;
    const ms_box *box = &plan->box;
    slider s = {batch, ms_sort_keys(batch->keys, box->keys, plan->type.size, batch->scratch),
                (uint8_t *)batch->scratch + ms_sort_bytes(box->keys), .axes = 1,
                .axis = {&box->axis[box->longest]}};
    for (int a = box->rank - 1; a >= 0; a--)
        if (a != box->longest && ms_block_extent(&box->axis[a]) > 1)
            s.axis[s.axes++] = &box->axis[a];
    memset(s.tally, 0, (size_t)tally_bytes(s.digits.count));
    if (box->values <= SMALL_FACE * s.axis[0]->side)
        s.group_totals = (int32_t *)(s.tally + ms_round_up(s.digits.count, GROUP));
    add_box(&s, s.axes - 1, s.digits.of_place);
    snake(&s, s.axes - 1);
}

const ms_window_method ms_window_ranks = {plan_ranks, NULL, find};
const ms_window_method ms_window_cores = {plan_cores, NULL, find};
