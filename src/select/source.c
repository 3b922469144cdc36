#include "select/source.h"

#include "base/dtype.h"
#include "runtime/dispatch.h"

MS_DECLARE_KERNELS(ms_select_kernels, ms_select_8);
MS_DECLARE_KERNELS(ms_select_kernels, ms_select_16);
MS_DECLARE_KERNELS(ms_select_kernels, ms_select_32);
MS_DECLARE_KERNELS(ms_select_kernels, ms_select_64);

ms_key_type ms_key_type_of(midspan_dtype dtype, bool swapped, ms_isa isa) {
    static const ms_select_kernels *const tables[][MS_ISA_COUNT] = {
        MS_KERNELS_BY_ISA(ms_select_8), MS_KERNELS_BY_ISA(ms_select_16),
        MS_KERNELS_BY_ISA(ms_select_32), MS_KERNELS_BY_ISA(ms_select_64)};
    const ms_traits *traits = ms_traits_of(dtype);
    const int64_t flip = traits->kind == MS_KIND_UNSIGNED ? ~ms_largest_key(traits->size) : 0;
    return (ms_key_type){tables[__builtin_ctz((unsigned)traits->size)][isa], dtype, traits->size,
                         (ms_key_format){traits->infinity, flip, swapped}};
}

bool ms_load_slices(const ms_source *source, const char *slice, int64_t slices, int64_t first,
                    int64_t count, void *keys, int64_t pitch) {
    const ms_key_type *type = &source->type;
    const ms_axes *reduced = &source->layout.reduced;
    const ms_axis *run = ms_innermost(reduced);
    const int64_t slice_step = ms_innermost(&source->layout.kept)->step.x;
    bool has_nan = false;
    for (int64_t done = 0; done < count;) {
        const int64_t position = first + done;
        const int64_t within = reduced->count > 1 ? position % run->length : position;
        ms_matrix part = {slice + ms_offset_of(reduced, position), slices,
                          ms_min(run->length - within, count - done), slice_step, run->step.x};
        /* A lone slice takes many whole runs at once, as they may be short. */
        const bool stacked = slices == 1 && reduced->count > 1 && part.columns == run->length;
        if (stacked) {
            const ms_axis *outer = run - 1;
            part.rows = ms_min((count - done) / run->length,
                               outer->length - position / run->length % outer->length);
            part.row_step = outer->step.x;
        }
        has_nan |= type->kernels->load(&part, &type->format, (char *)keys + done * type->size,
                                       stacked ? part.columns : pitch);
        done += stacked ? part.rows * part.columns : part.columns;
    }
    return has_nan;
}

bool ms_load_lanes(const ms_source *source, const ms_lane_tile *tile, int64_t length) {
    const ms_key_type *type = &source->type;
    const ms_axis *run = ms_innermost(&source->layout.reduced);
    bool has_nan = false;
    for (int64_t position = 0; position < length; position += run->length) {
        const ms_matrix part = {tile->source + tile->offsets[position], run->length, tile->slices,
                                run->step.x, tile->slice_step};
        char *keys = (char *)tile->keys + position * tile->pitch * type->size;
        has_nan |= type->kernels->load(&part, &type->format, keys, tile->pitch);
    }
    return has_nan;
}
