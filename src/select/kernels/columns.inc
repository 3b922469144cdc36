/* Screens slices that lie side by side, one in each lane, so that only the kept keys are moved. */
#include "select/kernels/deviation.inc"
#include "select/kernels/screen.inc"

enum {
    MARK_WORDS = MS_SCREENED_ROWS / MS_KEY_BITS,
    COLUMN_VECTORS = MS_WIDEST_GROUP_BYTES / MS_VECTOR_BYTES,
    PICKED_AT_ONCE = 2,
};

typedef struct column_limits {
    vkey low, high, centre;
} column_limits;

/* The last vector overlaps the one before. */
MS_INLINE int64_t first_column(int64_t vector, int64_t columns) {
    return ms_min(vector * KEY_LANES, columns - KEY_LANES);
}

MS_INLINE column_limits limits_of(const ms_screened_column *columns, const ms_key_format *format,
                                  screened kind, bool deviations) {
    lane_key rows[4][KEY_LANES];
    for (int lane = 0; lane < KEY_LANES; lane++) {
        rows[0][lane] = limit_for(columns[lane].range.lower, format->infinity, kind);
        rows[1][lane] = limit_for(columns[lane].range.upper, format->infinity, kind);
        rows[2][lane] = (lane_key)columns[lane].middles.lower;
        rows[3][lane] = (lane_key)columns[lane].middles.upper;
    }
    column_limits limits = {vkey_load(rows[0]), vkey_load(rows[1]), {0}};
#if MS_KEY_BITS >= 32
    if (deviations)
        limits.centre = (vkey)centre_of(vkey_load(rows[2]), vkey_load(rows[3]), *format).part[0];
#endif
    (void)deviations;
    return limits;
}

/* One vector of columns, in MS_SCREENED_ROWS rows. Each lane has a bit for each row. */
typedef struct marked_strip {
    vkey below[MARK_WORDS], inside[MARK_WORDS];
} marked_strip;

/* Marks the rows that have a bit in `present`, and reads all. */
MS_INLINE void mark_strip(marked_strip *strip, const char *from, int64_t step, uint64_t present,
                          column_limits limits, encoder state, screened kind, bool deviations) {
    for (int word = 0; word < MARK_WORDS; word++) {
        vkey below = {0};
        vkey above = {0};
        for (int start = 0; start < MS_KEY_BITS; start += PART_BITS) {
            vkey some_below = {0};
            vkey some_above = {0};
            MS_UNROLL
            for (int row = 0; row < PART_BITS; row++) {
                vkey v = vkey_load(from);
                from += step;
                if (deviations)
                    v = (vkey)((vfloat)v - (vfloat)limits.centre) & KEY_MAX;
                const vkey number =
                    kind == SHORT_FLOATS ? (vkey)((v & KEY_MAX) <= state.constant) : vkey_splat(-1);
                v = kind == NATIVE_FLOATS ? v : encode(&state, v, kind == SHORT_FLOATS);
                some_below = vkey_shift_in(some_below, less(v, limits.low, kind) & number);
                some_above = vkey_shift_in(some_above, less(limits.high, v, kind) & number);
            }
            const lane_key part = (lane_key)((((uint64_t)1 << PART_BITS) - 1) << start);
            below |= some_below & part;
            above |= some_above & part;
        }
        const lane_key rows = (lane_key)(present >> word * MS_KEY_BITS);
        strip->below[word] = below & rows;
        strip->inside[word] = ~(below | above) & rows;
    }
}

MS_INLINE uint64_t marks_of(const vkey *words, int64_t lane) {
    uint64_t marks = 0;
    MS_UNROLL
    for (int word = 0; word < MARK_WORDS; word++)
        marks |= (uint64_t)(lane_count)words[word][lane] << word * MS_KEY_BITS;
    return marks;
}

/* Makes `least` picks whatever the marks, as their number cannot be predicted. */
MS_INLINE void pick_marked(lane_key *to, const char *from, int64_t step, uint64_t marks,
                           uint64_t last_row, int64_t least) {
    for (; least > 0 || marks; least -= PICKED_AT_ONCE, to += PICKED_AT_ONCE) {
        MS_UNROLL
        for (int i = 0; i < PICKED_AT_ONCE; i++) {
            to[i] = load_element(from + __builtin_ctzll(marks | last_row) * step, false);
            marks &= marks - 1;
        }
    }
}

typedef struct next_lines {
    uintptr_t next, step;
} next_lines;

/* Each column fetches its share of the next rows, which spreads that over the work. Doing so in the
 * order of memory, where they are one run, saved a fifth of the time. */
