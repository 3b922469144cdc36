/* The networks regime: a network is built for the box, and runs on a cache line of lanes at a time.
 * Each lane has a block of its own, so any shape fills them. Where the box does not extend along a
 * long innermost axis, the lanes simply lie across that. */
#include "window/program.h"

enum {
    BATCH_BYTES = 128 << 10, /* of keys */
    ROW_BYTES = 256,
    L1_BYTES = 32 << 10,
};

/* Measured on Zen 1, for a vector. */
static const double WORD_NANOSECONDS = 1;
static const double SPILLED_WORD_NANOSECONDS = 1.25; /* once the slots outgrow L1 */
static const double TRANSPOSE_NANOSECONDS = 2;
static const double BUILD_NANOSECONDS = 10; /* for a word */

static int64_t lanes_of(const ms_window_plan *plan) {
    return MS_SLOT_BYTES / plan->type.size;
}

/* The bytes from a plane of interleaved results to the next. */
static int64_t interleaved_bytes(const ms_window_plan *plan) {
    return plan->network.across ? 0 : plan->box.keys * MS_SLOT_BYTES + MS_KEY_SLACK;
}

static double plan_tile(ms_window_plan *plan, const ms_window_limits *limits, int threads,
                        int64_t tile_side) {
    ms_box *box = &plan->box;
    ms_box_axis *inner = &box->axis[box->rank - 1];
    const int size = plan->type.size;
    const int64_t lanes = lanes_of(plan);
    const bool across = inner->side == 1 && inner->length >= 2 * lanes;
    const ms_network_size network = ms_network_size_of(plan, tile_side);
    plan->network = (ms_network_plan){tile_side, .across = across};
    plan->shared_bytes = ms_bound_program(plan, &network);
    if (plan->network.most_slots > MS_MOST_SLOTS)
        return INFINITY;
    plan->threads = threads;
    plan->batch = across ? 1 : lanes;
    for (int a = 0; a < box->rank; a++)
        box->axis[a].unit = ms_tile_outputs(&box->axis[a], tile_side);
    if (across)
        inner->unit = lanes;
    const int64_t keys =
        ms_max(BATCH_BYTES / MS_SLOT_BYTES, 2 * network.inputs) * (lanes / plan->batch);
    ms_cut_blocks(box, (ms_block_wish){ms_min(keys, limits->block_keys), plan->batch * threads,
                                       .row_keys = (across ? ROW_BYTES : MS_CACHE_LINE) / size});

    const double vectors = (double)lanes / plan->type.kernels->lanes;
    const double tiles =
        (double)ms_block_outputs(box) / (double)(network.outputs * (across ? lanes : 1));
    const double word =
        network.inputs * MS_SLOT_BYTES > L1_BYTES ? SPILLED_WORD_NANOSECONDS : WORD_NANOSECONDS;
    const double moves = (double)(network.inputs + network.outputs * plan->planes);
    const double transposed = across ? 0 : (double)(box->keys * (1 + plan->planes));
    const double task = vectors * (tiles * (network.words + moves) * word * ms_exchange_cost(plan) +
                                   transposed * TRANSPOSE_NANOSECONDS);
    const int64_t scratch =
        plan->network.most_slots * MS_SLOT_BYTES + plan->planes * interleaved_bytes(plan);
    return ms_lay_out(plan, limits, scratch, task) + network.words * BUILD_NANOSECONDS;
}

static double plan_networks(ms_window_plan *plan, const ms_window_limits *limits) {
    if (plan->box.values > MS_LARGEST_NETWORK_BOX)
        return INFINITY;
    const int threads = plan->threads;
    if (limits->tile_side)
        return plan_tile(plan, limits, threads, limits->tile_side);
    int64_t best = 1;
    double least = INFINITY;
    for (int64_t side = ms_tile_outputs(&plan->box.axis[plan->box.longest], INT64_MAX); side > 0;
         side /= 2) {
        const double time = plan_tile(plan, limits, threads, side);
        if (time > least)
            break;
        least = time;
        best = side;
    }
    return plan_tile(plan, limits, threads, best);
}

static int64_t place_bytes(const ms_window_plan *plan) {
    return plan->network.across ? plan->type.size : MS_SLOT_BYTES;
}

static void prepare(ms_window_job *job) {
    const ms_window_plan *plan = job->plan;
    ms_build_program(job, place_bytes(plan),
                     plan->network.across ? ms_plane_bytes(plan) : interleaved_bytes(plan));
}

/* In this order, no tile reads a place that an earlier one has written. */
static void run_tiles(const ms_window_batch *batch, int a, const char *from, char *to) {
    const ms_window_job *job = batch->job;
    const ms_window_plan *plan = job->plan;
    const ms_box_axis *axis = &plan->box.axis[a];
    const bool innermost = a == plan->box.rank - 1;
    const int64_t tile = axis->side > 1 ? ms_tile_outputs(axis, job->tile_side) : axis->unit;
    const int64_t step = axis->pitch * place_bytes(plan);
    for (int64_t at = 0; at < axis->outputs * step; at += tile * step)
        if (innermost)
            plan->kernels->run_program(&job->program, from + at, to + at, batch->scratch);
        else
            run_tiles(batch, a + 1, from + at, to + at);
}

static void find(const ms_window_batch *batch) {
    const ms_window_plan *plan = batch->job->plan;
    if (plan->network.across) {
        run_tiles(batch, 0, batch->keys, batch->results);
        return;
    }
    const int size = plan->type.size;
    const int64_t lanes = lanes_of(plan);
    char *interleaved = batch->scratch + plan->network.most_slots * MS_SLOT_BYTES;
    const ms_matrix blocks = {batch->keys, plan->box.keys, lanes, size, plan->block_bytes};
    plan->type.kernels->load(&blocks, &ms_already_keys, interleaved, lanes);
    run_tiles(batch, 0, interleaved, interleaved);
    for (int plane = 0; plane < plan->planes; plane++) {
        const ms_matrix results = {interleaved + plane * interleaved_bytes(plan), lanes,
                                   ms_result_span(&plan->box), size, MS_SLOT_BYTES};
        plan->type.kernels->load(&results, &ms_already_keys,
                                 batch->results + plane * ms_plane_bytes(plan),
                                 plan->block_bytes / size);
    }
}

const ms_window_method ms_window_networks = {plan_networks, prepare, find};
