/* A rolling window leaves out its gaps: NaNs, and what lies outside x.
 *
 * Gaps become the smallest and the largest key by turns. The two kinds then differ by at most one
 * in any window, so the middles of the other values are among the window's three middle ranks. */
#ifndef MS_WINDOW_GAPS_H
#define MS_WINDOW_GAPS_H

#include "window/plan.h"

bool ms_any_gaps(const ms_window_plan *plan, const ms_contents *contents);

/* Marks the gaps among a block's keys, and gives each place the number before it in its line. Doing
 * it twice changes nothing. */
void ms_mark_gaps(const ms_window_plan *plan, const ms_contents *contents, char *keys,
                  int32_t *before);

/* Leaves each window's lower middle in the first plane of results and its upper one in the next. */
void ms_pick_middles(const ms_window_plan *plan, const int32_t *before, char *results);

/* Gives NaN to the windows with too few values. The means have the output's type. */
void ms_blank_sparse(const ms_window_plan *plan, const ms_contents *contents, const int32_t *before,
                     char *means);

#endif
