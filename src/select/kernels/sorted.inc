/* Any question about short slices, from a whole sort. Each lane may keep its own number of keys. */
#include "select/kernels/between.inc"
#include "select/kernels/lanes.inc"
#include "select/kernels/scan.inc"

/* Puts `filler` in the places that are left out, and counts them. */
static vcount leave_out_lanes(lane_group group, ms_flags flags, vkey filler) {
    vcount total = {0};
    for (int64_t at = 0; at < group.length * group.pitch; at += group.pitch) {
        const vkey out = left_out_lanes(flags, at);
        vkey_store(group.keys + at, vkey_select(out, filler, vkey_load(group.keys + at)));
        total = vcount_tally(total, out);
    }
    return total;
}

/* One vector of slices, sorted with its gaps last. */
typedef struct sorted_group {
    const ms_lane_tile *tile;
    const ms_question *question;
    int64_t first;
    vkey *keys;
    vcount left_out;
    vcount kept;
    vkey nan_wins;
    bool whole; /* every lane keeps all its elements */
} sorted_group;

MS_INLINE ms_flags flags_at(const ms_lane_tile *tile, int64_t first) {
    return (ms_flags){tile->flags.bytes + first, tile->flags.keep_if};
}

MS_INLINE sorted_group sort_group(const ms_lane_tile *tile, const ms_question *question,
                                  int64_t first, lane_key infinity) {
    const lane_group group = group_at(tile, first, question->length);
    const vcount left_out = tile->flags.bytes
                                ? leave_out_lanes(group, flags_at(tile, first), vkey_splat(KEY_MAX))
                                : (vcount){0};
    const vcount gaps = tile->has_nan ? send_nans_last(group, infinity) : left_out;
    const vcount lost = question->nan_rule == MS_NAN_SKIPPED ? gaps : left_out;
    sort_lanes(tile->sorted, group);
    return (sorted_group){tile,
                          question,
                          first,
                          tile->sorted,
                          left_out,
                          .kept = (lane_count)question->length - lost,
                          .nan_wins = (vkey)(gaps != left_out) &
                                      (lane_key) - (question->nan_rule == MS_NAN_WINS),
                          .whole = !vkey_any((vkey)(lost != 0))};
}

typedef struct key_pairs {
    vkey lower, upper;
    vcount rank; /* of the lower */
} key_pairs;

MS_INLINE key_pairs pairs_at(const sorted_group *sorted, ms_rank rank) {
    return (key_pairs){sorted->keys[rank.index], sorted->keys[rank.index + ms_is_between(rank)],
                       (vcount){0} + (lane_count)rank.index};
}

/* A lane with nothing left has the largest key at every rank. */
MS_INLINE key_pairs middles_of(const sorted_group *sorted) {
    const int64_t length = sorted->question->length;
    if (sorted->whole)
        return pairs_at(sorted, ms_rank_among(sorted->question, NULL, 0, length));
    const vcount rank = (sorted->kept + (vcount)(sorted->kept != 0)) >> 1;
    const vkey next = (vkey)(sorted->question->mean ? sorted->kept >> 1 : rank);
    key_pairs found = {sorted->keys[0], sorted->keys[0], rank};
    vkey passed = {0};
    for (int64_t i = 1; i <= length / 2; i++, passed += 1) {
        found.lower = vkey_select((vkey)((vkey)rank > passed), sorted->keys[i], found.lower);
        found.upper = vkey_select((vkey)(next > passed), sorted->keys[i], found.upper);
    }
    return found;
}

static void sort_deviations(const sorted_group *sorted, const ms_key_format *format) {
    const int64_t length = sorted->question->length;
    const key_pairs middles = middles_of(sorted);
    vkey_store((lane_key *)sorted->tile->spreads + sorted->first,
               (vkey)((vcount)middles.upper - (vcount)middles.lower));
    deviate_vectors((lane_key *)sorted->keys, length, middles.lower, middles.upper, format);
    /* An integer's gaps look like values, so only their rank tells. */
    for (int64_t i = 0; !sorted->whole && !format->infinity && i < length; i++)
        sorted->keys[i] =
            vkey_select((vkey)(sorted->kept > (lane_count)i), sorted->keys[i], vkey_splat(KEY_MAX));
    sort_bitonic_lanes(sorted->keys, length);
}

