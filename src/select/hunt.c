/* The stream regime's second pass: from a key to its position. */
#include "select/stream.h"

/* A stage of counting gives each thread about this many elements, and may end the hunt. */
enum { STAGE_ELEMENTS = 256 << 10 };

typedef struct hunters {
    ms_walk walk;
    ms_hunt *hunts;
    _Atomic int64_t *matches; /* for each chunk of each slice, or for each strand */
    bool strands;             /* the walk's slices are strands of one */
} hunters;

/* One slice of the loaded block, in which no left-out place has the key. */
static const char *hunted_row(const ms_source *source, const ms_piece *part, int64_t number,
                              int64_t key) {
    ms_order_gaps(source, &part->block, number);
    if (key == ms_largest_key(source->type.size))
        ms_leave_out(source, &part->block, number, ~key);
    return ms_keys_of(source, &part->block, number);
}

static void count_matches_task(void *context, int64_t task, int worker) {
    const hunters *run = context;
    const ms_walk *walk = &run->walk;
    ms_piece part = ms_piece_of(walk, task, worker);
    _Atomic int64_t *matches = run->matches + (run->strands ? 0 : part.chunk * walk->tile.slices);
    while (ms_next_block(walk, &part) && !(run->strands && matches[0] > run->hunts->skip)) {
        ms_load_block(walk, &part);
        for (int64_t i = 0; i < part.slices; i++) {
            const int64_t key = run->hunts[run->strands ? 0 : part.first_slice + i].key;
            const int64_t count = walk->source->type.kernels->count_equal(
                hunted_row(walk->source, &part, i, key), part.block.count, key);
            if (count)
                matches[part.first_slice + i] += count;
        }
    }
}

static bool count_matches(hunters *run, int64_t tallies) {
    for (int64_t i = 0; i < tallies; i++)
        atomic_init(&run->matches[i], 0);
    return ms_parallel(run->walk.job->team, ms_pieces_in(&run->walk), count_matches_task, run);
}

/* Passes over up to `count` tallies, as far as the hunt skips all their matches. */
static int64_t skip_matches(ms_hunt *hunt, const _Atomic int64_t *matches, int64_t step,
                            int64_t count) {
    int64_t passed = 0;
    for (; passed < count && hunt->skip >= matches[passed * step]; passed++)
        hunt->skip -= matches[passed * step];
    return passed;
}

/* The strand that holds the wanted match. Their order is all that matters, so each is read in the
 * order of memory, and beside its neighbours if they share cache lines. */
static int64_t find_strand(hunters run) {
    const ms_select_plan *plan = run.walk.job->plan;
    ms_source *view = &ms_views_of(run.walk.job)->strands;
    *view = *run.walk.source;
    const ms_axis first = ms_drop_first_axis(&view->layout);
    view->layout.kept.axis[0] = first;
    ms_order_by_memory(&view->layout);
    const int64_t length = run.walk.length / first.length;
    const int64_t group = ms_group_along(&first, view->type.size);
    const int64_t wanted = ms_max(plan->threads * (int64_t)STAGE_ELEMENTS / length, 4 * group);
    const int64_t width = ms_min(ms_round_up(wanted, group), MS_MOST_STRANDS);
    ms_stream_cut cut = plan->stream.strands;
    cut.group = group;
    cut.chunk = ms_cut_stream(plan, group, ms_min(width, first.length) * length).chunk;
    run.strands = true;
    for (int64_t start = 0; start < first.length - 1; start += width) {
        const ms_tile tile = {ms_advance(view->layout.origin, first.step, start), first.step,
                              ms_min(width, first.length - start)};
        run.walk = (ms_walk){run.walk.job, view, tile, length, cut};
        if (!count_matches(&run, tile.slices))
            break;
        const int64_t passed =
            skip_matches(run.hunts, run.matches, 1, ms_min(tile.slices, first.length - 1 - start));
        if (passed < tile.slices)
            return start + passed;
    }
    return first.length - 1;
}

/* Narrows the walk of one slice, whose order is not that of memory, to a strand of it. Returns
 * where that starts. */
static int64_t narrow_to_strand(hunters *run) {
    ms_walk *walk = &run->walk;
    ms_source *rest = &ms_views_of(walk->job)->rest;
    *rest = *walk->source;
    walk->source = rest;
    int64_t start = 0;
    while (!ms_follows_memory(&rest->layout.reduced) &&
           walk->length / rest->layout.reduced.axis[0].length >= MS_SHORTEST_STRAND) {
        const int64_t strand = find_strand(*run);
        const ms_axis first = ms_drop_first_axis(&rest->layout);
        walk->tile.start = rest->layout.origin =
            ms_advance(rest->layout.origin, first.step, strand);
        walk->length /= first.length;
        start += strand * walk->length;
    }
    return start;
}

static bool is_hunting(const ms_hunt *next, const ms_piece *part) {
    return part->start < next->position &&
           (next->only_chunk < 0 || next->only_chunk == part->chunk);
}

static void hunt_task(void *context, int64_t task, int worker) {
    const hunters *run = context;
    const ms_walk *walk = &run->walk;
    ms_piece part = ms_piece_of(walk, task, worker);
    for (bool loaded = true; loaded && ms_next_block(walk, &part);) {
        loaded = false;
        for (int64_t i = 0; i < part.slices; i++) {
            ms_hunt *next = &run->hunts[part.first_slice + i];
            if (!is_hunting(next, &part))
                continue;
            if (!loaded)
                ms_load_block(walk, &part);
            loaded = true;
            const int64_t found = walk->source->type.kernels->find(
                hunted_row(walk->source, &part, i, next->key), part.block.count, next->key,
                next->only_chunk < 0 ? &(int64_t){0} : &next->skip);
            if (found >= 0)
                ms_lower_to(&next->position, part.start + found);
        }
    }
}

bool ms_hunt_positions(ms_walk walk, ms_hunt *hunts) {
    const ms_select_job *job = walk.job;
    const int64_t slices = walk.tile.slices;
    hunters run = {walk, hunts, (_Atomic int64_t *)(job->workspace + job->plan->stream.matches),
                   false};
    const int64_t start = job->plan->stream.strands.group ? narrow_to_strand(&run) : 0;
    const int64_t chunks = ms_ceil_div(run.walk.length, walk.cut.chunk);
    bool skips = false;
    for (int64_t i = 0; i < slices; i++)
        skips |= hunts[i].skip > 0;
    if (skips && !count_matches(&run, chunks * slices))
        return false;
    for (int64_t i = 0; i < slices; i++) {
        /* The last position stands if the key is gone, as another thread wrote to the slice. */
        hunts[i].position = ms_min(hunts[i].position, run.walk.length - 1);
        hunts[i].only_chunk =
            skips ? skip_matches(&hunts[i], run.matches + i, slices, chunks - 1) : -1;
    }
    const bool done = ms_parallel(job->team, ms_pieces_in(&run.walk), hunt_task, &run);
    hunts[0].position += start;
    return done;
}
