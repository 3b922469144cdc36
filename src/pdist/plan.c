#include "pdist/plan.h"

#include "base/element.h"
#include "runtime/dispatch.h"

MS_DECLARE_KERNELS(ms_pdist_kernels, ms_pdist_float32);
MS_DECLARE_KERNELS(ms_pdist_kernels, ms_pdist_float64);

static const ms_pdist_kernels *const FLOAT32_KERNELS[] = MS_KERNELS_BY_ISA(ms_pdist_float32);
static const ms_pdist_kernels *const FLOAT64_KERNELS[] = MS_KERNELS_BY_ISA(ms_pdist_float64);

double ms_pdist_term_ns(const ms_pdist_plan *plan) {
    const ms_term term = plan->norm.term;
    const double vector_ns = term == MS_TERM_SCALED_POWER ? 4 : term == MS_TERM_SQRT ? 1.6 : 0.3;
    return vector_ns / plan->kernels->lanes;
}

void ms_pdist_limit_threads(midspan_plan *plan, double nanoseconds) {
    /* Waking a worker costs the caller a few microseconds; one that comes late costs no more. */
    const double useful = nanoseconds / 12e3;
    if (useful < plan->threads)
        plan->threads = useful < 1 ? 1 : (int)useful;
}

static ms_pdist_regime best_regime(const ms_pdist_plan *plan, ms_isa isa) {
    const int64_t rows = plan->x.rows;
    const int64_t columns = plan->x.columns;
    const int64_t panel = plan->kernels->panel_rows;
    /* Timed with each regime forced, from 2 to 200 rows: padding and packing lose to the sums
     * across lanes once rows are about this long. */
    if (rows <= 160 && columns > 3 * rows * rows / panel)
        return MS_PDIST_FEW_ROWS;
    /* Below these sizes the sample and the guard eat the gain; above, they take megabytes.
     * At p = 1 the gain needs a maximum in one instruction.
     */
    if ((plan->norm.p == 2 || isa != MS_ISA_PORTABLE) && rows >= 384 && columns >= 64 &&
        rows <= 1 << 19 && columns <= 1 << 15)
        return MS_PDIST_GRAM;
    return MS_PDIST_PANELS;
}

void ms_pdist_schedule(ms_pdist_plan *plan, ms_isa isa, ms_pdist_regime regime) {
    plan->kernels = (plan->norm.wide ? FLOAT64_KERNELS : FLOAT32_KERNELS)[isa];
    plan->regime = regime == MS_PDIST_AUTO ? best_regime(plan, isa) : regime;
    if (plan->out.start == plan->out.stop || plan->x.columns == 0)
        plan->base.threads = 1;
    else if (plan->regime == MS_PDIST_FEW_ROWS)
        ms_plan_few_rows(plan);
    else
        ms_plan_panels(plan);
}

void ms_pdist_run(const ms_pdist_plan *plan, const ms_pdist_job *job, char *workspace,
                  ms_team *team) {
    const ms_condensed *out = &job->out;
    /* A larger plan may have more threads than this one has scratch for. */
    const int threads = team->threads;
    team->threads = plan->base.threads;
    if (out->start == out->stop || job->x.columns == 0)
        for (int64_t entry = 0;
             entry < out->stop - out->start &&
             !ms_cancelled_at((ms_cancel){ms_cancelled_here, NULL}, entry, 1 << 16);
             entry++)
            ms_store_real(out->data + entry * out->stride, out->dtype, 0);
    else if (plan->regime == MS_PDIST_FEW_ROWS)
        ms_run_few_rows(plan, job, workspace, team);
    else
        ms_run_panels(plan, job, workspace, team);
    team->threads = threads;
}
