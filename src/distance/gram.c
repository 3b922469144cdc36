#include "distance/gram.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Groups of columns order the sample's sums, so they follow from the shape alone. */
enum { LEAST_GROUP_COLUMNS = 256, MOST_GROUPS = 128 };

static int64_t group_columns(const ms_metric *metric) {
    return ms_max(LEAST_GROUP_COLUMNS,
                  ms_round_up(ms_ceil_div(metric->columns, MOST_GROUPS), MS_LONGEST_CHUNK));
}

void ms_plan_gram(ms_distance_plan *plan) {
    ms_panel_plan *layout = &plan->panel;
    const ms_distance_kernels *kernels = plan->kernels;
    const int64_t groups = ms_ceil_div(plan->metric.columns, group_columns(&plan->metric));
    layout->centre = ms_reserve(&plan->workspace_bytes, plan->metric.columns * kernels->real_size);
    layout->trials = ms_reserve(&plan->workspace_bytes, groups * (int64_t)sizeof(ms_gram_trial));
    layout->sample =
        ms_reserve(&plan->scratch_bytes, ms_round_up(MS_GRAM_SAMPLE_ROWS, kernels->panel_rows) *
                                             MS_LONGEST_CHUNK * kernels->real_size);
}

typedef struct trial_run {
    const ms_distance_run *run;
    ms_points rows;
    ms_form forms[MS_GRAM_SAMPLE_ROWS];
    ms_gram_trial *trials;
    const ms_gram *gram;
} trial_run;

static void form_task(void *context, int64_t row, int worker) {
    trial_run *shared = context;
    const ms_operands job = ms_operands_of(shared->run, worker);
    shared->run->plan->kernels->find_form(&job, &shared->rows, row, &shared->forms[row]);
}

static void group_task(void *context, int64_t group, int worker) {
    trial_run *shared = context;
    const ms_distance_plan *plan = shared->run->plan;
    const ms_operands job = ms_operands_of(shared->run, worker);
    const int64_t width = group_columns(job.metric);
    plan->kernels->try_gram(
        &job, &shared->rows, shared->forms,
        (midspan_range){group * width, ms_min((group + 1) * width, job.metric->columns)},
        shared->gram, &shared->trials[group],
        ms_scratch_of(shared->run, worker) + plan->panel.sample);
}

static void add_trial(const ms_metric *metric, ms_gram_trial *total, const ms_gram_trial *part) {
    total->offset += part->offset;
    total->spread += part->spread;
    total->outliers += part->outliers;
    total->reach = fmax(total->reach, part->reach);
    for (int row = 0; row < MS_TRIAL_SUMS; row++)
        for (int j = 0; j < MS_GRAM_SAMPLE_ROWS; j++)
            ms_add_to_trial(metric, &total->sums[row][j], part->sums[row][j]);
}

/* Leaves the sum of all groups in the first. False if cancelled. */
static bool run_trial(trial_run *shared) {
    const ms_metric *metric = &shared->run->plan->metric;
    const int64_t groups = ms_ceil_div(metric->columns, group_columns(metric));
    if (!ms_parallel(shared->run->team, groups, group_task, shared))
        return false;
    for (int64_t group = 1; group < groups; group++)
        add_trial(metric, shared->trials, &shared->trials[group]);
    return true;
}

/* Outliers begin where nearly all pairs pass the guard, and pay if they are few enough. */
static bool try_outliers(trial_run *shared, ms_gram *gram) {
    const double margin = 15.0 / 16; /* of normal data, one pair in a thousand then fails */
    const int64_t rarity = 4; /* each is met from both sides, and costs two terms of a tile */
    double least = shared->run->plan->metric.wide ? DBL_MAX : FLT_MAX;
    for (int i = 0; i < MS_TRIED_ROWS; i++)
        for (int j = i + 1; j < MS_GRAM_SAMPLE_ROWS; j++)
            least = fmin(least, shared->trials->sums[i][j]);
    gram->unit = least * margin / 2;
    /* A mean this near 0 is mostly the sample's own error, which only adds outliers. */
    if (shared->trials->offset < 1.5 * shared->trials->spread / MS_GRAM_SAMPLE_ROWS)
        memset(gram->centre, 0,
               (size_t)(shared->rows.columns * shared->run->plan->kernels->real_size));
    return gram->unit > 0 && run_trial(shared) &&
           rarity * shared->trials->outliers <= MS_GRAM_SAMPLE_ROWS * shared->rows.columns;
}

/* A power of two that leaves room for twice the sample's reach; 0 if the magnitudes are extreme. */
static double unit_for(double reach) {
    return reach > 0x1p-80 && reach < 0x1p80 ? ldexp(4, ilogb(reach)) / MS_REACH_UNITS : 0;
}

/* A failure costs a whole strip again, so one in a few hundred pairs already eats the gain. */
static bool all_pass(const ms_metric *metric, const ms_gram *gram, const ms_gram_trial *trial) {
    const double *norms = trial->sums[gram->centred ? MS_ABOUT_CENTRE : MS_ABOUT_ZERO];
    const bool fixed_point = metric->gram_term == MS_TERM_LARGER;
    for (int i = 0; i < MS_TRIED_ROWS; i++)
        for (int j = i + 1; j < MS_GRAM_SAMPLE_ROWS; j++) {
            const double total = trial->sums[i][j];
            const double least = fixed_point
                                     ? (double)metric->columns * gram->unit * MS_LEAST_MEAN_UNITS
                                     : (norms[i] + norms[j]) * metric->guard;
            if (!(total > least && total <= (metric->wide ? DBL_MAX : FLT_MAX) &&
                  total >= metric->shortcut_low))
                return false;
        }
    return !fixed_point || gram->unit > 0;
}

bool ms_try_gram(const ms_distance_run *run, ms_gram *gram) {
    const ms_distance_plan *plan = run->plan;
    const ms_metric *metric = &plan->metric;
    trial_run shared = {run, *ms_operands_of(run, 0).b,
                        .trials = (ms_gram_trial *)(run->workspace + plan->panel.trials),
                        .gram = gram};
    /* An odd step stays out of phase with most periodic orders of rows. */
    const int64_t step = shared.rows.rows / MS_GRAM_SAMPLE_ROWS;
    shared.rows.row_stride *= step > 1 ? (step - 1) | 1 : 1;
    shared.rows.rows = ms_min(shared.rows.rows, MS_GRAM_SAMPLE_ROWS);
    if (ms_has_forms(metric))
        ms_parallel(run->team, shared.rows.rows, form_task, &shared);
    *gram = (ms_gram){run->workspace + plan->panel.centre, 0, true};
    if (!run_trial(&shared))
        return false;
    if (metric->gram_term == MS_TERM_OUTLIERS)
        return try_outliers(&shared, gram);

    const ms_gram_trial *trial = shared.trials;
    /* Centring has a cost, which a centre this near 0 does not repay. */
    gram->centred = metric->gram_term == MS_TERM_LARGER || !(trial->offset <= trial->spread / 8);
    gram->unit = unit_for(trial->reach);
    return all_pass(metric, gram, trial);
}
