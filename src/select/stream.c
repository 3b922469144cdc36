/* The stream regime: all threads pass over a batch of long slices together. They feed the search,
 * and then hunt for the positions of the keys that it found. */
#include <math.h>
#include <string.h>

#include "select/result.h"

enum {
    /* On 2^24 elements, blocks of 16 KiB were up to 20% quicker than blocks of 4. */
    BLOCK_BYTES = 16 << 10,
    GROUP_BLOCK_BYTES = 256 << 10,
    /* About a millisecond of work between the waits for all threads. */
    BATCH_BYTES = 32 << 20,
    PAGE_BYTES = 4096,
    MOST_AT_ONCE = 4096, /* ranks in all slices; their states take under a MiB */
    SMALLEST_SAMPLE = 2048,
    LARGEST_SAMPLE = 1 << 20,
    UNLUCKY_SAMPLE = 8,
};

static const float SIGMAS = 4.5F;     /* a miss once in 150000 slices */
static const double HUNT_SHARE = 0.4; /* of the time, if there are indices */

typedef struct hunt {
    _Atomic int64_t position; /* the least found so far; -1 if none is needed */
    int64_t only_chunk;       /* for stable ties, the chunk that holds the position; else -1 */
    int64_t skip;             /* the matches before it in that chunk */
    ms_key_pair middles;      /* for deviations */
} hunt;

/* A sample of about n^(2/3) / 2 for one rank balances its cache misses against the keys that are
 * kept: half or twice that was no quicker on 2^24 elements. Returns how many ranks the workspace
 * holds at once: each has its kept keys, and each thread two spare buffers. */
static int64_t plan_sample(ms_select_plan *plan) {
    ms_search_plan *search = &plan->stream.search;
    const int size = plan->source.type.size;
    const int64_t length = plan->question.length;
    const int64_t ranks = plan->question.ranks;
    int64_t budget =
        ms_max(MS_FREE_WORKSPACE, ms_select_elements(plan) / MS_INPUT_PER_WORKSPACE * size);
    const int64_t wanted = ms_clamp((int64_t)(pow((double)length * (double)ranks, 2.0 / 3) / 2),
                                    SMALLEST_SAMPLE, ms_min(LARGEST_SAMPLE, budget / 8 / size));
    plan->stream.stratum = ms_max(1, length / (plan->unlucky ? UNLUCKY_SAMPLE : wanted));
    *search = (ms_search_plan){.sample = length / plan->stream.stratum,
                               .sigmas = plan->unlucky ? 0 : SIGMAS,
                               .unlucky = plan->unlucky,
                               .threads = plan->threads};
    const int64_t expected =
        ms_bracket_width(search->sample, search->sigmas) * plan->stream.stratum;
    search->capacity = ms_max(ms_ceil_div(search->sample, ranks), expected + expected / 3);
    const int64_t kept = ms_row_pitch(plan, search->capacity) * size;
    const int64_t spare = ms_max(kept, ms_row_pitch(plan, search->sample) * size);
    budget -= spare - kept;
    return ms_clamp(
        ms_max(budget / (kept + 2 * spare), (budget - 2 * spare * plan->threads) / kept), 1,
        MOST_AT_ONCE);
}

/* How many slices are searched together. Interleaved ones span a page, so that a mapped file is
 * read once and in order. */
static int64_t batch_width(const ms_select_plan *plan, int64_t affordable) {
    const ms_axis *across = ms_innermost(&plan->source.layout.kept);
    const int64_t wanted = ms_max(plan->group > 1 ? PAGE_BYTES / across->step.x : 1,
                                  BATCH_BYTES / plan->source.type.size / plan->question.length);
    const int64_t width = ms_min(affordable, wanted);
    return width >= across->length || width < plan->group ? width : width - width % plan->group;
}

static void plan_stream(ms_select_plan *plan, midspan_plan *owner) {
    ms_stream_plan *stream = &plan->stream;
    const int size = plan->source.type.size;
    const int64_t length = plan->question.length;
    const int64_t at_once = plan_sample(plan);
    stream->search.ranks = ms_min(at_once, plan->question.ranks);
    ms_cut_tiles(plan, batch_width(plan, at_once / stream->search.ranks));
    const int64_t batch = stream->search.slices = plan->tiles.width;
    plan->tiles_per_task = 1;
    plan->group = ms_min(plan->group, batch);

    const int64_t block_bytes = ms_min(BLOCK_BYTES, GROUP_BLOCK_BYTES / plan->group);
    const int64_t block = stream->search.block = block_bytes / MS_CACHE_LINE * MS_CACHE_LINE / size;
    stream->chunk = ms_round_up(ms_task_elements(plan, batch * length) / plan->group, block);
    plan->pitch = ms_row_pitch(plan, block);
    ms_reserve_for_workers(plan, owner, ms_key_rows_bytes(&plan->source, plan->group, plan->pitch));
    ms_reserve_search(&stream->search, size, owner);
    const int64_t tallies = plan->question.stable ? batch * ms_ceil_div(length, stream->chunk) : 0;
    stream->positions = ms_plan_reserve(owner, batch * (int64_t)sizeof(hunt));
    stream->matches = ms_plan_reserve(owner, tallies * (int64_t)sizeof(int64_t));
}

