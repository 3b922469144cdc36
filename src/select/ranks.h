/* Any number of ranks in one buffer of keys. */
#ifndef MS_SELECT_RANKS_H
#define MS_SELECT_RANKS_H

#include "select/source.h"

/* Up to here, ranks share one round of digits; more are split first. On rows of 65536, a
 * split cost as much as three ranks. */
enum { MS_SHARING_RANKS = 6 };

/* The ranks of one slice, and where their keys go. */
typedef struct ms_rank_list {
    const ms_key_type *type;
    const ms_question *question;
    const void *context; /* of the question's rule */
    ms_gaps gaps;
    ms_select_scratch scratch;
    void (*found)(const void *receiver, int64_t which, ms_key_pair keys, double fraction);
    const void *receiver;
} ms_rank_list;

MS_INLINE ms_rank ms_rank_in(const ms_rank_list *list, int64_t which) {
    return ms_rank_of(list->question, list->context, which, list->gaps);
}

/* In any order, the keys that a sort would put from `start` up to `end`. */
typedef struct ms_sorted_part {
    char *keys;
    int64_t start;
    int64_t end;
    int64_t next; /* the key after them, if a rank lies between the last and that */
} ms_sorted_part;

/* For ranks `first` up to `end`, which lie in the part. It may overwrite the keys. */
void ms_select_ranks(const ms_rank_list *list, ms_sorted_part from, int64_t first, int64_t end);

/* The ranks in a sample between which a quantile of the whole lies, give or take `sigmas` standard
 * deviations. They may fall outside the sample. */
midspan_range ms_ranks_around(float quantile, int64_t sample, float sigmas);

/* The keys of two such ranks, from a part of the sample that holds those within it. Outside the
 * sample lie the smallest and the largest key. */
ms_key_pair ms_keys_around(const ms_key_type *type, ms_sorted_part from, int64_t sample,
                           midspan_range ranks, const ms_select_scratch *scratch);

#endif
