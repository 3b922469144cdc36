/* The selection engine: the keys of a list of ranks, in each slice of a source.
 * docs/median-methods.md explains the regimes. */
#ifndef MS_SELECT_ENGINE_H
#define MS_SELECT_ENGINE_H

#include "select/plan.h"

/* What tests may force. */
typedef struct ms_select_tuning {
    ms_isa isa;
    ms_select_regime regime; /* MS_SELECT_LANES gives way where it cannot run */
    bool unlucky;            /* act as if sampling failed, so that the fallbacks run */
} ms_select_tuning;

MS_INLINE ms_select_tuning ms_usual_tuning(void) {
    return (ms_select_tuning){.isa = ms_isa_default()};
}

/* Given the plan's question and source: picks the regime, and reserves workspace in the plan of
 * the operation. `plan->threads` becomes as many of the owner's as are of use. */
void ms_schedule_select(ms_select_plan *plan, midspan_plan *owner, const ms_select_tuning *tuning);

/* Slices with no elements give NaN at index 0; there is one of those at most. */
void ms_run_select(ms_select_job *job);

#endif
