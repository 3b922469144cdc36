/* All distance kernels in one precision, for the instruction set being compiled. */
#include "distance/kernels/blocks.inc"
#include "distance/kernels/few_rows.inc"
#include "distance/kernels/pack.inc"
#include "distance/kernels/square.inc"
#include "distance/kernels/unpacked.inc"

const ms_distance_kernels KERNEL_TABLE = {
    .real_size = sizeof(real),
    .lanes = LANES,
    .panel_rows = PANEL,
    .tile_rows = TILE_ROWS,
    .product_tile_rows = PRODUCT_TILE_ROWS,
    .pack = pack_panel,
    .survey = survey,
    .try_gram = try_gram,
    .find_norms = find_norms,
    .join = join,
    .centre = centre_chunk,
    .add_square = add_square,
    .fold_square = fold_square,
    .find_unpacked = find_unpacked,
    .add_columns = add_columns,
    .finish_pairs = finish_pairs,
    .find_form = find_form,
    .settle_pair = settle_pair,
    .find_at_most = find_at_most,
    .transpose = transpose,
    .load = load_values,
    .store = store_values,
};
