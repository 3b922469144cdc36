/* The fused median has the bits of the median of stored distances: on each instruction set, with
 * too little room, and with a sample that misleads. The argument `quick` thins the cases. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "../pdist/problem.h"
#include "ops/pdist.h"
#include "ops/pdist_median.h"

static uint64_t median_of_stored(const problem *c, const midspan_tensor *x, midspan_even even,
                                 const ms_fusion_tuning *tuning) {
    const guarded stored = guarded_alloc((size_t)c->pairs * midspan_dtype_size(c->out), c->side);
    const midspan_tensor distances = {stored.data, c->out, 1, &c->pairs, NULL, 0};
    uint64_t bits = 0;
    ms_pdist_plan plan;
    if (ms_pdist_plan_init(&plan, x, c->p, &distances, &c->options, tuning->isa, tuning->regime))
        fail(c, tuning->isa, 0, midspan_last_error());
    const guarded workspace = guarded_alloc(midspan_plan_workspace_size(&plan.base), c->side);
    if (midspan_run_pdist(&plan.base, x->data, stored.data, workspace.data, workspace.size) ||
        midspan_median(&distances, &(midspan_tensor){.data = &bits, .dtype = c->out}, NULL,
                       &(midspan_select_options){.even = even}))
        fail(c, tuning->isa, 0, midspan_last_error());
    guarded_free(workspace);
    guarded_free(stored);
    return bits;
}

/* Returns the number of passes. */
static int check(problem *c, const midspan_tensor *x, const ms_fusion_tuning *tuning) {
    const midspan_pdist_median_options options = {.squared = c->options.squared,
                                                  .propagate_nan = c->options.propagate_nan,
                                                  .even = (midspan_even)random_below(&c->random, 2),
                                                  .execution.threads =
                                                      1 + (int)random_below(&c->random, 3)};
    uint64_t bits = 0;
    ms_fusion_plan plan;
    if (ms_fusion_plan_init(&plan, x, c->p, &(midspan_tensor){.dtype = c->out}, &options, tuning))
        fail(c, tuning->isa, 0, midspan_last_error());
    const guarded workspace = guarded_alloc((size_t)plan.base.scratch_bytes, c->side);
    const int passes = ms_run_fusion(&plan, x->data, (char *)&bits, workspace.data,
                                     &(ms_team){.threads = plan.base.threads});
    guarded_free(workspace);
    if (bits != median_of_stored(c, x, options.even, tuning))
        fail(c, tuning->isa, (int)tuning->capacity, "other bits than the stored distances' median");
    /* For each middle, a pass for each bit of a key; and those that follow a guess. */
    if (passes > ((int)options.even + 1) * (8 * (int)midspan_dtype_size(c->out) + 1) + 4)
        fail(c, tuning->isa, (int)tuning->capacity, "too many passes");
    return passes;
}

int main(int argc, char **argv) {
    const int64_t cases =
        argc > 1 && strcmp(argv[1], "quick") == 0 ? QUICK_CASES / 3 : 3 * QUICK_CASES;
    int64_t retried = 0;
    for (int64_t number = 0; number < cases; number++) {
        problem c = make_problem(number);
        int64_t strides[2];
        midspan_tensor x = {NULL,    c.in,
                            2,       (const int64_t[]){c.rows, c.columns},
                            strides, c.layout == SWAPPED ? MIDSPAN_BYTE_SWAPPED : 0};
        const guarded input = lay_out(&c, &x, strides);
        for (ms_isa isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++) {
            if (!ms_isa_available(isa))
                continue;
            ms_fusion_tuning tuning = {.isa = isa};
            check(&c, &x, &tuning);
            tuning.always = true;
            tuning.regime = number % 2 ? MS_DISTANCE_PANELS : MS_DISTANCE_GRAM_ALWAYS;
            check(&c, &x, &tuning);
            tuning.capacity = 6 + random_below(&c.random, c.pairs / 8 + 1);
            tuning.skew = PICK(((float[]){0, -0.49F, 0.49F}), &c.random);
            retried += check(&c, &x, &tuning) > 1;
        }
        guarded_free(input);
        free_problem(&c);
    }
    (void)printf("pdist_median: %" PRId64 " cases right, with %" PRId64 " runs of several passes\n",
                 cases, retried);
    return retried < cases / 4;
}
