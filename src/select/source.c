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
    return (ms_key_type){
        tables[__builtin_ctz((unsigned)traits->size)][isa], dtype, traits->size,
        (ms_key_format){traits->infinity, flip, swapped, traits->kind == MS_KIND_TIME},
        tables[0][isa]};
}

typedef enum input { X, WHERE, MASK } input;

MS_INLINE int64_t offset_in(input which, ms_place place) {
    return which == X ? place.x : which == WHERE ? place.where : place.mask;
}

/* One input of a slice, and where it goes in a block. A mask is loaded as keys of one byte. */
typedef struct transfer {
    const ms_select_kernels *kernels;
    const ms_key_format *format;
    int size;
    const char *from;
    char *to;
} transfer;

MS_INLINE transfer transfer_of(const ms_source *source, const ms_inputs *inputs, input which,
                               const ms_place *place, const ms_key_rows *block) {
    const ms_key_type *type = &source->type;
    if (which == X)
        return (transfer){type->kernels, &type->format, type->size, inputs->x + place->x,
                          block->keys};
    const int64_t keys = block->rows * block->pitch;
    const bool second = which == MASK && source->layout.has_where;
    return (transfer){type->byte_kernels, &ms_already_keys, 1,
                      (which == WHERE ? inputs->where : inputs->mask) + offset_in(which, *place),
                      block->keys + keys * type->size + second * ms_flag_bytes(keys)};
}

/* The masks that a source has. */
MS_INLINE input first_mask(const ms_source *source) {
    return source->layout.has_where ? WHERE : MASK;
}

MS_INLINE input last_mask(const ms_source *source) {
    return source->layout.has_mask ? MASK : WHERE;
}

/* With both masks, the second clears flags of the first. */
MS_INLINE void join_masks(const ms_source *source, ms_key_rows *block) {
    const int64_t keys = block->rows * block->pitch;
    char *flags = block->keys + keys * source->type.size;
    block->flags = (ms_flags){ms_masks_in(source) ? flags : NULL, source->layout.has_where};
    if (ms_masks_in(source) == 2)
        source->type.byte_kernels->leave_out(flags, keys,
                                             (ms_flags){flags + ms_flag_bytes(keys), false}, 0);
}

MS_INLINE bool load_slices(const ms_layout *layout, input which, transfer move, int64_t slices,
                           int64_t first, const ms_key_rows *block) {
    const ms_axes *reduced = &layout->reduced;
    const ms_axis *run = ms_innermost(reduced);
    const int64_t slice_step = offset_in(which, ms_innermost(&layout->kept)->step);
    const int64_t count = block->count;
    if (reduced->count == 1) {
        const int64_t step = offset_in(which, run->step);
        return move.kernels->load(
            &(ms_matrix){move.from + first * step, slices, count, slice_step, step}, move.format,
            move.to, block->pitch);
    }
    bool has_nan = false;
    for (int64_t done = 0; done < count;) {
        const int64_t position = first + done;
        const int64_t within = position % run->length;
        ms_matrix part = {move.from + offset_in(which, ms_place_of(reduced, position)), slices,
                          ms_min(run->length - within, count - done), slice_step,
                          offset_in(which, run->step)};
        /* A lone slice takes many whole runs at once, as they may be short. */
        const bool stacked = slices == 1 && part.columns == run->length;
        if (stacked) {
            const ms_axis *outer = run - 1;
            part.rows = ms_min((count - done) / run->length,
                               outer->length - position / run->length % outer->length);
            part.row_step = offset_in(which, outer->step);
        }
        has_nan |= move.kernels->load(&part, move.format, move.to + done * move.size,
                                      stacked ? part.columns : block->pitch);
        done += stacked ? part.rows * part.columns : part.columns;
    }
    return has_nan;
}

void ms_load_slices(const ms_source *source, const ms_inputs *inputs, const ms_place *place,
                    int64_t slices, int64_t first, ms_key_rows *block) {
    const ms_layout *layout = &source->layout;
    block->has_nan =
        load_slices(layout, X, transfer_of(source, inputs, X, place, block), slices, first, block);
    for (input mask = first_mask(source); mask <= last_mask(source); mask++)
        load_slices(layout, mask, transfer_of(source, inputs, mask, place, block), slices, first,
                    block);
    join_masks(source, block);
}

MS_INLINE bool load_lanes(const ms_axes *reduced, input which, transfer move, const ms_tile *tile,
                          const ms_key_rows *block) {
    const ms_axis *run = ms_innermost(reduced);
    bool has_nan = false;
    for (int64_t position = 0; position < block->rows; position += run->length) {
        const ms_matrix part = {move.from + offset_in(which, ms_place_of(reduced, position)),
                                run->length, tile->slices, offset_in(which, run->step),
                                offset_in(which, tile->step)};
        has_nan |= move.kernels->load(&part, move.format,
                                      move.to + position * block->pitch * move.size, block->pitch);
    }
    return has_nan;
}

void ms_load_lanes(const ms_source *source, const ms_inputs *inputs, const ms_tile *tile,
                   ms_key_rows *block) {
    const ms_axes *reduced = &source->layout.reduced;
    block->has_nan =
        load_lanes(reduced, X, transfer_of(source, inputs, X, &tile->start, block), tile, block);
    for (input mask = first_mask(source); mask <= last_mask(source); mask++)
        load_lanes(reduced, mask, transfer_of(source, inputs, mask, &tile->start, block), tile,
                   block);
    join_masks(source, block);
}

static bool load_scattered(transfer move, const int64_t *offsets, int64_t count) {
    return move.kernels->load_scattered(move.from, offsets, count, move.format, move.to);
}

void ms_load_scattered(const ms_source *source, const ms_inputs *inputs, const ms_place *place,
                       const ms_scatter *scatter, ms_key_rows *block) {
    block->has_nan = load_scattered(transfer_of(source, inputs, X, place, block),
                                    scatter->offsets[X], block->count);
    for (input mask = first_mask(source); mask <= last_mask(source); mask++)
        load_scattered(transfer_of(source, inputs, mask, place, block), scatter->offsets[mask],
                       block->count);
    join_masks(source, block);
}

void ms_scatter_sample(ms_scatter *scatter, const ms_source *source, int64_t first, int64_t count,
                       int64_t stratum_length) {
    for (int64_t i = 0; i < count; i++) {
        const ms_place place =
            ms_place_of(&source->layout.reduced, ms_sample_position(first + i, stratum_length));
        for (input which = X; which <= MASK; which++)
            scatter->offsets[which][i] = offset_in(which, place);
    }
}

void ms_deviate(const ms_source *source, const ms_key_rows *block, int64_t row,
                ms_key_pair middles) {
    const ms_key_type *type = &source->type;
    type->kernels->deviate(ms_keys_of(source, block, row), block->count, middles, &type->format);
    if (ms_dtype_is_integer(type->dtype))
        ms_leave_out(source, block, row, ms_largest_key(type->size));
}
