// Hands the folded shape and the platform to median_split(), and its answer to CANN.
#include "../../common/launch.h"
#include "median_axis.h"
#include "median_split.h"

namespace {

ge::graphStatus tile(gert::TilingContext *context, int64_t outer, int64_t length, int64_t inner,
                     bool with_indices) {
    const midspan::Platform platform(context);
    MedianSplit split;
    const char *fault = median_split(outer, length, inner, midspan::element_bytes(context),
                                     with_indices, platform.cores, platform.buffer_bytes, &split);
    return fault ? midspan::refuse(context, fault) : midspan::launch(context, platform, split);
}

int64_t product(const gert::Shape &shape, size_t begin, size_t end) {
    int64_t count = 1;
    for (size_t axis = begin; axis < end; axis++)
        count *= shape.GetDim(axis);
    return count;
}

ge::graphStatus tile_whole(gert::TilingContext *context) {
    const gert::Shape &input = context->GetInputShape(0)->GetStorageShape();
    return tile(context, 1, product(input, 0, input.GetDimNum()), 1, false);
}

ge::graphStatus tile_along(gert::TilingContext *context) {
    const gert::Shape &input = context->GetInputShape(0)->GetStorageShape();
    const int64_t found = midspan::reduced_axis(context->GetAttrs(), input);
    if (found < 0)
        return midspan::refuse(context, midspan::BAD_DIM);
    const auto axis = static_cast<size_t>(found);
    return tile(context, product(input, 0, axis), input.IsScalar() ? 1 : input.GetDim(axis),
                product(input, axis + 1, input.GetDimNum()), true);
}

} // namespace

IMPL_OP_OPTILING(Median)
    .Tiling(tile_whole)
    .TilingParse<midspan::NoCompileInfo>(midspan::parse_nothing);
IMPL_OP_OPTILING(MedianDim)
    .Tiling(tile_along)
    .TilingParse<midspan::NoCompileInfo>(midspan::parse_nothing);
