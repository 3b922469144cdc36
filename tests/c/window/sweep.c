/* Every instruction set, regime, type and border over the edges of tiles and blocks, against guard
 * pages. With the argument "quick", an eighth of the trials run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/random.h"
#include "window/plan.h"
#include "window/trial.h"

static uint64_t seed = 1;
static int thinning = 1;
static int runs[MS_WINDOW_REGIME_COUNT];

static int64_t roll(int64_t bound) {
    return random_below(&seed, bound);
}

/* Mostly row-major; else in any order, with gaps, reversals, repeats and odd alignment. */
static void choose_layout(trial *input) {
    const int64_t size = element_bytes(input->dtype);
    const bool plain = roll(3);
    int order[TRIAL_RANK] = {0};
    for (int i = 0; i < input->rank; i++) {
        const int64_t other = plain ? i : roll(i + 1);
        order[i] = order[other];
        order[other] = input->rank - 1 - i;
    }
    int64_t span = size;
    for (int i = 0; i < input->rank; i++) {
        const int64_t strides[] = {span, span, span, span, -span, 2 * span, span + 1, 0};
        const int64_t stride = strides[plain ? 0 : roll(sizeof strides / sizeof *strides)];
        input->strides[order[i]] = stride;
        span += llabs(stride) * (input->shape[order[i]] - 1);
    }
    input->swapped = !plain && roll(4) == 0;
    input->output_spacing = plain || roll(2) ? 1 : roll(2) ? 2 : -1;
}

static void check(sliding_trial test) {
    static const pattern hard[] = {RANDOM_BITS, RANDOM_BITS, RARE_NANS, SOME_NANS};
    choose_layout(&test.input);
    test.input.pattern = roll(2) ? (pattern)roll(PATTERN_COUNT) : hard[roll(4)];
    test.input.threads = 3;
    test.input.seed = random_bits(&seed);
    test.mode = (midspan_border)roll(MIDSPAN_BORDER_CONSTANT + 1);
    test.center = roll(2);
    test.min_count = roll(3) == 0 ? 0 : roll(2) ? 1 : 1 + roll(test.size[test.axis]);
    if (test.input.rank > 0 && roll(5) == 0) {
        test.range.stop = 1 + roll(test.input.shape[0]);
        test.range.start = roll(test.range.stop);
    }
    const int64_t values = test.size[0] * ms_max(test.size[1], 1) * ms_max(test.size[2], 1);
    test.block_keys = roll(3) ? 0 : ms_max(values, 1) * (2 + roll(8)) + roll(100);
    test.tile_side = roll(2) ? 0 : (int64_t)1 << roll(10);
    if (test.input.seed / 1000 % (uint64_t)thinning == 0 && !sliding_trial_passes(&test, runs))
        exit(EXIT_FAILURE);
}

static void check_image(midspan_dtype dtype, int64_t height, int64_t width, int64_t colours,
                        int64_t down, int64_t across) {
    check((sliding_trial){.input = {dtype, 3, .shape = {height, width, colours}},
                          .size = {down, across, 1}});
}

static void sweep_images(midspan_dtype dtype) {
    for (int64_t side = 1; side <= 9; side++) {
        check_image(dtype, 1 + roll(12), 1 + roll(12), 1, side, side);
        check_image(dtype, 2 + roll(20), 30 + roll(110), 1, side, side);
        check_image(dtype, 2 + roll(12), 2 + roll(30), 2 + roll(3), side, side);
        check_image(dtype, 1 + roll(30), 1 + roll(30), 1, side, 1 + roll(12));
    }
    for (int i = 0; i < 4; i++)
        check_image(dtype, 1 + roll(40), 1 + roll(40), 1, 10 + roll(25), 10 + roll(25));
    check_image(dtype, 2 + roll(6), 2 + roll(6), 100 + roll(60), 1 + roll(4), 1 + roll(9));
    check_image(dtype, 2 + roll(12), 2 + roll(12), 1, 40 + roll(100), 40 + roll(100));
    /* Counts and coordinates of each width. */
    check_image(dtype, 2 + roll(12), 2 + roll(12), 1, 256 + roll(10), 257 + roll(10));
    check_image(dtype, 2 + roll(3), 200 + roll(100), 1, 2 + roll(3), roll(2) ? 60 : 65500);
    check_image(dtype, 240 + roll(16), 2 + roll(3), 1, 2 + roll(15), 2 + roll(16));
    /* Several tasks and threads. */
    const int64_t side = 2 + roll(8);
    check_image(dtype, 150 + roll(50), 300 + roll(200), 1, side, side);
}

static void check_any_rank(midspan_dtype dtype) {
    sliding_trial test = {.input = {dtype, .rank = (int)roll(TRIAL_RANK + 1)}, .size = {1}};
    const int64_t same = 2 + roll(3);
    for (int a = 0; a < test.input.rank; a++) {
        test.input.shape[a] = 1 + roll(test.input.rank > 2 ? 7 : 40);
        test.size[a] = roll(3) == 0 ? 1 : roll(2) ? same : 1 + roll(6);
    }
    check(test);
}

static void check_volume(midspan_dtype dtype) {
    check((sliding_trial){.input = {dtype, 3, .shape = {1 + roll(20), 1 + roll(20), 1 + roll(20)}},
                          .size = {2 + roll(9), 2 + roll(9), 2 + roll(9)}});
}

static void check_lines(midspan_dtype dtype, int64_t outer, int64_t length, int64_t inner,
                        int64_t window) {
    sliding_trial test = {.input = {dtype, 3, .shape = {outer, outer, inner}}, .size = {1, 1, 1}};
    test.rolling = roll(4);
    test.axis = outer > 1;
    test.input.shape[test.axis] = length;
    test.size[test.axis] = window;
    check(test);
}

static void sweep_lines(midspan_dtype dtype) {
    for (int64_t window = 1; window <= 18; window++) {
        check_lines(dtype, 1, 1 + roll(200), 1, window);
        check_lines(dtype, 1 + roll(4), 1 + roll(30), 1 + roll(4), window);
    }
    for (int i = 0; i < 6; i++) {
        check_lines(dtype, 1 + roll(2), 1 + roll(300), 1, 19 + roll(300));
        check_lines(dtype, 1, 2 + roll(30), 14 + roll(130), 2 + roll(12));
    }
    check_lines(dtype, 1, 2000 + roll(3000), 1, 500 + roll(2000));
    check_lines(dtype, 1, 20000 + roll(20000), 1, 2 + roll(100));
    check_lines(dtype, 1, 20000 + roll(20000), 1, 5000 + roll(10000));
}

int main(int argc, char **argv) {
    thinning = argc > 1 && strcmp(argv[1], "quick") == 0 ? 8 : 1;
    for (midspan_dtype dtype = MIDSPAN_FLOAT16; dtype <= MIDSPAN_UINT64; dtype++) {
        sweep_images(dtype);
        sweep_lines(dtype);
        for (int i = 0; i < 30; i++)
            check_any_rank(dtype);
        for (int i = 0; i < 3; i++)
            check_volume(dtype);
    }
    for (int regime = MS_WINDOW_AUTO + 1; regime < MS_WINDOW_REGIME_COUNT; regime++) {
        printf("regime %d passed %d runs\n", regime, runs[regime]);
        if (runs[regime] == 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
