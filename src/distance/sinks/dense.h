/* Writes a matrix with a row for each row of the caller's first set; a triangle, on both sides. */
#ifndef MS_DISTANCE_SINKS_DENSE_H
#define MS_DISTANCE_SINKS_DENSE_H

#include "distance/sink.h"

typedef struct ms_dense_sink {
    ms_sink base;
    ms_points out; /* by the engine's i and j */
    bool mirrored;
} ms_dense_sink;

ms_dense_sink ms_dense(const ms_pairs *pairs, const ms_metric *metric, ms_points out);

#endif
