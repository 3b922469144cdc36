#include "base/dtype.h"

static const ms_traits TRAITS[] = {
    [0] = {"unknown", 0, .kind = MS_KIND_NONE},
    [MIDSPAN_FLOAT16] = {"float16", 2, MS_KIND_FLOAT, 0x7C00, -25, 15.99964773652837},
    [MIDSPAN_BFLOAT16] = {"bfloat16", 2, MS_KIND_FLOAT, 0x7F80, -134, 127.99717948093762},
    [MIDSPAN_FLOAT32] = {"float32", 4, MS_KIND_FLOAT, 0x7F800000, -150, 127.99999995700433},
    [MIDSPAN_FLOAT64] = {"float64", 8, MS_KIND_FLOAT, 0x7FF0000000000000, -1075, 1024},
    [MIDSPAN_INT8] = {"int8", 1, .kind = MS_KIND_SIGNED},
    [MIDSPAN_INT16] = {"int16", 2, .kind = MS_KIND_SIGNED},
    [MIDSPAN_INT32] = {"int32", 4, .kind = MS_KIND_SIGNED},
    [MIDSPAN_INT64] = {"int64", 8, .kind = MS_KIND_SIGNED},
    [MIDSPAN_UINT8] = {"uint8", 1, .kind = MS_KIND_UNSIGNED},
    [MIDSPAN_UINT16] = {"uint16", 2, .kind = MS_KIND_UNSIGNED},
    [MIDSPAN_UINT32] = {"uint32", 4, .kind = MS_KIND_UNSIGNED},
    [MIDSPAN_UINT64] = {"uint64", 8, .kind = MS_KIND_UNSIGNED},
    [MIDSPAN_BOOL] = {"bool", 1, MS_KIND_BOOL, 0, -1, 1},
    [MIDSPAN_TIME64] = {"time64", 8, .kind = MS_KIND_TIME},
};

const ms_traits *ms_traits_of(midspan_dtype dtype) {
    return &TRAITS[(size_t)dtype < sizeof TRAITS / sizeof *TRAITS ? dtype : 0];
}

size_t midspan_dtype_size(midspan_dtype dtype) {
    return (size_t)ms_traits_of(dtype)->size;
}
