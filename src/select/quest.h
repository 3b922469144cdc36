/* A search's state in its workspace: what search.c aims and settles, and tally.c counts into. */
#ifndef MS_SELECT_QUEST_H
#define MS_SELECT_QUEST_H

#include <stdatomic.h>

#include "select/search_job.h"

/* The keys from `low` to `high`; `start` keys lie below them, and `end` keys not above. */
typedef struct key_span {
    int64_t low, high, start, end;
} key_span;

/* The state of one band of one slice. */
typedef struct quest {
    /* The tally of a pass, which threads share. */
    _Alignas(MS_CACHE_LINE) _Atomic int64_t below, at_low, between, at_high;
    /* For all of a slice's bands, in its first. */
    _Atomic int64_t left_out, nans, sampled_gaps;

    _Alignas(MS_CACHE_LINE) int64_t low; /* the bracket */
    int64_t high;
    char *kept;
    key_span left; /* holds the next key to be found */
    int64_t which; /* the next rank, and the end of the band */
    int64_t end;
    int64_t index; /* of the result's lower key */
    int found;     /* 0 to 2 of the result's keys */
    int passes;    /* since a key was last found */
    bool wants_sample;
    bool tied; /* many keys may lie at the ends of the bracket */
    ms_found result;
} quest;

/* What a worker has screened but not yet added to a tally. Room for two blocks of keys follows,
 * and with several bands as much again. */
typedef struct savings {
    _Alignas(MS_CACHE_LINE) quest *owners; /* a slice's */
    ms_censuses counted;                   /* for those of them that are not done */
} savings;

MS_INLINE bool is_done(const quest *next) {
    return next->which == next->end;
}

MS_INLINE int64_t saved_bytes(const ms_search_plan *plan, int key_size) {
    return 2 * plan->block * key_size + MS_KEY_SLACK;
}

MS_INLINE quest *quests_of(const ms_search *search, int64_t slice) {
    return (quest *)(search->workspace + search->plan->states) + slice * search->bands;
}

/* With no more quests than threads, each has its own. */
MS_INLINE ms_select_scratch spares_of(const ms_search *search, int64_t number, int worker) {
    const ms_search_plan *plan = search->plan;
    const int64_t pair = plan->slices * plan->bands <= plan->threads ? number : worker;
    char *first = search->workspace + plan->spares + 2 * pair * plan->spare_bytes;
    return (ms_select_scratch){first, first + plan->spare_bytes, NULL, plan->unlucky};
}

MS_INLINE savings *savings_of(const ms_search *search, int worker) {
    const ms_search_plan *plan = search->plan;
    return (savings *)(search->workspace + plan->savings + worker * plan->savings_bytes);
}

#endif
