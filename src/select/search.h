/* The search for ranks among keys that can only be streamed past, in a batch of slices.
 *
 * A sample gives a bracket for each band of neighbouring ranks. A pass over the keys counts those
 * below it and at its ends, and keeps those strictly inside. If a rank is elsewhere, or too many
 * were inside, a few more passes follow guesses, and any after those halve the range of keys that
 * is left. That range shrinks whatever a pass counts, so the search also ends on keys that change
 * under it. */
#ifndef MS_SELECT_SEARCH_H
#define MS_SELECT_SEARCH_H

#include "select/search_job.h"

void ms_reserve_search(ms_search_plan *plan, int key_size, midspan_plan *owner);

/* How many keys of a sample lie in a bracket around its middle, which is the widest. */
int64_t ms_bracket_width(int64_t sample, float sigmas);

/* Reports progress from `start` to `end`. False if cancelled. */
bool ms_run_search(ms_search *search, double start, double end);

/* Whether a pass may leave the slice out. */
bool ms_search_done(const ms_search *search, int64_t slice);

/* Adds contiguous elements to a pass, in any order and from any worker. At a NaN it stops with
 * false: push that block again as keys with the NaNs in order, and count them. */
bool ms_search_push(const ms_search *search, int worker, int64_t slice, const char *elements,
                    int64_t count, const ms_key_format *format);
void ms_search_count_gaps(const ms_search *search, int64_t slice, ms_gaps gaps);

/* For a source that screens by itself: a band's bracket, or false if a pass may leave the band out.
 */
bool ms_search_bracket(const ms_search *search, int64_t slice, int64_t band, ms_key_pair *range);

/* And what it found: the keys that may be inside, which this overwrites, and how many others lie
 * below. */
void ms_search_hand_in(const ms_search *search, int64_t slice, int64_t band, ms_census counted,
                       char *keys);

/* Counts the gaps in part of a sample. */
void ms_search_sampled_gaps(const ms_search *search, int64_t slice, ms_gaps gaps);

/* Hands in what a worker has saved up. The end of a pass does so too, but on one thread. */
void ms_search_flush(const ms_search *search, int worker);

/* With several ranks, only `kept` holds. */
ms_found ms_search_result(const ms_search *search, int64_t slice);

#endif
