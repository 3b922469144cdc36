#define MS_REAL_BITS 32
#define KERNEL_TABLE MS_FOR_TARGET(ms_distance_float32)
#include "distance/kernels/table.inc"
