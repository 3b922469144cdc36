#define MS_REAL_BITS 64
#define KERNEL_TABLE MS_FOR_TARGET(ms_gradient_float64)
#include "distance/backward/kernels/table.inc"
