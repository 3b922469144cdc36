/* Between the caller's tensors and a block's keys. */
#ifndef MS_WINDOW_BLOCK_H
#define MS_WINDOW_BLOCK_H

#include "window/plan.h"

/* Loads `count` layers, from layer `first` on the outermost axis, of the block at `corner`. What
 * lies outside x comes from the border rule. True if there is a NaN. */
bool ms_load_layers(const ms_window_job *job, const int64_t *corner, int64_t first, int64_t count,
                    char *keys);

/* Writes the part of a block's results that lies inside the output, whose format is given. */
void ms_store_block(const ms_window_job *job, const int64_t *corner, const char *results,
                    const ms_key_format *format);

#endif
