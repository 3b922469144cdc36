// What both operators' tiling functions ask of CANN and tell it.
#ifndef MIDSPAN_OPS_LAUNCH_H
#define MIDSPAN_OPS_LAUNCH_H

#include <cstdio>
#include <cstring>

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace midspan {

struct Platform {
    int cores = 0;
    int64_t buffer_bytes = 0;
    size_t system_workspace_bytes = 0;

    explicit Platform(gert::TilingContext *context) {
        if (!context->GetPlatformInfo())
            return; // with no cores, which a split refuses
        const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
        uint64_t bytes = 0;
        platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
        cores = static_cast<int>(platform.GetCoreNumAiv());
        buffer_bytes = static_cast<int64_t>(bytes);
        system_workspace_bytes = platform.GetLibApiWorkSpaceSize();
    }
};

inline int element_bytes(gert::TilingContext *context) {
    return ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
}

// A status carries no text, and CANN's logging headers differ between its releases.
inline ge::graphStatus refuse(gert::TilingContext *context, const char *fault) {
    (void)std::fprintf(stderr, "%s: %s\n", context->GetNodeType(), fault);
    return ge::GRAPH_FAILED;
}

template <typename Split>
ge::graphStatus launch(gert::TilingContext *context, const Platform &platform, const Split &split) {
    gert::TilingData *data = context->GetRawTilingData();
    size_t *workspace_bytes = context->GetWorkspaceSizes(1);
    if (!data || !workspace_bytes || data->GetCapacity() < sizeof split.data)
        return refuse(context, "there is no room for the tiling data");
    std::memcpy(data->GetData(), &split.data, sizeof split.data);
    data->SetDataSize(sizeof split.data);
    *workspace_bytes = platform.system_workspace_bytes + static_cast<size_t>(split.workspace_bytes);
    context->SetTilingKey(static_cast<uint64_t>(split.key));
    // All cores start together, or kernels on two streams could wait for each other in SyncAll.
    context->SetScheduleMode(1);
    return context->SetBlockDim(static_cast<uint32_t>(split.blocks));
}

struct NoCompileInfo {};

inline ge::graphStatus parse_nothing(gert::TilingParseContext * /*context*/) {
    return ge::GRAPH_SUCCESS;
}

} // namespace midspan

#endif
