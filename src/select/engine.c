#include "select/engine.h"

#include <stdlib.h>

#include "select/result.h"

/* The regimes' thresholds were measured on two Zen 3 cores with AVX2, on random float32 unless a
 * comment says otherwise. */
enum {
    /* A second thread saves 40% on 128 x 1024, which takes one thread 50 microseconds. */
    ELEMENTS_PER_THREAD = 64 << 10,
};

static const ms_select_method *const METHODS[MS_SELECT_REGIME_COUNT] = {
    [MS_SELECT_LANES] = &ms_select_lanes,
    [MS_SELECT_ROWS] = &ms_select_rows,
    [MS_SELECT_STREAM] = &ms_select_stream};

/* Slices that lie closer to each other than their own elements do are loaded together. */
static int64_t widest_group(const ms_source *source) {
    const ms_axis *across = ms_innermost(&source->layout.kept);
    const int64_t along = llabs(ms_innermost(&source->layout.reduced)->step.x);
    return across->step.x < along ? ms_group_along(across, source->type.size) : 1;
}

static ms_select_regime choose_regime(const ms_select_plan *plan, ms_select_regime forced) {
    if (forced != MS_SELECT_AUTO && (!METHODS[forced]->can_run || METHODS[forced]->can_run(plan)))
        return forced;
    if (ms_select_lanes.suits(plan))
        return MS_SELECT_LANES;
    return ms_select_rows.suits(plan) ? MS_SELECT_ROWS : MS_SELECT_STREAM;
}

void ms_schedule_select(ms_select_plan *plan, midspan_plan *owner, const ms_select_tuning *tuning) {
    ms_question *question = &plan->question;
    question->keeps_bits =
        (question->keeps_bits || question->indexed) && plan->source.type.format.infinity;
    MS_ASSERT(question->ranks == 1 || (question->ranks > 1 && question->rule));
    MS_ASSERT(question->indexed ? question->ranks == 1 && !question->mean : !question->stable);
    MS_ASSERT(!question->keeps_bits || question->ranks == 1);
    MS_ASSERT(!question->deviations || (question->mean && !question->rule));
    const int64_t elements = ms_select_elements(plan);
    plan->threads = (int)ms_clamp(elements / ELEMENTS_PER_THREAD, 1, owner->threads);
    plan->regime = MS_SELECT_AUTO;
    if (elements == 0)
        return;
    plan->unlucky = tuning->unlucky;
    plan->tiles.axis = plan->source.layout.kept.count - 1;
    if (plan->source.layout.slices == 1 && elements < ELEMENTS_PER_THREAD && question->ranks == 1 &&
        tuning->regime == MS_SELECT_AUTO) {
        ms_plan_lone_row(plan, owner);
        return;
    }
    plan->group = widest_group(&plan->source);
    plan->regime = choose_regime(plan, tuning->regime);
    METHODS[plan->regime]->plan(plan, owner);
}

static ms_extent locate_tiles(const void *context, int64_t frame, int64_t first, int64_t last) {
    const ms_select_plan *plan = context;
    const ms_layout *layout = &plan->source.layout;
    const ms_tile end = ms_tile_at(layout, &plan->tiles, last);
    const int64_t offset = ms_offset_of(&layout->reduced, frame);
    return (ms_extent){offset + ms_tile_at(layout, &plan->tiles, first).start.x,
                       offset + end.start.x + (end.slices - 1) * end.step.x +
                           plan->source.type.size};
}

/* A frame is what lies between one position of the slices and the next. */
static void start_paging(ms_select_job *job) {
    const ms_select_plan *plan = job->plan;
    const ms_axes *kept = &plan->source.layout.kept;
    const int64_t frame_step = llabs(ms_innermost(&plan->source.layout.reduced)->step.x);
    job->paging = (ms_paging){job->inputs.x,
                              locate_tiles,
                              plan,
                              .frames = plan->question.length,
                              .tiles = plan->tiles.count,
                              .frame_tiles = 1};
    for (int a = kept->count - 1; a >= 0; a--) {
        const ms_axis *axis = &kept->axis[a];
        if (axis->step.x == 0 || axis->step.x >= frame_step)
            break;
        job->paging.frame_bytes += (axis->length - 1) * axis->step.x;
        job->paging.frame_tiles *=
            ms_ceil_div(axis->length, a == plan->tiles.axis ? plan->tiles.width : 1);
    }
    ms_start_paging(&job->paging, ms_team_cancel(job->team, 0));
}

void ms_run_select(ms_select_job *job) {
    const ms_select_plan *plan = job->plan;
    const ms_source *source = &plan->source;
    if (plan->question.length == 0)
        ms_store_count(job, &(ms_place){0}, 0);
    if (ms_select_elements(plan) == 0)
        return;
    if (ms_saturating_mul(ms_select_elements(plan), source->type.size) >= MS_SMALLEST_PAGED_BYTES)
        start_paging(job);
    /* The operation may have more threads than this plan has scratch for. */
    const int threads = job->team->threads;
    job->team->threads = (int)ms_min(threads, plan->threads);
    METHODS[plan->regime]->run(job);
    job->team->threads = threads;
}
