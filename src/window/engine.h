/* The sliding engine: the median of every box, a block of the output at a time. */
#ifndef MS_WINDOW_ENGINE_H
#define MS_WINDOW_ENGINE_H

#include "window/plan.h"

/* A box must be loaded in layers across its longest side, so a layer must fit in the workspace. */
enum { MS_LARGEST_LAYER = 1 << 16 };

/* For tests; zero leaves each choice to the plan. A regime that does not apply is not forced. */
typedef struct ms_window_tuning {
    ms_isa isa;
    ms_window_regime regime;
    int64_t block_keys;
    int64_t tile_side;
} ms_window_tuning;

/* The plan has its box and its rule. */
void ms_schedule_window(ms_window_plan *plan, midspan_plan *owner, const ms_view *x,
                        const ms_window_tuning *tuning);

void ms_run_window(ms_window_job *job);

#endif
