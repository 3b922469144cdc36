#include "distance/block.h"

#include <string.h>

typedef struct band {
    const ms_distance_run *run;
    ms_operands job;
    ms_square square;
    bool tame;
    int64_t segment;
    int worker;
    char *scratch;
    char *centred; /* or null */
    midspan_range rows;
    midspan_range panels;  /* those that hold the rows */
    midspan_range inner;   /* the j panels that every row wants whole */
    ms_partners *partners; /* from the first panel's row 0; the places are the sink's */
} band;

static int64_t centred_bytes(const ms_distance_kernels *kernels) {
    return (int64_t)MS_LONGEST_CHUNK * kernels->panel_rows * kernels->real_size + MS_STAGGER_BYTES;
}

void ms_plan_blocks(ms_distance_plan *plan) {
    ms_panel_plan *layout = &plan->panel;
    const ms_metric *metric = &plan->metric;
    const int64_t rows = layout->band_panels * plan->kernels->panel_rows;
    const int64_t totals =
        rows * layout->block_panels * plan->kernels->panel_rows * plan->kernels->real_size;
    const bool folds = !metric->by_strips && !ms_term_is_max(metric->term) &&
                       metric->columns > (int64_t)metric->chunk * (MS_CHUNKS_PER_FOLD + 1);
    int64_t *bytes = &plan->scratch_bytes;
    *bytes = 0;
    ms_reserve(bytes, totals);
    layout->folded = folds ? ms_reserve(bytes, totals) : 0;
    layout->centred = ms_reserve(bytes, ms_may_use_gram(plan) ? (layout->band_panels + 1) *
                                                                    centred_bytes(plan->kernels)
                                                              : 0);
    layout->partners = ms_reserve(bytes, rows * (int64_t)sizeof(ms_partners));
    layout->handed = ms_reserve(bytes, rows * (int64_t)sizeof(ms_partners));
    if (layout->streams)
        layout->b =
            ms_plan_packing(plan, bytes, layout->block_panels * plan->kernels->panel_rows, true);
}

/* Points `chunk` at a panel from `column` on. Centred, that is copy `slot`, made now if `fresh`. */
MS_INLINE void aim_chunk(const band *work, ms_columns *chunk, const ms_panel *panel, int64_t column,
                         int64_t slot, bool fresh) {
    const ms_distance_kernels *kernels = work->run->plan->kernels;
    *chunk = (ms_columns){(char *)panel->values + column * panel->step * kernels->real_size,
                          panel->step};
    if (!work->centred)
        return;
    char *copy = work->centred + slot * centred_bytes(kernels);
    if (fresh)
        kernels->centre(&work->square, column, *chunk, copy);
    *chunk = (ms_columns){copy, kernels->panel_rows};
}

MS_INLINE ms_panel j_panel(const band *work, midspan_range panels, int64_t j) {
    const ms_distance_plan *plan = work->run->plan;
    const bool streams = plan->panel.streams;
    return ms_panel_at(plan->kernels, &plan->panel.b,
                       streams ? work->scratch : work->run->workspace, streams ? panels.start : 0,
                       j);
}

