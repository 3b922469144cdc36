/* The key of a rank. A round maps a range of keys onto digits, finds the digit of the rank by
 * counting, and keeps the keys that have it. */
#include "select/kernels/digits.h"
#include "select/kernels/scan.inc"

#if MS_KEY_BITS == 8
static int64_t select_rank(const void *keys, int64_t count, int64_t rank,
                           const ms_select_scratch *scratch) {
    MS_ASSERT(rank >= 0 && rank < count);
    return MS_FOR_TARGET(ms_narrow_digits)(keys, count, rank, 0, (uintptr_t)scratch->ahead, 1).low;
}

static bool select_several(const void *keys, int64_t count, const ms_key_format *format,
                           const ms_rank *ranks, int64_t rank_count,
                           const ms_select_scratch *scratch, ms_key_pair *found) {
    for (int64_t i = 0; !format && i < rank_count; i++) {
        const int64_t key = select_rank(keys, count, ranks[i].index, scratch);
        found[i] = (ms_key_pair){
            key, ms_is_between(ranks[i]) ? successor(keys, count, ranks[i].index, key) : key};
    }
    return !format;
}
#else
#include "select/kernels/scale.inc"

enum {
    /* Up to here, comparing every key with every other is quickest. */
    FEW_KEYS = KEY_LANES >= 8 ? 32 : 16,
    FEW_VECTORS = FEW_KEYS / KEY_LANES,
    /* Picking keys one by one beats compressing all while it keeps one in this many at most. */
    SPARSE = 8,
};

MS_INLINE lane_key largest_up_to(const vkey *held, const vcount *smaller, int64_t rank) {
    vkey best = vkey_splat(KEY_MIN);
    MS_UNROLL
    for (int j = 0; j < FEW_VECTORS; j++) {
        const vkey too_high = (vkey)((vkey)smaller[j] > (lane_key)rank);
        best = vkey_max(best, vkey_select(too_high, vkey_splat(KEY_MIN), held[j]));
    }
    return vkey_largest(best);
}

MS_INLINE ms_key_pair select_among_few(const lane_key *keys, int64_t count, int64_t rank,
                                       bool pair) {
    vkey held[FEW_VECTORS];
    vcount smaller[FEW_VECTORS];
    MS_UNROLL
    for (int64_t j = 0; j < FEW_VECTORS; j++) {
        held[j] = load_padded(keys + j * KEY_LANES, count - j * KEY_LANES);
        smaller[j] = (vcount){0};
    }
    for (int64_t i = 0; i < count; i++) {
        const vkey other = vkey_splat(keys[i]);
        MS_UNROLL
        for (int j = 0; j < FEW_VECTORS; j++)
            smaller[j] = vcount_tally(smaller[j], (vkey)(held[j] > other));
    }
    const lane_key key = largest_up_to(held, smaller, rank);
    return (ms_key_pair){key, pair ? largest_up_to(held, smaller, rank + 1) : key};
}

static void pick_keys(lane_key *kept, const char *elements, const int8_t *digits, int64_t count,
                      ms_digit_range wanted) {
    for (int64_t start = 0; start < count; start += MS_LOCATED_DIGITS) {
        uint16_t places[MS_LOCATED_DIGITS];
        const int64_t found = MS_FOR_TARGET(ms_locate_digits)(
            digits + start, ms_min(count - start, MS_LOCATED_DIGITS), wanted.low, wanted.high,
            places);
        for (int64_t i = 0; i < found; i++)
            *kept++ =
                load_element(elements + (start + element_of_digit(places[i])) * KEY_BYTES, false);
    }
}

typedef struct candidates {
    const void *data;
    int64_t count;
    int64_t rank;
    const ms_key_format *format;
} candidates;

MS_INLINE lane_key key_of_element(lane_key element, const ms_key_format *format) {
    encoder state = encoder_for(format);
    return encode(&state, vkey_splat(element), format->infinity != 0)[0];
}

