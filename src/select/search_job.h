/* What a source tells a search, and what it gets back. search.h has the calls. */
#ifndef MS_SELECT_SEARCH_JOB_H
#define MS_SELECT_SEARCH_JOB_H

#include "runtime/plan.h"
#include "select/source.h"

/* The source sets the first group, and ms_reserve_search() the rest. */
typedef struct ms_search_plan {
    int64_t slices;   /* searched at once */
    int64_t bands;    /* of each slice, searched at once; MS_MOST_RANGES at most */
    int64_t sample;   /* the keys in a slice's sample */
    int64_t capacity; /* the keys that one band may keep */
    int64_t block;    /* the keys screened at once */
    float sigmas;     /* the first bracket's reach, in standard deviations */
    float skew;       /* for tests: added to the quantile that the sample is asked for */
    bool unlucky;
    int threads;

    int64_t kept_bytes, slice_bytes, spare_bytes, savings_bytes;
    int64_t shared_keys; /* idle threads help to select among this many or more */
    int64_t states, kept, spares, savings, excerpts; /* offsets in the workspace */
} ms_search_plan;

typedef struct ms_search {
    const ms_search_plan *plan;
    const ms_key_type *type;
    const ms_question *question;
    const void *context; /* of the question's rule */
    char *workspace;
    ms_team *team;
    int64_t slices;
    int64_t bands;
    int64_t starts[MS_MOST_RANGES + 1]; /* the question's first rank in each band, then the end */
    bool narrow;                        /* the bands lie within a small share of the ranks */
    /* The source. `sample` fills ms_sample_of() for each slice, and `pass` pushes all their keys.
     */
    void (*sample)(void *source);
    void (*pass)(void *source);
    /* With several ranks, any worker hands their keys to this. */
    void (*found)(void *source, int64_t slice, int64_t which, ms_key_pair keys, double fraction);
    void *source;
    int passes; /* so far */
} ms_search;

MS_INLINE char *ms_sample_of(const ms_search *search, int64_t slice) {
    return search->workspace + search->plan->kept + slice * search->plan->slice_bytes;
}

typedef struct ms_found {
    ms_key_pair keys;
    double fraction;
    int64_t kept;
    int64_t earlier_ties; /* for a rank that is not between two: equal keys of lower rank */
} ms_found;

#endif
