/* The processor: which instruction sets it runs, and its floating-point mode. */
#ifndef MS_RUNTIME_CPU_H
#define MS_RUNTIME_CPU_H

#include "base/common.h"

/* Narrowest first. */
typedef enum ms_isa {
    MS_ISA_PORTABLE,
    MS_ISA_NEON,
    MS_ISA_AVX2,
    MS_ISA_AVX512,
    MS_ISA_COUNT
} ms_isa;

const char *ms_isa_name(ms_isa isa);

/* Whether this build has the kernels and this processor runs them. */
bool ms_isa_available(ms_isa isa);

/* The widest available one that MIDSPAN_ISA allows. */
ms_isa ms_isa_default(void);

/* Kernels need round-to-nearest, subnormals and no traps, whatever the caller has set. Leaving
 * restores the caller's mode and exception flags. */
typedef struct ms_float_mode {
    uint64_t control;
    uint64_t flags;
} ms_float_mode;
ms_float_mode ms_float_mode_enter(void);
void ms_float_mode_leave(ms_float_mode saved);

MS_INLINE void ms_float_mode_restore(const ms_float_mode *saved) {
    ms_float_mode_leave(*saved);
}

/* Holds that mode until the enclosing block is left. Every run has this, and all planning: even a
 * check of p raises flags. */
#define MS_GUARD_FLOAT_MODE                                                                        \
    __attribute__((cleanup(ms_float_mode_restore), unused)) const ms_float_mode callers_mode =     \
        ms_float_mode_enter()

/* One step of a busy wait. */
void ms_cpu_relax(void);

#endif
