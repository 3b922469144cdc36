/* The stream regime: all threads pass over a batch of long slices together. They feed the search,
 * and then hunt for the positions of the keys that it found. */
#include <string.h>

#include "select/result.h"
#include "select/stream.h"

enum {
    SAMPLES_PER_TASK = 512,
    FEWEST_SAMPLES_PER_TASK = 256, /* of each slice in a group; 64 took a twentieth longer */
    MANY_THREADS = 8,
    /* Shorter runs of a slice are copied together, as screening one has a fixed cost. */
    SHORTEST_LINE = 512,
    /* Beyond this, one transposed copy serves all the bands more cheaply than a pass for each. */
    MOST_COLUMN_BANDS = 4,
};

static const double HUNT_SHARE = 0.4; /* of the time, if there are indices */

typedef struct batch {
    ms_walk walk; /* in the order of memory */
    ms_tile tile; /* the same slices in the plan's order */
    ms_search search;
    ms_hunt *hunts;
    bool deviating; /* in the second search of a MAD */
} batch;

/* ---- Feeding the search ---- */

/* Makes a loaded row into the keys that are searched. */
static ms_gaps prepare_row(const batch *run, const ms_key_rows *block, int64_t row, int64_t slice) {
    const ms_gaps gaps = ms_order_gaps(run->walk.source, block, row);
    if (run->deviating)
        ms_deviate(run->walk.source, block, row, run->hunts[slice].middles);
    return gaps;
}

/* A walk over the strata of the sample. */
static ms_walk sampling(const batch *run) {
    ms_walk walk = run->walk;
    walk.length = run->search.plan->sample;
    walk.cut.block = ms_min(MS_SCATTERED_KEYS, walk.cut.block);
    walk.cut.chunk = ms_max(SAMPLES_PER_TASK / walk.cut.group, FEWEST_SAMPLES_PER_TASK);
    return walk;
}

static void sample_task(void *context, int64_t task, int worker) {
    const batch *run = context;
    const ms_walk walk = sampling(run);
    const int size = walk.source->type.size;
    ms_piece part = ms_piece_of(&walk, task, worker);
    part.block.rows = 1;
    while (ms_next_block(&walk, &part)) {
        ms_scatter scatter;
        ms_scatter_sample(&scatter, walk.source, part.start, part.block.count,
                          walk.job->plan->stream.stratum);
        for (int64_t i = 0; i < part.slices; i++) {
            const int64_t slice = part.first_slice + i;
            const ms_place place = ms_advance(part.place, walk.tile.step, i);
            ms_load_scattered(walk.source, &walk.job->inputs, &place, &scatter, &part.block);
            ms_search_sampled_gaps(&run->search, slice, prepare_row(run, &part.block, 0, slice));
            memcpy(ms_sample_of(&run->search, slice) + part.start * size, part.block.keys,
                   (size_t)(part.block.count * size));
        }
    }
}

static void draw_sample(void *context) {
    const ms_walk walk = sampling(context);
    ms_parallel(walk.job->team, ms_pieces_in(&walk), sample_task, context);
}

static bool screens_columns(const batch *run, const ms_piece *part) {
    const ms_key_type *type = run->search.type;
    return run->walk.job->plan->stream.columns && part->slices >= type->kernels->lanes &&
           run->search.bands <= MOST_COLUMN_BANDS &&
           (!run->deviating || (type->format.infinity && type->size >= (int)sizeof(float)));
}

static void pass_over_columns(const batch *run, ms_piece part, int64_t band) {
    const ms_walk *walk = &run->walk;
    const ms_search *search = &run->search;
    const int64_t step = walk->source->layout.reduced.axis[0].step.x;
    ms_screened_column *columns =
        (ms_screened_column *)(part.block.keys + walk->job->plan->stream.columns);
    bool wanted = false;
    for (int64_t i = 0; i < part.slices; i++) {
        columns[i] = (ms_screened_column){0};
        wanted |= ms_search_bracket(search, part.first_slice + i, band, &columns[i].range);
        if (run->deviating)
            columns[i].middles = run->hunts[part.first_slice + i].middles;
    }
    ms_column_lists lists = {columns, part.block.keys, walk->cut.pitch, walk->cut.block,
                             .deviations = run->deviating};
    while (wanted && part.start < part.end && !ms_cancelled(part.cancel)) {
        const ms_matrix rows = {walk->job->inputs.x + part.place.x + part.start * step,
                                part.end - part.start, part.slices, step, walk->tile.step.x};
        part.start += search->type->kernels->screen_columns(&rows, &search->type->format, &lists);
        part.block.has_nan = lists.has_nan;
        for (int64_t i = 0; i < part.slices; i++) {
            const int64_t slice = part.first_slice + i;
            part.block.count = columns[i].census.inside;
            const ms_gaps gaps = prepare_row(run, &part.block, i, slice);
            if (band == 0)
                ms_search_count_gaps(search, slice, gaps);
            ms_search_hand_in(search, slice, band, columns[i].census,
                              ms_keys_of(walk->source, &part.block, i));
            columns[i].census = (ms_census){0, 0};
        }
    }
}

