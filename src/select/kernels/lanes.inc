/* Selection in short slices, one in each lane, with no branch on the data. */
#include "select/kernels/deviation.inc"
#include "select/kernels/network.inc"

/* Where select() catches up on 2^21 random elements with AVX2. */
enum {
    LONGEST_NETWORK = MS_KEY_BITS == 8    ? 255
                      : MS_KEY_BITS == 16 ? 512
                      : MS_KEY_BITS == 32 ? 256
                                          : 96
};

_Static_assert(LONGEST_NETWORK <= (lane_count)-1, "a position must fit in a lane");

/* Gives NaNs the largest key, and counts them. */
static vcount send_nans_last(lane_group group, lane_key infinity) {
    vcount nans = {0};
    for (int64_t i = 0; i < group.length; i++) {
        const vkey keys = keys_at(group, i);
        const vkey is_nan = nan_lanes(keys, infinity);
        vkey_store(group.keys + i * group.pitch, vkey_select(is_nan, vkey_splat(KEY_MAX), keys));
        nans = vcount_tally(nans, is_nan);
    }
    return nans;
}

/* Gives NaNs the smallest and the largest key by turns, which leaves the median of the rest at the
 * middle rank in every lane. Returns a mask of the lanes where the rest is odd in number. */
static vkey send_nans_to_both_ends(lane_group group, lane_key infinity) {
    vkey odd = vkey_splat((lane_key) - (group.length % 2));
    for (int64_t i = 0; i < group.length; i++) {
        const vkey keys = keys_at(group, i);
        const vkey is_nan = nan_lanes(keys, infinity);
        vkey_store(group.keys + i * group.pitch, vkey_select(is_nan, odd ^ KEY_MAX, keys));
        odd ^= is_nan;
    }
    return odd;
}

/* Two sorted runs, each with the smallest key in front of it. */
typedef struct sorted_runs {
    vkey *first;
    vkey *second;
    int64_t first_length;
    int64_t second_length;
} sorted_runs;

/* The least, over all ways to take rank + 1 keys from the fronts of the runs, of the largest one
 * taken. This replaces the last and dearest merge. */
MS_INLINE vkey key_of_rank(sorted_runs runs, int64_t rank) {
    const int64_t most = ms_min(runs.first_length, rank + 1);
    vkey least = vkey_splat(KEY_MAX);
    for (int64_t taken = ms_max(0, rank + 1 - runs.second_length); taken <= most; taken++)
        least = vkey_min(least, vkey_max(runs.first[taken - 1], runs.second[rank - taken]));
    return least;
}

MS_INLINE vcount first_position(lane_group group, vkey key) {
    vkey found = {0};
    vcount from_there_on = {0};
#pragma GCC unroll 4
    for (int64_t i = 0; i < group.length; i++) {
        found |= (vkey)(keys_at(group, i) == key);
        from_there_on = vcount_tally(from_there_on, found);
    }
    return (lane_count)group.length - from_there_on;
}

/* Lanes in `take_first` get the first position of the key instead. */
static vcount stable_position(lane_group group, vkey key, vcount rank, vkey take_first) {
    vcount below = {0};
    for (int64_t i = 0; i < group.length; i++)
        below = vcount_tally(below, (vkey)(keys_at(group, i) < key));
    const vcount wanted = ((rank - below) & (vcount)~take_first) + 1;
    vcount matches = {0};
    vkey found = {0};
    vcount from_there_on = {0};
    for (int64_t i = 0; i < group.length; i++) {
        matches = vcount_tally(matches, (vkey)(keys_at(group, i) == key));
        found |= (vkey)(matches == wanted);
        from_there_on = vcount_tally(from_there_on, found);
    }
    return (lane_count)group.length - from_there_on;
}

/* A key does not hold the sign of a zero or the bits of a NaN, so the input has to tell. */
static void reread_elements(const ms_lane_tile *tile, int64_t first, bool swapped) {
    const int64_t end = ms_min(first + KEY_LANES, tile->slices);
    const lane_count *positions = tile->positions;
    lane_key *lower = tile->lower;
    for (int64_t slice = first; slice < end; slice++)
        lower[slice] = load_element(
            tile->source + slice * tile->slice_step + tile->offsets[positions[slice]], swapped);
}

MS_INLINE lane_group group_at(const ms_lane_tile *tile, int64_t first, int64_t length) {
    return (lane_group){(lane_key *)tile->keys + first, tile->pitch, length,
                        tile->ahead + (uintptr_t)first / KEY_LANES * tile->ahead_vector_step,
                        tile->ahead_position_step};
}

MS_INLINE void store_keys(void *row, int64_t at, vkey keys, ms_key_format format) {
    vkey_store((lane_key *)row + at, decode(keys, format));
}

