/* cdist's backward against the chain rule in extended precision, on each instruction set. A
 * problem's first rows are a and the rest are b. The argument `quick` thins the cases. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gradient.h"
#include "ops/cdist_backward.h"

typedef struct scene {
    problem *c;
    midspan_tensor a, b, grad;
    const midspan_tensor *distances;
    const expectation *wanted;
} scene;

enum { FOR_A = 1, FOR_B = 2, FOR_BOTH = 3 };

/* The gradients of a and b, one after the other, each in C's order or else in Fortran's. */
static guarded run(const scene *s, ms_isa isa, int64_t band_entries, int threads, int sides) {
    const problem *c = s->c;
    const int64_t size = (int64_t)midspan_dtype_size(c->out);
    const guarded result = guarded_alloc((size_t)(c->rows * c->columns * size), c->side);
    const int64_t a_strides[] = {size, size * s->a.shape[0]};
    const int64_t b_strides[] = {size, size * s->b.shape[0]};
    const midspan_tensor out_a = {
        result.data, c->out, 2, s->a.shape, threads > 1 ? a_strides : NULL, 0};
    const midspan_tensor out_b = {result.data + a_strides[1] * c->columns, c->out, 2, s->b.shape,
                                  threads > 1 ? b_strides : NULL,          0};
    const midspan_cdist_options options = {c->options.squared, c->options.propagate_nan,
                                           .execution.threads = threads};
    const ms_backward_tensors tensors = {{&s->a, &s->b, &s->grad, s->distances,
                                          sides & FOR_A ? &out_a : NULL,
                                          sides & FOR_B ? &out_b : NULL}};
    ms_cdist_backward_plan plan;
    if (ms_plan_cdist_backward(&plan, tensors, c->p, &options, isa, band_entries) != MIDSPAN_OK)
        fail(c, isa, (int)band_entries, midspan_last_error());
    const guarded workspace = guarded_alloc(midspan_plan_workspace_size(&plan.base), c->side);
    if (midspan_run_cdist_backward(
            &plan.base, s->a.data, s->b.data, s->grad.data,
            s->distances ? s->distances->data : NULL, sides & FOR_A ? out_a.data : NULL,
            sides & FOR_B ? out_b.data : NULL, workspace.data, workspace.size) != MIDSPAN_OK)
        fail(c, isa, (int)band_entries, midspan_last_error());
    guarded_free(workspace);
    return result;
}

static void check(const scene *s, ms_isa isa, int64_t band_entries) {
    problem *c = s->c;
    const int64_t size = (int64_t)midspan_dtype_size(c->out);
    const int64_t split = s->a.shape[0];
    const int sides = 1 + (int)random_below(&c->random, FOR_BOTH);
    const guarded alone = run(s, isa, band_entries, 1, FOR_BOTH);
    const guarded shared = run(s, isa, band_entries, 3, sides);
    for (int64_t at = 0; at < c->rows * c->columns; at++) {
        const double got = decode(alone.data + at * size, c->out);
        if (!is_right_gradient(c, got, s->wanted[at])) {
            (void)fprintf(stderr, "entry %" PRId64 " is %.17g, not %.20Lg of %Lg\n", at, got,
                          s->wanted[at].sum, s->wanted[at].scale);
            fail(c, isa, (int)band_entries, "inaccurate");
        }
        const int64_t row = at / c->columns;
        const int64_t column = at % c->columns;
        const char *other =
            shared.data +
            size * (row < split ? column * split + row
                                : split * c->columns + column * (c->rows - split) + row - split);
        const bool written = sides & (row < split ? FOR_A : FOR_B);
        if (written && !isnan(got) ? memcmp(other, alone.data + at * size, size) != 0
                                   : !isnan(decode(other, c->out)))
            fail(c, isa, (int)band_entries, "three threads, or one output alone, give other bits");
    }
    guarded_free(shared);
    guarded_free(alone);
}

static void check_problem(problem *c) {
    int64_t strides[2];
    midspan_tensor x = {NULL, c->in,   2,
                        NULL, strides, c->layout == SWAPPED ? MIDSPAN_BYTE_SWAPPED : 0};
    const guarded input = lay_out(c, &x, strides);
    const int64_t split =
        random_below(&c->random, 2) ? c->rows / 2 : 1 + random_below(&c->random, c->rows - 1);
    const int64_t shape[] = {split, c->rows - split};
    const int64_t pairs = shape[0] * shape[1];
    const int64_t size = (int64_t)midspan_dtype_size(c->out);
    const int64_t layouts[][2] = {{shape[1] * size, size}, {size, shape[0] * size}, {0, size}};
    const int64_t *steps = PICK(layouts, &c->random);
    const guarded incoming = guarded_alloc(
        (size_t)((shape[0] - 1) * steps[0] + (shape[1] - 1) * steps[1] + size), c->side);
    scene s = {c, x, x, .grad = {incoming.data, c->out, 2, shape, steps, 0}};
    s.a.shape = (const int64_t[]){shape[0], c->columns};
    s.b.shape = (const int64_t[]){shape[1], c->columns};
    s.b.data = (char *)x.data + split * strides[0];

    double *weights = calloc((size_t)pairs, sizeof *weights);
    if (!weights)
        abort();
    draw_incoming(c, incoming.data, (int64_t)incoming.size / size, size);
    for (int64_t pair = 0; pair < pairs; pair++)
        weights[pair] =
            decode(incoming.data + pair / shape[1] * steps[0] + pair % shape[1] * steps[1], c->out);
    expectation *wanted = expect_cdist_gradient(c, split, weights);
    s.wanted = wanted;

    /* Every other case brings its distances, which must serve or be passed over. */
    const guarded found = guarded_alloc((size_t)(pairs * size), c->side);
    const midspan_tensor forward = {
        found.data, c->out, 2, shape, layouts[random_below(&c->random, 2)], 0};
    const midspan_cdist_options options = {c->options.squared,
                                           .propagate_nan = c->options.propagate_nan};
    s.distances = c->number / 3 % 2 ? &forward : NULL;
    if (s.distances && midspan_cdist(&s.a, &s.b, c->p, &forward, &options) != MIDSPAN_OK)
        fail(c, ms_isa_default(), 0, midspan_last_error());
    for (ms_isa isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++)
        if (ms_isa_available(isa)) {
            check(&s, isa, 0);
            check(&s, isa, 1 + random_below(&c->random, 2 * pairs));
        }
    free(wanted);
    free(weights);
    guarded_free(found);
    guarded_free(incoming);
    guarded_free(input);
}

int main(int argc, char **argv) {
    return sweep_gradients("cdist's backward", argc > 1 && strcmp(argv[1], "quick") == 0,
                           check_problem);
}
