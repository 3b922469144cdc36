#define MS_KEY_BITS 32
#include "window/kernels/table.inc"