/* An element that may be common among the candidates, and how many have its bits. */
typedef struct repeated {
    lane_key key;
    int64_t count;
} repeated;

static repeated count_repeats(const candidates *left, int64_t position) {
    const char *elements = left->data;
    const lane_key element = load_element(elements + position * KEY_BYTES, false);
    const int64_t whole = left->count & -KEY_LANES;
    int64_t same = count_equal(elements, whole, element);
    for (int64_t i = whole; i < left->count; i++)
        same += load_element(elements + i * KEY_BYTES, false) == element;
    return (repeated){key_of_element(element, left->format), same};
}

/* Keeps up to `most` keys of a range, all but the copies of one. */
static int64_t keep_others(lane_key *kept, candidates left, key_range range, lane_key common,
                           int64_t most) {
    const bool is_float = left.format->infinity != 0;
    const char *elements = left.data;
    encoder state = encoder_for(left.format);
    int64_t count = 0;
    for (int64_t i = 0; i < left.count && count < most; i += KEY_LANES) {
        /* The last vector overlaps the one before. */
        const int64_t start = ms_min(i, left.count - KEY_LANES);
        const vkey v = encode(&state, vkey_load(elements + start * KEY_BYTES), is_float);
        vkey dropped = (vkey)(v < range.low) | (vkey)(v > range.high) | (vkey)(v == common);
        if (MS_UNLIKELY(start < i))
            dropped |= ~vkey_lanes_from(i - start);
        count += vkey_store_unless(kept + count, v, dropped);
    }
    return ms_min(count, most);
}

/* For a crowded digit, which is often one value, or that and a few more. One copy of it stands for
 * all. */
static candidates thin_out(lane_key *kept, const candidates *left, ms_census digit, key_range range,
                           repeated common) {
    const int64_t others = keep_others(kept, *left, range, common.key,
                                       ms_clamp(digit.inside - common.count, 0, digit.inside - 1));
    const int64_t ties = digit.inside - others;
    const int64_t rank = left->rank - digit.below;
    const int64_t tie = rank - count_below(kept, others, common.key);
    if (tie >= 0 && tie < ties) {
        kept[0] = kept[1] = common.key;
        return (candidates){kept, ms_min(ties - tie, 2), 0, &ms_already_keys};
    }
    kept[others] = common.key;
    return (candidates){kept, others + 1, tie < 0 ? rank : rank - (ties - 1), &ms_already_keys};
}

/* A round's digits serve every rank up to the last, until they are overwritten. */
typedef struct round_digits {
    scale map;
    int64_t last_rank;
    bool written;
} round_digits;

/* Leaves fewer candidates, as keys in `room`. False if there is a NaN. */
MS_INLINE bool run_round(candidates *left, round_digits *round, char *room, uintptr_t ahead) {
    const int64_t count = left->count;
    const int64_t padded = (count + MS_VECTOR_BYTES - 1) & -MS_VECTOR_BYTES;
    int8_t *digits = (int8_t *)room;
    if (!round->written &&
        !write_digits(digits, left->data, count, &round->map, left->format, ahead))
        return false;
    round->written = true;
    /* A pass takes a cycle for 50 digits and a pick about 5, so a last halving would not pay. */
    const int64_t enough = ms_max(FEW_KEYS / 2, count / 128);
    ms_digit_range found = MS_FOR_TARGET(ms_narrow_digits)(
        digits, padded, left->rank, enough, ahead ? ahead + (uintptr_t)count * KEY_BYTES / 2 : 0,
        KEY_BYTES);
    if (found.high == PADDING_DIGIT) {
        found.high--;
        found.census.inside = count - found.census.below;
    }
    const int64_t inside = found.census.inside;
    const key_range range = keys_of_digits(round->map, found);
    repeated common = {range.low, range.low == range.high ? inside : 0};
    if (common.count == 0 && inside > ms_max(FEW_KEYS, count / 32))
        common = count_repeats(
            left, element_of_digit(MS_FOR_TARGET(ms_first_digit)(digits, found.low, found.high)));
    lane_key *kept = (lane_key *)(room + padded);
    if (common.count < inside && inside <= ms_max(FEW_KEYS, count / SPARSE)) {
        pick_keys(kept, left->data, digits, padded, found);
        encode_in_place(kept, inside, left->format);
        *left = (candidates){kept, inside, left->rank - found.census.below, &ms_already_keys};
    } else {
        round->written = inside - common.count <= count / 4;
        *left =
            thin_out(round->written ? kept : (lane_key *)room, left, found.census, range, common);
    }
    return true;
}

