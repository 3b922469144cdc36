/* A caller's rounding, flush-to-zero and traps neither change a result nor are changed by a call.
 */
#include <fenv.h>
#include <stdio.h>
#include <string.h>

#include <midspan/midspan.h>

#include "support/random.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
static void flush_subnormals(void) {
    _mm_setcsr(_mm_getcsr() | 0x8040U);
}
static uint64_t control_word(void) {
    return _mm_getcsr();
}
#elif defined(__aarch64__)
static uint64_t control_word(void) {
    uint64_t word;
    __asm__ volatile("mrs %0, fpcr" : "=r"(word));
    return word;
}
static void flush_subnormals(void) {
    __asm__ volatile("msr fpcr, %0" : : "r"(control_word() | 1U << 24));
}
#else
static void flush_subnormals(void) {}
static uint64_t control_word(void) {
    return (uint64_t)fegetround();
}
#endif

enum { ROWS = 150, COLUMNS = 40, PAIRS = ROWS * (ROWS - 1) / 2 };

static float input[ROWS][COLUMNS];

typedef struct results {
    float distances[PAIRS];
    float means[ROWS];
} results;

static bool compute(results *to, double p, int threads) {
    const int64_t shape[] = {ROWS, COLUMNS};
    const midspan_tensor x = {input, MIDSPAN_FLOAT32, 2, shape, NULL, 0};
    const midspan_tensor pairs = {to->distances, MIDSPAN_FLOAT32, 1, &(int64_t){PAIRS}, NULL, 0};
    const midspan_tensor means = {to->means, MIDSPAN_FLOAT32, 1, shape, NULL, 0};
    const midspan_pdist_options distance = {.execution.threads = threads};
    const midspan_select_options select = {&(int){1}, 1, .even = MIDSPAN_EVEN_MEAN};
    return midspan_pdist(&x, p, &pairs, &distance) == MIDSPAN_OK &&
           midspan_median(&x, &means, NULL, &select) == MIDSPAN_OK;
}

/* What went wrong, or null. The workers start here, so they inherit the odd mode. */
static const char *fault_in_mode(int rounding, double p) {
    static results expected;
    static results actual;
    const bool computed = compute(&expected, p, 1);
    (void)fesetround(rounding);
    flush_subnormals();
    (void)feclearexcept(FE_ALL_EXCEPT);
#ifdef __GLIBC__
    (void)feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
#endif
    const uint64_t before = control_word();
    const bool computed_again = compute(&actual, p, 3);
    const bool kept = control_word() == before && !fetestexcept(FE_ALL_EXCEPT);
    (void)fesetenv(FE_DFL_ENV);
    if (!computed || !computed_again)
        return midspan_last_error();
    if (memcmp((const char *)&expected, (const char *)&actual, sizeof actual) != 0)
        return "the result changed";
    return kept ? NULL : "the caller's mode or flags changed";
}

int main(void) {
    static const double scales[] = {1, 1e-41, 1e30};
    uint64_t seed = 1;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            input[row][column] = (float)(random_unit(&seed) * scales[row % 3]);
    static const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    static const double powers[] = {2, 1.7, 1, 0, 0.3, 0.001, 33};
    int failures = 0;
    for (size_t i = 0; i < sizeof powers / sizeof *powers; i++) {
        const char *fault = fault_in_mode(roundings[i % 4], powers[i]);
        if (fault)
            printf("p = %g: %s\n", powers[i], fault);
        failures += fault != NULL;
    }
    return failures;
}
