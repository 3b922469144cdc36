#define MS_KEY_BITS 8
#include "window/kernels/table.inc"
