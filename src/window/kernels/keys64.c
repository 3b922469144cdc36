#define MS_KEY_BITS 64
#include "window/kernels/table.inc"
