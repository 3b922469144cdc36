/* The search for ranks among keys that can only be streamed past, in a batch of slices.
 *
 * A sample gives a bracket for each band of neighbouring ranks. A pass over the keys counts those
 * below it and at its ends, and keeps those strictly inside. If a rank is elsewhere, or too many
 * were inside, a few more passes follow guesses, and any after those halve the range of keys that
 * is left. That range shrinks whatever a pass counts, so the search also ends on keys that change
 * under it. */
#ifndef MS_SELECT_SEARCH_H
#define MS_SELECT_SEARCH_H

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

void ms_reserve_search(ms_search_plan *plan, int key_size, midspan_plan *owner);

/* How many keys of a sample lie in a bracket around its middle, which is the widest. */
int64_t ms_bracket_width(int64_t sample, float sigmas);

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

/* Reports progress from `start` to `end`. False if cancelled. */
bool ms_run_search(ms_search *search, double start, double end);

MS_INLINE char *ms_sample_of(const ms_search *search, int64_t slice) {
    return search->workspace + search->plan->kept + slice * search->plan->slice_bytes;
}

/* Whether a pass may leave the slice out. */
bool ms_search_done(const ms_search *search, int64_t slice);

/* Adds contiguous elements to a pass, in any order and from any worker. At a NaN it stops with
 * false: push that block again as keys with the NaNs in order, and count them. */
bool ms_search_push(const ms_search *search, int worker, int64_t slice, const char *elements,
                    int64_t count, const ms_key_format *format);
void ms_search_count_gaps(const ms_search *search, int64_t slice, ms_gaps gaps);

/* For a source that screens by itself: a band's bracket, or false if a pass may leave the band out.
 */
bool ms_search_bracket(const ms_search *search, int64_t slice, int64_t band, ms_key_pair *range);

/* And what it found: the keys that may be inside, which this overwrites, and how many others lie
 * below. */
void ms_search_hand_in(const ms_search *search, int64_t slice, int64_t band, ms_census counted,
                       char *keys);

/* Counts the gaps in part of a sample. */
void ms_search_sampled_gaps(const ms_search *search, int64_t slice, ms_gaps gaps);

/* Hands in what a worker has saved up. The end of a pass does so too, but on one thread. */
void ms_search_flush(const ms_search *search, int worker);

typedef struct ms_found {
    ms_key_pair keys;
    double fraction;
    int64_t kept;
    int64_t earlier_ties; /* for a rank that is not between two: equal keys of lower rank */
} ms_found;

/* With several ranks, only `kept` holds. */
ms_found ms_search_result(const ms_search *search, int64_t slice);

#endif
