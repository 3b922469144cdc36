/* Where keys come from. The regimes read a tensor through this file alone; a source that can only
 * push its values, as distances do, feeds search.h. */
#ifndef MS_SELECT_SOURCE_H
#define MS_SELECT_SOURCE_H

#include "base/element.h"
#include "runtime/cpu.h"
#include "select/kernels.h"
#include "select/layout.h"

/* How the elements of one type become keys. */
typedef struct ms_key_type {
    const ms_select_kernels *kernels;
    midspan_dtype dtype;
    int size;
    ms_key_format format;
    const ms_select_kernels *byte_kernels; /* for masks */
} ms_key_type;

ms_key_type ms_key_type_of(midspan_dtype dtype, bool swapped, ms_isa isa);

MS_INLINE int64_t ms_key_at(const char *keys, int64_t index, int size) {
    const int unused = 64 - 8 * size;
    return (int64_t)(ms_load_bits(keys + index * size, size, false) << unused) >> unused;
}

/* The bits of the element with this key. A zero is +0. */
MS_INLINE uint64_t ms_element_of_key(const ms_key_type *type, int64_t key) {
    if (type->format.infinity && key < 0)
        return (uint64_t)(-key | ~ms_largest_key(type->size));
    return (uint64_t)(key ^ type->format.flip) + type->format.timed;
}

typedef struct ms_source {
    ms_key_type type;
    ms_layout layout;
} ms_source;

/* The addresses of a run's inputs. */
typedef struct ms_inputs {
    const char *x, *where, *mask;
} ms_inputs;

/* Each takes a byte of scratch for every key. */
MS_INLINE int ms_masks_in(const ms_source *source) {
    return source->layout.has_where + source->layout.has_mask;
}

MS_INLINE bool ms_is_dense(const ms_source *source) {
    const ms_axes *reduced = &source->layout.reduced;
    return reduced->count == 1 && reduced->axis[0].step.x == source->type.size;
}

/* Whether kernels can read the elements where they lie, if they are contiguous. */
MS_INLINE bool ms_is_plain(const ms_source *source) {
    const ms_key_format *format = &source->type.format;
    return !format->swapped && !format->timed && !ms_masks_in(source);
}

/* Whether such slices are the columns of a matrix, a vector wide or more. */
MS_INLINE bool ms_reads_columns(const ms_source *source) {
    const ms_axis *across = ms_innermost(&source->layout.kept);
    return source->layout.reduced.count == 1 && across->step.x == source->type.size &&
           across->length >= source->type.kernels->lanes && ms_is_plain(source);
}

/* Rows of keys in scratch, `pitch` apart. The flags of the masks follow them. */
typedef struct ms_key_rows {
    char *keys;
    int64_t rows; /* that there is room for */
    int64_t pitch;
    int64_t count; /* the keys in a row */
    bool has_nan;
    ms_flags flags;
} ms_key_rows;

MS_INLINE int64_t ms_flag_bytes(int64_t keys) {
    return ms_round_up(keys + MS_KEY_SLACK, MS_CACHE_LINE);
}

MS_INLINE int64_t ms_key_rows_bytes(const ms_source *source, int64_t rows, int64_t pitch) {
    return rows * pitch * source->type.size + ms_masks_in(source) * ms_flag_bytes(rows * pitch);
}

/* Loads the positions from `first` of slices that are neighbours along the innermost kept axis, a
 * row for each. */
void ms_load_slices(const ms_source *source, const ms_inputs *inputs, const ms_place *place,
                    int64_t slices, int64_t first, ms_key_rows *block);

/* Loads whole slices side by side, a row for each position. */
void ms_load_lanes(const ms_source *source, const ms_inputs *inputs, const ms_tile *tile,
                   ms_key_rows *block);

enum { MS_SCATTERED_KEYS = 256 };

/* Positions within a slice, as offsets in x and the two masks. */
typedef struct ms_scatter {
    int64_t offsets[3][MS_SCATTERED_KEYS];
} ms_scatter;

/* The places of `count` strata of a sample, from `first`. */
void ms_scatter_sample(ms_scatter *scatter, const ms_source *source, int64_t first, int64_t count,
                       int64_t stratum_length);

/* Loads those positions of one slice into a row. */
void ms_load_scattered(const ms_source *source, const ms_inputs *inputs, const ms_place *place,
                       const ms_scatter *scatter, ms_key_rows *block);

MS_INLINE char *ms_keys_of(const ms_source *source, const ms_key_rows *block, int64_t row) {
    return block->keys + row * block->pitch * source->type.size;
}

/* Puts `key` in a row's left-out places, and counts them. */
MS_INLINE int64_t ms_leave_out(const ms_source *source, const ms_key_rows *block, int64_t row,
                               int64_t key) {
    if (!block->flags.bytes)
        return 0;
    const ms_flags flags = {block->flags.bytes + row * block->pitch, block->flags.keep_if};
    return source->type.kernels->leave_out(ms_keys_of(source, block, row), block->count, flags,
                                           key);
}

/* Gives a loaded row's gaps the largest key. */
MS_INLINE ms_gaps ms_order_gaps(const ms_source *source, const ms_key_rows *block, int64_t row) {
    const ms_key_type *type = &source->type;
    const int64_t left_out = ms_leave_out(source, block, row, ms_largest_key(type->size));
    if (!block->has_nan)
        return (ms_gaps){left_out, 0};
    char *keys = ms_keys_of(source, block, row);
    return (ms_gaps){
        left_out, type->kernels->order_nans(keys, block->count, type->format.infinity) - left_out};
}

/* Turns an ordered row into its distances from the middles. */
void ms_deviate(const ms_source *source, const ms_key_rows *block, int64_t row,
                ms_key_pair middles);

/* A fixed place in stratum `index` of a sample. The scatter keeps periodic data from fooling it. */
MS_INLINE int64_t ms_sample_position(int64_t index, int64_t stratum_length) {
    uint32_t scatter = (uint32_t)(index + 1) * 0x9E3779B1U;
    scatter = (scatter ^ scatter >> 15) * 0x85EBCA6BU;
    const uint64_t reach = (uint64_t)ms_min(stratum_length, UINT32_MAX);
    return index * stratum_length + (int64_t)(scatter * reach >> 32);
}

#endif
