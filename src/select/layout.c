#include "select/layout.h"

#include <stdlib.h>
#include <string.h>

static void append(ms_axes *axes, ms_axis axis) {
    if (axis.length > 1)
        axes->axis[axes->count++] = axis;
}

/* An axis that repeats the same elements goes outermost, where it breaks no contiguous run. */
static int64_t spacing(const ms_axis *axis) {
    return axis->step.x == 0 ? INT64_MAX : llabs(axis->step.x);
}

static void order_by_memory(ms_axes *axes, ms_place *origin) {
    for (int next = 0; next < axes->count; next++) {
        ms_axis axis = axes->axis[next];
        if (axis.step.x < 0) {
            *origin = ms_advance(*origin, axis.step, axis.length - 1);
            axis.step = ms_advance((ms_place){0}, axis.step, -1);
        }
        int slot = next;
        for (; slot > 0 && spacing(&axes->axis[slot - 1]) < spacing(&axis); slot--)
            axes->axis[slot] = axes->axis[slot - 1];
        axes->axis[slot] = axis;
    }
}

static bool spans(int64_t outer_step, int64_t length, int64_t step) {
    int64_t span;
    return !__builtin_mul_overflow(length, step, &span) && span == outer_step;
}

static bool continues(const ms_axis *outer, const ms_axis *inner) {
    return spans(outer->step.x, inner->length, inner->step.x) &&
           spans(outer->step.values, inner->length, inner->step.values) &&
           spans(outer->step.indices, inner->length, inner->step.indices) &&
           spans(outer->step.counts, inner->length, inner->step.counts) &&
           spans(outer->step.where, inner->length, inner->step.where) &&
           spans(outer->step.mask, inner->length, inner->step.mask);
}

static void merge_neighbours(ms_axes *axes) {
    if (axes->count == 0)
        axes->axis[axes->count++] = (ms_axis){.length = 1};
    ms_axis *last = axes->axis;
    for (const ms_axis *next = last + 1; next < axes->axis + axes->count; next++) {
        if (continues(last, next))
            *last = (ms_axis){last->length * next->length, next->step};
        else
            *++last = *next;
    }
    axes->count = (int)(last - axes->axis) + 1;
}

/* Along an axis of x that is `from_end` before the last, which is how NumPy lines shapes up. */
static int64_t input_step(const ms_view *view, int from_end) {
    return view && from_end < view->rank ? view->strides[view->rank - 1 - from_end] : 0;
}

/* An output has x's reduced axes at length 1, or lacks them. */
static int64_t output_step(const ms_view *view, const ms_view *x, int axis, int kept_before) {
    return view ? view->strides[view->rank == x->rank ? axis : kept_before] : 0;
}

void ms_fold_axes(ms_layout *layout, const ms_select_views *views, uint64_t reduced) {
    const ms_view *x = views->x;
    layout->origin = (ms_place){0};
    layout->slices = views->values->count;
    layout->has_where = views->where;
    layout->has_mask = views->mask;
    layout->rank_step = layout->kept.count = layout->reduced.count = 0;
    for (int axis = 0, kept = 0; axis < x->rank; axis++) {
        ms_axis next = {x->shape[axis],
                        {.x = x->strides[axis],
                         .where = input_step(views->where, x->rank - 1 - axis),
                         .mask = input_step(views->mask, x->rank - 1 - axis)}};
        if (reduced >> axis & 1) {
            append(&layout->reduced, next);
        } else {
            next.step.values = output_step(views->values, x, axis, kept);
            next.step.indices = output_step(views->indices, x, axis, kept);
            next.step.counts = output_step(views->counts, x, axis, kept++);
            append(&layout->kept, next);
        }
    }
    order_by_memory(&layout->kept, &layout->origin);
    if (!views->indices)
        order_by_memory(&layout->reduced, &layout->origin);
    merge_neighbours(&layout->kept);
    merge_neighbours(&layout->reduced);
}

void ms_order_by_memory(ms_layout *layout) {
    order_by_memory(&layout->reduced, &layout->origin);
    merge_neighbours(&layout->reduced);
}

bool ms_follows_memory(const ms_axes *axes) {
    for (int axis = 1; axis < axes->count; axis++)
        if (spacing(&axes->axis[axis - 1]) < spacing(&axes->axis[axis]))
            return false;
    return true;
}

ms_axis ms_drop_first_axis(ms_layout *layout) {
    ms_axes *reduced = &layout->reduced;
    const ms_axis first = reduced->axis[0];
    reduced->count--;
    memmove(reduced->axis, reduced->axis + 1, (size_t)reduced->count * sizeof first);
    return first;
}

int64_t ms_group_along(const ms_axis *across, int item_size) {
    const int64_t step = ms_max(spacing(across), item_size);
    return ms_clamp(MS_GROUP_BYTES / step, 1, across->length);
}

void ms_fold_vector(ms_layout *layout, int64_t length, int item_size) {
    *layout = (ms_layout){
        .slices = 1, .kept = {1, {{.length = 1}}}, .reduced = {1, {{length, {.x = item_size}}}}};
}

ms_tile ms_tile_at(const ms_layout *layout, const ms_tiling *tiling, int64_t number) {
    const ms_axes *kept = &layout->kept;
    ms_tile tile = {layout->origin, kept->axis[tiling->axis].step, 0};
    for (int a = kept->count - 1; a >= 0; a--) {
        const ms_axis *axis = &kept->axis[a];
        const int64_t width = a == tiling->axis ? tiling->width : 1;
        int64_t index = number;
        if (a > 0) {
            const int64_t count = ms_ceil_div(axis->length, width);
            index = number % count;
            number /= count;
        }
        tile.start = ms_advance(tile.start, axis->step, index * width);
        if (a == tiling->axis)
            tile.slices = ms_min(width, axis->length - index * width);
    }
    return tile;
}
