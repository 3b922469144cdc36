/* One sliding median, run on every instruction set and in every regime, against a sort of each
 * window. */
#ifndef TESTS_WINDOW_TRIAL_H
#define TESTS_WINDOW_TRIAL_H

#include "select/trial.h"

typedef struct sliding_trial {
    trial input; /* its type, layout, pattern, threads and seed, and the output's spacing */
    int64_t size[TRIAL_RANK];
    midspan_border mode;
    bool rolling; /* along `axis`, with the window in size[axis] */
    int axis;
    int64_t min_count;
    bool center;
    midspan_range range; /* unless it is empty */
    int64_t block_keys;  /* as in ms_window_tuning */
    int64_t tile_side;
} sliding_trial;

/* Prints what differs. Where sorting every window would take long, a sample is sorted. Every run
 * must also give the same bits as every other. Counts the runs of each regime. */
bool sliding_trial_passes(const sliding_trial *test, int *runs);

#endif
