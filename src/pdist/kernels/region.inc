/* A region of pairs, a block of columns at a time. */

typedef struct region_work {
    const ms_pdist_job *job;
    const ms_panels *panels;
    ms_region region;
    int64_t first_panel; /* of the i rows */
    int64_t end_panel;
    bool direct; /* tiles store to the output; else to `totals`, which is then copied */
    int64_t pitch;
    real *totals;  /* [row of the i panels][row of the j panels] */
    real *folded;  /* the same, for long rows */
    real *centred; /* one block of each i panel and of one j panel */
} region_work;

enum { CENTRED_PITCH = (size_t)MS_LONGEST_BLOCK * PANEL + MS_STAGGER_BYTES / sizeof(real) };

MS_INLINE real *centred_block(const region_work *work, int64_t i_panel) {
    return work->centred + (i_panel - work->first_panel + 1) * CENTRED_PITCH;
}

MS_INLINE bool needs_folds(const ms_norm *norm, int64_t columns) {
    return !ms_term_is_max(norm->term) && columns > (int64_t)norm->block * (MS_BLOCKS_PER_FOLD + 1);
}

static int64_t region_bytes(const ms_norm *norm, int64_t columns, bool gram, int64_t i_panels,
                            int64_t j_panels) {
    const int64_t totals = i_panels * j_panels * PANEL * PANEL;
    const int64_t centred = gram ? (i_panels + 1) * CENTRED_PITCH : 0;
    return (totals * (needs_folds(norm, columns) ? 2 : 1) + centred) * (int64_t)sizeof(real);
}

MS_INLINE int64_t total_offset(const region_work *work, int64_t i, int64_t j_panel) {
    return (i - work->first_panel * PANEL) * work->pitch + (j_panel - work->region.j_begin) * PANEL;
}

MS_INLINE void aim_block(const region_work *work, panel_block *block) {
    const ms_pdist_job *job = work->job;
    const int64_t i = block->i_panel * PANEL;
    block->first_row = ms_max(work->region.i_begin - i, 0);
    block->end_row = ms_min(work->region.i_end - i, PANEL);
    block->totals = work->totals + total_offset(work, i, block->j_panel);
    if (work->direct) {
        const int64_t entry = ms_pair_entry(job->x.rows, i, block->j_panel * PANEL);
        block->results = job->out.data + (entry - job->out.start) * job->out.stride;
        block->results_pitch = (job->x.rows - i - 2) * job->out.stride;
        block->shrink = job->out.stride;
    } else {
        block->results = (char *)block->totals;
        block->results_pitch = work->pitch * (int64_t)sizeof(real);
    }
}

static void add_region_block(const region_work *work, int64_t column, int64_t count) {
    const ms_panels *panels = work->panels;
    const int64_t columns = work->job->x.columns;
    const ms_packed *packed = &panels->packed;
    const ms_gram *centre = panels->gram && panels->gram->centred ? panels->gram : NULL;
    for (int64_t i = work->first_panel; centre && i < work->end_panel; i++)
        centre_columns(centred_block(work, i), panel_at(packed, i, column), centre, column, count);

    panel_block block = {.job = work->job,
                         .panels = panels,
                         .columns = count,
                         .pitch = work->pitch,
                         .first = column == 0,
                         .last = column + count == columns};
    for (int64_t j = work->region.j_begin; j < work->region.j_end; j++) {
        block.j_panel = j;
        block.j_values = panel_at(packed, j, column);
        if (centre)
            block.j_values = centre_columns(work->centred, block.j_values, centre, column, count);
        for (int64_t i = work->first_panel; i < work->end_panel && i <= j; i++) {
            block.i_panel = i;
            block.i_values =
                centre ? (packed_rows){centred_block(work, i), PANEL} : panel_at(packed, i, column);
            aim_block(work, &block);
            add_block(&block);
        }
    }
}

static void fold_region(const region_work *work, bool first, bool last) {
    for (int64_t i = work->region.i_begin; i < work->region.i_end; i++) {
        const int64_t end = total_offset(work, i, work->region.j_end);
        for (int64_t at = total_offset(work, i, ms_max(work->region.j_begin, i / PANEL)); at < end;
             at += LANES) {
            vreal folded = first ? (vreal){0} : vr_load(work->folded + at);
            vreal recent = vr_load(work->totals + at);
            fold(&folded, &recent);
            vr_store(work->folded + at, folded);
            vr_store(work->totals + at, last ? folded : recent);
        }
    }
}

