/* The gradient of the distances of a triangle or a rectangle of pairs. */
#ifndef MS_DISTANCE_BACKWARD_GRADIENT_H
#define MS_DISTANCE_BACKWARD_GRADIENT_H

#include "distance/backward/plan.h"

void ms_run_gradient(const ms_gradient_plan *plan, const ms_gradient_job *job, char *workspace,
                     ms_team *team);

#endif
