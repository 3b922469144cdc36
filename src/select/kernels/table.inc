/* Every kernel, for keys of MS_KEY_BITS. */
#include "select/kernels/bins.inc"
#include "select/kernels/columns.inc"
#include "select/kernels/select.inc"
#include "select/kernels/sorted.inc"

const ms_select_kernels MS_FOR_TARGET(MS_PASTE(ms_select, MS_KEY_BITS)) = {
    .lanes = KEY_LANES,
    .longest_network = LONGEST_NETWORK,
    .load = load,
    .load_scattered = load_scattered,
    .order_nans = order_nans,
    .leave_out = leave_out,
    .deviate = deviate,
    .bracket = bracket,
    .screen = screen,
    .screen_several = screen_several,
    .screen_columns = screen_columns,
    .count_bins = count_bins,
    .sift_bins = sift_bins,
    .select = select_rank,
    .select_several = select_several,
    .successor = successor,
    .count_below = count_below,
    .count_equal = count_equal,
    .find = find,
    .select_lanes = select_lanes,
    .sort_lanes = answer_lanes,
    .interpolate = interpolate,
    .store_elements = store_elements,
    .store_positions = store_positions,
};
