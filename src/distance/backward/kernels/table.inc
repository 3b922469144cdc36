/* The backward's kernels in one precision, for the instruction set being compiled. */
#include "distance/backward/kernels/left_out.inc"

const ms_gradient_kernels KERNEL_TABLE = {
    .scratch_bytes = sizeof(left_out_scratch),
    .add_block = add_block,
    .add_left_out = add_left_out,
    .add_row = add_row,
};
