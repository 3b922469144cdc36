/* The tiling arithmetic of Median and MedianDim, free of CANN's headers. */
#ifndef MEDIAN_SPLIT_H
#define MEDIAN_SPLIT_H

#include <stdbool.h>
#include <stdint.h>

#include "../op_kernel/median_tiling_data.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct MedianSplit {
    MedianTilingData data;
    int key;
    int blocks;
    int64_t workspace_bytes; /* the user's part */
} MedianSplit;

/* Returns null, or what is wrong, leaving `out` alone. `buffer_bytes` is the whole Unified Buffer.
 * A global median has outer = inner = 1 and no indices; only it may have length 0, for which the
 * kernel writes CANN's answer. */
const char *median_split(int64_t outer, int64_t length, int64_t inner, int element_bytes,
                         bool with_indices, int cores, int64_t buffer_bytes, MedianSplit *out);

#ifdef __cplusplus
}
#endif

#endif
