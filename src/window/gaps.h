/* A rolling window leaves out its gaps: NaNs, and what lies outside x.
 *
 * Gaps become the smallest and the largest key by turns. The two kinds then differ by at most one
 * in any window, so the middles of the other values are among the window's three middle ranks. */
#ifndef MS_WINDOW_GAPS_H
#define MS_WINDOW_GAPS_H

#include "window/plan.h"

bool ms_any_gaps(const ms_window_plan *plan, const ms_contents *contents);

/* Gives each place in a block the number of gaps before it in its line. Marked gaps count too. */
ms_gap_counts ms_count_gaps(const ms_window_plan *plan, const ms_contents *contents,
                            const char *keys, int32_t *before);

void ms_mark_gaps(const ms_window_plan *plan, const ms_contents *contents, char *keys,
                  int32_t *before);

/* Gives NaN to the windows with too few values. The means have the output's type. */
void ms_blank_sparse(const ms_window_plan *plan, const ms_contents *contents,
                     const ms_gap_counts *counts, char *means);

#endif