typedef enum outcome { HAS_NAN, FOUND_ONE, FOUND_BOTH } outcome;

/* Rounds take their range from a sample for as long as each keeps an eighth of the keys at most.
 * After that they use the whole range, and each removes nearly seven bits from it: the time is
 * linear on any data. The next key of a pair is nearly always among the last candidates. */
static outcome select_among(candidates left, bool pair, round_digits *first_round,
                            const ms_select_scratch *scratch, ms_key_pair *keys) {
    MS_ASSERT(left.rank >= 0 && left.rank < left.count);
    char *room = scratch->first;
    uintptr_t ahead = first_round->written ? 0 : (uintptr_t)scratch->ahead;
    bool sample = !scratch->distrust_samples || left.format != &ms_already_keys;
    round_digits later = {0};
    for (round_digits *round = first_round; left.count > FEW_KEYS; round = &later) {
        const int64_t count = left.count;
        later.written = false;
        first_round->written &= round == first_round || room != scratch->first;
        if (!round->written && sample) {
            round->map = scale_from_sample(left.data, count, left.format, left.rank,
                                           ms_max(left.rank, round->last_rank));
        } else if (!round->written) {
            const key_range range = range_of(left.data, count);
            const int64_t same =
                range.low == range.high ? count_equal(left.data, count, range.low) : 0;
            if (left.rank < same) {
                *keys = (ms_key_pair){range.low, range.low};
                return left.rank + pair < same ? FOUND_BOTH : FOUND_ONE;
            }
            round->map = scale_for(range, 0, false, false);
        }
        if (!run_round(&left, round, room, ahead))
            return HAS_NAN;

        sample &= left.count <= count / SPARSE;
        room = room == scratch->first ? scratch->second : scratch->first;
        ahead = 0;
    }
    *keys = select_among_few(left.data, left.count, left.rank, pair);
    return left.rank + pair < left.count ? FOUND_BOTH : FOUND_ONE;
}

static int64_t select_rank(const void *keys, int64_t count, int64_t rank,
                           const ms_select_scratch *scratch) {
    ms_key_pair found = {0};
    select_among((candidates){keys, count, rank, &ms_already_keys}, false, &(round_digits){0},
                 scratch, &found);
    return found.lower;
}

static bool select_several(const void *elements, int64_t count, const ms_key_format *format,
                           const ms_rank *ranks, int64_t rank_count,
                           const ms_select_scratch *scratch, ms_key_pair *keys) {
    if (format && count <= FEW_KEYS)
        return false;
    candidates all = {elements, count, 0, format ? format : &ms_already_keys};
    round_digits first_round = {.last_rank = ranks[rank_count - 1].index};
    for (int64_t i = 0; i < rank_count; i++) {
        all.rank = ranks[i].index;
        outcome found = select_among(all, ms_is_between(ranks[i]), &first_round, scratch, &keys[i]);
        if (found == FOUND_ONE) {
            ms_key_pair next = {0};
            all.rank++;
            found = select_among(all, false, &first_round, scratch, &next);
            keys[i].upper = next.lower;
        }
        if (found == HAS_NAN)
            return false;
    }
    return true;
}
#endif
