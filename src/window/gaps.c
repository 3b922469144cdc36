#include "window/gaps.h"

#include "base/dtype.h"

bool ms_any_gaps(const ms_window_plan *plan, const ms_contents *contents) {
    const ms_box_axis *axis = &plan->box.axis[plan->box.longest];
    return plan->has_gaps &&
           (contents->has_nan || contents->min_count > axis->side || contents->inside.start > 0 ||
            contents->inside.stop < ms_block_extent(axis));
}

/* Keys from `low` to `high` are values. */
MS_INLINE void mark_range(char *keys, int32_t *before, int64_t pitch, midspan_range places,
                          int64_t low, int64_t high, int size) {
    int32_t latest = before[places.start];
    for (int64_t i = places.start; i < places.stop; i++) {
        const int64_t key = ms_key_at(keys, i, size);
        /* In a single line, the count need not wait for its own store. */
        const int32_t count = pitch == 1 ? latest : before[i];
        const int64_t is_gap = (key < low) | (key > high);
        const int64_t mark = ms_largest_key(size) ^ ((count & 1) - 1);
        ms_store_bits(keys + i * size, size, (uint64_t)(key ^ ((key ^ mark) & -is_gap)));
        before[i + pitch] = latest = count + (int32_t)is_gap;
    }
}

MS_INLINE void mark_sized(const ms_window_plan *plan, midspan_range inside, char *keys,
                          int32_t *before, int size) {
    const ms_box_axis *axis = &plan->box.axis[plan->box.longest];
    const int64_t pitch = axis->pitch;
    const int64_t line = ms_block_extent(axis) * pitch;
    const int64_t infinity = plan->type.format.infinity;
    const int64_t bounds[] = {0, inside.start * pitch, inside.stop * pitch, line};
    for (int64_t start = 0; start < plan->box.keys; start += line)
        for (int part = 0; part < 3; part++) {
            const midspan_range places = {start + bounds[part], start + bounds[part + 1]};
            const int64_t low = part != 1 ? 1 : infinity ? -infinity : INT64_MIN;
            const int64_t high = part != 1 ? 0 : infinity ? infinity : INT64_MAX;
            if (pitch == 1)
                mark_range(keys, before, 1, places, low, high, size);
            else
                mark_range(keys, before, pitch, places, low, high, size);
        }
}

void ms_mark_gaps(const ms_window_plan *plan, const ms_contents *contents, char *keys,
                  int32_t *before) {
    memset(before, 0, (size_t)plan->box.axis[plan->box.longest].pitch * sizeof *before);
    if (plan->type.size == 1)
        mark_sized(plan, contents->inside, keys, before, 1);
    else if (plan->type.size == 2)
        mark_sized(plan, contents->inside, keys, before, 2);
    else if (plan->type.size == 4)
        mark_sized(plan, contents->inside, keys, before, 4);
    else
        mark_sized(plan, contents->inside, keys, before, 8);
}

MS_INLINE void pick_sized(const ms_window_plan *plan, const int32_t *before, char *results,
                          int size) {
    const ms_box_axis *axis = &plan->box.axis[plan->box.longest];
    const int32_t *after = before + axis->side * axis->pitch;
    const int64_t plane = ms_plane_bytes(plan);
    const int64_t span = ms_result_span(&plan->box);
    const int centre = plan->planes - 1;
    for (int64_t i = 0; i < span; i++, results += size) {
        /* Twice the middle's plane: a spare small gap moves it up by half a rank. */
        const int twice = centre + (after[i] & 1) - (before[i] & 1);
        const uint64_t lower = ms_load_bits(results + (twice >> 1) * plane, size, false);
        const uint64_t upper = ms_load_bits(results + ((twice + 1) >> 1) * plane, size, false);
        ms_store_bits(results, size, lower);
        ms_store_bits(results + plane, size, upper);
    }
}

void ms_pick_middles(const ms_window_plan *plan, const int32_t *before, char *results) {
    MS_ASSERT(plan->planes > 1);
    if (plan->type.size == 1)
        pick_sized(plan, before, results, 1);
    else if (plan->type.size == 2)
        pick_sized(plan, before, results, 2);
    else if (plan->type.size == 4)
        pick_sized(plan, before, results, 4);
    else
        pick_sized(plan, before, results, 8);
}

void ms_blank_sparse(const ms_window_plan *plan, const ms_contents *contents, const int32_t *before,
                     char *means) {
    const ms_box_axis *axis = &plan->box.axis[plan->box.longest];
    const int32_t *after = before + axis->side * axis->pitch;
    const int64_t most_gaps = axis->side - contents->min_count;
    const int64_t span = ms_result_span(&plan->box);
    const int size = plan->out_size;
    const int64_t infinity = plan->type.format.infinity;
    const int64_t nan =
        ms_quiet_nan_key(infinity ? infinity : ms_traits_of(MIDSPAN_FLOAT64)->infinity);
    for (int64_t i = 0; i < span; i++)
        if (after[i] - before[i] > most_gaps)
            ms_store_bits(means + i * size, size, (uint64_t)nan);
}
