/* The stream regime: all threads pass over a batch of long slices together. They feed the search,
 * and then hunt for the positions of the keys that it found. */
#include <string.h>

#include "select/result.h"
#include "select/stream.h"

enum { SAMPLES_PER_TASK = 2048 };

static const double HUNT_SHARE = 0.4; /* of the time, if there are indices */

/* ---- Walking a batch ---- */

typedef struct batch {
    const ms_select_job *job;
    const ms_select_plan *plan;
    ms_search search;
    ms_tile tile;
    int64_t groups;
    int64_t chunks;
    ms_hunt *hunts;
    bool deviating;   /* in the second search of a MAD */
    int64_t *matches; /* for stable ties: how often each slice's key occurs in each chunk */
} batch;

/* A task's group of slices, and the block of its chunk that is in hand. */
typedef struct piece {
    int64_t chunk;
    int64_t first_slice;
    int64_t slices;
    ms_place place;
    int64_t start;
    int64_t end; /* of the chunk */
    ms_key_rows block;
    ms_cancel cancel;
} piece;

/* Tasks go across the slices first, which is the order of memory where slices interleave. */
static piece piece_of(const batch *run, int64_t task, int worker, int64_t chunk, int64_t length) {
    const int64_t first = task % run->groups * run->plan->group;
    const int64_t start = task / run->groups * chunk;
    return (piece){
        .chunk = task / run->groups,
        .first_slice = first,
        .slices = ms_min(run->plan->group, run->tile.slices - first),
        .place = ms_advance(run->tile.start, run->tile.step, first),
        .start = start,
        .end = start + ms_min(chunk, length - start),
        .block = {ms_worker_scratch(run->job, worker), run->plan->group, .pitch = run->plan->pitch},
        .cancel = ms_team_cancel(run->job->team, worker)};
}

static piece chunk_of(const batch *run, int64_t task, int worker) {
    return piece_of(run, task, worker, run->plan->stream.chunk, run->plan->question.length);
}

static bool next_block(piece *part, int64_t block) {
    part->start += part->block.count;
    part->block.count = ms_min(block, part->end - part->start);
    return part->block.count > 0 && !ms_cancelled(part->cancel);
}

static void load_block(const batch *run, piece *part) {
    ms_load_slices(&run->plan->source, &run->job->inputs, &part->place, part->slices, part->start,
                   &part->block);
}

/* ---- Feeding the search ---- */

/* Makes a loaded row into the keys that are searched. */
static ms_gaps prepare_row(const batch *run, const ms_key_rows *block, int64_t row, int64_t slice) {
    const ms_gaps gaps = ms_order_gaps(&run->plan->source, block, row);
    if (run->deviating)
        ms_deviate(&run->plan->source, block, row, run->hunts[slice].middles);
    return gaps;
}

static void sample_task(void *context, int64_t task, int worker) {
    const batch *run = context;
    const ms_stream_plan *stream = &run->plan->stream;
    const ms_source *source = &run->plan->source;
    const int size = source->type.size;
    piece part = piece_of(run, task, worker, SAMPLES_PER_TASK, stream->search.sample);
    part.block.rows = 1;
    while (next_block(&part, ms_min(MS_SCATTERED_KEYS, stream->search.block))) {
        ms_scatter scatter;
        ms_scatter_sample(&scatter, source, part.start, part.block.count, stream->stratum);
        for (int64_t i = 0; i < part.slices; i++) {
            const int64_t slice = part.first_slice + i;
            const ms_place place = ms_advance(part.place, run->tile.step, i);
            ms_load_scattered(source, &run->job->inputs, &place, &scatter, &part.block);
            ms_search_sampled_gaps(&run->search, slice, prepare_row(run, &part.block, 0, slice));
            memcpy(ms_sample_of(&run->search, slice) + part.start * size, part.block.keys,
                   (size_t)(part.block.count * size));
        }
    }
}

static void draw_sample(void *context) {
    const batch *run = context;
    const int64_t parts = ms_ceil_div(run->plan->stream.search.sample, SAMPLES_PER_TASK);
    ms_parallel(run->job->team, run->groups * parts, sample_task, context);
}

static void pass_task(void *context, int64_t task, int worker) {
    const batch *run = context;
    const ms_search *search = &run->search;
    const ms_key_type *type = search->type;
    piece part = chunk_of(run, task, worker);
    const bool in_place =
        part.slices == 1 && !run->deviating && ms_reads_in_place(&run->plan->source);
    bool done = true;
    for (int64_t i = 0; done && i < part.slices; i++)
        done = ms_search_done(search, part.first_slice + i);
    while (!done && next_block(&part, search->plan->block)) {
        /* After a block with a NaN, expect another. */
        if (in_place && !part.block.has_nan &&
            ms_search_push(search, worker, part.first_slice,
                           run->job->inputs.x + part.place.x + part.start * type->size,
                           part.block.count, &type->format))
            continue;
        load_block(run, &part);
        for (int64_t i = 0; i < part.slices; i++) {
            const int64_t slice = part.first_slice + i;
            ms_search_count_gaps(search, slice, prepare_row(run, &part.block, i, slice));
            ms_search_push(search, worker, slice, ms_keys_of(&run->plan->source, &part.block, i),
                           part.block.count, &ms_already_keys);
        }
    }
    ms_search_flush(search, worker);
}

static void pass(void *context) {
    const batch *run = context;
    ms_parallel(run->job->team, run->groups * run->chunks, pass_task, context);
}

/* ---- Positions ---- */

static int64_t key_of(const batch *run, int64_t slice) {
    return ms_search_result(&run->search, slice).keys.lower;
}

