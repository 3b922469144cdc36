#include "select/excerpt.h"

#include <string.h>

enum { SAMPLE = 1024 };

static const float SIGMAS = 3.5F; /* a miss costs only the time that was to be saved */

static int64_t quest_count(const ms_search *search) {
    return search->slices * search->bands;
}

static bool has_idle_threads(const ms_search *search) {
    const ms_search_plan *plan = search->plan;
    return 2 * plan->slices * plan->bands <= plan->threads &&
           ms_max(plan->capacity, plan->sample) >= plan->shared_keys;
}

static ms_excerpt *excerpt_of(const ms_search *search, int64_t number) {
    return (ms_excerpt *)(search->workspace + search->plan->excerpts) + number;
}

/* The second half of the first spare. */
static int64_t half_bytes(const ms_search *search) {
    return search->plan->spare_bytes / 2 & -MS_CACHE_LINE;
}

static char *keys_of(const ms_search *search, int64_t number) {
    return (char *)spares_of(search, number, 0).first + half_bytes(search);
}

static int64_t room_for(const ms_search *search) {
    return (half_bytes(search) - MS_KEY_SLACK) / search->type->size;
}

typedef struct taking {
    const ms_search *search;
    ms_wish wish;
    int64_t parts; /* of each quest's keys */
} taking;

static void bracket_task(void *context, int64_t task, int worker) {
    const taking *run = context;
    const ms_search *search = run->search;
    const int size = search->type->size;
    ms_excerpt *next = excerpt_of(search, task);
    const ms_wanted_keys wanted = run->wish(search, task);
    const int64_t count = wanted.part.end - wanted.part.start;
    const int64_t sample = ms_min(ms_min(SAMPLE, count), room_for(search));
    *next = (ms_excerpt){.wanted = wanted};
    if (count < search->plan->shared_keys || sample < 1 || wanted.last - wanted.first > count / 4 ||
        wanted.first < wanted.part.start || wanted.last >= wanted.part.end)
        return;
    char *keys = keys_of(search, task);
    for (int64_t i = 0; i < sample; i++)
        memcpy(keys + i * size, wanted.part.keys + ms_sample_position(i, count / sample) * size,
               (size_t)size);
    const float first = (float)(wanted.first - wanted.part.start) / (float)count;
    const float last = (float)(wanted.last - wanted.part.start) / (float)count;
    const midspan_range ranks = {ms_ranks_around(first, sample, SIGMAS).start,
                                 ms_ranks_around(last, sample, SIGMAS).stop};
    const ms_select_scratch spares = spares_of(search, task, worker);
    const ms_key_pair ends =
        ms_keys_around(search->type, (ms_sorted_part){keys, 0, sample, 0}, sample, ranks, &spares);
    next->low = ends.lower;
    next->high = ends.upper;
    next->taken = true;
}

static void copy_task(void *context, int64_t task, int worker) {
    const taking *run = context;
    const ms_search *search = run->search;
    const int size = search->type->size;
    ms_excerpt *next = excerpt_of(search, task / run->parts);
    if (!next->taken)
        return;
    const ms_sorted_part from = next->wanted.part;
    const int64_t length = ms_ceil_div(from.end - from.start, run->parts);
    const int64_t first = task % run->parts * length;
    const int64_t end = ms_min(first + length, from.end - from.start);
    char *inside = (char *)(savings_of(search, worker) + 1);
    for (int64_t at = first; at < end; at += search->plan->block) {
        const ms_census census = search->type->kernels->bracket(
            from.keys + at * size, ms_min(search->plan->block, end - at), next->low, next->high,
            inside);
        next->below += census.below;
        const int64_t slot = atomic_fetch_add(&next->inside, census.inside);
        if (slot + census.inside > room_for(search))
            return;
        memcpy(keys_of(search, task / run->parts) + slot * size, inside,
               (size_t)(census.inside * size));
    }
}

bool ms_take_excerpts(const ms_search *search, ms_wish wish) {
    if (!has_idle_threads(search))
        return true;
    taking run = {search, wish, search->plan->threads / quest_count(search)};
    bool any = false;
    if (!ms_parallel(search->team, quest_count(search), bracket_task, &run))
        return false;
    for (int64_t number = 0; number < quest_count(search); number++)
        any |= excerpt_of(search, number)->taken;
    return !any || ms_parallel(search->team, quest_count(search) * run.parts, copy_task, &run);
}

ms_sorted_part ms_excerpt_or(const ms_search *search, int64_t number, ms_sorted_part whole) {
    if (!has_idle_threads(search))
        return whole;
    const ms_excerpt *next = excerpt_of(search, number);
    const int64_t start = whole.start + next->below;
    if (!next->taken || next->inside > room_for(search) || next->wanted.first < start ||
        next->wanted.last >= start + next->inside)
        return whole;
    return (ms_sorted_part){keys_of(search, number), start, start + next->inside, 0};
}
