/* The vector layer, on every instruction set that the machine runs. */
#include <stdio.h>
#include <stdlib.h>

#include "checks.h"
#include "runtime/dispatch.h"

MS_DECLARE_KERNELS(simd_checks, keys_8);
MS_DECLARE_KERNELS(simd_checks, keys_16);
MS_DECLARE_KERNELS(simd_checks, keys_32);
MS_DECLARE_KERNELS(simd_checks, keys_64);
MS_DECLARE_KERNELS(simd_checks, real_32);
MS_DECLARE_KERNELS(simd_checks, real_64);

static const struct {
    const char *name;
    const simd_checks *builds[MS_ISA_COUNT];
} widths[] = {
    {"8-bit keys", MS_KERNELS_BY_ISA(keys_8)},   {"16-bit keys", MS_KERNELS_BY_ISA(keys_16)},
    {"32-bit keys", MS_KERNELS_BY_ISA(keys_32)}, {"64-bit keys", MS_KERNELS_BY_ISA(keys_64)},
    {"float32", MS_KERNELS_BY_ISA(real_32)},     {"float64", MS_KERNELS_BY_ISA(real_64)}};

static ms_isa isa;
static size_t width;

void expect_that(bool holds, const char *claim) {
    if (holds)
        return;
    printf("%s, %s: not %s\n", ms_isa_name(isa), widths[width].name, claim);
    exit(EXIT_FAILURE);
}

int main(void) {
    for (isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++) {
        if (!ms_isa_available(isa))
            continue;
        uint64_t seed = 1;
        for (width = 0; width < sizeof widths / sizeof *widths; width++)
            for (int round = 0; round < 4000; round++)
                widths[width].builds[isa]->round(&seed);
        printf("%s agrees with the scalar loops\n", ms_isa_name(isa));
    }
    return EXIT_SUCCESS;
}
