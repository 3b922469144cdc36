#include "distance/sinks/within.h"

#include <stdatomic.h>

#include "base/element.h"
#include "distance/engine.h"

enum {
    DIGIT_BITS = 6, /* keeps a level of the sort to 1 KiB of stack */
    DIGITS = 1 << DIGIT_BITS,
    MOST_INSERTED = 24,
    ITEMS_BETWEEN_ASKING = 1 << 16,
};

/* Until they are sorted, the list's `i` holds the keys and its `j` the distances' bits. */
typedef struct item {
    uint64_t key; /* i above j */
    uint64_t bits;
} item;

typedef struct within_sink {
    ms_sink base;
    ms_pair_list list;
    int size; /* of a distance */
    double radius;
    double bound; /* no larger value rounds to within the radius */
    bool exchanged;
    int j_bits;
    _Atomic int64_t *count;
    ms_team *team;
    int top_shift;
    int64_t ends[DIGITS];
} within_sink;

MS_INLINE item item_at(ms_pair_list list, int64_t n) {
    return (item){ms_load_bits(list.i.data + n * list.i.stride, 8, false),
                  ms_load_bits(list.j.data + n * list.j.stride, 8, false)};
}

MS_INLINE void set_item(ms_pair_list list, int64_t n, item value) {
    ms_store_bits(list.i.data + n * list.i.stride, 8, value.key);
    ms_store_bits(list.j.data + n * list.j.stride, 8, value.bits);
}

static void append(const within_sink *sink, const ms_block *block, int64_t i, ms_partners part) {
    const midspan_dtype dtype = sink->list.distances.dtype;
    uint16_t found[MS_SCREENED];
    item items[MS_SCREENED];
    int count = 0;
    for (int hit = 0, hits = ms_screen(block, part, sink->bound, found); hit < hits; hit++) {
        const int64_t j = part.begin + found[hit];
        char bytes[sizeof(double)];
        ms_store_real(bytes, dtype, ms_block_distance(block, &part, j));
        if (!(ms_load_real(bytes, dtype, false) <= sink->radius))
            continue;
        items[count++] = (item){(uint64_t)(sink->exchanged ? j : i) << sink->j_bits |
                                    (uint64_t)(sink->exchanged ? i : j),
                                ms_load_bits(bytes, sink->size, false)};
    }
    const int64_t first = count ? atomic_fetch_add(sink->count, count) : 0;
    for (int n = 0; n < count && first + count <= sink->list.capacity; n++)
        set_item(sink->list, first + n, items[n]);
}

static void take(const ms_sink *base, const ms_block *block) {
    for (int64_t r = 0; r < block->rows; r++)
        for (ms_partners part = block->partners[r]; part.begin < part.end;
             part.begin += MS_SCREENED)
            append((const within_sink *)base, block, block->first_row + r, part);
}

/* Groups items by the digit at `shift`, in place (McIlroy, Bostic and McIlroy's American flag). */
static bool group_by_digit(ms_pair_list list, int64_t begin, int64_t end, int shift,
                           int64_t ends[DIGITS], ms_cancel cancel) {
    int64_t next[DIGITS] = {0};
    for (int64_t n = begin; n < end; n++)
        next[item_at(list, n).key >> shift & (DIGITS - 1)]++;
    for (int64_t digit = 0, at = begin; digit < DIGITS; digit++) {
        ends[digit] = at + next[digit];
        next[digit] = at;
        at = ends[digit];
    }
    /* Each exchange settles one item. Unlike following a cycle, they do not wait for each other. */
    for (int64_t left = end - begin; left > 0;)
        for (int digit = 0; digit < DIGITS; digit++)
            for (int64_t n = next[digit]; n < ends[digit]; n++, left--) {
                if (ms_cancelled_at(cancel, left, ITEMS_BETWEEN_ASKING))
                    return false;
                const item moved = item_at(list, n);
                const int64_t home = next[moved.key >> shift & (DIGITS - 1)]++;
                set_item(list, n, item_at(list, home));
                set_item(list, home, moved);
            }
    return true;
}

/* Sorts items whose keys agree above their low `bits`, and gives them their final form. */
// NOLINTNEXTLINE(misc-no-recursion): one level for each digit
static void sort_items(const within_sink *sink, int64_t begin, int64_t end, int bits,
                       ms_cancel cancel) {
    const ms_pair_list list = sink->list;
    if (end - begin > MOST_INSERTED && bits > 0) {
        const int shift = (int)ms_max(bits - DIGIT_BITS, 0);
        int64_t ends[DIGITS];
        if (group_by_digit(list, begin, end, shift, ends, cancel))
            for (int digit = 0; digit < DIGITS; begin = ends[digit++])
                if (begin < ends[digit])
                    sort_items(sink, begin, ends[digit], shift, cancel);
        return;
    }
    for (int64_t n = begin + 1; n < end; n++) {
        const item moved = item_at(list, n);
        int64_t at = n;
        for (; at > begin && item_at(list, at - 1).key > moved.key; at--)
            set_item(list, at, item_at(list, at - 1));
        set_item(list, at, moved);
    }
    for (int64_t n = begin; n < end; n++) {
        const item pair = item_at(list, n);
        ms_store_bits(list.distances.data + n * list.distances.stride, sink->size, pair.bits);
        set_item(list, n,
                 (item){pair.key >> sink->j_bits, pair.key & (((uint64_t)1 << sink->j_bits) - 1)});
    }
}

static void sort_task(void *context, int64_t digit, int worker) {
    const within_sink *sink = context;
    sort_items(sink, digit ? sink->ends[digit - 1] : 0, sink->ends[digit], sink->top_shift,
               ms_team_cancel(sink->team, worker));
}

static int index_bits(int64_t rows) {
    return rows < 2 ? 0 : 64 - __builtin_clzll((uint64_t)rows - 1);
}

int64_t ms_find_within(const ms_distance_plan *plan, const ms_pairs *pairs, double radius,
                       ms_pair_list list, char *workspace, ms_team *team) {
    /* A last place of bfloat16, and the smallest float16. */
    const double coarsest_step = 0x1p-7, coarsest_subnormal = 0x1p-24;
    const double finding = 0.9; /* of the progress */
    const int size = (int)midspan_dtype_size(list.distances.dtype);
    _Atomic int64_t count = 0;
    within_sink sink = {
        {.take = take},
        list,
        size,
        radius,
        .bound = size < plan->kernels->real_size ? radius * (1 + coarsest_step) + coarsest_subnormal
                                                 : radius,
        .exchanged = pairs->exchanged,
        .j_bits = index_bits(pairs->exchanged ? pairs->a.rows : pairs->b.rows),
        .count = &count,
        .team = team,
        .top_shift =
            (int)ms_max(index_bits(pairs->a.rows) + index_bits(pairs->b.rows) - DIGIT_BITS, 0)};
    ms_team_stage(team, 0, finding);
    ms_run_distances(plan, pairs, &sink.base, workspace, team);
    ms_team_stage(team, finding, 1);
    if (count > 0 && count <= list.capacity && !team->cancelled &&
        group_by_digit(list, 0, count, sink.top_shift, sink.ends, ms_team_cancel(team, 0)))
        ms_parallel(team, DIGITS, sort_task, &sink);
    return count;
}
