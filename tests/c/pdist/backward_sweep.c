/* pdist's backward against the chain rule in extended precision, on each instruction set, whole and
 * in bands. The argument `quick` thins the cases, for sanitizers and emulators. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gradient.h"
#include "ops/pdist.h"

static guarded run(const problem *c, const midspan_tensor *x, const midspan_tensor *grad,
                   ms_isa isa, int64_t band_entries, int threads, bool transposed) {
    const int64_t size = (int64_t)midspan_dtype_size(c->out);
    const int64_t strides[] = {size, size * c->rows};
    const guarded result = guarded_alloc((size_t)(c->rows * c->columns * size), c->side);
    const midspan_tensor out = {result.data, c->out, 2, x->shape, transposed ? strides : NULL, 0};
    midspan_pdist_options options = c->options;
    options.execution.threads = threads;
    /* Every other case brings its distances, which must serve or be passed over. */
    const guarded found = guarded_alloc((size_t)(c->pairs * size), c->side);
    const midspan_tensor forward = {found.data, c->out, 1, &c->pairs, NULL, 0};
    const midspan_tensor *distances = c->number / 3 % 2 ? &forward : NULL;
    if (distances && midspan_pdist(x, c->p, distances, &options) != MIDSPAN_OK)
        fail(c, isa, (int)band_entries, midspan_last_error());
    ms_backward_plan plan;
    if (ms_backward_plan_init(&plan, x, c->p, grad, distances, &out, &options, isa, band_entries) !=
        MIDSPAN_OK)
        fail(c, isa, (int)band_entries, midspan_last_error());
    const guarded workspace = guarded_alloc(midspan_plan_workspace_size(&plan.base), c->side);
    if (midspan_run_pdist_backward(&plan.base, x->data, grad->data, distances ? found.data : NULL,
                                   out.data, workspace.data, workspace.size) != MIDSPAN_OK)
        fail(c, isa, (int)band_entries, midspan_last_error());
    guarded_free(workspace);
    guarded_free(found);
    return result;
}

static void check(const problem *c, const midspan_tensor *x, const midspan_tensor *grad,
                  const expectation *wanted, ms_isa isa, int64_t band_entries) {
    const int64_t size = (int64_t)midspan_dtype_size(c->out);
    const guarded alone = run(c, x, grad, isa, band_entries, 1, false);
    const guarded shared = run(c, x, grad, isa, band_entries, 3, true);
    for (int64_t at = 0; at < c->rows * c->columns; at++) {
        const double got = decode(alone.data + at * size, c->out);
        const int64_t transposed = at % c->columns * c->rows + at / c->columns;
        if (!is_right_gradient(c, got, wanted[at])) {
            (void)fprintf(stderr, "entry %" PRId64 " is %.17g, not %.20Lg of %Lg\n", at, got,
                          wanted[at].sum, wanted[at].scale);
            fail(c, isa, (int)band_entries, "inaccurate");
        }
        if (!isnan(got) ? memcmp(shared.data + transposed * size, alone.data + at * size, size) != 0
                        : !isnan(decode(shared.data + transposed * size, c->out)))
            fail(c, isa, (int)band_entries, "three threads give other bits");
    }
    guarded_free(shared);
    guarded_free(alone);
}

static void check_problem(problem *c) {
    int64_t strides[2];
    midspan_tensor x = {NULL,    c->in,
                        2,       (const int64_t[]){c->rows, c->columns},
                        strides, c->layout == SWAPPED ? MIDSPAN_BYTE_SWAPPED : 0};
    const guarded input = lay_out(c, &x, strides);
    const int64_t size = (int64_t)midspan_dtype_size(c->out);
    const int64_t stride = random_below(&c->random, 3) * size;
    const guarded incoming = guarded_alloc((size_t)((c->pairs - 1) * stride + size), c->side);
    const midspan_tensor grad = {incoming.data, c->out, 1, &c->pairs, &stride, 0};
    double *weights = calloc((size_t)c->pairs, sizeof *weights);
    if (!weights)
        abort();
    draw_incoming(c, incoming.data, c->pairs, stride);
    for (int64_t pair = 0; pair < c->pairs; pair++)
        weights[pair] = decode(incoming.data + pair * stride, c->out);

    expectation *wanted = expect_gradient(c, weights);
    for (ms_isa isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++)
        if (ms_isa_available(isa)) {
            check(c, &x, &grad, wanted, isa, 0);
            check(c, &x, &grad, wanted, isa, 1 + random_below(&c->random, c->pairs));
        }
    free(wanted);
    free(weights);
    guarded_free(incoming);
    guarded_free(input);
}

int main(int argc, char **argv) {
    return sweep_gradients("backward", argc > 1 && strcmp(argv[1], "quick") == 0, check_problem);
}