MS_INLINE next_lines lines_from(ms_matrix block, int64_t column) {
    const bool one_run = block.row_step == block.columns * KEY_BYTES;
    const uintptr_t step = one_run ? MS_CACHE_LINE : (uintptr_t)block.row_step;
    const uintptr_t byte = (uintptr_t)column * KEY_BYTES;
    return (next_lines){(uintptr_t)block.data + MS_SCREENED_ROWS * (uintptr_t)block.row_step +
                            byte % MS_CACHE_LINE * step +
                            (byte & -MS_CACHE_LINE) * (one_run ? MS_SCREENED_ROWS : 1),
                        step};
}

/* For the lanes from `lane` on. The strip starts at column `first` of the block. */
static MS_NOINLINE void pick_strip(const marked_strip *strip, const ms_matrix *block, int64_t first,
                                   int64_t lane, const ms_column_lists *lists, int64_t least) {
    const ms_matrix from = *block;
    const int64_t pitch = lists->pitch;
    ms_screened_column *column = lists->columns + first + lane;
    lane_key *list = (lane_key *)lists->keys + (first + lane) * pitch;
    next_lines ahead = lines_from(from, first + lane);
    for (; lane < KEY_LANES; lane++, column++, list += pitch) {
        const uint64_t marks = marks_of(strip->inside, lane);
        lane_key *to = list + column->census.inside;
        column->census.inside += __builtin_popcountll(marks);
        MS_UNROLL
        for (int i = 0; i < KEY_BYTES; i++, ahead.next += ahead.step)
            ms_prefetch(ahead.next);
        pick_marked(to, from.data + (first + lane) * KEY_BYTES, from.row_step, marks,
                    (uint64_t)1 << (from.rows - 1), least);
        column->census.below += __builtin_popcountll(marks_of(strip->below, lane));
    }
}

MS_INLINE int64_t screen_columns_as(ms_matrix from, const ms_key_format *format,
                                    const ms_column_lists *lists, screened kind, bool deviations) {
    const int64_t vectors = (from.columns + KEY_LANES - 1) / KEY_LANES;
    const encoder state = encoder_for(format);
    column_limits limits[COLUMN_VECTORS];
    for (int64_t i = 0; i < vectors; i++)
        limits[i] =
            limits_of(lists->columns + first_column(i, from.columns), format, kind, deviations);
    int64_t done = 0;
    for (int64_t longest = 0, least = 0;
         done < from.rows && longest + MS_SCREENED_ROWS <= lists->room;) {
        const ms_matrix block = {from.data + done * from.row_step,
                                 ms_min(from.rows - done, MS_SCREENED_ROWS), from.columns,
                                 from.row_step, KEY_BYTES};
        for (int64_t i = 0; i < vectors; i++) {
            const int64_t first = first_column(i, from.columns);
            const char *data = block.data + first * KEY_BYTES;
            const bool whole = block.rows == MS_SCREENED_ROWS;
            vkey padded[MS_SCREENED_ROWS];
            for (int64_t row = 0; !whole && row < MS_SCREENED_ROWS; row++)
                padded[row] = vkey_load(data + ms_min(row, block.rows - 1) * from.row_step);
            marked_strip strip;
            mark_strip(&strip, whole ? data : (const char *)padded,
                       whole ? from.row_step : MS_VECTOR_BYTES,
                       UINT64_MAX >> (MS_SCREENED_ROWS - block.rows), limits[i], state, kind,
                       deviations);
            pick_strip(&strip, &block, first, i * KEY_LANES - first, lists, least);
        }
        done += block.rows;
        longest += block.rows;
        if (done > block.rows && longest + MS_SCREENED_ROWS <= lists->room)
            continue;
        int64_t total = longest = 0;
        for (int64_t column = 0; column < from.columns; column++) {
            total += lists->columns[column].census.inside;
            longest = ms_max(longest, lists->columns[column].census.inside);
        }
        /* Half as many again as the mean so far. */
        least =
            ms_min(total * (MS_SCREENED_ROWS * 3 / 2) / (done * from.columns), MS_SCREENED_ROWS);
    }
    return done;
}

static int64_t screen_columns(const ms_matrix *from, const ms_key_format *format,
                              ms_column_lists *lists) {
    MS_ASSERT(!format->swapped && !format->timed && from->column_step == KEY_BYTES);
    MS_ASSERT(from->columns >= KEY_LANES && from->columns * KEY_BYTES <= MS_WIDEST_GROUP_BYTES);
    const screened floats = KEY_BYTES < sizeof(float) ? SHORT_FLOATS : NATIVE_FLOATS;
    int64_t rows;
    if (KEY_BYTES == 1 || !format->infinity)
        rows = screen_columns_as(*from, format, lists, INTEGERS, false);
    else if (floats == NATIVE_FLOATS && lists->deviations)
        rows = screen_columns_as(*from, format, lists, floats, true);
    else
        rows = screen_columns_as(*from, format, lists, floats, false);
    lists->has_nan = false;
    for (int64_t column = 0; column < from->columns; column++)
        lists->has_nan |= encode_in_place((lane_key *)lists->keys + column * lists->pitch,
                                          lists->columns[column].census.inside, format);
    return rows;
}
