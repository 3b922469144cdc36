#include "pdist_split.h"

#include <float.h>
#include <string.h>

enum {
    MAX_ROWS = 1 << 24,    /* their distances would fill 256 TiB */
    MAX_COLUMNS = 1 << 30, /* a copy's gap between rows has 32 bits */
    /* With this many pairs, a core uses each row that it loads about 16 times. */
    GOOD_SHARE = 1024,
    MIN_PART_COLUMNS = 128,
    MIN_CHUNK = 64,
    MAX_CHUNK = 1984, /* a row's stride on chip must stay below 256 blocks */
    /* On A2, Select's scratch is part of the buffer. Ascend 950 has a larger one, all of it free.
     */
    A2_BUFFER_BYTES = 192 * 1024,
    SELECT_SCRATCH_BYTES = 8192,
    /* Five buffers of a tile's results, and the kernel's small ones. */
    FIXED_BYTES = 5 * 4 * PDIST_TILE_FLOATS + 6144
};

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t round_up(int64_t value, int64_t step) {
    return (value + step - 1) / step * step;
}

static int64_t pairs_among(int64_t rows) {
    return rows * (rows - 1) / 2;
}

static int key_for(float p) {
    if (p == 0)
        return PDIST_KEY_ZERO;
    if (p == 1)
        return PDIST_KEY_ONE;
    if (p == 2)
        return PDIST_KEY_TWO;
    return p > FLT_MAX ? PDIST_KEY_INFINITY : PDIST_KEY_FINITE;
}

/* Beyond these bounds p no longer changes a float result, but its reciprocal leaves the range. */
static float bounded_power(float p) {
    const float lowest = 1.0F / (1 << 20);
    const float highest = 1 << 30;
    return p < lowest ? lowest : p > highest ? highest : p;
}

/* The columns are split only as far as it takes to give every core a good share of pairs. */
static int count_parts(int64_t pairs, int64_t columns, int cores) {
    int parts = 1;
    for (int next = 2; next <= cores && next * MIN_PART_COLUMNS <= columns; next++)
        if (cores % next == 0 && pairs < GOOD_SHARE * (cores / parts))
            parts = next;
    return parts;
}

/* Smaller shares mean more loads of each row, so up to a third of the cores may be left out.
 * Rows long enough to be split are worth every core. */
static int count_shares(int64_t pairs, int parts, int cores) {
    if (parts > 1)
        return (int)smaller(cores / parts, pairs);
    const int64_t good = round_up(pairs, GOOD_SHARE) / GOOD_SHARE;
    return (int)smaller(smaller(larger(good, cores - cores / 3), cores), pairs);
}

/* Near the share's square root, which loads the fewest rows. A vector repeat spans 8 pairs. */
static int choose_edge(int64_t rows, int64_t share) {
    if (share == pairs_among(rows))
        return (int)smaller(rows, PDIST_MAX_EDGE);
    int edge = 1;
    while (edge < PDIST_MAX_EDGE && edge * edge < share)
        edge += edge < 8 ? 1 : 8;
    return edge;
}

/* Sizes the buffers for `data->chunk`, and returns the bytes that the kernel then takes. */
static int64_t size_buffers(PdistTilingData *data, int key) {
    const int64_t rows_on_chip = smaller(data->height + data->edge, data->rows);
    data->input_floats =
        (int32_t)larger(rows_on_chip * (data->chunk + PDIST_GRAIN), 2 * PDIST_MERGE_FLOATS);
    /* Compares and reductions run on to the end of a repeat. */
    data->work_floats = (int32_t)larger(round_up(data->edge * data->chunk, 64), PDIST_TILE_FLOATS);
    const int64_t work_buffers = key == PDIST_KEY_ZERO ? 2 : 1;
    const int64_t mask_bytes = data->work_floats / 8;
    return FIXED_BYTES + 4 * (2 * data->input_floats + work_buffers * data->work_floats) +
           mask_bytes;
}

/* The first cut with at least `target` pairs before it. */
static PdistCut cut_after(const PdistTilingData *data, int64_t target) {
    PdistCut cut = {(data->rows - 2) % data->edge + 2, 0};
    while (pairs_among(cut.strip_end) <= target)
        cut.strip_end += data->edge;
    const int64_t first = larger(cut.strip_end - data->edge, 0);
    for (int64_t before = pairs_among(first); before < target; cut.row++)
        before += cut.strip_end - larger(first, cut.row + 1);
    return cut;
}

const char *pdist_split(int64_t rows, int64_t columns, float p, int element_bytes, int cores,
                        int64_t buffer_bytes, PdistSplit *out) {
    if (!out)
        return "the place for the split is null";
    if (rows < 0 || rows > MAX_ROWS)
        return "x must have 0 to 2^24 rows";
    if (columns < 0 || columns > MAX_COLUMNS)
        return "x must have 0 to 2^30 columns";
    if (!(p >= 0))
        return "p must not be negative or NaN";
    if (element_bytes != 2 && element_bytes != 4)
        return "x must be float16 or float32";
    if (cores < 1)
        return "there must be at least one core";

    if (rows < 2) {
        /* No pairs: the split of one pair, with its share cut to nothing. */
        const char *fault = pdist_split(2, 0, p, element_bytes, 1, buffer_bytes, out);
        if (!fault)
            out->data.cuts[1] = out->data.cuts[0];
        return fault;
    }

    PdistSplit split;
    memset(&split, 0, sizeof split);
    PdistTilingData *data = &split.data;
    const int64_t pairs = pairs_among(rows);
    const int usable_cores = (int)smaller(cores, PDIST_MAX_CORES);
    data->rows = (int32_t)rows;
    data->columns = (int32_t)columns;
    data->p = bounded_power(p);
    data->inverse_p = 1.0F / data->p;
    data->parts = count_parts(pairs, columns, usable_cores);
    const int shares = count_shares(pairs, data->parts, usable_cores);
    data->edge = choose_edge(rows, pairs / shares);
    data->height =
        (int32_t)smaller(2 * data->edge, PDIST_TILE_FLOATS / round_up(data->edge, PDIST_GRAIN));
    split.key = key_for(p);
    split.blocks = shares * data->parts;
    split.workspace_bytes = data->parts > 1 ? 4 * pairs * data->parts : 0;

    const int64_t scratch_bytes = buffer_bytes <= A2_BUFFER_BYTES ? SELECT_SCRATCH_BYTES : 0;
    data->chunk = MAX_CHUNK;
    while (size_buffers(data, split.key) + scratch_bytes > buffer_bytes) {
        data->chunk -= PDIST_GRAIN;
        if (data->chunk < MIN_CHUNK)
            return "the on-chip buffer is too small for a tile";
    }
    for (int share = 0; share <= shares; share++)
        data->cuts[share] = cut_after(data, pairs * share / shares);
    *out = split;
    return NULL;
}
