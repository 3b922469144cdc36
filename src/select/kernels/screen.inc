/* Passes over the input that keep only the keys in a few ranges. */
#include "select/kernels/scan.inc"

#if MS_KEY_BITS == 64
typedef vf64 vfloat;
#else
typedef vf32 vfloat;
#endif

/* Floats that the processor can compare need no keys until they are kept, and a NaN is kept. */
typedef enum screened { INTEGERS, SHORT_FLOATS, NATIVE_FLOATS } screened;

MS_INLINE vkey less(vkey a, vkey b, screened kind) {
    return kind == NATIVE_FLOATS ? (vkey)((vfloat)a < (vfloat)b) : (vkey)(a < b);
}

MS_INLINE lane_key limit_for(int64_t key, int64_t infinity, screened kind) {
    const int64_t number = ms_clamp(key, -infinity, infinity);
    return (lane_key)(kind != NATIVE_FLOATS ? key : number < 0 ? -number | KEY_MIN : number);
}

/* Marks the vectors that have a key inside, and copies those afterwards. Where loads may not pass
 * stores, as in many virtual machines, a store at every vector made this nearly twice as slow. */
MS_INLINE bool screen_as(const char *from, int64_t count, const ms_key_format *format,
                         ms_key_pair range, lane_key *output, ms_census *census, screened kind) {
    enum { MARKED_KEYS = 64 * KEY_LANES };
    const vkey low = vkey_splat(limit_for(range.lower, format->infinity, kind));
    const vkey high = vkey_splat(limit_for(range.upper, format->infinity, kind));
    encoder state = encoder_for(format);
    lane_key *kept = output;
    int64_t below = 0;
    int64_t left = count;
    for (int64_t lines; (lines = ms_min(left, MARKED_KEYS) / LINE_KEYS) > 0;) {
        vcount counts = {0};
        uint64_t marks = 0;
        left -= lines * LINE_KEYS;
#pragma GCC unroll 2
        for (const char *end = from + lines * MS_CACHE_LINE; from < end; from += MS_CACHE_LINE) {
            ms_prefetch((uintptr_t)from + PREFETCH_BYTES);
            MS_UNROLL
            for (int offset = 0; offset < MS_CACHE_LINE; offset += MS_VECTOR_BYTES) {
                vkey v = vkey_load(from + offset);
                v = kind == NATIVE_FLOATS ? v : encode(&state, v, kind == SHORT_FLOATS);
                const vkey is_below = less(v, low, kind);
                counts = vcount_tally(counts, is_below);
                marks = 2 * marks + !vkey_all(is_below | less(high, v, kind));
            }
        }
        below += vcount_sum(counts);
        for (; marks; marks &= marks - 1, kept += KEY_LANES) {
            const char *marked = from - (__builtin_ctzll(marks) + 1L) * MS_VECTOR_BYTES;
            vkey_store(kept, encode(&state, vkey_load(marked), kind != INTEGERS));
        }
    }
    memcpy(kept, from, (size_t)left * KEY_BYTES);
    const bool has_nan = encode_in_place(kept, left, format) || saw_nan(&state);
    below += count_below(kept, left, range.lower);
    *census = (ms_census){kind == NATIVE_FLOATS && range.lower > format->infinity ? count : below,
                          kept - output + left};
    return !has_nan;
}

static bool screen(const void *elements, int64_t count, const ms_key_format *format, int64_t low,
                   int64_t high, void *kept, ms_census *census) {
    MS_ASSERT(!format->swapped && low >= KEY_MIN && low <= high && high <= KEY_MAX);
    const ms_key_pair range = {low, high};
    if (format->infinity)
        return screen_as(elements, count, format, range, kept, census,
                         KEY_BYTES < sizeof(float) ? SHORT_FLOATS : NATIVE_FLOATS);
    return screen_as(elements, count, format, range, kept, census, INTEGERS);
}

/* Four vectors stay in registers while the ranges go by. */
MS_INLINE lane_key *sift_several(const vkey *keys, const vkey *ends, int range_count, vcount *below,
                                 lane_key *kept) {
    vkey outside[4];
    MS_UNROLL
    for (int j = 0; j < 4; j++)
        outside[j] = vkey_splat(-1);
    for (int range = 0; range < range_count; range++, ends += 2) {
        vcount counts = below[range];
        MS_UNROLL
        for (int j = 0; j < 4; j++) {
            const vkey is_below = (vkey)(keys[j] < ends[0]);
            counts = vcount_tally(counts, is_below);
            outside[j] &= is_below | (vkey)(keys[j] > ends[1]);
        }
        below[range] = counts;
    }
    MS_UNROLL
    for (int j = 0; j < 4; j++)
        kept += vkey_store_unless(kept, keys[j], outside[j]);
    return kept;
}

static bool screen_several(const void *elements, int64_t count, const ms_key_format *format,
                           const ms_key_pair *ranges, int range_count, void *output,
                           ms_censuses *census) {
    enum { STEP = 4 * KEY_LANES };
    MS_ASSERT(!format->swapped && range_count <= MS_MOST_RANGES);
    const bool is_float = format->infinity != 0;
    const char *from = elements;
    encoder state = encoder_for(format);
    lane_key *kept = output;
    vkey ends[MS_MOST_RANGES][2];
    *census = (ms_censuses){0};
    for (int range = 0; range < range_count; range++) {
        ends[range][0] = vkey_splat((lane_key)ranges[range].lower);
        ends[range][1] = vkey_splat((lane_key)ranges[range].upper);
    }
    for (int64_t steps; (steps = ms_min(count, TALLY_KEYS) / STEP) > 0; count -= steps * STEP) {
        vcount below[MS_MOST_RANGES] = {{0}};
        for (int64_t step = 0; step < steps; step++) {
            vkey keys[4];
            MS_UNROLL
            for (int j = 0; j < 4; j++, from += MS_VECTOR_BYTES) {
                if (j * MS_VECTOR_BYTES % MS_CACHE_LINE == 0)
                    ms_prefetch((uintptr_t)from + PREFETCH_BYTES);
                keys[j] = encode(&state, vkey_load(from), is_float);
            }
            kept = sift_several(keys, (const vkey *)ends, range_count, below, kept);
        }
        for (int range = 0; range < range_count; range++)
            census->below[range] += vcount_sum(below[range]);
    }
    memcpy(kept, from, (size_t)count * KEY_BYTES);
    const bool has_nan = encode_in_place(kept, count, format) || saw_nan(&state);
    for (int range = 0; count > 0 && range < range_count; range++)
        census->below[range] += count_below(kept, count, ranges[range].lower);
    census->inside = kept - (lane_key *)output + count;
    return !has_nan;
}
