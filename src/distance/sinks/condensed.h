/* Writes the wanted entries, in order, to a vector. */
#ifndef MS_DISTANCE_SINKS_CONDENSED_H
#define MS_DISTANCE_SINKS_CONDENSED_H

#include "distance/sink.h"

typedef struct ms_condensed_sink {
    ms_sink base;
    const ms_pairs *pairs;
    ms_vector out;
} ms_condensed_sink;

ms_condensed_sink ms_condensed(const ms_pairs *pairs, const ms_metric *metric, ms_vector out);

#endif
