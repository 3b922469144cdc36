/* Every instruction set, regime and type over the edges of tiles, against guard pages.
 * With the argument "quick", a fifth of the trials run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/random.h"
#include "trial.h"

static uint64_t seed = 1;
static int thinning = 1;
static int trials;

static int64_t roll(int64_t bound) {
    return random_below(&seed, bound);
}

static void choose_question(trial *test) {
    const int64_t length = slice_length(test);
    const int64_t ks[] = {1, length, 1 + roll(length), 1 + roll(length)};
    const int axes = __builtin_popcount(test->reduced);
    const int64_t kind = roll(4);
    test->k = kind == 0 ? ks[roll(4)] : 0;
    test->even = kind == 1 ? MIDSPAN_EVEN_MEAN : MIDSPAN_EVEN_LOWER;
    test->skip_nan = kind != 0 && roll(2);
    test->indexed = kind != 1 && (axes == 1 || axes == test->rank) && roll(4);
    test->ties = roll(2) ? MIDSPAN_TIES_STABLE : MIDSPAN_TIES_FIRST;
    test->pattern = roll(4) ? (pattern)roll(PATTERN_COUNT) : RANDOM_BITS;
    test->swapped = roll(10) == 0;
    test->keep_axes = roll(2);
    test->output_spacing = roll(4) ? 1 : roll(2) ? 2 : -1;
    test->threads = 3;
    test->seed = random_bits(&seed);
}

static void check(trial test) {
    choose_question(&test);
    if (test.seed / 1000 % (uint64_t)thinning != 0)
        return;
    if (!trial_passes(&test))
        exit(EXIT_FAILURE);
    trials++;
}

static void check_matrix(midspan_dtype dtype, int64_t length, int64_t slices, bool interleaved) {
    const int64_t size = element_bytes(dtype);
    const int64_t columns = interleaved ? slices : length;
    check((trial){.dtype = dtype,
                  .rank = 2,
                  .shape = {interleaved ? length : slices, columns},
                  .strides = {columns * size, size},
                  .reduced = interleaved ? 1 : 2});
}

static void sweep_lengths(midspan_dtype dtype) {
    static const int64_t widths[] = {1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 130};
    for (int64_t length = 1; length <= 70; length++)
        for (int i = 0; i < 4; i++)
            check_matrix(dtype, length, widths[roll(sizeof widths / sizeof *widths)], i % 2);
    for (int64_t edge = 80; edge <= 400; edge += 16)
        for (int64_t length = edge - 1; length <= edge + 1; length++)
            check_matrix(dtype, length, widths[roll(13)], roll(2));
    for (int i = 0; i < 60; i++)
        check_matrix(dtype, 33 + roll(1200), 1 + roll(2), false);
    for (int64_t edge = 1024; edge <= 16384; edge *= 2)
        for (int64_t length = edge - 1; length <= edge + 1; length++)
            check_matrix(dtype, length, 1 + roll(3), roll(2));
}

/* Several tiles, tasks and threads. */
static void sweep_large(midspan_dtype dtype) {
    check_matrix(dtype, 1 + roll(20), 4000 + roll(4000), roll(2));
    check_matrix(dtype, 300 + roll(900), 130 + roll(50), roll(2));
    check_matrix(dtype, 30000 + roll(20000), 3 + roll(3), roll(2));
    check_matrix(dtype, 135000 + roll(70000), 1, false);
    check_matrix(dtype, 2000 + roll(3000), 64 + roll(10), true);
}

/* Axes in any order, with gaps, reversals, repeats, overlaps and odd alignment. */
static void check_random_view(midspan_dtype dtype) {
    trial test = {.dtype = dtype, .rank = (int)roll(TRIAL_RANK + 1)};
    const int64_t size = element_bytes(dtype);
    int order[TRIAL_RANK] = {0};
    for (int axis = 0; axis < test.rank; axis++) {
        const int64_t other = roll(axis + 1);
        order[axis] = order[other];
        order[other] = axis;
    }
    int64_t span = size;
    int64_t count = 1;
    for (int i = 0; i < test.rank; i++) {
        const int64_t strides[] = {span, span, span, span, -span, 2 * span, span + 1, size, 0};
        const int64_t stride = strides[roll(sizeof strides / sizeof *strides)];
        const int64_t length = 1 + roll(count < 150 && roll(2) ? 80 : 4);
        test.shape[order[i]] = length;
        test.strides[order[i]] = stride;
        span += llabs(stride) * (length - 1);
        count *= length;
    }
    test.reduced = test.rank ? 1 + (unsigned)roll((1 << test.rank) - 1) : 0;
    check(test);
}

int main(int argc, char **argv) {
    thinning = argc > 1 && strcmp(argv[1], "quick") == 0 ? 5 : 1;
    for (midspan_dtype dtype = MIDSPAN_FLOAT16; dtype <= MIDSPAN_UINT64; dtype++) {
        sweep_lengths(dtype);
        sweep_large(dtype);
        for (int i = 0; i < 200; i++)
            check_random_view(dtype);
    }
    printf("%d trials passed\n", trials);
    return EXIT_SUCCESS;
}
