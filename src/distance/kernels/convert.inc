/* Runs of values between the caller's types and the working precision. */
#pragma once

#include "distance/metric.h"
#include "simd/real.h"

/* Whether a row can be loaded into vectors as it is. */
MS_INLINE bool is_ready(const ms_points *x) {
    return x->dtype == REAL_DTYPE && !x->swapped && x->column_stride == sizeof(real);
}

MS_INLINE void load_each(real *to, const char *from, int64_t stride, int64_t count,
                         midspan_dtype dtype, bool swapped) {
    for (int64_t i = 0; i < count; i++)
        to[i] = (real)ms_load_real(from + i * stride, dtype, swapped);
}

/* Converts whole vectors of adjacent values where it can; returns how many values it did. */
MS_INLINE int64_t load_vectors(real *to, const char *from, int64_t stride, int64_t count,
                               midspan_dtype dtype) {
    int64_t done = 0;
    if (dtype == REAL_DTYPE && stride == sizeof(real))
        for (; done + LANES <= count; done += LANES)
            vr_store(to + done, vr_load(from + done * stride));
#if MS_REAL_BITS == 32
    else if (dtype == MIDSPAN_FLOAT16 && stride == 2)
        for (; done + LANES <= count; done += LANES)
            vr_store(to + done, vr_load_float16(from + done * 2));
    else if (dtype == MIDSPAN_BFLOAT16 && stride == 2)
        for (; done + LANES <= count; done += LANES)
            vr_store(to + done, vr_load_bfloat16(from + done * 2));
#endif
    return done;
}

static void load_values(void *values, const ms_points *x, const char *from, int64_t stride,
                        int64_t count) {
    real *to = values;
    const int64_t done = x->swapped ? 0 : load_vectors(to, from, stride, count, x->dtype);
    if (done == count)
        return;
    to += done;
    from += done * stride;
    count -= done;
    if (x->dtype == REAL_DTYPE && !x->swapped)
        load_each(to, from, stride, count, REAL_DTYPE, false);
    else
        load_each(to, from, stride, count, x->dtype, x->swapped);
}

MS_INLINE bool survey(const ms_metric *metric, void *values, int64_t count) {
    const real least = (real)metric->least_tame;
    vmask tame = ~(vmask){0};
    for (real *at = values; at < (real *)values + count; at += LANES) {
        const vreal value = vr_load(at) + 0;
        tame &= vr_abs(value) <= REAL_MAX / 2;
        if (least > 0)
            tame &= (vr_abs(value) >= least) | (value == 0);
        vr_store(at, value);
    }
    return vr_lanes_set(~tame) == 0;
}

MS_INLINE void store_each(char *to, int64_t stride, const real *from, int64_t count,
                          midspan_dtype dtype) {
    for (int64_t i = 0; i < count; i++)
        ms_store_real(to + i * stride, dtype, from[i]);
}

#if MS_REAL_BITS == 32
/* The tail goes through the same instruction, so that a NaN's bits do not depend on the range. */
MS_INLINE void store_halves(char *to, int64_t stride, const real *from, int64_t count,
                            void (*narrow)(void *, vreal)) {
    int64_t done = 0;
    for (; stride == 2 && done + LANES <= count; done += LANES)
        narrow(to + done * 2, vr_load(from + done));
    for (; done < count; done += LANES) {
        const int64_t left = ms_min(LANES, count - done);
        vreal values = {0};
        uint16_t halves[LANES];
        memcpy(&values, from + done, (size_t)left * sizeof(real));
        narrow(halves, values);
        for (int64_t i = 0; i < left; i++)
            ms_store_bits(to + (done + i) * stride, 2, halves[i]);
    }
}
#endif

static inline void store_values(const ms_vector *out, int64_t first, const void *results,
                                int64_t count) {
    char *to = out->data + first * out->stride;
    if (out->dtype == REAL_DTYPE && out->stride == sizeof(real))
        memmove(to, results, (size_t)count * sizeof(real));
    else if (out->dtype == MIDSPAN_FLOAT32)
        store_each(to, out->stride, results, count, MIDSPAN_FLOAT32);
#if MS_REAL_BITS == 32
    else if (out->dtype == MIDSPAN_FLOAT16)
        store_halves(to, out->stride, results, count, vr_store_float16);
    else
        store_halves(to, out->stride, results, count, vr_store_bfloat16);
#else
    else
        store_each(to, out->stride, results, count, out->dtype);
#endif
}
