/* Every sliding kernel, for keys of MS_KEY_BITS. */
#include "window/kernels/elements.inc"
#include "window/kernels/program.inc"
#include "window/kernels/squares.inc"

const ms_window_kernels MS_FOR_TARGET(MS_PASTE(ms_window, MS_KEY_BITS)) = {
    .filter_squares = filter_squares,
    .run_program = run_program,
    .spread_nans = spread_nans,
    .copy_nans = copy_nans,
    .fill = fill,
    .store = store,
};
