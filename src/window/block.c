#include "window/block.h"

/* Positions along an axis that come from evenly spaced elements, or from the constant. */
typedef struct segment {
    int64_t count;
    int64_t offset; /* in bytes */
    int64_t step;
    bool constant;
} segment;

static segment segment_at(const ms_box_axis *axis, midspan_border border, int64_t position,
                          int64_t most) {
    const int64_t length = axis->x_length;
    const int64_t step = axis->x_step;
    if (position < 0 || position >= length) {
        if (border == MIDSPAN_BORDER_CONSTANT || border == MIDSPAN_BORDER_NEAREST || length == 1)
            return (segment){position < 0 ? ms_min(most, -position) : most,
                             position < 0 ? 0 : (length - 1) * step, 0,
                             border == MIDSPAN_BORDER_CONSTANT};
        const bool repeats_ends = border == MIDSPAN_BORDER_REFLECT;
        const int64_t period =
            border == MIDSPAN_BORDER_WRAP ? length : 2 * (length - !repeats_ends);
        position = (position % period + period) % period;
        if (position >= length)
            return (segment){ms_min(most, period - position),
                             (period - position - repeats_ends) * step, -step, false};
    }
    return (segment){ms_min(most, length - position), position * step, step, false};
}

/* Makes one row of rows that follow each other, as those of a few colours do. */
static ms_matrix joined(ms_matrix part, int64_t pitch) {
    if (part.columns != pitch)
        return part;
    if (pitch == 1)
        return (ms_matrix){part.data, 1, part.rows, 0, part.row_step};
    if (part.row_step == part.columns * part.column_step)
        return (ms_matrix){part.data, 1, part.rows * pitch, 0, part.column_step};
    return part;
}

/* A row shorter than a vector is read back just after it is stored, which stalls for about as long
 * as loading this many keys takes. So a few columns go one by one. */
static bool load_part(const ms_key_type *type, ms_matrix part, char *keys, int64_t pitch) {
    enum { FEW_COLUMNS = 8 };
    const int64_t columns = part.columns;
    if (part.rows == 1 || columns > FEW_COLUMNS || columns >= type->kernels->lanes)
        return type->kernels->load(&part, &type->format, keys, ms_max(pitch, columns));
    bool has_nan = false;
    for (int64_t column = 0; column < columns; column++) {
        const ms_matrix one = {part.data + column * part.column_step, part.rows, 1, part.row_step,
                               0};
        has_nan |= type->kernels->load(&one, &type->format, keys + column * type->size, pitch);
    }
    return has_nan;
}

/* Loads the innermost axis for some rows. */
static bool load_rows(const ms_window_plan *plan, const char *x, segment rows, int64_t corner,
                      char *keys) {
    const ms_box_axis *axis = &plan->box.axis[plan->box.rank - 1];
    const int64_t pitch = ms_block_extent(axis);
    const int size = plan->type.size;
    bool has_nan = false;
    for (int64_t done = 0; done < pitch;) {
        const segment columns =
            segment_at(axis, plan->rule.border, corner - axis->back + done, pitch - done);
        if (columns.constant) {
            for (int64_t row = 0; row < rows.count; row++)
                plan->kernels->fill(keys + (row * pitch + done) * size, columns.count,
                                    plan->rule.fill);
            has_nan |= ms_fills_with_nan(plan);
        } else {
            const ms_matrix part = joined((ms_matrix){x + rows.offset + columns.offset, rows.count,
                                                      columns.count, rows.step, columns.step},
                                          pitch);
            has_nan |= load_part(&plan->type, part, keys + done * size, pitch);
        }
        done += columns.count;
    }
    return has_nan;
}

static bool load_axis(const ms_window_plan *plan, const char *x, const int64_t *corner, int a,
                      midspan_range layers, char *keys) {
    const ms_box_axis *axis = &plan->box.axis[a];
    const int64_t layer_bytes = axis->pitch * plan->type.size;
    const midspan_range inner = {0, ms_block_extent(axis + 1)};
    bool has_nan = false;
    while (layers.start < layers.stop) {
        const segment part =
            segment_at(axis, plan->rule.border, corner[a] - axis->back + layers.start,
                       layers.stop - layers.start);
        if (part.constant) {
            plan->kernels->fill(keys, part.count * axis->pitch, plan->rule.fill);
            has_nan |= ms_fills_with_nan(plan);
        } else if (a == plan->box.rank - 2) {
            has_nan |= load_rows(plan, x, part, corner[a + 1], keys);
        } else {
            for (int64_t i = 0; i < part.count; i++)
                has_nan |= load_axis(plan, x + part.offset + i * part.step, corner, a + 1, inner,
                                     keys + i * layer_bytes);
        }
        keys += part.count * layer_bytes;
        layers.start += part.count;
    }
    return has_nan;
}

bool ms_load_layers(const ms_window_job *job, const int64_t *corner, int64_t first, int64_t count,
                    char *keys) {
    return load_axis(job->plan, job->x, corner, 0, (midspan_range){first, first + count}, keys);
}

static void store_axis(const ms_window_plan *plan, char *out, const int64_t *corner, int a,
                       const char *results, const ms_key_format *format) {
    const ms_box_axis *axis = &plan->box.axis[a];
    const int64_t count = ms_min(axis->outputs, axis->length - corner[a]);
    out += corner[a] * axis->out_step;
    if (a < plan->box.rank - 2) {
        for (int64_t i = 0; i < count; i++)
            store_axis(plan, out + i * axis->out_step, corner, a + 1,
                       results + i * axis->pitch * plan->out_size, format);
        return;
    }
    const ms_box_axis *inner = axis + 1;
    const ms_matrix part = joined((ms_matrix){out + corner[a + 1] * inner->out_step, count,
                                              ms_min(inner->outputs, inner->length - corner[a + 1]),
                                              axis->out_step, inner->out_step},
                                  axis->pitch);
    plan->out_kernels->store(&part, format, results, axis->pitch);
}

void ms_store_block(const ms_window_job *job, const int64_t *corner, const char *results,
                    const ms_key_format *format) {
    store_axis(job->plan, job->out, corner, 0, results, format);
}