static void add_chunk(band *work, midspan_range panels, int64_t column, int64_t chunks) {
    const ms_distance_run *run = work->run;
    const ms_panel_plan *layout = &run->plan->panel;
    const ms_distance_kernels *kernels = run->plan->kernels;
    const int64_t side = kernels->panel_rows;
    const int64_t side_bytes = side * kernels->real_size;
    ms_square *square = &work->square;
    const bool folds =
        layout->folded && chunks > 0 && (square->last || chunks % MS_CHUNKS_PER_FOLD == 0);
    for (int64_t j = panels.start, aimed = -1, centred = 0; j < panels.stop; j++) {
        square->j = j_panel(work, panels, j);
        aim_chunk(work, &square->j_chunk, &square->j, column, 0, true);
        square->ragged = j < work->inner.start || j >= work->inner.stop;
        const int64_t end =
            run->pairs->upper ? ms_min(work->panels.stop, j + 1) : work->panels.stop;
        for (int64_t i = work->panels.start, n = 0; i < end; i++, n++) {
            if (i != aimed) {
                square->i = ms_panel_at(kernels, &layout->a, run->workspace, 0, aimed = i);
                aim_chunk(work, &square->i_chunk, &square->i, column, n + 1, i >= centred);
                square->partners = work->partners + n * side;
                square->begin = ms_max(work->rows.start - i * side, 0);
                square->end = ms_min(work->rows.stop - i * side, side);
            }
            square->totals = work->scratch + (n * square->pitch + j - panels.start) * side_bytes;
            if (folds)
                kernels->fold_square(square, (char *)square->totals + layout->folded,
                                     chunks == MS_CHUNKS_PER_FOLD);
            kernels->add_square(square);
            square->ahead += (uintptr_t)square->ahead_bytes;
        }
        centred = end;
    }
}

static void hand_over(const band *work, midspan_range panels) {
    const ms_distance_plan *plan = work->run->plan;
    const int64_t side = plan->kernels->panel_rows;
    const int64_t skipped = work->rows.start - work->panels.start * side;
    const int64_t rows = work->rows.stop - work->rows.start;
    const int64_t pitch = work->square.pitch;
    const ms_partners *all = work->partners + skipped;
    ms_partners *handed = (ms_partners *)(work->scratch + plan->panel.handed);
    for (int64_t r = 0; r < rows; r++)
        handed[r] = (ms_partners){ms_max(all[r].begin, panels.start * side),
                                  ms_min(all[r].end, panels.stop * side),
                                  (skipped + r) * pitch - panels.start * side};
    work->run->sink->take(work->run->sink,
                          &(ms_block){plan->kernels, work->worker, work->rows.start, rows, handed,
                                      work->scratch, pitch});
}

/* Finishes and hands over the panels from the first on that need no packing; returns the next. */
static int64_t run_unpacked(band *work, midspan_range panels) {
    const ms_distance_kernels *kernels = work->run->plan->kernels;
    const int64_t side = kernels->panel_rows;
    const int64_t full = ms_min(panels.stop, work->job.b->rows / side);
    ms_square *square = &work->square;
    square->pitch = (panels.stop - panels.start) * side;
    square->i = ms_panel_at(kernels, &work->run->plan->panel.a, work->run->workspace, 0, 0);
    int64_t j = panels.start;
    for (; j < full; j++) {
        square->j.first_row = j * side;
        square->totals = work->scratch + (j - panels.start) * side * kernels->real_size;
        if (!kernels->find_unpacked(square))
            break;
    }
    if (j > panels.start)
        hand_over(work, (midspan_range){panels.start, j});
    return j;
}

/* What a block's totals do: become the join of all the stored segments, or are stored as one. */
typedef enum segment_move { JOIN_ALL, STORE, STORE_WITH_FOLDED } segment_move;

static void move_segments(const band *work, midspan_range panels, segment_move move) {
    const ms_distance_plan *plan = work->run->plan;
    const ms_panel_plan *layout = &plan->panel;
    const int64_t side = plan->kernels->panel_rows;
    const int64_t side_bytes = side * plan->kernels->real_size;
    for (int64_t row = work->rows.start; row < work->rows.stop; row++) {
        const int64_t i = row / side;
        const bool upper = work->run->pairs->upper;
        for (int64_t j = ms_max(panels.start, upper ? i : 0); j < panels.stop; j++) {
            const int64_t square = upper ? j * (j + 1) / 2 + i : i * layout->j_panels + j;
            char *stored = work->run->workspace + layout->segment_totals +
                           (square * side + row % side) * layout->segments * side_bytes;
            char *totals =
                work->scratch + (j - panels.start) * side_bytes +
                (row - work->panels.start * side) * work->square.pitch * plan->kernels->real_size;
            if (move != JOIN_ALL)
                plan->kernels->join(plan->metric.term, stored + work->segment * side_bytes, totals,
                                    layout->folded, move == STORE ? 1 : 2);
            else
                plan->kernels->join(plan->metric.term, totals, stored, side_bytes,
                                    layout->segments);
        }
    }
}

