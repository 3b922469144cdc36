/* From selected keys to the caller's values and indices. A mean of integers is a float64. */
#ifndef MS_SELECT_RESULT_H
#define MS_SELECT_RESULT_H

#include "select/plan.h"

/* Whether a result needs its key's position. The sign of a zero and the bits of a NaN are not in
 * the key; with several ranks they are not looked up. */
MS_INLINE bool ms_needs_position(const ms_select_plan *plan, int64_t key) {
    const int64_t infinity = plan->source.type.format.infinity;
    return plan->question.indexed ||
           (infinity && (key == 0 || key > infinity) && plan->question.ranks == 1);
}

/* Writes one rank of `count` slices, `step` bytes apart, from arrays of elements. */
void ms_store_results(const ms_key_type *type, const ms_question *question, char *to, int64_t step,
                      const char *lower, const char *upper, int64_t count);

/* The same for one slice, from the lower element's bits and the upper one's key. */
void ms_store_value(const ms_key_type *type, const ms_question *question, char *to, uint64_t lower,
                    int64_t upper_key);

/* Writes one rank of a slice of the job, with its index. `position` is -1 if it was not needed. */
void ms_store_result(const ms_select_job *job, ms_place place, int64_t which, ms_key_pair keys,
                     int64_t position);

#endif
