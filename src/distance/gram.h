/* Whether a call takes the Gram form, and about which centre. A sample of rows decides. */
#ifndef MS_DISTANCE_GRAM_H
#define MS_DISTANCE_GRAM_H

#include "distance/plan.h"

/* Reserves what the trial needs in the workspace, and in a thread's scratch. */
void ms_plan_gram(ms_distance_plan *plan);

/* Sets the centre. False if the guard fails too often in the sample. */
bool ms_try_gram(const ms_distance_run *run, ms_gram *gram);

#endif