/* For a question of one rank: finds the key's position, if the index or the bits need it. */
MS_INLINE void locate(const ms_lane_tile *tile, int64_t first, ms_question question,
                      ms_key_format format, vkey key, vcount rank, vkey take_first,
                      vkey nothing_left) {
    const lane_group group = group_at(tile, first, question.length);
    vkey ambiguous = {0};
    if (question.keeps_bits)
        ambiguous =
            (vkey)(key == 0) | (tile->has_nan ? nothing_left | (vkey)(key == KEY_MAX) : ambiguous);
    const bool reread = vkey_any(ambiguous);
    if (!question.indexed && !reread)
        return;
    const vcount position = question.stable ? stable_position(group, key, rank, take_first)
                                            : first_position(group, key);
    vkey_store((lane_key *)tile->positions + first, (vkey)position & ~nothing_left);
    if (reread)
        reread_elements(tile, first, format.swapped);
}

/* One rank, which is the same in every lane. */
MS_INLINE void select_one(const ms_lane_tile *tile, int64_t first, sorted_runs runs, int64_t rank,
                          vkey single, ms_question question, ms_key_format format) {
    const lane_group group = group_at(tile, first, question.length);
    const lane_key infinity = (lane_key)format.infinity;
    vkey nan_wins = {0};
    if (tile->has_nan && question.nan_rule == MS_NAN_SKIPPED)
        single = send_nans_to_both_ends(group, infinity);
    else if (tile->has_nan)
        nan_wins = (vkey)(send_nans_last(group, infinity) != 0) &
                   (lane_key) - (question.nan_rule == MS_NAN_WINS);

    vkey key = keys_at(group, 0);
    vkey upper = key;
    if (question.length > 1 && question.length <= BLOCK) {
        sort_block(runs.first, group);
        key = runs.first[rank];
        if (question.mean)
            upper = vkey_select(single, key, runs.first[rank + 1]);
    } else if (question.length > 1) {
        sort_lanes(runs.first, part_of(group, 0, runs.first_length));
        sort_lanes(runs.second, part_of(group, runs.first_length, runs.second_length));
        key = key_of_rank(runs, rank);
        if (question.mean)
            upper = vkey_select(single, key, key_of_rank(runs, rank + 1));
    }
    if (tile->has_nan)
        key = vkey_select(nan_wins, vkey_splat(KEY_MAX), key);
    store_keys(tile->lower, first, key, format);
    if (question.mean)
        store_keys(tile->upper, first, upper, format);
    locate(tile, first, question, format, key, (vcount){0} + (lane_count)rank, nan_wins,
           tile->has_nan ? (vkey)(key == KEY_MIN) : (vkey){0});
}

static void select_lanes(const ms_lane_tile *shared_tile, const ms_question *shared_question,
                         const ms_key_format *shared_format) {
    /* Copies, which the stores below cannot alias. */
    const ms_lane_tile tile = *shared_tile;
    const ms_question question = *shared_question;
    const ms_key_format format = *shared_format;
    MS_ASSERT(question.length >= 1 && question.length <= LONGEST_NETWORK);
    MS_ASSERT(tile.slices <= tile.pitch && tile.pitch % KEY_LANES == 0);
    MS_ASSERT((uintptr_t)tile.sorted % MS_VECTOR_BYTES == 0);

    const ms_rank rank = ms_rank_among(shared_question, tile.ranks.context, 0, question.length);
    const vkey single = vkey_splat((lane_key) - !ms_is_between(rank));
    const int64_t split = power_of_two_below(ms_max(question.length, 2));
    vkey *sorted = tile.sorted;
    const sorted_runs runs = {sorted + 1, sorted + split + 2, split, question.length - split};
    runs.first[-1] = runs.second[-1] = vkey_splat(KEY_MIN);
    for (int64_t first = 0; first < tile.slices; first += KEY_LANES)
        select_one(&tile, first, runs, rank.index, single, question, format);
}

static void store_elements(char *to, int64_t step, const void *elements, int64_t count) {
    if (step == KEY_BYTES) {
        memcpy(to, elements, (size_t)count * KEY_BYTES);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * step, (const lane_key *)elements + i, KEY_BYTES);
}

static void store_positions(char *to, int64_t step, const void *buffer, int64_t count) {
    enum { WIDE_LANES = MS_VECTOR_BYTES / sizeof(int64_t) };
    const lane_count *positions = buffer;
    int64_t i = 0;
    if (step == sizeof(int64_t))
        for (; i + WIDE_LANES <= count; i += WIDE_LANES)
            vkey_store(to + i * step, (vkey)vcount_widen(positions + i));
    for (; i < count; i++)
        ms_store_bits(to + i * step, sizeof(int64_t), positions[i]);
}
