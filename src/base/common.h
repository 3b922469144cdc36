/* Compiler hints and integer helpers that every layer uses. */
#ifndef MS_BASE_COMMON_H
#define MS_BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MS_INLINE static inline __attribute__((always_inline))
#define MS_NOINLINE __attribute__((noinline))
#define MS_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Without full unrolling, an array of vectors stays on the stack. Asked in any other way, Clang
 * unrolls by part before inlining has made the bound a constant. */
#if defined(MS_ROLLED_LOOPS)
/* Unrolled, a kernel that is emulated, or that Clang instruments, takes minutes to compile. GCC
 * fails on the pragma where a sanitizer has put a check into the loop's condition. */
#define MS_UNROLL
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"
#define MS_UNROLL _Pragma("clang loop unroll(full)")
#else
#define MS_UNROLL _Pragma("GCC unroll 64")
#endif

/* A precondition. Test builds check it; the released library never aborts. */
#ifdef MS_ASSERTIONS
#include <stdio.h>
#include <stdlib.h>
#define MS_ASSERT(condition)                                                                       \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : ((void)fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), abort()))
#else
#define MS_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

#define MS_PASTE_(a, b) a##_##b
#define MS_PASTE(a, b) MS_PASTE_(a, b)

enum { MS_CACHE_LINE = 64 };

/* Takes an integer, as the address need not lie in any object. */
MS_INLINE void ms_prefetch(uintptr_t address) {
    __builtin_prefetch((const void *)address); // NOLINT(performance-no-int-to-ptr)
}

MS_INLINE int64_t ms_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}
MS_INLINE int64_t ms_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}
MS_INLINE int64_t ms_clamp(int64_t v, int64_t low, int64_t high) {
    return ms_max(low, ms_min(v, high));
}

/* For a >= 0 and b > 0. In a small job most quotients are 1, and its plan would wait on them. */
MS_INLINE int64_t ms_ceil_div(int64_t a, int64_t b) {
    return a > 0 && a <= b ? 1 : a / b + (a % b != 0);
}
MS_INLINE int64_t ms_round_up(int64_t a, int64_t b) {
    return ms_ceil_div(a, b) * b;
}

/* For non-negative sizes: the result sticks at INT64_MAX, which no allocation can meet. */
MS_INLINE int64_t ms_saturating_mul(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

MS_INLINE int64_t ms_saturating_add(int64_t a, int64_t b) {
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

#endif
