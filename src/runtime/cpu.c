#include "runtime/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

#include <midspan/midspan.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <xmmintrin.h>

static bool has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

static bool processor_runs(ms_isa isa) {
    enum { YMM_STATE = 0x06, ZMM_STATE = 0xE6 };
    unsigned eax, ebx, ecx, edx;
    if (isa == MS_ISA_NEON || !__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
        !has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C | bit_POPCNT))
        return false;
    unsigned saved_state;
    __asm__ volatile("xgetbv" : "=a"(saved_state), "=d"(edx) : "c"(0));
    if (!has_all(saved_state, YMM_STATE) || !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) ||
        !has_all(ebx, bit_AVX2 | bit_BMI | bit_BMI2))
        return false;
#ifdef MS_EMULATE_AVX512
    return true;
#else
    return isa == MS_ISA_AVX2 ||
           (has_all(saved_state, ZMM_STATE) &&
            has_all(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL));
#endif
}

enum { DEFAULT_MXCSR = 0x1F80, MXCSR_FLAGS = 0x3F };

ms_float_mode ms_float_mode_enter(void) {
    const unsigned saved = _mm_getcsr();
    if ((saved & ~(unsigned)MXCSR_FLAGS) != DEFAULT_MXCSR)
        _mm_setcsr(DEFAULT_MXCSR);
    return (ms_float_mode){.control = saved};
}

void ms_float_mode_leave(ms_float_mode saved) {
    _mm_setcsr((unsigned)saved.control);
}

void ms_cpu_relax(void) {
    _mm_pause();
}

#elif defined(__aarch64__)

static bool processor_runs(ms_isa isa) {
    return isa == MS_ISA_NEON;
}

ms_float_mode ms_float_mode_enter(void) {
    ms_float_mode saved;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(saved.control), "=r"(saved.flags));
    if (saved.control != 0)
        __asm__ volatile("msr fpcr, xzr");
    return saved;
}

void ms_float_mode_leave(ms_float_mode saved) {
    if (saved.control != 0)
        __asm__ volatile("msr fpcr, %0" : : "r"(saved.control));
    __asm__ volatile("msr fpsr, %0" : : "r"(saved.flags));
}

void ms_cpu_relax(void) {
    __asm__ volatile("yield");
}

#else
#include <fenv.h>

static bool processor_runs(ms_isa isa) {
    return isa == MS_ISA_PORTABLE;
}

ms_float_mode ms_float_mode_enter(void) {
    const ms_float_mode saved = {.control = (uint64_t)fegetround()};
    fesetround(FE_TONEAREST);
    return saved;
}

void ms_float_mode_leave(ms_float_mode saved) {
    fesetround((int)saved.control);
}

void ms_cpu_relax(void) {}

#endif

const char *ms_isa_name(ms_isa isa) {
    static const char *const names[MS_ISA_COUNT] = {"portable", "neon", "avx2", "avx512"};
    return names[isa];
}

static const bool built[MS_ISA_COUNT] = {
#ifdef MS_HAVE_PORTABLE
    [MS_ISA_PORTABLE] = true,
#endif
#ifdef MS_HAVE_NEON
    [MS_ISA_NEON] = true,
#endif
#ifdef MS_HAVE_AVX2
    [MS_ISA_AVX2] = true,
#endif
#ifdef MS_HAVE_AVX512
    [MS_ISA_AVX512] = true,
#endif
};

bool ms_isa_available(ms_isa isa) {
    return built[isa] && (isa == MS_ISA_PORTABLE || processor_runs(isa));
}

static ms_isa widest_allowed(void) {
    const char *cap = getenv("MIDSPAN_ISA");
    ms_isa widest = MS_ISA_PORTABLE;
    for (ms_isa isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++) {
        if (ms_isa_available(isa))
            widest = isa;
        if (cap && strcasecmp(cap, ms_isa_name(isa)) == 0)
            break;
    }
    return widest;
}

/* Racing threads store the same answer, and a fork cannot leave a lock held. */
ms_isa ms_isa_default(void) {
    static atomic_int cached = MS_ISA_COUNT;
    int isa = atomic_load_explicit(&cached, memory_order_relaxed);
    if (isa == MS_ISA_COUNT) {
        isa = (int)widest_allowed();
        atomic_store_explicit(&cached, isa, memory_order_relaxed);
    }
    return (ms_isa)isa;
}

const char *midspan_isa(void) {
    return ms_isa_name(ms_isa_default());
}
