// Which pairs and columns a core takes, tile by tile.
#ifndef PDIST_TILES_H
#define PDIST_TILES_H

#include "kernel_operator.h"
#include "pdist_tiling_data.h"

namespace pdist_kernel {

__aicore__ inline int32_t Smaller(int32_t a, int32_t b) {
    return a < b ? a : b;
}

__aicore__ inline int32_t Larger(int32_t a, int32_t b) {
    return a > b ? a : b;
}

__aicore__ inline int32_t CeilDiv(int32_t value, int32_t step) {
    return (value + step - 1) / step;
}

__aicore__ inline int32_t RoundUp(int32_t value, int32_t step) {
    return CeilDiv(value, step) * step;
}

__aicore__ inline int64_t PairIndex(int64_t rows, int64_t i, int64_t j) {
    return i * (2 * rows - i - 1) / 2 + (j - i - 1);
}

// The first column of a part; for `parts` itself, the number of columns.
__aicore__ inline int32_t PartBegin(const PdistTilingData &tiling, int32_t part) {
    const int64_t grains = CeilDiv(tiling.columns, PDIST_GRAIN);
    return Smaller(static_cast<int32_t>(grains * part / tiling.parts) * PDIST_GRAIN,
                   tiling.columns);
}

// The pairs with i < j in two ranges of rows. Every i has at least one, and i_begin <= j_begin.
struct Tile {
    int32_t i_begin;
    int32_t i_end;
    int32_t j_begin;
    int32_t j_end;
};

__aicore__ inline int32_t FirstPartner(const Tile &tile, int32_t i) {
    return Larger(tile.j_begin, i + 1);
}

__aicore__ inline int32_t Partners(const Tile &tile, int32_t i) {
    return tile.j_end - FirstPartner(tile, i);
}

// Takes the tile at `at` and moves `at` past it. False once `at` has reached `stop`.
__aicore__ inline bool NextTile(const PdistTilingData &tiling, PdistCut &at, const PdistCut &stop,
                                Tile &tile) {
    if (at.row == at.strip_end - 1 && at.strip_end < stop.strip_end) {
        at.strip_end += tiling.edge;
        at.row = 0;
    }
    const int32_t last = at.strip_end == stop.strip_end ? stop.row : at.strip_end - 1;
    if (at.row == last) {
        return false;
    }
    tile.i_begin = at.row;
    tile.i_end = Smaller(at.row + tiling.height, last);
    tile.j_begin = Larger(at.strip_end - tiling.edge, at.row);
    tile.j_end = at.strip_end;
    at.row = tile.i_end;
    return true;
}

} // namespace pdist_kernel

#endif
