/* The sizes of the stream regime's samples, buffers and batches. */
#include <math.h>

#include "select/stream.h"

enum {
    /* On 2^24 elements, blocks of 16 KiB were up to 20% quicker than blocks of 4. */
    BLOCK_BYTES = 16 << 10,
    GROUP_BLOCK_BYTES = 256 << 10, /* with their masks */
    /* For each thread: about a millisecond of work between the waits for all. */
    BATCH_BYTES = 16 << 20,
    /* Of a thread's share of the workspace, what its blocks leave free. */
    SPARE_PER_THREAD = 1 << 20,
    PAGE_BYTES = 4096,
    MOST_AT_ONCE = 4096, /* bands in all slices; their states take under a MiB */
    SMALLEST_SAMPLE = 2048,
    LARGEST_SAMPLE = 1 << 22,
    UNLUCKY_SAMPLE = 8,
};

static const float SIGMAS = 4.5F; /* a miss once in 150000 slices */
/* For interleaved slices, whose kept keys cost more: once in 16000. */
static const float INTERLEAVED_SIGMAS = 4;

static int64_t budget_of(const ms_select_plan *plan) {
    const int64_t share =
        ms_select_elements(plan) / MS_INPUT_PER_WORKSPACE * plan->source.type.size;
    return ms_max(MS_FREE_WORKSPACE, share) + plan->threads * (int64_t)SPARE_PER_THREAD;
}

/* With many ranks, neighbours share a band that is as wide as there is room for. Fewer bands have
 * more room each, so that their margins never take most of it. `room` and `margin` count keys. */
static void widen_bands(ms_select_plan *plan, int64_t room, int64_t margin) {
    ms_search_plan *search = &plan->stream.search;
    const int64_t length = plan->question.length;
    const int64_t bands = ms_clamp(room / 3 / (2 * margin), 1, search->bands);
    const int64_t selectors = ms_min(bands, plan->threads);
    const int64_t each = room / (bands + 2 * selectors) - 2 * (int64_t)MS_KEY_SLACK;
    const int64_t most = ms_saturating_add(length / bands, margin);
    const double deviation = sqrt((double)ms_clamp(each, 0, most) * (double)plan->stream.stratum);
    margin += (int64_t)(SIGMAS * deviation);
    const int64_t band = ms_min(each - margin, length / bands);
    /* In passes over the input. Selecting k ranks from a band takes 1 + log k over its keys. */
    const double ranks = (double)plan->question.ranks;
    const double sharing = 1 + floor((double)ms_max(band, 0) * (ranks - 1) / (double)length);
    const double selecting = (1 + log2(sharing)) * plan->threads / (double)selectors;
    if (band <= 0 || ranks / (double)bands / sharing + selecting > ranks / (double)search->bands)
        return;
    plan->stream.band = band;
    search->bands = bands;
    search->capacity = ms_max(ms_ceil_div(search->sample, bands), band + margin);
}

/* A sample of about n^(2/3) / 2 for one rank balances its cache misses against the keys that are
 * kept: half or twice that was no quicker on 2^24 elements. Returns how many bands the workspace
 * holds at once: each has its kept keys, and each thread two spare buffers. */
static int64_t plan_sample(ms_select_plan *plan) {
    ms_search_plan *search = &plan->stream.search;
    const int size = plan->source.type.size;
    const int64_t length = plan->question.length;
    const int64_t bands = ms_min(plan->question.ranks, MS_MOST_RANGES);
    int64_t budget = budget_of(plan);
    /* Slices that share cache lines share the misses too. 28 was quickest at 100,000 rows. */
    const int64_t smallest = plan->group > 1
                                 ? ms_clamp(length / 28, SMALLEST_SAMPLE / 2, 2L * SMALLEST_SAMPLE)
                                 : SMALLEST_SAMPLE;
    const int64_t wanted = ms_clamp(
        (int64_t)(pow((double)length * (double)ms_min(plan->question.ranks, 4 * bands), 2.0 / 3) /
                  2),
        smallest, ms_min(LARGEST_SAMPLE, budget / 8 / size));
    plan->stream.stratum = ms_max(1, length / (plan->unlucky ? UNLUCKY_SAMPLE : wanted));
    plan->stream.band = 0;
    *search = (ms_search_plan){.bands = bands,
                               .sample = length / plan->stream.stratum,
                               .sigmas = plan->unlucky     ? 0
                                         : plan->group > 1 ? INTERLEAVED_SIGMAS
                                                           : SIGMAS,
                               .unlucky = plan->unlucky,
                               .threads = plan->threads};
    const int64_t expected =
        ms_bracket_width(search->sample, search->sigmas) * plan->stream.stratum;
    search->capacity = ms_max(ms_ceil_div(search->sample, bands), expected + expected / 3);
    widen_bands(plan, budget / size, ms_max(expected, 1));
    const int64_t kept = ms_row_pitch(plan, search->capacity) * size;
    const int64_t spare = ms_max(kept, ms_row_pitch(plan, search->sample) * size);
    budget -= spare - kept;
    const int64_t left = ms_max(budget, 0) - ms_saturating_mul(2 * spare, plan->threads);
    return ms_clamp(ms_max(budget / (kept + 2 * spare), left / kept), 1, MOST_AT_ONCE);
}

