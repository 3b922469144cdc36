/* Each vector operation against a scalar loop. */
#ifndef TESTS_SIMD_CHECKS_H
#define TESTS_SIMD_CHECKS_H

#include <stdbool.h>
#include <stdint.h>

/* Tries every operation once, on operands drawn from the seed. */
typedef struct simd_checks {
    void (*round)(uint64_t *seed);
} simd_checks;

void expect_that(bool holds, const char *claim);

#define EXPECT(claim) expect_that(claim, #claim)

#endif
