/* From selected keys to the caller's values, indices and counts. */
#ifndef MS_SELECT_RESULT_H
#define MS_SELECT_RESULT_H

#include "select/plan.h"

/* Whether a result needs its key's position. The sign of a zero and the bits of a NaN are not in
 * the key. */
MS_INLINE bool ms_needs_position(const ms_select_plan *plan, int64_t key) {
    const int64_t infinity = plan->source.type.format.infinity;
    return plan->question.indexed || (plan->question.keeps_bits && (key == 0 || key > infinity));
}

/* The address of a slice's result for one rank. */
MS_INLINE char *ms_value_at(const ms_select_job *job, const ms_place *place, int64_t which) {
    return job->values + place->values +
           (job->targets ? job->targets[which].slot : which) * job->plan->source.layout.rank_step;
}

/* Writes the results `step` bytes apart. */
void ms_store_results(const ms_key_type *type, const ms_question *question, char *to, int64_t step,
                      const ms_neighbours *from);

/* The same for one median, from the lower element's bits and the upper one's key. */
void ms_store_value(const ms_key_type *type, const ms_question *question, char *to, uint64_t lower,
                    int64_t upper_key);

typedef struct ms_answer {
    ms_key_pair keys;
    double fraction;
    int64_t position;    /* -1 if it was not needed */
    ms_key_pair middles; /* for deviations */
} ms_answer;

/* Writes one rank of a slice of the job, with its index. */
void ms_store_result(const ms_select_job *job, const ms_place *place, int64_t which,
                     const ms_answer *answer);

/* Follows a slice's results. If nothing was kept, it replaces them. */
void ms_store_count(const ms_select_job *job, const ms_place *place, int64_t kept);

MS_INLINE bool ms_needs_count(const ms_select_plan *plan) {
    return plan->question.counts || ms_masks_in(&plan->source);
}

#endif
