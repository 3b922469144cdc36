#define MS_KEY_BITS 16
#include "window/kernels/table.inc"
