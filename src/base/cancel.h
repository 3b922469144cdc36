/* How a long loop learns that its call was cancelled. */
#ifndef MS_BASE_CANCEL_H
#define MS_BASE_CANCEL_H

#include "base/common.h"

/* Serves one thread of one call. A zeroed one never cancels. */
typedef struct ms_cancel {
    bool (*asked)(void *context);
    void *context;
} ms_cancel;

/* For a loop that the data or the shape can make long. It reports progress if that is due, which
 * costs a reading of the clock. Once it is true, the call's results are dropped, and the loop
 * should end with any value. */
MS_INLINE bool ms_cancelled(ms_cancel cancel) {
    return cancel.asked && cancel.asked(cancel.context);
}

/* The same, asked at the last of every `period` steps. */
MS_INLINE bool ms_cancelled_at(ms_cancel cancel, int64_t step, int64_t period) {
    return MS_UNLIKELY(step % period == period - 1) && ms_cancelled(cancel);
}

#endif