static void pass_task(void *context, int64_t task, int worker) {
    const batch *run = context;
    const ms_walk *walk = &run->walk;
    const ms_search *search = &run->search;
    const ms_key_type *type = search->type;
    ms_piece part = ms_piece_of(walk, task, worker);
    if (screens_columns(run, &part)) {
        for (int64_t band = 0; band < search->bands; band++)
            pass_over_columns(run, part, band);
        return;
    }
    const ms_axes *reduced = &walk->source->layout.reduced;
    const ms_axis *line = ms_innermost(reduced);
    const bool in_place = part.slices == 1 && !run->deviating && ms_is_plain(walk->source) &&
                          line->step.x == type->size && line->length >= SHORTEST_LINE;
    bool done = true;
    for (int64_t i = 0; done && i < part.slices; i++)
        done = ms_search_done(search, part.first_slice + i);
    while (!done && ms_next_block(walk, &part)) {
        /* After a block with a NaN, expect another. */
        if (in_place && !part.block.has_nan) {
            part.block.count = ms_min(part.block.count, line->length - part.start % line->length);
            const char *elements =
                walk->job->inputs.x + part.place.x + ms_offset_of(reduced, part.start);
            if (ms_search_push(search, worker, part.first_slice, elements, part.block.count,
                               &type->format))
                continue;
        }
        ms_load_block(walk, &part);
        for (int64_t i = 0; i < part.slices; i++) {
            const int64_t slice = part.first_slice + i;
            ms_search_count_gaps(search, slice, prepare_row(run, &part.block, i, slice));
            ms_search_push(search, worker, slice, ms_keys_of(walk->source, &part.block, i),
                           part.block.count, &ms_already_keys);
        }
    }
    ms_search_flush(search, worker);
}

static void pass(void *context) {
    const batch *run = context;
    ms_parallel(run->search.team, ms_pieces_in(&run->walk), pass_task, context);
}

/* ---- Results ---- */

static bool find_positions(const batch *run) {
    ms_walk walk = run->walk;
    const ms_select_plan *plan = walk.job->plan;
    walk.source = &plan->source;
    walk.tile = run->tile;
    bool needed = false;
    for (int64_t i = 0; i < walk.tile.slices; i++) {
        const ms_found found = ms_search_result(&run->search, i);
        const bool wanted = ms_needs_position(plan, found.keys.lower);
        run->hunts[i].position = wanted ? INT64_MAX : -1;
        run->hunts[i].key = found.keys.lower;
        run->hunts[i].skip = plan->question.stable ? found.earlier_ties : 0;
        needed |= wanted;
    }
    return !needed || ms_hunt_positions(walk, run->hunts);
}

static void store_rank(void *context, int64_t slice, int64_t which, ms_key_pair keys,
                       double fraction) {
    const batch *run = context;
    const ms_place place = ms_advance(run->tile.start, run->tile.step, slice);
    ms_store_result(run->walk.job, &place, which, &(ms_answer){keys, fraction, .position = -1});
}

static void store_slice(const batch *run, int64_t slice) {
    const ms_place place = ms_advance(run->tile.start, run->tile.step, slice);
    const ms_hunt *hunted = &run->hunts[slice];
    const ms_found found = ms_search_result(&run->search, slice);
    const int64_t ranks = run->search.question->ranks;
    if (ranks == 1)
        ms_store_result(
            run->walk.job, &place, 0,
            &(ms_answer){found.keys, found.fraction, hunted->position, hunted->middles});
    if (run->search.starts[run->search.bands] == ranks)
        ms_store_count(run->walk.job, &place, found.kept);
}

