/* Screens slices that lie side by side, one in each lane, so that only the kept keys are moved. */
#include "select/kernels/deviation.inc"
#include "select/kernels/screen.inc"

enum {
    MARK_WORDS = MS_SCREENED_ROWS / MS_KEY_BITS,
    COLUMN_VECTORS = MS_WIDEST_GROUP_BYTES / MS_VECTOR_BYTES,
    PICKED_AT_ONCE = 4,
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

/* Sets bit r of a lane if its key in row r is kept, and counts the keys below. */
MS_INLINE vkey mark_rows(const char *from, int64_t rows, int64_t step, column_limits limits,
                         encoder state, vcount *below, screened kind, bool deviations) {
    vcount outside = (vcount)vkey_splat(-1);
#pragma GCC unroll 4
    for (int64_t row = rows - 1; row >= 0; row--) {
        vkey v = vkey_load(from + row * step);
        if (deviations)
            v = (vkey)((vfloat)v - (vfloat)limits.centre) & KEY_MAX;
        const vkey number =
            kind == SHORT_FLOATS ? (vkey)((v & KEY_MAX) <= state.constant) : vkey_splat(-1);
        v = kind == NATIVE_FLOATS ? v : encode(&state, v, kind == SHORT_FLOATS);
        const vkey is_below = less(v, limits.low, kind) & number;
        *below = vcount_tally(*below, is_below);
        outside = vcount_tally(outside + outside, is_below | (less(limits.high, v, kind) & number));
    }
    return (vkey)~outside;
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

/* One vector of columns, in MS_SCREENED_ROWS rows at most. */
typedef struct marked_strip {
    vkey words[MARK_WORDS];
    vcount below;
} marked_strip;

/* Each column fetches its share of the next rows, which spreads that over the work. Doing so in the
 * order of memory, where they are one run, saved a fifth of the time. */
MS_INLINE void prefetch_share(ms_matrix block, int64_t column) {
    const bool one_run = block.row_step == block.columns * KEY_BYTES;
    const uintptr_t step = one_run ? MS_CACHE_LINE : (uintptr_t)block.row_step;
    const uintptr_t byte = (uintptr_t)column * KEY_BYTES;
    const uintptr_t first = (uintptr_t)block.data + MS_SCREENED_ROWS * (uintptr_t)block.row_step +
                            byte % MS_CACHE_LINE * step +
                            (byte & -MS_CACHE_LINE) * (one_run ? MS_SCREENED_ROWS : 1);
    MS_UNROLL
    for (int i = 0; i < KEY_BYTES; i++)
        ms_prefetch(first + i * step);
}

/* For the lanes from `lane` on. The strip starts at column `first` of the block. */
static MS_NOINLINE void pick_strip(const marked_strip *strip, const ms_matrix *block, int64_t first,
                                   int64_t lane, const ms_column_lists *lists, int64_t least) {
    const ms_matrix from = *block;
    const int64_t pitch = lists->pitch;
    ms_screened_column *column = lists->columns + first + lane;
    lane_key *list = (lane_key *)lists->keys + (first + lane) * pitch;
    for (; lane < KEY_LANES; lane++, column++, list += pitch) {
        uint64_t marks = 0;
        MS_UNROLL
        for (int word = 0; word < MARK_WORDS; word++)
            marks |= (uint64_t)(lane_count)strip->words[word][lane] << word * MS_KEY_BITS;
        lane_key *to = list + column->census.inside;
        column->census.below += (int64_t)strip->below[lane];
        column->census.inside += __builtin_popcountll(marks);
        prefetch_share(from, first + lane);
        pick_marked(to, from.data + (first + lane) * KEY_BYTES, from.row_step, marks,
                    (uint64_t)1 << (from.rows - 1), least);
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
            marked_strip strip;
            vcount below = {0};
            for (int64_t word = 0; word < MARK_WORDS; word++) {
                const int64_t start = ms_min(word * MS_KEY_BITS, block.rows - 1);
                strip.words[word] =
                    mark_rows(block.data + start * from.row_step + first * KEY_BYTES,
                              ms_min(block.rows - word * MS_KEY_BITS, MS_KEY_BITS), from.row_step,
                              limits[i], state, &below, kind, deviations);
            }
            strip.below = below;
            pick_strip(&strip, &block, first, i * KEY_LANES - first, lists, least);
        }
        done += block.rows;
        int64_t total = 0;
        for (int64_t column = 0; column < from.columns; column++) {
            total += lists->columns[column].census.inside;
            longest = ms_max(longest, lists->columns[column].census.inside);
        }
        /* A quarter more than the mean so far. */
        least =
            ms_min(total * (MS_SCREENED_ROWS * 5 / 4) / (done * from.columns), MS_SCREENED_ROWS);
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
