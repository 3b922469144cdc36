/* The stream regime's first stage: a sample, then passes that close in on each slice's key. */
#include "select/stream.h"

enum { SAMPLES_PER_TASK = 2048, SAMPLES_AT_ONCE = 256 };

static ms_select_scratch spare_buffers(const batch *run, int64_t slice, int worker) {
    const ms_stream_plan *stream = &run->plan->stream;
    const int64_t pair = run->plan->tile_width <= run->plan->base.threads ? slice : worker;
    char *first = run->job->workspace + stream->spares + 2 * pair * stream->kept_bytes;
    return (ms_select_scratch){first, first + stream->kept_bytes, NULL, run->plan->unlucky};
}

static void sample_task(void *context, int64_t task, int worker) {
    const batch *run = context;
    const ms_select_plan *plan = run->plan;
    const piece part = piece_of(run, task);
    const int64_t end = ms_min((part.number + 1) * SAMPLES_PER_TASK, run->sample_size);
    for (int64_t first = part.number * SAMPLES_PER_TASK; first < end; first += SAMPLES_AT_ONCE) {
        /* In a mapped file, each sample may wait for the disk. */
        if (ms_cancelled(ms_team_cancel(run->job->team, worker)))
            return;
        const int64_t count = ms_min(SAMPLES_AT_ONCE, end - first);
        int64_t offsets[SAMPLES_AT_ONCE];
        for (int64_t i = 0; i < count; i++)
            offsets[i] = ms_offset_of(&plan->layout.reduced,
                                      ms_sample_position(first + i, plan->stream.stratum));
        for (int64_t i = 0; i < part.slices; i++)
            plan->kernels->load_scattered(
                part.source + i * run->tile.step.x, offsets, count, &plan->format,
                run->slices[part.first_slice + i].search.kept + first * plan->item_size);
    }
}

static void aim_task(void *context, int64_t slice, int worker) {
    const batch *run = context;
    const ms_select_plan *plan = run->plan;
    ms_search *search = &run->slices[slice].search;
    int64_t size = run->sample_size;
    if (plan->format.infinity) {
        const int64_t nans = plan->kernels->order_nans(search->kept, size, plan->format.infinity);
        size -= plan->question.nan_rule == MS_NAN_SKIPPED ? nans : 0;
    }
    const float quantile = (float)plan->question.rank / (float)plan->question.length;
    const ms_select_scratch scratch = spare_buffers(run, slice, worker);
    ms_search_aim(search, run->sample_size, ms_ranks_around(quantile, size, plan->stream.sigmas),
                  &scratch);
}

static bool all_done(const ms_stream_slice *slices, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (!ms_search_done(&slices[i].search))
            return false;
    return true;
}

/* What a task has found for a slice but not yet added to its search. */
typedef struct savings {
    ms_census counted;
    int64_t nans;
    char *kept; /* room for two blocks */
} savings;

static bool screen(const ms_search *search, const char *elements, int64_t count,
                   const ms_key_format *format, savings *saved) {
    ms_census more;
    if (!search->kernels->screen(elements, count, format, search->low, search->high,
                                 saved->kept + saved->counted.inside * search->key_size, &more))
        return false;
    saved->counted.below += more.below;
    saved->counted.inside += more.inside;
    return true;
}

static void screen_row(const ms_select_plan *plan, const ms_search *search, const block *loaded,
                       int64_t number, savings *saved) {
    char *row = row_of(plan, loaded, number);
    saved->nans += order_nans(plan, loaded, row);
    screen(search, row, loaded->count, &ms_already_keys, saved);
}

static void hand_in(ms_search *search, savings *saved) {
    ms_search_add(search, saved->counted, saved->kept);
    if (saved->nans)
        search->nans += saved->nans;
    *saved = (savings){.kept = saved->kept};
}

/* Saves up its counts, as every thread adds to the same tally. */
static void pass_over_one(const batch *run, const piece *part, block next, savings *saved) {
    const ms_select_plan *plan = run->plan;
    ms_search *search = &run->slices[part->first_slice].search;
    const bool in_place = ms_is_contiguous(plan) && !plan->format.swapped;
    while (next_block(plan, &next)) {
        /* After a block with a NaN, expect another. */
        if (!in_place || next.has_nan ||
            !screen(search, part->source + next.start * plan->item_size, next.count, &plan->format,
                    saved)) {
            load_block(plan, part, &next);
            screen_row(plan, search, &next, 0, saved);
        }
        if (saved->counted.inside > plan->stream.block)
            hand_in(search, saved);
    }
    hand_in(search, saved);
}

static void pass_task(void *context, int64_t task, int worker) {
    const batch *run = context;
    const piece part = piece_of(run, task);
    ms_stream_slice *slices = run->slices + part.first_slice;
    if (all_done(slices, part.slices))
        return;
    block next = before_first_block(run, &part, worker);
    savings saved = {.kept = row_of(run->plan, &next, run->plan->group)};
    if (part.slices == 1) {
        pass_over_one(run, &part, next, &saved);
        return;
    }
    while (load_next_block(run, &part, &next))
        for (int64_t i = 0; i < part.slices; i++)
            if (!ms_search_done(&slices[i].search)) {
                screen_row(run->plan, &slices[i].search, &next, i, &saved);
                hand_in(&slices[i].search, &saved);
            }
}

static void settle_task(void *context, int64_t slice, int worker) {
    const batch *run = context;
    ms_search *search = &run->slices[slice].search;
    if (ms_search_done(search))
        return;
    search->wanted = ms_ranks_wanted(&run->plan->question, search->nans, &search->rank);
    if (search->wanted == 0)
        search->keys[0] = search->keys[1] = ms_largest_key(run->plan->item_size);
    const ms_select_scratch scratch = spare_buffers(run, slice, worker);
    ms_search_settle(search, &scratch);
}

bool ms_stream_find_keys(batch *run, ms_team *team, double start, double end) {
    const ms_stream_plan *stream = &run->plan->stream;
    for (int64_t i = 0; i < run->tile.slices; i++)
        ms_search_init(&run->slices[i].search, run->plan->kernels, run->plan->item_size,
                       run->plan->question.length,
                       run->job->workspace + stream->kept + i * stream->kept_bytes,
                       stream->capacity);
    ms_team_stage(team, start, start);
    ms_parallel(team, run->groups * ms_ceil_div(run->sample_size, SAMPLES_PER_TASK), sample_task,
                run);
    ms_parallel(team, run->tile.slices, aim_task, run);
    while (!team->cancelled && !all_done(run->slices, run->tile.slices)) {
        ms_team_stage(team, start, end);
        ms_parallel(team, run->groups * run->chunks, pass_task, run);
        ms_team_stage(team, end, end);
        ms_parallel(team, run->tile.slices, settle_task, run);
    }
    return !team->cancelled;
}
