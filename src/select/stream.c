/* The stream regime: all threads pass over a batch of long slices together. They feed the search,
 * and then hunt for the positions of the keys that it found. */
#include <math.h>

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
    SAMPLES_AT_ONCE = 256,
};

static const float SIGMAS = 4.5F;     /* a miss once in 150000 slices */
static const double HUNT_SHARE = 0.4; /* of the time, if there are indices */

typedef struct hunt {
    _Atomic int64_t position; /* the least found so far; -1 if none is needed */
    int64_t only_chunk;       /* for stable ties, the chunk that holds the position; else -1 */
    int64_t skip;             /* the matches before it in that chunk */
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
    ms_reserve_for_workers(plan, owner, plan->group * plan->pitch * size);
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
    int64_t *matches; /* for stable ties: how often each slice's key occurs in each chunk */
} batch;

/* A task's group of slices, and the block of its chunk that is in hand. */
typedef struct piece {
    int64_t chunk;
    int64_t first_slice;
    int64_t slices;
    const char *elements;
    int64_t start;
    int64_t count;
    int64_t end; /* of the chunk */
    char *keys;
    bool has_nan;
    ms_cancel cancel;
} piece;

/* Tasks go across the slices first, which is the order of memory where slices interleave. */
static piece piece_of(const batch *run, int64_t task, int worker, int64_t chunk, int64_t length) {
    const int64_t first = task % run->groups * run->plan->group;
    const int64_t start = task / run->groups * chunk;
    return (piece){.chunk = task / run->groups,
                   .first_slice = first,
                   .slices = ms_min(run->plan->group, run->tile.slices - first),
                   .elements = run->job->x + run->tile.start.x + first * run->tile.step.x,
                   .start = start,
                   .end = start + ms_min(chunk, length - start),
                   .keys = ms_worker_scratch(run->job, worker),
                   .cancel = ms_team_cancel(run->job->team, worker)};
}

static piece chunk_of(const batch *run, int64_t task, int worker) {
    return piece_of(run, task, worker, run->plan->stream.chunk, run->plan->question.length);
}

static bool next_block(piece *part, int64_t block) {
    part->start += part->count;
    part->count = ms_min(block, part->end - part->start);
    return part->count > 0 && !ms_cancelled(part->cancel);
}

static void load_block(const ms_select_plan *plan, piece *part) {
    part->has_nan = ms_load_slices(&plan->source, part->elements, part->slices, part->start,
                                   part->count, part->keys, plan->pitch);
}

typedef struct row {
    char *keys;
    int64_t nans;
} row;

/* One slice of the loaded block, with its NaNs in order. */
static row row_of(const ms_select_plan *plan, const piece *part, int64_t number) {
    const ms_key_type *type = &plan->source.type;
    char *keys = part->keys + number * plan->pitch * type->size;
    return (row){keys, part->has_nan
                           ? type->kernels->order_nans(keys, part->count, type->format.infinity)
                           : 0};
}

/* ---- Feeding the search ---- */

static void sample_task(void *context, int64_t task, int worker) {
    const batch *run = context;
    const ms_stream_plan *stream = &run->plan->stream;
    const ms_key_type *type = &run->plan->source.type;
    piece part = piece_of(run, task, worker, SMALLEST_SAMPLE, stream->search.sample);
    while (next_block(&part, SAMPLES_AT_ONCE)) {
        int64_t offsets[SAMPLES_AT_ONCE];
        for (int64_t i = 0; i < part.count; i++)
            offsets[i] = ms_offset_of(&run->plan->source.layout.reduced,
                                      ms_sample_position(part.start + i, stream->stratum));
        for (int64_t i = 0; i < part.slices; i++) {
            char *keys = ms_sample_of(&run->search, part.first_slice + i) + part.start * type->size;
            if (type->kernels->load_scattered(part.elements + i * run->tile.step.x, offsets,
                                              part.count, &type->format, keys))
                type->kernels->order_nans(keys, part.count, type->format.infinity);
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
    const bool in_place = part.slices == 1 && ms_reads_in_place(&run->plan->source);
    bool done = true;
    for (int64_t i = 0; done && i < part.slices; i++)
        done = ms_search_done(search, part.first_slice + i);
    while (!done && next_block(&part, search->plan->block)) {
        /* After a block with a NaN, expect another. */
        if (in_place && !part.has_nan &&
            ms_search_push(search, worker, part.first_slice,
                           part.elements + part.start * type->size, part.count, &type->format))
            continue;
        load_block(run->plan, &part);
        for (int64_t i = 0; i < part.slices; i++) {
            const row next = row_of(run->plan, &part, i);
            ms_search_count_nans(search, part.first_slice + i, next.nans);
            ms_search_push(search, worker, part.first_slice + i, next.keys, part.count,
                           &ms_already_keys);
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

static void count_matches_task(void *context, int64_t task, int worker) {
    const batch *run = context;
    piece part = chunk_of(run, task, worker);
    int64_t *matches = run->matches + part.chunk * run->tile.slices + part.first_slice;
    for (int64_t i = 0; i < part.slices; i++)
        matches[i] = 0;
    while (next_block(&part, run->search.plan->block)) {
        load_block(run->plan, &part);
        for (int64_t i = 0; i < part.slices; i++)
            matches[i] += run->search.type->kernels->count_equal(
                row_of(run->plan, &part, i).keys, part.count, key_of(run, part.first_slice + i));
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
                load_block(run->plan, &part);
            loaded = true;
            const int64_t found = run->search.type->kernels->find(
                row_of(run->plan, &part, i).keys, part.count, key_of(run, part.first_slice + i),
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
        run->hunts[i] = (hunt){wanted ? run->plan->question.length - 1 : -1, -1, 0};
        if (stable)
            choose_chunk(run, i);
        needed |= wanted;
    }
    return !needed || ms_parallel(run->job->team, tasks, hunt_task, run);
}

static bool run_batch(batch *run, double start, double share) {
    ms_search *search = &run->search;
    const double keys_found = start + share * (search->question->indexed ? 1 - HUNT_SHARE : 1);
    if (!ms_run_search(search, start, keys_found))
        return false;
    ms_team_stage(search->team, keys_found, start + share);
    if (!find_positions(run))
        return false;
    for (int64_t i = 0; i < search->slices; i++)
        for (int64_t rank = 0; rank < search->ranks; rank++)
            ms_store_result(run->job, ms_advance(run->tile.start, run->tile.step, i),
                            search->first_rank + rank, ms_search_result(search, i, rank).keys,
                            run->hunts[i].position);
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
    const double share =
        1 / ((double)plan->tiles.count * (double)ms_ceil_div(ranks, stream->search.ranks));
    for (int64_t number = 0, done = 0; number < plan->tiles.count; number++) {
        run.tile =
            ms_tile_at(&plan->source.layout, &plan->tiles, ms_begin_tiles(job, number, 0).start);
        run.groups = ms_ceil_div(run.tile.slices, plan->group);
        run.search.slices = run.tile.slices;
        for (int64_t first = 0; first < ranks; first += stream->search.ranks) {
            run.search.first_rank = first;
            run.search.ranks = ms_min(stream->search.ranks, ranks - first);
            if (!run_batch(&run, (double)done++ * share, share))
                return;
        }
    }
}

const ms_select_method ms_select_stream = {NULL, plan_stream, run_stream};
