/* Every sliding kernel, for keys of MS_KEY_BITS. */
#include "window/kernels/elements.inc"
#include "window/kernels/gaps.inc"
#include "window/kernels/histograms.inc"
#include "window/kernels/program.inc"
#include "window/kernels/ranks.inc"
#include "window/kernels/squares.inc"

const ms_window_kernels MS_FOR_TARGET(MS_PASTE(ms_window, MS_KEY_BITS)) = {
    .lanes = KEY_LANES,
    .filter_squares = filter_squares,
    .run_program = run_program,
    .tally_row = tally_row,
    .search_row = search_row,
    .locate_row = locate_row,
    .slide_ranks = slide_ranks,
    .spread_nans = spread_nans,
    .spread_nans_far = spread_nans_far,
    .copy_nans = copy_nans,
    .count_gaps = count_gaps,
    .mark_gaps = mark_gaps,
    .pick_middles = pick_middles,
    .blank_sparse = blank_sparse,
    .store_means = store_means,
    .fill = fill,
    .store = store,
};
