/* The regime for many rows: pack them once, then share out bands of the pairs. */
#include "distance/block.h"
#include "distance/gram.h"

enum {
    TASKS_PER_THREAD = 8,
    SHORTEST_SLICE_NS = 100 * 1000,
    LONGEST_TASK_NS = 20 * 1000 * 1000,
    PAIR_COLUMNS = 16, /* the root and the store of a pair cost about as much as these terms */
    /* With short rows, a block's totals should stay in the first-level cache. */
    SHORT_BLOCK_BYTES = 24 << 10,
    /* Longer ones want a chunk of a j panel used by many i panels while it is there. A column of a
     * band and of a block's j panels has these bytes: chunks and totals fill half of a 512 KiB L2.
     */
    BAND_COLUMN_BYTES = 768,
    BLOCK_COLUMN_BYTES = 1152,
    /* Packed as they are met, a block's j panels should stay there too, and one must fit in a
     * thread's share of the workspace. */
    STREAMED_BYTES = 64 << 10,
    LARGEST_STREAMED_PANEL = 1 << 20,
    /* A job of 100 ms then has at least four tasks for each of 64 threads. */
    SEGMENTED_SQUARES = 512,
    LEAST_SEGMENT_COLUMNS = 8192,
    COLUMNS_PER_QUERY = 4, /* where packing and not packing break even on Zen 1 */
};

static const double PACK_NS = 0.2; /* for a value, on Zen 3 */

/* Tests cut any rows that have chunks enough. */
static void choose_segments(ms_distance_plan *plan) {
    ms_panel_plan *layout = &plan->panel;
    const ms_metric *metric = &plan->metric;
    const int64_t side = plan->kernels->panel_rows;
    const int64_t least =
        plan->regime == MS_DISTANCE_NARROW ? 2 * metric->chunk : LEAST_SEGMENT_COLUMNS;
    layout->segments = 0;
    if (layout->streams || metric->by_strips || metric->columns < 2 * least)
        return;
    const int64_t squares = plan->pairs.upper ? ms_pair_count(layout->j_panels + 1)
                                              : layout->a.panels * layout->j_panels;
    const int64_t segments = ms_min(SEGMENTED_SQUARES / squares, metric->columns / least);
    layout->segments = segments > 1 ? segments : 0;
    layout->segment_totals =
        ms_reserve(&plan->workspace_bytes,
                   layout->segments * squares * side * side * plan->kernels->real_size);
}

static void choose_blocks(ms_distance_plan *plan, double pair_ns) {
    ms_panel_plan *layout = &plan->panel;
    const int64_t side = plan->kernels->panel_rows;
    const int64_t side_bytes = side * plan->kernels->real_size;
    const midspan_range rows = ms_wanted_rows(&plan->pairs);
    const int64_t i_panels = ms_ceil_div(rows.stop, side) - rows.start / side;
    const bool short_rows = plan->metric.columns <= MS_SHORT_COLUMNS || plan->metric.by_strips;
    int64_t band =
        short_rows && !layout->streams ? 1 : ms_clamp(BAND_COLUMN_BYTES / side_bytes, 1, i_panels);
    int64_t width =
        ms_clamp((short_rows ? SHORT_BLOCK_BYTES / side : BLOCK_COLUMN_BYTES) / side_bytes, 1,
                 layout->j_panels);
    if (layout->streams)
        width = ms_clamp(STREAMED_BYTES / layout->a.pitch_bytes, 1,
                         short_rows ? ms_ceil_div(width, band) : width);

    const int64_t squares =
        i_panels * layout->j_panels / (plan->pairs.upper ? 2 : 1) * ms_max(layout->segments, 1);
    const int64_t most = (int64_t)(LONGEST_TASK_NS / (pair_ns * (double)(side * side))) + 1;
    const int64_t area =
        ms_clamp(plan->threads > 1 ? squares / plan->threads / TASKS_PER_THREAD : squares, 1, most);
    while (band * width > area && (plan->threads > 1 || area == most))
        if (band > width && !(layout->streams && width > 1))
            band = ms_ceil_div(band, 2);
        else
            width = ms_ceil_div(width, 2);
    layout->band_panels = band;
    layout->block_panels = width;
    /* Spans cost nothing to cut finer than blocks, and then the threads end closer together. */
    layout->span_panels = ms_max(area / (band * width * (short_rows ? 1 : 4)), 1) * width;
    /* Each slice reads the j panels again, so half as many tasks must do. */
    layout->slices = 1;
    if (plan->threads > 1 && band * width == 1 && !layout->streams)
        layout->slices =
            ms_min(ms_ceil_div((int64_t)plan->threads * TASKS_PER_THREAD / 2, squares + 1),
                   (int64_t)(pair_ns * (double)(side * side) / SHORTEST_SLICE_NS) + 1);
}

