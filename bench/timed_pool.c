/* Stands in for the pool: runs each stage's tasks on the calling thread, and logs their times. */
#include "native.h"
#include "runtime/pool.h"

enum { MOST_EVENTS = 1 << 21 };

/* A task of the stage that is open, or with `threads` the serial time that opens one. */
typedef struct event {
    double seconds;
    int64_t threads;
    int64_t function; /* the stage's task, as an offset from start_log() */
} event;

static event events[MOST_EVENTS];
static int64_t logged;
static double last_event;
static bool in_task;

static void log_event(int64_t threads, int64_t function) {
    const double time = now();
    if (logged < MOST_EVENTS)
        events[logged++] = (event){time - last_event, threads, function};
    last_event = time;
}

EXPORT const event *start_log(void) {
    logged = 0;
    last_event = now();
    return events;
}

/* The number of events, of which the last is the closing serial time; -1 if they did not fit. */
EXPORT int64_t end_log(void) {
    log_event(1, 0);
    return logged < MOST_EVENTS ? logged : -1;
}

/* Every worker starts with cold scratch. Later tasks come in one run for each, as a real core keeps
 * its scratch in its own cache, and this one could not hold them all. */
static int worker_for(int64_t task, int64_t count, int threads) {
    return (int)(task < threads ? task : (task - threads) * threads / (count - threads));
}

/* The linker's --wrap sets the name. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
bool __wrap_ms_parallel(ms_team *team, int64_t count, ms_task_fn run, void *context) {
    const bool nested = in_task;
    if (!nested)
        log_event(team->threads, (intptr_t)run - (intptr_t)start_log);
    in_task = true;
    for (int64_t task = 0; task < count; task++) {
        run(context, task, nested ? 0 : worker_for(task, count, team->threads));
        if (!nested)
            log_event(0, 0);
    }
    in_task = nested;
    return !team->cancelled;
}
