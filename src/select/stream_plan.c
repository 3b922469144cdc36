/* The sizes of the stream regime's samples, buffers and batches. */
#include <math.h>

#include "select/stream.h"

enum {
    /* On 2^24 elements, blocks of 16 KiB were up to 20% quicker than blocks of 4. */
    BLOCK_BYTES = 16 << 10,
    GROUP_BLOCK_BYTES = 256 << 10,
    /* About a millisecond of work between the waits for all threads. */
    BATCH_BYTES = 32 << 20,
    PAGE_BYTES = 4096,
    MOST_AT_ONCE = 4096, /* bands in all slices; their states take under a MiB */
    SMALLEST_SAMPLE = 2048,
    LARGEST_SAMPLE = 1 << 20,
    UNLUCKY_SAMPLE = 8,
};

static const float SIGMAS = 4.5F; /* a miss once in 150000 slices */

/* A sample of about n^(2/3) / 2 for one rank balances its cache misses against the keys that are
 * kept: half or twice that was no quicker on 2^24 elements. Returns how many bands the workspace
 * holds at once: each has its kept keys, and each thread two spare buffers. */
static int64_t plan_sample(ms_select_plan *plan) {
    ms_search_plan *search = &plan->stream.search;
    const int size = plan->source.type.size;
    const int64_t length = plan->question.length;
    const int64_t bands = ms_min(plan->question.ranks, MS_MOST_RANGES);
    int64_t budget =
        ms_max(MS_FREE_WORKSPACE, ms_select_elements(plan) / MS_INPUT_PER_WORKSPACE * size);
    const int64_t wanted = ms_clamp(
        (int64_t)(pow((double)length * (double)ms_min(plan->question.ranks, 4 * bands), 2.0 / 3) /
                  2),
        SMALLEST_SAMPLE, ms_min(LARGEST_SAMPLE, budget / 8 / size));
    plan->stream.stratum = ms_max(1, length / (plan->unlucky ? UNLUCKY_SAMPLE : wanted));
    *search = (ms_search_plan){.sample = length / plan->stream.stratum,
                               .sigmas = plan->unlucky ? 0 : SIGMAS,
                               .unlucky = plan->unlucky,
                               .threads = plan->threads};
    const int64_t expected =
        ms_bracket_width(search->sample, search->sigmas) * plan->stream.stratum;
    search->capacity = ms_max(ms_ceil_div(search->sample, bands), expected + expected / 3);
    /* With more ranks than a pass can bracket, bands are as wide as there is room for. */
    const int64_t room =
        budget / size / (bands + 2 * ms_min(bands, plan->threads)) - MS_KEY_SLACK * 2;
    const double deviation =
        sqrt((double)ms_clamp(room, 0, length / bands + expected) * (double)plan->stream.stratum);
    const int64_t margin = expected + (int64_t)(SIGMAS * deviation);
    plan->stream.band =
        plan->question.ranks > bands ? ms_clamp(room - margin, 0, length / bands) : 0;
    if (plan->stream.band)
        search->capacity = ms_max(search->capacity, plan->stream.band + margin);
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

void ms_plan_stream(ms_select_plan *plan, midspan_plan *owner) {
    ms_stream_plan *stream = &plan->stream;
    const int size = plan->source.type.size;
    const int64_t length = plan->question.length;
    const int64_t at_once = plan_sample(plan);
    stream->search.bands = ms_min(ms_min(at_once, plan->question.ranks), MS_MOST_RANGES);
    ms_cut_tiles(plan, batch_width(plan, at_once / stream->search.bands));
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
    stream->positions = ms_plan_reserve(owner, batch * (int64_t)sizeof(ms_hunt));
    stream->matches = ms_plan_reserve(owner, tallies * (int64_t)sizeof(int64_t));
}
