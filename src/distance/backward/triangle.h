/* The backward's weights, read from condensed vectors. */
#ifndef MS_DISTANCE_BACKWARD_TRIANGLE_H
#define MS_DISTANCE_BACKWARD_TRIANGLE_H

#include "distance/backward/kernels.h"
#include "distance/kernels.h"

/* The pairs whose first row lies in the band. */
typedef struct ms_triangle_source {
    ms_weight_source base;
    const ms_distance_kernels *kernels;
    int64_t rows;
    midspan_range band;
    ms_points grad;        /* a single row */
    const char *distances; /* the band's, in the working precision; null at p = 1 */
} ms_triangle_source;

void ms_load_triangle(const ms_weight_source *source, midspan_range rows, ms_weights *weights);

#endif
