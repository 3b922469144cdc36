#include "window/gaps.h"

#include "base/dtype.h"

bool ms_any_gaps(const ms_window_plan *plan, const ms_contents *contents) {
    const ms_box_axis *axis = &plan->box.axis[plan->box.longest];
    return plan->has_gaps &&
           (contents->has_nan || contents->min_count > axis->side || contents->inside.start > 0 ||
            contents->inside.stop < ms_block_extent(axis));
}

static void count_alike(int32_t *before, int64_t pitch, midspan_range places, int32_t gaps) {
    for (int64_t first = places.start; first < places.stop && first < places.start + pitch;
         first++) {
        int32_t count = before[first];
        for (int64_t i = first; i < places.stop; i += pitch)
            before[i + pitch] = count += gaps;
    }
}

ms_gap_counts ms_count_gaps(const ms_window_plan *plan, const ms_contents *contents,
                            const char *keys, int32_t *before) {
    const ms_box_axis *axis = &plan->box.axis[plan->box.longest];
    const int64_t pitch = axis->pitch;
    const int64_t line = ms_block_extent(axis) * pitch;
    const int64_t infinity = plan->type.format.infinity;
    memset(before, 0, (size_t)pitch * sizeof *before);
    for (int64_t start = 0; start < plan->box.keys; start += line) {
        const midspan_range inside = {start + contents->inside.start * pitch,
                                      start + contents->inside.stop * pitch};
        count_alike(before, pitch, (midspan_range){start, inside.start}, 1);
        if (infinity)
            plan->kernels->count_gaps(keys, before, pitch, inside, infinity);
        else
            count_alike(before, pitch, inside, 0);
        count_alike(before, pitch, (midspan_range){inside.stop, start + line}, 1);
    }
    return (ms_gap_counts){before, before + axis->side * pitch, ms_result_span(&plan->box)};
}

void ms_mark_gaps(const ms_window_plan *plan, const ms_contents *contents, char *keys,
                  int32_t *before) {
    ms_count_gaps(plan, contents, keys, before);
    plan->kernels->mark_gaps(keys, before, plan->box.axis[plan->box.longest].pitch, plan->box.keys);
}

void ms_blank_sparse(const ms_window_plan *plan, const ms_contents *contents,
                     const ms_gap_counts *counts, char *means) {
    const int64_t most_gaps = ms_max(plan->box.values - contents->min_count, -1);
    const int64_t infinity = plan->type.format.infinity;
    plan->out_kernels->blank_sparse(
        counts, means, (int32_t)most_gaps,
        ms_quiet_nan_key(infinity ? infinity : ms_traits_of(MIDSPAN_FLOAT64)->infinity));
}