/* False unless the block's results are then complete. */
static bool add_chunks(band *work, midspan_range panels) {
    const ms_panel_plan *layout = &work->run->plan->panel;
    const ms_metric *metric = work->job.metric;
    const int64_t chunk = metric->by_strips ? metric->columns : metric->chunk;
    const bool finishes = work->segment == layout->segments;
    const bool joins = finishes && layout->segments > 0;
    midspan_range columns = {0, metric->columns};
    if (layout->segments > 0) {
        const int64_t chunks = (metric->columns - 1) / chunk;
        columns.start = chunks * work->segment / layout->segments * chunk;
        if (!finishes)
            columns.stop = chunks * (work->segment + 1) / layout->segments * chunk;
    }
    if (joins)
        move_segments(work, panels, JOIN_ALL);
    ms_square *square = &work->square;
    int64_t chunks = 0;
    for (int64_t column = columns.start; column < columns.stop; column += chunk, chunks++) {
        if (ms_cancelled_at(work->job.cancel, chunks, 4))
            return false;
        square->columns = ms_min(chunk, columns.stop - column);
        square->first = chunks == 0 && !joins;
        square->last = column + chunk >= metric->columns;
        add_chunk(work, panels, column, chunks);
    }
    if (!finishes)
        move_segments(work, panels,
                      layout->folded && chunks > MS_CHUNKS_PER_FOLD ? STORE_WITH_FOLDED : STORE);
    return finishes;
}

static void run_block(band *work, midspan_range panels, char *lent) {
    const ms_distance_plan *plan = work->run->plan;
    const ms_metric *metric = &plan->metric;
    ms_square *square = &work->square;
    bool tame = work->tame;
    for (int64_t j = panels.start; plan->panel.streams && j < panels.stop; j++) {
        const ms_panel panel = j_panel(work, panels, j);
        tame &= ms_pack(plan->kernels, &work->job, square->gram, work->job.b, &panel);
    }
    square->term = square->gram        ? metric->gram_term
                   : metric->by_strips ? MS_TERM_NONE
                   : tame              ? metric->tame_term
                                       : metric->term;
    square->tame = tame && metric->least_tame > 0;
    square->pitch = (panels.stop - panels.start) * plan->kernels->panel_rows;
    square->results = lent;
    for (int64_t at = 0; metric->columns == 0 && at < plan->panel.centred;
         at += plan->kernels->real_size)
        ms_store_real(work->scratch + at, metric->wide ? MIDSPAN_FLOAT64 : MIDSPAN_FLOAT32,
                      metric->of_no_columns);
    if (add_chunks(work, panels) && !lent)
        hand_over(work, panels);
}

static void list_partners(band *work) {
    const ms_pairs pairs = *work->run->pairs;
    const int64_t side = work->run->plan->kernels->panel_rows;
    const midspan_range rows = work->rows;
    ms_partners *first = work->partners + (rows.start - work->panels.start * side);
    ms_partners *last = first + (rows.stop - rows.start - 1);
    memset(work->partners, 0,
           (size_t)((work->panels.stop - work->panels.start) * side) * sizeof *first);
    for (int64_t i = rows.start; i < rows.stop; i++)
        first[i - rows.start] = ms_all_partners(&pairs, i);
    *first = ms_wanted_partners(&pairs, rows.start);
    *last = ms_wanted_partners(&pairs, rows.stop - 1);
    work->inner =
        (midspan_range){ms_ceil_div(ms_max(first->begin, last->begin), side), last->end / side};
}

