/* Finds the build of a kernel table that belongs to an instruction set. */
#ifndef MS_RUNTIME_DISPATCH_H
#define MS_RUNTIME_DISPATCH_H

#include "runtime/cpu.h"

#define MS_DECLARE_KERNELS(type, name)                                                             \
    extern const type name##_portable, name##_neon, name##_avx2, name##_avx512

#ifdef MS_HAVE_PORTABLE
#define MS_PORTABLE_TABLE(name) &name##_portable
#else
#define MS_PORTABLE_TABLE(name) NULL
#endif
#ifdef MS_HAVE_NEON
#define MS_NEON_TABLE(name) &name##_neon
#else
#define MS_NEON_TABLE(name) NULL
#endif
#ifdef MS_HAVE_AVX2
#define MS_AVX2_TABLE(name) &name##_avx2
#else
#define MS_AVX2_TABLE(name) NULL
#endif
#ifdef MS_HAVE_AVX512
#define MS_AVX512_TABLE(name) &name##_avx512
#else
#define MS_AVX512_TABLE(name) NULL
#endif

/* An initialiser for an array of pointers indexed by ms_isa. */
#define MS_KERNELS_BY_ISA(name)                                                                    \
    { MS_PORTABLE_TABLE(name), MS_NEON_TABLE(name), MS_AVX2_TABLE(name), MS_AVX512_TABLE(name) }

#endif
