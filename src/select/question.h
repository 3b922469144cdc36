/* What is wanted of every slice: which ranks, and the rules for NaN and ties. */
#ifndef MS_SELECT_QUESTION_H
#define MS_SELECT_QUESTION_H

#include "base/common.h"

typedef enum ms_nan_rule {
    MS_NAN_WINS,    /* one NaN makes every result NaN */
    MS_NAN_SKIPPED, /* ranks count the other values */
    MS_NAN_LAST,    /* ordered after infinity */
} ms_nan_rule;

typedef struct ms_rank {
    int64_t index; /* from 0, in sorted order */
    bool between;  /* the result lies between this value and the next */
} ms_rank;

/* Rank number `which` among `kept` values, at least one. No rank is below an earlier one. */
typedef ms_rank (*ms_rank_rule)(const void *context, int64_t which, int64_t kept);

typedef struct ms_question {
    int64_t length;
    int64_t ranks;
    ms_rank_rule rule; /* null for one rank, the middle. Its context comes with each run */
    ms_nan_rule nan_rule;
    bool mean;    /* ranks may lie between values */
    bool indexed; /* for one rank only, and no mean */
    bool stable;
} ms_question;

/* NaNs sort last, so a result that must be NaN has the rank of the first one. */
MS_INLINE ms_rank ms_rank_of(const ms_question *question, const void *context, int64_t which,
                             int64_t nans) {
    const int64_t kept = question->length - (question->nan_rule == MS_NAN_LAST ? 0 : nans);
    if (kept == 0 || (nans > 0 && question->nan_rule == MS_NAN_WINS))
        return (ms_rank){kept, false};
    const ms_rank rank = question->rule
                             ? question->rule(context, which, kept)
                             : (ms_rank){(kept - 1) / 2, question->mean && kept % 2 == 0};
    MS_ASSERT(rank.index >= 0 && rank.index + rank.between < kept);
    MS_ASSERT(question->mean || !rank.between);
    return rank;
}

#endif