static bool run_batch(batch *run, double start, double share) {
    ms_search *search = &run->search;
    const ms_question *question = search->question;
    const double first_share = question->deviations ? 0.5 : question->indexed ? 1 - HUNT_SHARE : 1;
    const double keys_found = start + share * first_share;
    run->deviating = false;
    if (!ms_run_search(search, start, keys_found))
        return false;
    for (int64_t i = 0; i < search->slices; i++)
        run->hunts[i].middles = ms_search_result(search, i).keys;
    run->deviating = question->deviations;
    if (run->deviating && !ms_run_search(search, keys_found, start + share))
        return false;
    ms_team_stage(search->team, keys_found, start + share);
    if (!find_positions(run))
        return false;
    for (int64_t i = 0; i < search->slices; i++)
        store_slice(run, i);
    return true;
}

static int64_t usual_index(const ms_search *search, int64_t which) {
    return ms_rank_among(search->question, search->context, which, search->question->length).index;
}

/* Fills the search's bands with the ranks from `first`, and returns the first that is left. */
static int64_t choose_bands(ms_search *search, const ms_stream_plan *stream, int64_t first) {
    const ms_question *question = search->question;
    for (search->bands = 0; search->bands < stream->search.bands && first < question->ranks;) {
        search->starts[search->bands++] = first;
        const int64_t highest = usual_index(search, first) + stream->band;
        for (first++; first < question->ranks && usual_index(search, first) <= highest;)
            first++;
    }
    const int64_t span = usual_index(search, first - 1) - usual_index(search, search->starts[0]);
    search->narrow = span < question->length / 3;
    return search->starts[search->bands] = first;
}

/* Indices fix the order of the plan's axes, but the search may take the keys in any. */
static const ms_source *source_to_search(const ms_select_job *job) {
    if (!job->plan->question.indexed)
        return &job->plan->source;
    ms_source *source = &ms_views_of(job)->searched;
    *source = job->plan->source;
    ms_order_by_memory(&source->layout);
    return source;
}

static void touch_task(void *context, int64_t task, int worker) {
    const ms_select_job *job = context;
    (void)worker;
    job->workspace[ms_min(job->plan->scratch + task * MS_HUGE_PAGE, job->plan->stream.positions)] =
        0;
}

/* The system takes up to half a millisecond to clear a fresh huge page. Many threads had better
 * wait for all of them at once than for one in each stage. */
static void touch_workspace(ms_select_job *job) {
    const int64_t bytes = job->plan->stream.positions - job->plan->scratch;
    if (job->team->threads >= MANY_THREADS && bytes > MS_HUGE_PAGE)
        ms_parallel(job->team, ms_ceil_div(bytes, MS_HUGE_PAGE) + 1, touch_task, job);
}

static void run_stream(ms_select_job *job) {
    const ms_select_plan *plan = job->plan;
    const ms_stream_plan *stream = &plan->stream;
    const int64_t ranks = plan->question.ranks;
    batch run = {
        .walk = {job, source_to_search(job), .length = plan->question.length, .cut = stream->cut},
        .search = {&stream->search, &plan->source.type, &plan->question, job->context,
                   job->workspace, job->team, .sample = draw_sample, .pass = pass,
                   .found = store_rank, .source = &run},
        .hunts = (ms_hunt *)(job->workspace + stream->positions)};
    double start = job->team->stage_start;
    const double share = (job->team->stage_end - start) / (double)plan->tiles.count / (double)ranks;
    ms_team_stage(job->team, start, start);
    touch_workspace(job);
    bool binned = stream->bins.count > 0;
    for (int64_t number = 0; number < plan->tiles.count; number++) {
        run.tile =
            ms_tile_at(&plan->source.layout, &plan->tiles, ms_begin_tiles(job, number, 0).start);
        run.walk.tile = ms_tile_at(&run.walk.source->layout, &plan->tiles, number);
        run.search.slices = run.tile.slices;
        const double each = share * (double)ranks / (double)run.tile.slices;
        for (int64_t i = 0; binned && i < run.tile.slices; i++)
            binned = ms_select_by_bins(job, ms_advance(run.tile.start, run.tile.step, i),
                                       start + each * (double)i, start + each * (double)(i + 1));
        start += binned ? share * (double)ranks : 0;
        for (int64_t first = 0, end; !binned && first < ranks; first = end) {
            end = choose_bands(&run.search, stream, first);
            if (!run_batch(&run, start, share * (double)(end - first)))
                return;
            start += share * (double)(end - first);
        }
    }
}

const ms_select_method ms_select_stream = {NULL, NULL, ms_plan_stream, run_stream};
