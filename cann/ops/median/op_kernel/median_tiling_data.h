/* What the host tells the Median and MedianDim kernels. The input is (outer, length, inner). */
#ifndef MEDIAN_TILING_DATA_H
#define MEDIAN_TILING_DATA_H

#include <stdint.h>

/* The entry points spell these as numbers, which CANN's build reads from the source. */
enum {
    MEDIAN_KEY_COPY = 0,   /* length 1 */
    MEDIAN_KEY_GLOBAL = 1, /* all cores share each row */
    MEDIAN_KEY_ROWS = 2,   /* along an axis: a core takes one row at a time */
    MEDIAN_KEY_LANES = 3   /* along a short axis: a vector lane takes a row */
};

enum {
    MEDIAN_BLOCK_BYTES = 32,
    MEDIAN_REPEAT_WORDS = 64,
    MEDIAN_SHORT_LENGTH = 128, /* the longest row for a lane */
    MEDIAN_NARROW_INNER = 32,  /* up to here, the lanes of a tile span several outer positions */
    MEDIAN_SAMPLES = 15,       /* keys read to choose a pivot */
    MEDIAN_ROW_RESULTS = 64    /* results held back for one copy, where rows go one at a time */
};

typedef struct MedianTilingData {
    int64_t outer;
    int64_t length;
    int64_t inner;
    int64_t tasks; /* what is dealt to the cores: elements, rows or tiles */
    int64_t spill; /* keys in each of a core's two workspace areas; 0 if its share fits on chip */
    int32_t chunk; /* elements on chip at once */
    int32_t lanes; /* rows in a tile */
    int32_t piece_bytes; /* each of the two buffers that a row is copied through */
} MedianTilingData;

#endif