static bool lies_ready(const ms_metric *metric, const ms_points *x) {
    return !x->swapped && ms_is_working(metric, (ms_vector){NULL, x->dtype, x->column_stride});
}

/* Shorter rows would spend their time on the sums across lanes; longer ones would gather too many
 * roundings. */
static bool needs_no_packing(const ms_distance_plan *plan) {
    const ms_metric *metric = &plan->metric;
    return plan->pairs.a.rows <= MS_MOST_UNPACKED_QUERIES &&
           (metric->kind == MIDSPAN_MINKOWSKI || metric->kind == MIDSPAN_COSINE) &&
           (metric->term == MS_TERM_POWER_1 || metric->term == MS_TERM_POWER_2) &&
           !ms_may_use_gram(plan) &&
           metric->columns >=
               ms_max(plan->kernels->lanes, COLUMNS_PER_QUERY * plan->pairs.a.rows) &&
           metric->columns <=
               (int64_t)MS_CHUNKS_PER_FOLD / 2 * metric->chunk * plan->kernels->lanes &&
           lies_ready(metric, &plan->pairs.a) && lies_ready(metric, &plan->pairs.b);
}

void ms_plan_panels(ms_distance_plan *plan) {
    ms_panel_plan *layout = &plan->panel;
    const ms_pairs *pairs = &plan->pairs;
    int64_t *bytes = &plan->workspace_bytes;
    const int64_t columns = plan->metric.columns;
    const double pair_ns = ms_term_ns(plan) * ((double)columns + PAIR_COLUMNS);
    const int64_t packed_rows = pairs->a.rows + (pairs->upper ? 0 : pairs->b.rows);
    plan->work_ns = pair_ns * (double)(pairs->entries.stop - pairs->entries.start) +
                    PACK_NS * (double)packed_rows * (double)pairs->a.columns;
    plan->threads = ms_useful_threads(plan->threads, plan->work_ns);
    layout->a = ms_plan_packing(plan, bytes, pairs->a.rows, false);
    layout->j_panels = ms_ceil_div(pairs->b.rows, plan->kernels->panel_rows);
    layout->streams = !pairs->upper && pairs->a.rows <= MS_MOST_STREAMING_ROWS && columns > 0 &&
                      layout->a.pitch_bytes <= LARGEST_STREAMED_PANEL &&
                      plan->regime != MS_DISTANCE_NARROW;
    layout->unpacked = layout->streams && needs_no_packing(plan);
    if (!layout->streams)
        layout->b = pairs->upper ? layout->a : ms_plan_packing(plan, bytes, pairs->b.rows, false);
    choose_segments(plan);
    choose_blocks(plan, layout->segments ? pair_ns / (double)layout->segments : pair_ns);
    ms_plan_blocks(plan);
    if (ms_may_use_gram(plan))
        ms_plan_gram(plan);
}

typedef struct panel_run {
    const ms_distance_run *run;
    const ms_gram *gram;
    midspan_range rows;
    int64_t first_panel; /* earlier rows have no wanted pair */
    bool all_tame;
    int64_t slice_rows;
    int64_t slices;
    int64_t bands;
    int64_t spans;
    int64_t tasks;
    int64_t first_segment;
} panel_run;

