/* Where keys come from. The regimes read a tensor through this file alone; a source that can only
 * push its values, as distances do, feeds search.h. */
#ifndef MS_SELECT_SOURCE_H
#define MS_SELECT_SOURCE_H

#include "runtime/cpu.h"
#include "select/kernels.h"
#include "select/layout.h"

/* How the elements of one type become keys. */
typedef struct ms_key_type {
    const ms_select_kernels *kernels;
    midspan_dtype dtype;
    int size;
    ms_key_format format;
} ms_key_type;

ms_key_type ms_key_type_of(midspan_dtype dtype, bool swapped, ms_isa isa);

/* The bits of the element with this key. A zero is +0. */
MS_INLINE uint64_t ms_element_of_key(const ms_key_type *type, int64_t key) {
    if (type->format.infinity && key < 0)
        return (uint64_t)(-key | ~ms_largest_key(type->size));
    return (uint64_t)(key ^ type->format.flip);
}

typedef struct ms_source {
    ms_key_type type;
    ms_layout layout;
} ms_source;

/* Whether kernels can read every slice where it lies. */
MS_INLINE bool ms_reads_in_place(const ms_source *source) {
    const ms_axes *reduced = &source->layout.reduced;
    return reduced->count == 1 && reduced->axis[0].step.x == source->type.size &&
           !source->type.format.swapped;
}

/* Loads `count` positions from `first` of slices that are neighbours along the innermost kept axis,
 * into a row of `pitch` keys for each. True if there is a NaN, here and below. */
bool ms_load_slices(const ms_source *source, const char *slice, int64_t slices, int64_t first,
                    int64_t count, void *keys, int64_t pitch);

/* Loads whole slices side by side. */
bool ms_load_lanes(const ms_source *source, const ms_lane_tile *tile, int64_t length);

/* A fixed place in stratum `index` of a sample. The scatter keeps periodic data from fooling it. */
MS_INLINE int64_t ms_sample_position(int64_t index, int64_t stratum_length) {
    uint32_t scatter = (uint32_t)(index + 1) * 0x9E3779B1U;
    scatter = (scatter ^ scatter >> 15) * 0x85EBCA6BU;
    const uint64_t reach = (uint64_t)ms_min(stratum_length, UINT32_MAX);
    return index * stratum_length + (int64_t)(scatter * reach >> 32);
}

#endif
