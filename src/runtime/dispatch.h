/* Finds the build of a kernel table that belongs to an instruction set. */
#ifndef MS_RUNTIME_DISPATCH_H
#define MS_RUNTIME_DISPATCH_H

#include "runtime/cpu.h"

#define MS_DECLARE_KERNELS(type, name)                                                             \
    extern const type name##_portable, name##_neon, name##_avx2, name##_avx512

/* An initialiser for an array of pointers indexed by ms_isa. A build with AVX-512 has AVX2. */
#if defined(MS_HAVE_AVX512)
#define MS_KERNELS_BY_ISA(name)                                                                    \
    { &name##_portable, NULL, &name##_avx2, &name##_avx512 }
#elif defined(MS_HAVE_AVX2)
#define MS_KERNELS_BY_ISA(name)                                                                    \
    { &name##_portable, NULL, &name##_avx2, NULL }
#elif defined(MS_HAVE_NEON)
#define MS_KERNELS_BY_ISA(name)                                                                    \
    { &name##_portable, &name##_neon, NULL, NULL }
#else
#define MS_KERNELS_BY_ISA(name)                                                                    \
    { &name##_portable, NULL, NULL, NULL }
#endif

#endif