/* Threads that start at neighbouring bands would fault in the same fresh pages of the output, so
 * tasks take turns among bands that lie far apart. */
static void band_task(void *context, int64_t task, int worker) {
    const panel_run *shared = context;
    const ms_distance_run *run = shared->run;
    const ms_panel_plan *layout = &run->plan->panel;
    const int64_t side = run->plan->kernels->panel_rows;
    const int64_t streams = ms_min(run->plan->threads, shared->bands);
    const int64_t skipped = task % shared->slices * shared->slice_rows;
    task /= shared->slices;
    const int64_t segment = shared->first_segment + task / shared->tasks;
    task %= shared->tasks;
    task = run->sink->scattered ? ms_scattered(task, shared->tasks) : task;
    const int64_t turn = task / streams;
    const int64_t band =
        task % streams * ms_ceil_div(shared->bands, streams) + turn / shared->spans;
    const int64_t first = shared->first_panel + band * layout->band_panels;
    const int64_t begin =
        (run->pairs->upper ? first : 0) + turn % shared->spans * layout->span_panels;
    const int64_t end = ms_min(skipped + shared->slice_rows, layout->band_panels * side);
    const midspan_range rows = {ms_max(first * side + skipped, shared->rows.start),
                                ms_min(first * side + end, shared->rows.stop)};
    if (turn / shared->spans < ms_ceil_div(shared->bands, streams) && rows.start < rows.stop &&
        begin < layout->j_panels)
        ms_run_blocks(run, shared->all_tame, shared->gram, rows,
                      (midspan_range){begin, ms_min(begin + layout->span_panels, layout->j_panels)},
                      segment, worker);
}

void ms_run_panels(const ms_distance_run *run) {
    const ms_distance_plan *plan = run->plan;
    const ms_panel_plan *layout = &plan->panel;
    const int64_t side = plan->kernels->panel_rows;
    const bool upper = run->pairs->upper;
    panel_run shared = {run, .rows = ms_wanted_rows(run->pairs)};
    shared.first_panel = shared.rows.start / side;
    const int64_t i_panels = ms_ceil_div(shared.rows.stop, side) - shared.first_panel;
    const int64_t j_panels = layout->j_panels - (upper ? shared.first_panel : 0);

    ms_team *team = run->team;
    const double end = team->stage_end;
    team->stage_end = team->stage_start;
    ms_gram gram;
    if (ms_may_use_gram(plan) &&
        (ms_try_gram(run, &gram) || plan->regime == MS_DISTANCE_GRAM_ALWAYS))
        shared.gram = &gram;
    shared.all_tame = ms_pack_sets(
        run, shared.gram,
        (midspan_range){shared.first_panel, shared.first_panel + (upper ? j_panels : i_panels)},
        upper || layout->streams ? 0 : j_panels);
    team->stage_end = end;

    shared.slices = 1;
    shared.slice_rows = layout->band_panels * side;
    if (layout->slices > 1) {
        const bool products = shared.gram && plan->metric.gram_term == MS_TERM_PRODUCT;
        shared.slice_rows =
            ms_round_up(ms_ceil_div(side, layout->slices),
                        products ? plan->kernels->product_tile_rows : plan->kernels->tile_rows);
        shared.slices = ms_ceil_div(side, shared.slice_rows);
    }
    shared.bands = ms_ceil_div(i_panels, layout->band_panels);
    shared.spans = ms_ceil_div(j_panels, layout->span_panels);
    shared.tasks = ms_round_up(shared.bands, ms_min(plan->threads, shared.bands)) * shared.spans;
    if (run->sink->scattered)
        shared.tasks = ms_power_of_two_from(shared.tasks);
    if (layout->segments > 0) {
        ms_parallel(team, shared.tasks * shared.slices * layout->segments, band_task, &shared);
        team->stage_start = team->stage_end;
        shared.first_segment = layout->segments;
    }
    ms_parallel(team, shared.tasks * shared.slices, band_task, &shared);
}
