/* The axes of a reduction, folded into as few as their strides allow. */
#ifndef MS_SELECT_LAYOUT_H
#define MS_SELECT_LAYOUT_H

#include "base/view.h"

/* Byte offsets in a reduction's tensors. */
typedef struct ms_place {
    int64_t x;
    int64_t values;
    int64_t indices;
    int64_t counts;
    int64_t where;
    int64_t mask;
} ms_place;

typedef struct ms_axis {
    int64_t length;
    ms_place step;
} ms_axis;

/* Outermost first; never empty. */
typedef struct ms_axes {
    int count;
    ms_axis axis[MIDSPAN_MAX_RANK];
} ms_axes;

typedef struct ms_layout {
    ms_place origin;
    int64_t slices;
    int64_t rank_step; /* in values, from one rank's result to the next's */
    bool has_where, has_mask;
    ms_axes kept;    /* in the order of x's memory */
    ms_axes reduced; /* likewise, unless indices fix the order */
} ms_layout;

/* All but `x` and `values` may be null. The masks broadcast to x. */
typedef struct ms_select_views {
    const ms_view *x, *values, *indices, *counts, *where, *mask;
} ms_select_views;

/* Bit a of `reduced` is set if axis a is reduced. */
void ms_fold_axes(ms_layout *layout, const ms_select_views *views, uint64_t reduced);

/* Puts the reduced axes in the order of memory, after which positions mean nothing. */
void ms_order_by_memory(ms_layout *layout);

bool ms_follows_memory(const ms_axes *axes);

/* Removes the outermost of several reduced axes. */
ms_axis ms_drop_first_axis(ms_layout *layout);

/* Along axis 0 of 4000 x 1000, 64 and 128 bytes took 60% longer or more, and 512 took 25%. */
enum { MS_GROUP_BYTES = 256 };

/* How many neighbours along an axis to load together, if they share cache lines. */
int64_t ms_group_along(const ms_axis *across, int item_size);

/* One slice of contiguous elements. */
void ms_fold_vector(ms_layout *layout, int64_t length, int item_size);

/* A tile is up to `width` neighbouring slices along one kept axis. */
typedef struct ms_tiling {
    int axis;
    int64_t width;
    int64_t count;
} ms_tiling;

typedef struct ms_tile {
    ms_place start;
    ms_place step; /* from one slice to the next */
    int64_t slices;
} ms_tile;

ms_tile ms_tile_at(const ms_layout *layout, const ms_tiling *tiling, int64_t number);

MS_INLINE const ms_axis *ms_innermost(const ms_axes *axes) {
    return &axes->axis[axes->count - 1];
}

MS_INLINE ms_place ms_advance(ms_place place, ms_place step, int64_t count) {
    return (ms_place){place.x + count * step.x,
                      place.values + count * step.values,
                      place.indices + count * step.indices,
                      place.counts + count * step.counts,
                      place.where + count * step.where,
                      place.mask + count * step.mask};
}

/* The offsets of a position within a slice. */
MS_INLINE ms_place ms_place_of(const ms_axes *reduced, int64_t position) {
    ms_place place = {0};
    for (const ms_axis *axis = ms_innermost(reduced); axis > reduced->axis; axis--) {
        place = ms_advance(place, axis->step, position % axis->length);
        position /= axis->length;
    }
    return ms_advance(place, reduced->axis[0].step, position);
}

MS_INLINE int64_t ms_offset_of(const ms_axes *reduced, int64_t position) {
    return ms_place_of(reduced, position).x;
}

#endif