/* Shares the rows from a j panel on among the next block's squares, if they lie close together. */
static void aim_ahead(band *work, int64_t panel) {
    const ms_distance_plan *plan = work->run->plan;
    const ms_points *b = work->job.b;
    const int64_t side = plan->kernels->panel_rows;
    if (b->row_stride <= 0 || b->row_stride / 2 > b->columns * plan->kernels->real_size)
        return;
    work->square.ahead = (uintptr_t)b->data + (uintptr_t)(panel * side) * (uintptr_t)b->row_stride;
    work->square.ahead_bytes = side * b->row_stride /
                               ((work->panels.stop - work->panels.start) *
                                ms_ceil_div(plan->metric.columns, plan->metric.chunk));
}

/* Only the inner panels can go to lent rows, as tiles write whole vectors of whole rows. */
static void run_block_in_parts(band *work, midspan_range panels, char *lent) {
    if (work->run->plan->panel.unpacked) {
        for (int64_t j = panels.start;
             (j = run_unpacked(work, (midspan_range){j, panels.stop})) < panels.stop; j++)
            run_block(work, (midspan_range){j, j + 1}, NULL);
        return;
    }
    const int64_t inner =
        lent ? ms_clamp(work->inner.start, panels.start, panels.stop) : panels.stop;
    const int64_t cuts[] = {panels.start, inner, ms_clamp(work->inner.stop, inner, panels.stop),
                            panels.stop};
    for (int part = 0; part < 3; part++)
        if (cuts[part] < cuts[part + 1])
            run_block(work, (midspan_range){cuts[part], cuts[part + 1]}, part == 1 ? lent : NULL);
}

/* The block after this one, in the order that the sink wants; after the last, `blocks`. */
static int64_t next_block(const ms_sink *sink, int64_t block, int64_t blocks) {
    if (!sink->scattered)
        return block + 1;
    const int64_t steps = ms_power_of_two_from(blocks);
    for (int64_t step = ms_scattered(block, steps) + 1; step < steps; step++)
        if (ms_scattered(step, steps) < blocks)
            return ms_scattered(step, steps);
    return blocks;
}

void ms_run_blocks(const ms_distance_run *run, bool tame, const ms_gram *gram, midspan_range rows,
                   midspan_range panels, int64_t segment, int worker) {
    const ms_panel_plan *layout = &run->plan->panel;
    const ms_sink *sink = run->sink;
    const int64_t side = run->plan->kernels->panel_rows;
    band work; /* set piece by piece: clearing it would show in the smallest calls */
    work.run = run;
    work.job = ms_operands_of(run, worker);
    work.square.job = &work.job;
    work.square.gram = gram;
    work.square.ahead = 0;
    work.square.ahead_bytes = 0;
    work.tame = tame;
    work.segment = segment;
    work.worker = worker;
    work.scratch = ms_scratch_of(run, worker);
    work.rows = rows;
    work.panels = (midspan_range){rows.start / side, ms_ceil_div(rows.stop, side)};
    MS_ASSERT(rows.start < rows.stop &&
              work.panels.stop - work.panels.start <= layout->band_panels);
    work.partners = (ms_partners *)(work.scratch + layout->partners);
    work.centred =
        ms_centres_chunks(&run->plan->metric, gram) ? work.scratch + layout->centred : NULL;
    list_partners(&work);
    const bool borrows = sink->lent && work.job.a->columns > 0 && rows.start % side == 0 &&
                         rows.stop % side == 0 && work.inner.start < work.inner.stop;
    for (int64_t i = rows.start; borrows && i < rows.stop; i++)
        work.partners[i - rows.start].place = sink->place(sink, i);
    const int64_t width = layout->block_panels;
    const int64_t blocks = ms_ceil_div(panels.stop - panels.start, width);
    /* Subnormal values can make a span a hundred times slower than planned. */
    for (int64_t block = 0; block < blocks && !(block > 0 && ms_cancelled(work.job.cancel));) {
        const int64_t begin = panels.start + block * width;
        block = next_block(sink, block, blocks);
        if (layout->streams && !layout->unpacked)
            aim_ahead(&work, panels.start + block * width);
        run_block_in_parts(&work, (midspan_range){begin, ms_min(begin + width, panels.stop)},
                           borrows ? sink->lent : NULL);
    }
}
