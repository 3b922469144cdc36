/* What a rolling window needs beyond a filter: counts of gaps, and means. See window/gaps.h. */
#include "window/kernels/elements.inc"

static void count_gaps(const void *buffer, int32_t *before, int64_t pitch, midspan_range places,
                       int64_t infinity) {
    const lane_key *keys = buffer;
    const uint64_t span = 2 * (uint64_t)infinity;
    /* In a single line, the count need not wait for its own store. */
    if (pitch == 1) {
        int32_t count = before[places.start];
#pragma GCC unroll 4
        for (int64_t i = places.start; i < places.stop; i++)
            before[i + 1] = count += (uint64_t)(int64_t)keys[i] + (uint64_t)infinity > span;
        return;
    }
    for (int64_t i = places.start; i < places.stop; i++)
        before[i + pitch] = before[i] + ((uint64_t)(int64_t)keys[i] + (uint64_t)infinity > span);
}

/* Lane by lane, as compilers make the fewest instructions of this. */
MS_INLINE vkey low_bits_of(const int32_t *counts) {
    lane_key lanes[KEY_LANES];
    for (int lane = 0; lane < KEY_LANES; lane++)
        lanes[lane] = (lane_key)counts[lane];
    return vkey_load(lanes);
}

MS_INLINE vkey odd_lanes(const int32_t *counts) {
    return -(low_bits_of(counts) & 1);
}

static void mark_gaps(void *buffer, const int32_t *before, int64_t pitch, int64_t count) {
    lane_key *keys = buffer;
    for (int64_t i = 0; i < count; i += KEY_LANES) {
        const vkey odd = odd_lanes(before + i);
        vkey_store(keys + i, vkey_select(odd ^ odd_lanes(before + i + pitch), odd ^ KEY_MIN,
                                         vkey_load(keys + i)));
    }
}

/* A spare small gap moves the middle up by half a rank, and a spare large one moves it down. */
static void pick_middles(const ms_gap_counts *counts, void *results, int planes,
                         int64_t plane_bytes) {
    const ms_gap_counts c = *counts;
    for (int64_t i = 0; i < c.windows; i += KEY_LANES) {
        char *at = (char *)results + i * KEY_BYTES;
        const vkey before = odd_lanes(c.before + i), after = odd_lanes(c.after + i);
        const vkey up = after & ~before, down = before & ~after;
        const vkey first = vkey_load(at), second = vkey_load(at + plane_bytes);
        vkey_store(at, vkey_select(planes == 2 ? up : ~down, second, first));
        vkey_store(at + plane_bytes,
                   planes == 2 ? vkey_select(down, first, second)
                               : vkey_select(up, vkey_load(at + 2 * plane_bytes), second));
    }
}

static void blank_sparse(const ms_gap_counts *counts, void *buffer, int32_t most_gaps,
                         int64_t nan) {
    const ms_gap_counts c = *counts;
    lane_key *means = buffer;
    for (int64_t i = 0; i < c.windows; i += KEY_LANES) {
        int32_t sparse[KEY_LANES];
        for (int lane = 0; lane < KEY_LANES; lane++)
            sparse[lane] = -((int32_t)((uint32_t)c.after[i + lane] - (uint32_t)c.before[i + lane]) >
                             most_gaps);
        vkey_store(means + i, vkey_select(low_bits_of(sparse), vkey_splat((lane_key)nan),
                                          vkey_load(means + i)));
    }
}

static void store_means(void *means, const void *lower, const void *upper, int64_t count,
                        ms_key_format format) {
    MS_ASSERT(format.infinity);
#if MS_KEY_BITS > 8
    for (int64_t i = 0; i < count; i += KEY_LANES) {
        reals a = reals_of(vkey_load((const lane_key *)lower + i), format);
        const reals b = reals_of(vkey_load((const lane_key *)upper + i), format);
        MS_UNROLL
        for (int j = 0; j < REAL_PARTS; j++)
            a.part[j] =
                vr_select((vmask)(a.part[j] < b.part[j]), mean_of(a.part[j], b.part[j]), a.part[j]);
        /* A tiny negative mean rounds to -0. */
        const vkey mean = rounded_elements(a, format);
        vkey_store((lane_key *)means + i, mean & ~(vkey)(mean == KEY_MIN));
    }
#else
    (void)means, (void)lower, (void)upper, (void)count, (void)format;
#endif
}
