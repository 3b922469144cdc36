#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/status.h"

/* SciPy's, then scikit-learn's. A p of 0 leaves the caller's. */
static const struct {
    const char *name;
    double p;
    midspan_metric metric;
    bool squared;
} NAMES[] = {
    {.name = "euclidean", .p = 2},
    {.name = "sqeuclidean", .p = 2, .squared = true},
    {.name = "cityblock", .p = 1},
    {.name = "chebyshev", .p = INFINITY},
    {.name = "minkowski"},
    {.name = "cosine", .metric = MIDSPAN_COSINE},
    {.name = "correlation", .metric = MIDSPAN_CORRELATION},
    {.name = "hamming", .metric = MIDSPAN_HAMMING},
    {.name = "jaccard", .metric = MIDSPAN_JACCARD},
    {.name = "braycurtis", .metric = MIDSPAN_BRAYCURTIS},
    {.name = "canberra", .metric = MIDSPAN_CANBERRA},
    {.name = "manhattan", .p = 1},
    {.name = "l1", .p = 1},
    {.name = "l2", .p = 2},
};

midspan_status midspan_metric_named(const char *name, midspan_metric *metric, double *p,
                                    bool *squared) {
    if (!name || !metric || !p || !squared)
        return MS_FAIL(MIDSPAN_ERROR_NULL, "%s is null; it must point to a value",
                       !name     ? "name"
                       : !metric ? "metric"
                       : !p      ? "p"
                                 : "squared");
    char known[192];
    int used = 0;
    for (size_t n = 0; n < sizeof NAMES / sizeof *NAMES; n++)
        if (strcmp(name, NAMES[n].name) == 0) {
            *metric = NAMES[n].metric;
            *p = NAMES[n].p != 0 ? NAMES[n].p : *p;
            *squared |= NAMES[n].squared;
            return MIDSPAN_OK;
        }
    for (size_t n = 0; n < sizeof NAMES / sizeof *NAMES; n++)
        used += snprintf(known + used, sizeof known - (size_t)used, "%s%s", n ? ", " : "",
                         NAMES[n].name);
    return MS_FAIL(MIDSPAN_ERROR_VALUE, "metric is \"%.40s\"; it must be one of %s", name, known);
}