static void add_region(const region_work *work) {
    const ms_norm *norm = work->job->norm;
    const int64_t columns = work->job->x.columns;
    for (int64_t column = 0, blocks = 0; column < columns; column += norm->block, blocks++) {
        if (ms_cancelled_at((ms_cancel){ms_cancelled_here, NULL}, blocks, 4))
            return;
        const bool last = column + norm->block >= columns;
        if (blocks > 0 && (last || blocks % MS_BLOCKS_PER_FOLD == 0) && needs_folds(norm, columns))
            fold_region(work, blocks == MS_BLOCKS_PER_FOLD, last);
        add_region_block(work, column, ms_min(norm->block, columns - column));
    }
}

static void scale_region(const region_work *work) {
    for (int64_t j = work->region.j_begin; j < work->region.j_end; j++)
        for (int64_t i = work->region.i_begin; i < work->region.i_end; i++) {
            const uint64_t lanes = wanted_lanes(work->job, i, j);
            if (lanes)
                scaled_distances(work->job, &work->panels->packed, i, j, lanes,
                                 (char *)(work->totals + total_offset(work, i, j)));
        }
}

static void store_region(const region_work *work) {
    for (int64_t i = work->region.i_begin; i < work->region.i_end; i++) {
        const partners j = partners_of(work->job, i, work->region.j_begin, work->region.j_end);
        if (j.begin < j.end)
            store_results(&work->job->out, j.entry_of_zero + j.begin,
                          work->totals + (total_offset(work, i, 0) + j.begin), j.end - j.begin);
    }
}

/* Closes the gaps between the rows of totals, in the output's type, which is never wider. */
static int64_t compact_region(const region_work *work) {
    ms_condensed dense = work->job->out;
    dense.data = (char *)work->totals;
    int64_t count = 0;
    for (int64_t i = work->region.i_begin; i < work->region.i_end; i++) {
        const partners j = partners_of(work->job, i, work->region.j_begin, work->region.j_end);
        if (j.begin >= j.end)
            continue;
        const int64_t from = total_offset(work, i, 0) + j.begin;
        if (from != count || dense.dtype != REAL_DTYPE)
            store_results(&dense, dense.start + count, work->totals + from, j.end - j.begin);
        count += j.end - j.begin;
    }
    return count;
}

static void run_part(region_work *work, int64_t j_begin, int64_t j_end, bool direct) {
    if (j_begin == j_end)
        return;
    work->region.j_begin = j_begin;
    work->region.j_end = j_end;
    work->pitch = (j_end - j_begin) * PANEL;
    work->direct = direct;
    if (work->job->norm->term == MS_TERM_SCALED_POWER)
        scale_region(work);
    else
        add_region(work);
    if (!direct && !work->job->sink)
        store_region(work);
}

/* Whether the output takes these rows' whole vectors as they are. */
MS_INLINE bool rows_can_be_direct(const ms_pdist_job *job, const ms_region *region) {
    return !job->sink && job->out.dtype == REAL_DTYPE && job->out.stride == sizeof(real) &&
           job->norm->term != MS_TERM_SCALED_POWER && region->i_begin % PANEL == 0 &&
           region->i_end % PANEL == 0 &&
           ms_row_start(job->x.rows, region->i_begin) >= job->out.start &&
           ms_row_start(job->x.rows, region->i_end) <= job->out.stop;
}

static int64_t run_region(const ms_pdist_job *job, const ms_panels *panels, const ms_region *region,
                          void *scratch) {
    region_work work = {.job = job,
                        .panels = panels,
                        .region = *region,
                        .first_panel = region->i_begin / PANEL,
                        .end_panel = ms_ceil_div(region->i_end, PANEL),
                        .totals = scratch};
    const int64_t totals =
        (work.end_panel - work.first_panel) * (region->j_end - region->j_begin) * PANEL * PANEL;
    work.folded = work.totals + totals;
    work.centred = work.folded + (needs_folds(job->norm, job->x.columns) ? totals : 0);

    /* Panels on the diagonal, and a last one that is partly padding, have lanes with no entry. */
    const int64_t inner_begin = ms_clamp(work.end_panel, region->j_begin, region->j_end);
    const int64_t inner_end = ms_clamp(job->x.rows / PANEL, inner_begin, region->j_end);
    if (inner_begin == inner_end || !rows_can_be_direct(job, region)) {
        run_part(&work, region->j_begin, region->j_end, false);
        return job->sink ? compact_region(&work) : 0;
    }
    run_part(&work, region->j_begin, inner_begin, false);
    run_part(&work, inner_begin, inner_end, true);
    run_part(&work, inner_end, region->j_end, false);
    return 0;
}
