/* A fresh output that every task meets all along one side. */
#ifndef MS_DISTANCE_OUTPUT_H
#define MS_DISTANCE_OUTPUT_H

#include "distance/pairs.h"
#include "runtime/pool.h"

/* In a few long rows, the first task to reach a page of each would wait for the system to clear
 * them all. So the threads first set a value to 0 in each huge page. */
void ms_touch_output(const ms_points *out, ms_team *team);

#endif