/* ---- Walking a batch ---- */

typedef struct batch {
    const ms_select_job *job;
    const ms_select_plan *plan;
    ms_search search;
    ms_tile tile;
    int64_t groups;
    int64_t chunks;
    hunt *hunts;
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
    piece part = piece_of(run, task, worker, SMALLEST_SAMPLE, stream->search.sample);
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
    const int64_t parts = ms_ceil_div(run->plan->stream.search.sample, SMALLEST_SAMPLE);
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
    return ms_search_result(&run->search, slice, 0).keys.lower;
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
    hunt *next = &run->hunts[slice];
    next->skip = ms_search_result(&run->search, slice, 0).earlier_ties;
    next->only_chunk = 0;
    for (const int64_t *matches = run->matches + slice;
         next->only_chunk < run->chunks - 1 && next->skip >= *matches; next->only_chunk++) {
        next->skip -= *matches;
        matches += run->tile.slices;
    }
}

static bool is_hunting(const hunt *next, const piece *part) {
    return part->start < next->position &&
           (next->only_chunk < 0 || next->only_chunk == part->chunk);
}

static void hunt_task(void *context, int64_t task, int worker) {
    const batch *run = context;
    piece part = chunk_of(run, task, worker);
    for (bool loaded = true; loaded && next_block(&part, run->search.plan->block);) {
        loaded = false;
        for (int64_t i = 0; i < part.slices; i++) {
            hunt *next = &run->hunts[part.first_slice + i];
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
            (hunt){wanted ? run->plan->question.length - 1 : -1, -1, 0, run->hunts[i].middles};
        if (stable)
            choose_chunk(run, i);
        needed |= wanted;
    }
    return !needed || ms_parallel(run->job->team, tasks, hunt_task, run);
}

static void store_slice(const batch *run, int64_t slice) {
    const ms_search *search = &run->search;
    const ms_place place = ms_advance(run->tile.start, run->tile.step, slice);
    const hunt *hunted = &run->hunts[slice];
    for (int64_t rank = 0; rank < search->ranks; rank++) {
        const ms_found found = ms_search_result(search, slice, rank);
        ms_store_result(
            run->job, &place, search->first_rank + rank,
            &(ms_answer){found.keys, found.fraction, hunted->position, hunted->middles});
    }
    ms_store_count(run->job, &place, ms_search_result(search, slice, 0).kept);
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
        run->hunts[i].middles = ms_search_result(search, i, 0).keys;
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

static void run_stream(ms_select_job *job) {
    const ms_select_plan *plan = job->plan;
    const ms_stream_plan *stream = &plan->stream;
    const int64_t ranks = plan->question.ranks;
    batch run = {.job = job,
                 .plan = plan,
                 .search = {&stream->search, &plan->source.type, &plan->question, job->context,
                            job->workspace, job->team, .sample = draw_sample, .pass = pass,
                            .source = &run},
                 .chunks = ms_ceil_div(plan->question.length, stream->chunk),
                 .hunts = (hunt *)(job->workspace + stream->positions),
                 .matches = (int64_t *)(job->workspace + stream->matches)};
    const double start = job->team->stage_start;
    const double share =
        (job->team->stage_end - start) /
        ((double)plan->tiles.count * (double)ms_ceil_div(ranks, stream->search.ranks));
    for (int64_t number = 0, done = 0; number < plan->tiles.count; number++) {
        run.tile =
            ms_tile_at(&plan->source.layout, &plan->tiles, ms_begin_tiles(job, number, 0).start);
        run.groups = ms_ceil_div(run.tile.slices, plan->group);
        run.search.slices = run.tile.slices;
        for (int64_t first = 0; first < ranks; first += stream->search.ranks) {
            run.search.first_rank = first;
            run.search.ranks = ms_min(stream->search.ranks, ranks - first);
            if (!run_batch(&run, start + (double)done++ * share, share))
                return;
        }
    }
}

const ms_select_method ms_select_stream = {NULL, NULL, plan_stream, run_stream};