/* Left-out places must not match the largest key, so where that is wanted they go first. */
static MS_NOINLINE void locate_sorted(const sorted_group *sorted, vkey key, vcount rank,
                                      const ms_key_format *format) {
    const ms_lane_tile *tile = sorted->tile;
    const vkey at_top = (vkey)(key == KEY_MAX);
    if (tile->flags.bytes && vkey_any(at_top)) {
        leave_out_lanes(group_at(tile, sorted->first, sorted->question->length),
                        flags_at(tile, sorted->first), at_top ^ KEY_MAX);
        rank += sorted->left_out & (vcount)at_top;
    }
    locate(tile, sorted->first, *sorted->question, *format, key, rank, sorted->nan_wins,
           (vkey)(sorted->kept == 0));
}

MS_INLINE void store_pairs(const sorted_group *sorted, int64_t which, key_pairs found,
                           const ms_key_format *format) {
    const int64_t at = which * sorted->tile->pitch + sorted->first;
    found.lower = vkey_select(sorted->nan_wins, vkey_splat(KEY_MAX), found.lower);
    store_keys(sorted->tile->lower, at, found.lower, *format);
    store_keys(sorted->tile->upper, at, found.upper, *format);
    if (sorted->question->indexed || sorted->question->keeps_bits)
        locate_sorted(sorted, found.lower, found.rank, format);
}

/* Lane by lane, into the rows of results. */
static vcount pick_own_ranks(const sorted_group *sorted) {
    const ms_lane_tile *tile = sorted->tile;
    const int64_t count = sorted->question->ranks;
    const int64_t pitch = tile->pitch;
    const lane_count *kept = (const lane_count *)tile->counts + sorted->first;
    lane_count first_rank[KEY_LANES] = {0};
    for (int64_t lane = 0; lane < ms_min(KEY_LANES, tile->slices - sorted->first); lane++) {
        const ms_rank *ranks = ms_ranks_among(&tile->ranks, sorted->question, (int64_t)kept[lane]);
        const lane_key *keys = (const lane_key *)sorted->keys + lane;
        lane_key *lower = (lane_key *)tile->lower + sorted->first + lane;
        lane_key *upper = (lane_key *)tile->upper + sorted->first + lane;
        double *fractions = tile->fractions + sorted->first + lane;
        first_rank[lane] = (lane_count)ranks->index;
        for (int64_t which = 0; which < count; which++) {
            const ms_rank rank = ranks[which];
            fractions[which * pitch] = rank.fraction;
            lower[which * pitch] = keys[rank.index * KEY_LANES];
            upper[which * pitch] = keys[(rank.index + ms_is_between(rank)) * KEY_LANES];
        }
    }
    return (vcount)vkey_load(first_rank);
}

static void store_ranks(const sorted_group *sorted, const ms_key_format *format) {
    const ms_lane_tile *tile = sorted->tile;
    const ms_question *question = sorted->question;
    if (sorted->whole) {
        const ms_rank *ranks = ms_ranks_among(&tile->ranks, question, question->length);
        for (int64_t which = 0; which < question->ranks; which++) {
            store_pairs(sorted, which, pairs_at(sorted, ranks[which]), format);
            const vf64 fraction = (vf64){0} + ranks[which].fraction;
            for (int64_t lane = 0; tile->fractions && lane < KEY_LANES; lane += DOUBLES)
                vkey_store(tile->fractions + which * tile->pitch + sorted->first + lane,
                           (vkey)fraction);
        }
        return;
    }
    const vcount first_rank = pick_own_ranks(sorted);
    for (int64_t which = 0; which < question->ranks; which++) {
        const int64_t at = which * tile->pitch + sorted->first;
        store_pairs(sorted, which,
                    (key_pairs){vkey_load((lane_key *)tile->lower + at),
                                vkey_load((lane_key *)tile->upper + at), first_rank},
                    format);
    }
}

static void answer_lanes(const ms_lane_tile *tile, const ms_question *question,
                         const ms_key_format *format) {
    const ms_key_format results =
        question->deviations ? ms_format_of_distances(format, KEY_BYTES) : *format;
    for (int64_t first = 0; first < tile->slices; first += KEY_LANES) {
        const sorted_group sorted = sort_group(tile, question, first, (lane_key)format->infinity);
        vkey_store((lane_key *)tile->counts + first, (vkey)sorted.kept);
        if (question->deviations)
            sort_deviations(&sorted, format);
        if (question->rule)
            store_ranks(&sorted, &results);
        else
            store_pairs(&sorted, 0, middles_of(&sorted), &results);
    }
}
