#include "jobs.h"

#include "progress.h"
#include "report.h"

#include <math.h>

static bool show(void *context, double fraction) {
    const share *covered = context;
    progress_show(covered->from + (covered->to - covered->from) * fraction);
    return true;
}

midspan_execution job_execution(share *covered) {
    return (midspan_execution){.progress = show, .progress_context = covered};
}

bool job_check(const job *j, midspan_status status) {
    return status == MIDSPAN_OK || FAIL(j->input.name, 0, "%s", midspan_last_error());
}

void job_hint_at_nan(const job *j, const array *result) {
    int64_t count = is_float(result->dtype) && !j->arguments->skip_nan ? array_count(result) : 0;
    for (int64_t i = 0; i < count; i++) {
        if (isnan(array_value(result, i))) {
            NOTE(j->input.name, 0, "a result is NaN; pass --skip-nan to leave out NaNs and gaps");
            return;
        }
    }
}
