#define MS_REAL_BITS 32
#define KERNEL_TABLE MS_FOR_TARGET(ms_gradient_float32)
#include "distance/backward/kernels/table.inc"
