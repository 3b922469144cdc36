/* Every pdist kernel over its tile edges, against guard pages, on each instruction set and regime.
 * The argument `quick` thins the cases, for sanitizers and emulators. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "ops/pdist.h"
#include "problem.h"

static guarded run_range(const problem *c, const midspan_tensor *x, ms_isa isa,
                         ms_distance_regime regime, midspan_range range, int threads,
                         int64_t stride) {
    const int64_t count = range.stop - range.start;
    const guarded result =
        guarded_alloc((size_t)((count - 1) * stride) + midspan_dtype_size(c->out), c->side);
    const midspan_tensor out = {result.data, c->out, 1, &count, &stride, 0};
    midspan_pdist_options options = c->options;
    options.range = &range;
    options.execution.threads = threads;
    ms_pdist_plan plan;
    if (ms_pdist_plan_init(&plan, x, c->p, &out, &options, isa, regime) != MIDSPAN_OK)
        fail(c, isa, regime, midspan_last_error());
    const guarded workspace = guarded_alloc(midspan_plan_workspace_size(&plan.base), c->side);
    if (midspan_run_pdist(&plan.base, x->data, out.data, workspace.data, workspace.size) !=
        MIDSPAN_OK)
        fail(c, isa, regime, midspan_last_error());
    guarded_free(workspace);
    return result;
}

static void check(problem *c, const midspan_tensor *x, ms_isa isa, ms_distance_regime regime) {
    const int64_t size = (int64_t)midspan_dtype_size(c->out);
    const guarded whole = run_range(c, x, isa, regime, (midspan_range){0, c->pairs}, 1, size);
    for (int64_t pair = 0; pair < c->pairs; pair++) {
        const double got = decode(whole.data + pair * size, c->out);
        /* An entry that was never written reads as a NaN with every bit set. */
        if (!is_accurate(got, c->exact[pair], c->in, c->out) ||
            memcmp(whole.data + pair * size, &(int64_t){-1}, (size_t)size) == 0) {
            (void)fprintf(stderr, "entry %" PRId64 " is %.17g, not %.20Lg\n", pair, got,
                          c->exact[pair]);
            fail(c, isa, regime, "inaccurate");
        }
    }
    midspan_range range = {random_below(&c->random, c->pairs), 0};
    range.stop = range.start + 1 + random_below(&c->random, c->pairs - range.start);
    const int64_t stride = size + 3 * random_below(&c->random, 2);
    const guarded part = run_range(c, x, isa, regime, range, 3, stride);
    for (int64_t pair = range.start; pair < range.stop; pair++)
        if (memcmp(part.data + (pair - range.start) * stride, whole.data + pair * size,
                   (size_t)size) != 0)
            fail(c, isa, regime, "a range on three threads has other bits");
    guarded_free(part);
    guarded_free(whole);
}

int main(int argc, char **argv) {
    const int64_t cases = argc > 1 && strcmp(argv[1], "quick") == 0 ? QUICK_CASES : 6 * QUICK_CASES;
    for (int64_t number = 0; number < cases; number++) {
        problem c = make_problem(number);
        int64_t strides[2];
        midspan_tensor x = {NULL,    c.in,
                            2,       (const int64_t[]){c.rows, c.columns},
                            strides, c.layout == SWAPPED ? MIDSPAN_BYTE_SWAPPED : 0};
        const guarded input = lay_out(&c, &x, strides);
        for (ms_isa isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++)
            for (ms_distance_regime regime = MS_DISTANCE_PANELS; regime < MS_DISTANCE_REGIMES;
                 regime++)
                if (ms_isa_available(isa) &&
                    (c.p == 2 || c.p == 1 || isinf(c.p) || regime < MS_DISTANCE_GRAM ||
                     regime == MS_DISTANCE_FEW_ROWS))
                    check(&c, &x, isa, regime);
        guarded_free(input);
        free_problem(&c);
    }
    (void)printf("pdist: %" PRId64 " cases right on each instruction set up to %s\n", cases,
                 midspan_isa());
    return 0;
}
