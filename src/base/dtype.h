/* Facts about element types. */
#ifndef MS_BASE_DTYPE_H
#define MS_BASE_DTYPE_H

#include <midspan/midspan.h>

#include "base/common.h"

typedef enum ms_kind {
    MS_KIND_NONE,
    MS_KIND_FLOAT,
    MS_KIND_SIGNED,
    MS_KIND_UNSIGNED,
    MS_KIND_BOOL,
    MS_KIND_TIME
} ms_kind;

typedef struct ms_traits {
    const char *name; /* NumPy's */
    int size;
    ms_kind kind;
    /* For floats: the bits of infinity. For booleans too: log2 of where values start to round to
     * zero (half the smallest subnormal) and to infinity (the midpoint above the largest finite
     * value). */
    int64_t infinity;
    double log_zero;
    double log_infinity;
} ms_traits;

/* An unknown type has size 0. */
const ms_traits *ms_traits_of(midspan_dtype dtype) __attribute__((const));

MS_INLINE bool ms_dtype_is_float(midspan_dtype dtype) {
    return ms_traits_of(dtype)->kind == MS_KIND_FLOAT;
}

MS_INLINE bool ms_dtype_is_unsigned(midspan_dtype dtype) {
    return ms_traits_of(dtype)->kind == MS_KIND_UNSIGNED;
}

MS_INLINE bool ms_dtype_is_integer(midspan_dtype dtype) {
    return ms_traits_of(dtype)->kind == MS_KIND_SIGNED || ms_dtype_is_unsigned(dtype);
}

MS_INLINE const char *ms_dtype_name(midspan_dtype dtype) {
    return ms_traits_of(dtype)->name;
}

#endif
