/* Boxes that are too large for the workspace.
 *
 * A block is then a short row of windows along the box's longest side. They share most of their
 * values, the core, and none can have its median among the core's smallest or largest. Dropping as
 * many of each leaves a shorter box with the same medians. The core is read a few times, and only
 * its middle is stored. */
#ifndef MS_WINDOW_CORE_H
#define MS_WINDOW_CORE_H

#include "window/plan.h"

enum { MS_CORE_BYTES = 1 << 20 }; /* of a thread's scratch */

/* Makes the longest axis the first, shortens it and sets the blocks. False if it is too short. */
bool ms_shorten_box(ms_window_plan *plan, int64_t most_keys);

ms_contents ms_load_with_short_core(ms_window_batch *batch, const int64_t *corner);

#endif
