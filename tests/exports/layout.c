/* The numbers that a compiled program holds. This file compiles only while none has changed. */
#include <midspan/midspan.h>

#define FIXED(condition) _Static_assert(condition, "this would break compiled programs")
#define AT(type, field, offset) FIXED(offsetof(type, field) == (offset))

FIXED(MIDSPAN_OK == 0 && MIDSPAN_ERROR_NULL == 1 && MIDSPAN_ERROR_TYPE == 2);
FIXED(MIDSPAN_ERROR_SHAPE == 3 && MIDSPAN_ERROR_AXIS == 4 && MIDSPAN_ERROR_VALUE == 5);
FIXED(MIDSPAN_ERROR_MEMORY == 6 && MIDSPAN_CANCELLED == 7);
FIXED(MIDSPAN_FLOAT16 == 1 && MIDSPAN_BFLOAT16 == 2);
FIXED(MIDSPAN_FLOAT32 == 3 && MIDSPAN_FLOAT64 == 4);
FIXED(MIDSPAN_INT8 == 5 && MIDSPAN_INT16 == 6 && MIDSPAN_INT32 == 7 && MIDSPAN_INT64 == 8);
FIXED(MIDSPAN_UINT8 == 9 && MIDSPAN_UINT16 == 10 && MIDSPAN_UINT32 == 11 && MIDSPAN_UINT64 == 12);
FIXED(MIDSPAN_BOOL == 13 && MIDSPAN_TIME64 == 14);
FIXED(MIDSPAN_MINKOWSKI == 0 && MIDSPAN_COSINE == 1 && MIDSPAN_CORRELATION == 2);
FIXED(MIDSPAN_HAMMING == 3 && MIDSPAN_JACCARD == 4);
FIXED(MIDSPAN_BRAYCURTIS == 5 && MIDSPAN_CANBERRA == 6);
FIXED(MIDSPAN_EVEN_LOWER == 0 && MIDSPAN_EVEN_MEAN == 1);
FIXED(MIDSPAN_TIES_FIRST == 0 && MIDSPAN_TIES_STABLE == 1);
FIXED(MIDSPAN_QUANTILE_LINEAR == 0 && MIDSPAN_QUANTILE_LOWER == 1 && MIDSPAN_QUANTILE_HIGHER == 2);
FIXED(MIDSPAN_QUANTILE_NEAREST == 3 && MIDSPAN_QUANTILE_MIDPOINT == 4);
FIXED(MIDSPAN_QUANTILE_INVERTED_CDF == 5 && MIDSPAN_QUANTILE_AVERAGED_INVERTED_CDF == 6);
FIXED(MIDSPAN_QUANTILE_CLOSEST_OBSERVATION == 7 && MIDSPAN_QUANTILE_INTERPOLATED_INVERTED_CDF == 8);
FIXED(MIDSPAN_QUANTILE_HAZEN == 9 && MIDSPAN_QUANTILE_WEIBULL == 10);
FIXED(MIDSPAN_QUANTILE_MEDIAN_UNBIASED == 11 && MIDSPAN_QUANTILE_NORMAL_UNBIASED == 12);
FIXED(MIDSPAN_BORDER_REFLECT == 0 && MIDSPAN_BORDER_MIRROR == 1 && MIDSPAN_BORDER_NEAREST == 2);
FIXED(MIDSPAN_BORDER_WRAP == 3 && MIDSPAN_BORDER_CONSTANT == 4);
FIXED(MIDSPAN_BYTE_SWAPPED == 1 && MIDSPAN_MAX_RANK >= 64);

#if UINTPTR_MAX == UINT64_MAX
FIXED(sizeof(midspan_tensor) == 40);
AT(midspan_tensor, data, 0);
AT(midspan_tensor, dtype, 8);
AT(midspan_tensor, rank, 12);
AT(midspan_tensor, shape, 16);
AT(midspan_tensor, strides, 24);
AT(midspan_tensor, flags, 32);

FIXED(sizeof(midspan_execution) == 56);
AT(midspan_execution, threads, 0);
AT(midspan_execution, progress, 8);
AT(midspan_execution, progress_context, 16);

FIXED(sizeof(midspan_range) == 16);
AT(midspan_range, start, 0);
AT(midspan_range, stop, 8);

FIXED(sizeof(midspan_filter_options) == 120);
AT(midspan_filter_options, mode, 0);
AT(midspan_filter_options, cval, 8);
AT(midspan_filter_options, cval_element, 16);
AT(midspan_filter_options, range, 24);
AT(midspan_filter_options, execution, 32);

FIXED(sizeof(midspan_rolling_options) == 112);
AT(midspan_rolling_options, min_count, 0);
AT(midspan_rolling_options, center, 8);
AT(midspan_rolling_options, range, 16);
AT(midspan_rolling_options, execution, 24);

FIXED(sizeof(midspan_pdist_options) == 104);
AT(midspan_pdist_options, squared, 0);
AT(midspan_pdist_options, propagate_nan, 1);
AT(midspan_pdist_options, range, 8);
AT(midspan_pdist_options, execution, 16);
AT(midspan_pdist_options, metric, 72);

FIXED(sizeof(midspan_cdist_options) == 96);
AT(midspan_cdist_options, squared, 0);
AT(midspan_cdist_options, propagate_nan, 1);
AT(midspan_cdist_options, metric, 4);
AT(midspan_cdist_options, execution, 8);

FIXED(sizeof(midspan_select_options) == 112);
AT(midspan_select_options, axes, 0);
AT(midspan_select_options, axis_count, 8);
AT(midspan_select_options, skip_nan, 12);
AT(midspan_select_options, even, 16);
AT(midspan_select_options, ties, 20);
AT(midspan_select_options, execution, 24);
AT(midspan_select_options, where, 80);
AT(midspan_select_options, mask, 88);
AT(midspan_select_options, counts, 96);

FIXED(sizeof(midspan_pdist_median_options) == 96);
AT(midspan_pdist_median_options, squared, 0);
AT(midspan_pdist_median_options, propagate_nan, 1);
AT(midspan_pdist_median_options, even, 4);
AT(midspan_pdist_median_options, execution, 8);
AT(midspan_pdist_median_options, metric, 64);
#endif
