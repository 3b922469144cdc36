/* What the stream regime's plan, search and hunt for positions share. */
#ifndef MS_SELECT_STREAM_H
#define MS_SELECT_STREAM_H

#include "select/plan.h"

/* What a slice needs after its first search. */
typedef struct ms_hunt {
    _Atomic int64_t position; /* the least found so far; -1 if none is needed */
    int64_t key;
    int64_t skip;        /* the matches before the one that is wanted */
    int64_t only_chunk;  /* if that holds the position; else -1 */
    ms_key_pair middles; /* for deviations */
} ms_hunt;

/* A tile of slices, cut into tasks: each takes a chunk of a group of them. */
typedef struct ms_walk {
    const ms_select_job *job;
    const ms_source *source;
    ms_tile tile;
    int64_t length;
    ms_stream_cut cut;
} ms_walk;

/* A task's group of slices, and the block of its chunk that is in hand. */
typedef struct ms_piece {
    int64_t chunk;
    int64_t first_slice;
    int64_t slices;
    ms_place place;
    int64_t start;
    int64_t end; /* of the chunk */
    ms_key_rows block;
    ms_cancel cancel;
} ms_piece;

MS_INLINE int64_t ms_pieces_in(const ms_walk *walk) {
    return ms_ceil_div(walk->tile.slices, walk->cut.group) *
           ms_ceil_div(walk->length, walk->cut.chunk);
}

/* Tasks go across the slices first, which is the order of memory where slices interleave. */
MS_INLINE ms_piece ms_piece_of(const ms_walk *walk, int64_t task, int worker) {
    const ms_stream_cut cut = walk->cut;
    const int64_t groups = ms_ceil_div(walk->tile.slices, cut.group);
    const int64_t first = task % groups * cut.group;
    const int64_t start = task / groups * cut.chunk;
    return (ms_piece){
        .chunk = task / groups,
        .first_slice = first,
        .slices = ms_min(cut.group, walk->tile.slices - first),
        .place = ms_advance(walk->tile.start, walk->tile.step, first),
        .start = start,
        .end = start + ms_min(cut.chunk, walk->length - start),
        .block = {ms_worker_scratch(walk->job, worker), cut.group, .pitch = cut.pitch},
        .cancel = ms_team_cancel(walk->job->team, worker)};
}

MS_INLINE bool ms_next_block(const ms_walk *walk, ms_piece *part) {
    part->start += part->block.count;
    part->block.count = ms_min(walk->cut.block, part->end - part->start);
    return part->block.count > 0 && !ms_cancelled(part->cancel);
}

MS_INLINE void ms_load_block(const ms_walk *walk, ms_piece *part) {
    ms_load_slices(walk->source, &walk->job->inputs, &part->place, part->slices, part->start,
                   &part->block);
}

/* The rearranged copies of the source that a run with indices keeps in its workspace. */
typedef struct ms_stream_views {
    ms_source searched, rest, strands;
} ms_stream_views;

MS_INLINE ms_stream_views *ms_views_of(const ms_select_job *job) {
    return (ms_stream_views *)(job->workspace + job->plan->stream.views);
}

/* A strand is what has one index along the first reduced axis. The shortest that are counted one by
 * one, and the most in one stage. */
enum { MS_SHORTEST_STRAND = 256, MS_MOST_STRANDS = 16 << 10 };

void ms_plan_stream(ms_select_plan *plan, midspan_plan *owner);

/* For slices of which `group` are loaded at once, and `elements` in all. */
ms_stream_cut ms_cut_stream(const ms_select_plan *plan, int64_t group, int64_t elements);

/* Lays out up to `budget` bytes from `offset`, and returns where they end. */
int64_t ms_plan_bins(ms_select_plan *plan, int64_t offset, int64_t budget);

/* Stores the results of one slice, and reports progress from `start` to `end`. False if cancelled,
 * or if the keys crowd into too few bins. */
bool ms_select_by_bins(const ms_select_job *job, ms_place place, double start, double end);

/* Finds the positions that are wanted, given their keys and skips. False if cancelled. */
bool ms_hunt_positions(ms_walk walk, ms_hunt *hunts);

#endif
