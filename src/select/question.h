/* What is wanted of every slice: which ranks, and the rules for NaN and ties. */
#ifndef MS_SELECT_QUESTION_H
#define MS_SELECT_QUESTION_H

#include <midspan/midspan.h>

#include "base/common.h"

typedef enum ms_nan_rule {
    MS_NAN_WINS,    /* one NaN makes every result NaN */
    MS_NAN_SKIPPED, /* ranks count the other values */
    MS_NAN_LAST,    /* ordered after infinity */
} ms_nan_rule;

typedef struct ms_rank {
    int64_t index;   /* from 0, in sorted order */
    double fraction; /* of the way to the next value; below 1 */
} ms_rank;

MS_INLINE bool ms_is_between(ms_rank rank) {
    return rank.fraction > 0;
}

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
    bool keeps_bits; /* for one rank: looks up a zero's sign and a NaN's bits, as an index does */
    bool widened;    /* results are float64, and x is not */
    bool deviations; /* asks again, of the distances from the first answer: a mean of middles */
    double scale;    /* divides that second answer */
    midspan_dtype counts; /* 0 if they are not wanted */
} ms_question;

/* What a slice has that is no value. All of it gets the largest key, and so sorts last. */
typedef struct ms_gaps {
    int64_t left_out; /* by a mask */
    int64_t nans;     /* among the rest */
} ms_gaps;

MS_INLINE int64_t ms_numbers_in(const ms_question *question, ms_gaps gaps) {
    return question->length - gaps.left_out - gaps.nans;
}

/* How many elements take part. */
MS_INLINE int64_t ms_kept_in(const ms_question *question, ms_gaps gaps) {
    return ms_numbers_in(question, gaps) + (question->nan_rule == MS_NAN_SKIPPED ? 0 : gaps.nans);
}

MS_INLINE ms_rank ms_rank_among(const ms_question *question, const void *context, int64_t which,
                                int64_t kept) {
    if (kept == 0)
        return (ms_rank){0, 0};
    const ms_rank rank = question->rule
                             ? question->rule(context, which, kept)
                             : (ms_rank){(kept - 1) / 2, question->mean && kept % 2 == 0 ? 0.5 : 0};
    MS_ASSERT(rank.index >= 0 && rank.index + ms_is_between(rank) < kept);
    MS_ASSERT(question->mean || !ms_is_between(rank));
    return rank;
}

/* A result that must be NaN has the rank of the first gap. */
MS_INLINE ms_rank ms_rank_of(const ms_question *question, const void *context, int64_t which,
                             ms_gaps gaps) {
    if (gaps.nans > 0 && question->nan_rule == MS_NAN_WINS)
        return (ms_rank){ms_numbers_in(question, gaps), 0};
    return ms_rank_among(question, context, which, ms_kept_in(question, gaps));
}

#endif
