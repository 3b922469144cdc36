/* Hands on each block's distances as one run of the output's type, for a selection among them. */
#ifndef MS_DISTANCE_SINKS_STREAM_H
#define MS_DISTANCE_SINKS_STREAM_H

#include "distance/sink.h"

/* None of the values' pairs starts before `first_row`. */
typedef void (*ms_stream_fn)(void *context, int worker, int64_t first_row, const void *values,
                             int64_t count);

typedef struct ms_stream_sink {
    ms_sink base;
    midspan_dtype dtype;
    ms_stream_fn take;
    void *context;
} ms_stream_sink;

ms_stream_sink ms_stream_to(ms_stream_fn take, void *context, midspan_dtype dtype);

#endif