/* One slice of the loaded block, in which no left-out place has the key that is wanted. */
static const char *hunted_row(const batch *run, const piece *part, int64_t number) {
    const ms_source *source = &run->plan->source;
    const int64_t key = key_of(run, part->first_slice + number);
    ms_order_gaps(source, &part->block, number);
    if (key == ms_largest_key(source->type.size))
        ms_leave_out(source, &part->block, number, ~key);
    return ms_keys_of(source, &part->block, number);
}

static void count_matches_task(void *context, int64_t task, int worker) {
    const batch *run = context;
    piece part = chunk_of(run, task, worker);
    int64_t *matches = run->matches + part.chunk * run->tile.slices + part.first_slice;
    for (int64_t i = 0; i < part.slices; i++)
        matches[i] = 0;
    while (next_block(&part, run->search.plan->block)) {
        load_block(run, &part);
        for (int64_t i = 0; i < part.slices; i++)
            matches[i] += run->search.type->kernels->count_equal(
                hunted_row(run, &part, i), part.block.count, key_of(run, part.first_slice + i));
    }
}

/* Narrows the hunt for a stable index to the chunk that holds it. */
static void choose_chunk(const batch *run, int64_t slice) {
    ms_hunt *next = &run->hunts[slice];
    next->skip = ms_search_result(&run->search, slice).earlier_ties;
    next->only_chunk = 0;
    for (const int64_t *matches = run->matches + slice;
         next->only_chunk < run->chunks - 1 && next->skip >= *matches; next->only_chunk++) {
        next->skip -= *matches;
        matches += run->tile.slices;
    }
}

static bool is_hunting(const ms_hunt *next, const piece *part) {
    return part->start < next->position &&
           (next->only_chunk < 0 || next->only_chunk == part->chunk);
}

static void hunt_task(void *context, int64_t task, int worker) {
    const batch *run = context;
    piece part = chunk_of(run, task, worker);
    for (bool loaded = true; loaded && next_block(&part, run->search.plan->block);) {
        loaded = false;
        for (int64_t i = 0; i < part.slices; i++) {
            ms_hunt *next = &run->hunts[part.first_slice + i];
            if (!is_hunting(next, &part))
                continue;
            if (!loaded)
                load_block(run, &part);
            loaded = true;
            const int64_t found = run->search.type->kernels->find(
                hunted_row(run, &part, i), part.block.count, key_of(run, part.first_slice + i),
                next->only_chunk < 0 ? &(int64_t){0} : &next->skip);
            if (found >= 0)
                ms_lower_to(&next->position, part.start + found);
        }
    }
}

static bool find_positions(batch *run) {
    const bool stable = run->plan->question.stable;
    const int64_t tasks = run->groups * run->chunks;
    if (stable && !ms_parallel(run->job->team, tasks, count_matches_task, run))
        return false;
    bool needed = false;
    for (int64_t i = 0; i < run->tile.slices; i++) {
        /* The last position stands if the key is gone, as another thread wrote to the slice. */
        const bool wanted = ms_needs_position(run->plan, key_of(run, i));
        run->hunts[i] =
            (ms_hunt){wanted ? run->plan->question.length - 1 : -1, -1, 0, run->hunts[i].middles};
        if (stable)
            choose_chunk(run, i);
        needed |= wanted;
    }
    return !needed || ms_parallel(run->job->team, tasks, hunt_task, run);
}

static void store_rank(void *context, int64_t slice, int64_t which, ms_key_pair keys,
                       double fraction) {
    const batch *run = context;
    const ms_place place = ms_advance(run->tile.start, run->tile.step, slice);
    ms_store_result(run->job, &place, which, &(ms_answer){keys, fraction, .position = -1});
}

static void store_slice(const batch *run, int64_t slice) {
    const ms_place place = ms_advance(run->tile.start, run->tile.step, slice);
    const ms_hunt *hunted = &run->hunts[slice];
    const ms_found found = ms_search_result(&run->search, slice);
    const int64_t ranks = run->plan->question.ranks;
    if (ranks == 1)
        ms_store_result(
            run->job, &place, 0,
            &(ms_answer){found.keys, found.fraction, hunted->position, hunted->middles});
    if (run->search.starts[run->search.bands] == ranks)
        ms_store_count(run->job, &place, found.kept);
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

static void run_stream(ms_select_job *job) {
    const ms_select_plan *plan = job->plan;
    const ms_stream_plan *stream = &plan->stream;
    const int64_t ranks = plan->question.ranks;
    batch run = {.job = job,
                 .plan = plan,
                 .search = {&stream->search, &plan->source.type, &plan->question, job->context,
                            job->workspace, job->team, .sample = draw_sample, .pass = pass,
                            .found = store_rank, .source = &run},
                 .chunks = ms_ceil_div(plan->question.length, stream->chunk),
                 .hunts = (ms_hunt *)(job->workspace + stream->positions),
                 .matches = (int64_t *)(job->workspace + stream->matches)};
    double start = job->team->stage_start;
    const double share = (job->team->stage_end - start) / (double)plan->tiles.count / (double)ranks;
    for (int64_t number = 0; number < plan->tiles.count; number++) {
        run.tile =
            ms_tile_at(&plan->source.layout, &plan->tiles, ms_begin_tiles(job, number, 0).start);
        run.groups = ms_ceil_div(run.tile.slices, plan->group);
        run.search.slices = run.tile.slices;
        for (int64_t first = 0, end; first < ranks; first = end) {
            end = choose_bands(&run.search, stream, first);
            if (!run_batch(&run, start, share * (double)(end - first)))
                return;
            start += share * (double)(end - first);
        }
    }
}

const ms_select_method ms_select_stream = {NULL, NULL, ms_plan_stream, run_stream};