/* How many slices are searched together. Interleaved ones span a page, so that a mapped file is
 * read once and in order. */
static int64_t batch_width(const ms_select_plan *plan, int64_t affordable) {
    const ms_axis *across = ms_innermost(&plan->source.layout.kept);
    const int64_t elements = plan->threads * (int64_t)BATCH_BYTES / plan->source.type.size;
    const int64_t wanted =
        ms_max(plan->group > 1 ? PAGE_BYTES / across->step.x : 1, elements / plan->question.length);
    const int64_t width = ms_min(affordable, wanted);
    return width >= across->length || width < plan->group ? width : width - width % plan->group;
}

/* A group that spans the whole batch reads no cache line twice. */
static int64_t group_within(const ms_select_plan *plan, int64_t batch) {
    const int64_t step =
        ms_max(ms_innermost(&plan->source.layout.kept)->step.x, plan->source.type.size);
    return plan->group > 1 && batch <= MS_WIDEST_GROUP_BYTES / step ? batch
                                                                    : ms_min(plan->group, batch);
}

ms_stream_cut ms_cut_stream(const ms_select_plan *plan, int64_t group, int64_t elements) {
    const int64_t size = plan->source.type.size;
    const int64_t group_bytes = GROUP_BLOCK_BYTES * size / (size + ms_masks_in(&plan->source));
    const int64_t bytes = ms_min(BLOCK_BYTES, group_bytes / group);
    const int64_t block = bytes / MS_CACHE_LINE * MS_CACHE_LINE / size;
    /* A task has a fixed cost for each slice. */
    const int64_t task = ms_task_elements(plan, elements) * ms_min(group, 2);
    return (ms_stream_cut){group, block, ms_row_pitch(plan, block),
                           ms_round_up(task / group, block)};
}

static int64_t block_bytes(const ms_select_plan *plan, ms_stream_cut cut) {
    return ms_key_rows_bytes(&plan->source, cut.group, cut.pitch);
}

void ms_plan_stream(ms_select_plan *plan, midspan_plan *owner) {
    ms_stream_plan *stream = &plan->stream;
    const ms_question *question = &plan->question;
    const int size = plan->source.type.size;
    const int64_t at_once = plan_sample(plan);
    stream->search.bands = ms_min(at_once, stream->search.bands);
    ms_cut_tiles(plan, batch_width(plan, at_once / stream->search.bands));
    const int64_t batch = stream->search.slices = plan->tiles.width;
    plan->tiles_per_task = 1;

    const bool shuffled = question->indexed && !ms_follows_memory(&plan->source.layout.reduced);
    const int64_t group = group_within(plan, batch);
    stream->cut = ms_cut_stream(plan, group, batch * question->length);
    stream->strands = shuffled ? ms_cut_stream(plan, MS_GROUP_BYTES / size, 0) : (ms_stream_cut){0};
    stream->search.block = stream->cut.block;
    const int64_t blocks =
        ms_max(block_bytes(plan, stream->cut), block_bytes(plan, stream->strands));
    stream->columns = group > 1 && ms_reads_columns(&plan->source) ? blocks : 0;
    ms_reserve_for_workers(plan, owner, blocks + group * (int64_t)sizeof(ms_screened_column));
    const int64_t bins_end = ms_plan_bins(plan, owner->scratch_bytes, budget_of(plan));
    ms_reserve_search(&stream->search, size, owner);
    owner->scratch_bytes = ms_max(owner->scratch_bytes, bins_end);
    const int64_t tallies =
        ms_max(question->stable ? batch * ms_ceil_div(question->length, stream->cut.chunk) : 0,
               shuffled ? MS_MOST_STRANDS : 0);
    stream->positions = ms_plan_reserve(owner, batch * (int64_t)sizeof(ms_hunt));
    stream->matches = ms_plan_reserve(owner, tallies * (int64_t)sizeof(int64_t));
    stream->views = ms_plan_reserve(owner, question->indexed * (int64_t)sizeof(ms_stream_views));
}
