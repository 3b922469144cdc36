#include "runtime/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "child.h"
#include "unit.h"

enum { MOST_TASKS = 5000, MOST_THREADS = 8 };

/* The counts are plain ints, so that ThreadSanitizer sees a task that is not ordered before the
 * call's return, or two tasks that share a worker number. */
typedef struct tally {
    int threads;
    int runs[MOST_TASKS];
    int by_worker[MOST_THREADS];
    atomic_int inside[MOST_THREADS];
    atomic_bool broken;
} tally;

static void count_task(void *context, int64_t task, int worker) {
    tally *seen = context;
    if (worker < 0 || worker >= seen->threads || atomic_exchange(&seen->inside[worker], 1)) {
        seen->broken = true;
        return;
    }
    seen->runs[task]++;
    seen->by_worker[worker]++;
    if (task % 64 == 0)
        sched_yield();
    atomic_store_explicit(&seen->inside[worker], 0, memory_order_relaxed);
}

static bool runs_each_once(int threads, int count) {
    tally seen = {.threads = threads};
    ms_team team = {.threads = threads};
    bool right = ms_parallel(&team, count, count_task, &seen) && !seen.broken;
    for (int task = 0; task < MOST_TASKS; task++)
        right = right && seen.runs[task] == (task < count);
    return right;
}

TEST(every_task_runs_once_on_a_worker_of_the_team) {
    static const int counts[] = {0, 1, 2, 3, 7, 64, 65, MOST_TASKS};
    /* Large teams first, so that the small ones leave workers who must stay out. */
    for (int round = 0; round < 10; round++)
        for (int threads = MOST_THREADS; threads >= 1; threads--)
            for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
                assert_true(runs_each_once(threads, counts[i]));
}

typedef struct meeting {
    atomic_int absent;
    pthread_t caller;
    atomic_bool broken;
    ms_team *team;
} meeting;

/* Ends only if all the tasks run at the same time. */
static void meet(void *context, int64_t task, int worker) {
    (void)task;
    meeting *room = context;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    const bool is_caller = pthread_equal(pthread_self(), room->caller);
    if (is_caller != (worker == 0) || (sigismember(&blocked, SIGINT) == 1) == is_caller ||
        ms_cancelled(ms_team_cancel(room->team, worker)))
        room->broken = true;
    for (room->absent--; room->absent > 0;)
        sched_yield();
}

static bool go_on(void *context, double fraction) {
    (void)context;
    (void)fraction;
    return true;
}

static bool whole_team_meets(const void *threads) {
    ms_team team = {.threads = *(const int *)threads, .progress = go_on};
    meeting room = {.absent = team.threads, .caller = pthread_self(), .team = &team};
    return ms_parallel(&team, team.threads, meet, &room) && !room.broken;
}

TEST(the_caller_is_worker_0_and_alone_takes_signals) {
    assert_true(whole_team_meets(&(int){4}));
}

TEST(workers_that_fell_asleep_wake_up) {
    for (int pause_us = 0; pause_us < 2000; pause_us += 1 + pause_us / 8) {
        usleep(pause_us);
        assert_true(whole_team_meets(&(int){2}));
    }
}

static void nest(void *context, int64_t task, int worker) {
    (void)worker;
    ((bool *)context)[task] = runs_each_once(4, 100);
}

TEST(a_task_may_call_the_pool) {
    bool right[16] = {false};
    assert_true(ms_parallel(&(ms_team){.threads = 4}, 16, nest, right));
    for (int task = 0; task < 16; task++)
        assert_true(right[task]);
}

static void *call_repeatedly(void *right) {
    for (int round = 0; round < 200; round++)
        *(bool *)right &= runs_each_once(2 + round % 3, 1 + round);
    return NULL;
}

TEST(callers_may_overlap) {
    pthread_t callers[4];
    bool right[4] = {true, true, true, true};
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&callers[i], NULL, call_repeatedly, &right[i]), 0);
    for (int i = 0; i < 4; i++)
        pthread_join(callers[i], NULL);
    assert_true(right[0] && right[1] && right[2] && right[3]);
}

typedef struct watch {
    pthread_t caller;
    int reports;
    double latest;
    bool broken;
    atomic_int started;
    atomic_int finished;
} watch;

static void nap(void *context, int64_t task, int worker) {
    (void)task;
    (void)worker;
    watch *seen = context;
    seen->started++;
    usleep(1000);
    seen->finished++;
}

static bool cancel_on_second_report(void *context, double fraction) {
    watch *seen = context;
    seen->broken |= !pthread_equal(pthread_self(), seen->caller) || fraction < seen->latest ||
                    fraction < 0.25 || fraction > 0.5;
    seen->latest = fraction;
    return ++seen->reports < 2;
}

TEST(cancelling_drops_the_tasks_left_and_waits_for_those_begun) {
    enum { TASKS = 100000 };
    for (int threads = 1; threads <= 4; threads += 3) {
        watch seen = {.caller = pthread_self()};
        ms_team team = {
            .threads = threads, .progress = cancel_on_second_report, .progress_context = &seen};
        ms_team_stage(&team, 0.25, 0.5);
        assert_false(ms_parallel(&team, TASKS, nap, &seen));
        const int finished = seen.finished;
        assert_in_range(finished, 1, TASKS - 1);
        assert_false(ms_parallel(&team, TASKS, nap, &seen));
        assert_true(runs_each_once(4, 100));
        assert_int_equal(seen.started, finished);
        assert_int_equal(seen.reports, 2);
        assert_false(seen.broken);
    }
}

static void *keep_the_pool_busy(void *stop) {
    while (!*(atomic_bool *)stop)
        (void)runs_each_once(3, 200);
    return NULL;
}

static bool pool_works(const void *unused) {
    (void)unused;
    if (!CHILD_CAN_START_THREADS)
        return runs_each_once(1, 500);
    return runs_each_once(4, 500) && whole_team_meets(&(int){3});
}

TEST(a_child_forked_during_a_job_gets_its_own_workers) {
    assert_true(whole_team_meets(&(int){4}));
    atomic_bool stop = false;
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, keep_the_pool_busy, &stop), 0);
    bool right = true;
    for (int round = 0; round < 20 && right; round++)
        right = holds_in_child(pool_works, NULL);
    stop = true;
    pthread_join(other, NULL);
    assert_true(right);
    assert_true(whole_team_meets(&(int){4}));
}

typedef struct standstill {
    atomic_bool entered, cancelling, released;
    ms_team team;
} standstill;

/* The worker holds the job open once it has seen the cancellation. */
static void linger(void *context, int64_t task, int worker) {
    (void)task;
    standstill *still = context;
    if (worker != 0)
        still->entered = true;
    while (!still->entered || !ms_cancelled(ms_team_cancel(&still->team, worker)))
        sched_yield();
    if (worker == 0)
        return;
    for (still->cancelling = true; !still->released;)
        sched_yield();
}

static bool cancel(void *context, double fraction) {
    (void)context;
    (void)fraction;
    return false;
}

static void *call_and_cancel(void *context) {
    standstill *still = context;
    (void)ms_parallel(&still->team, 2, linger, still);
    return NULL;
}

TEST(a_child_forked_during_a_cancellation_is_not_cancelled) {
    standstill still = {.team = {.threads = 2, .progress = cancel}};
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, call_and_cancel, &still), 0);
    while (!still.cancelling)
        sched_yield();
    const bool right = holds_in_child(pool_works, NULL);
    still.released = true;
    pthread_join(other, NULL);
    assert_true(right);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once_on_a_worker_of_the_team),
        cmocka_unit_test(the_caller_is_worker_0_and_alone_takes_signals),
        cmocka_unit_test(workers_that_fell_asleep_wake_up),
        cmocka_unit_test(a_task_may_call_the_pool),
        cmocka_unit_test(callers_may_overlap),
        cmocka_unit_test(cancelling_drops_the_tasks_left_and_waits_for_those_begun),
        cmocka_unit_test(a_child_forked_during_a_job_gets_its_own_workers),
        cmocka_unit_test(a_child_forked_during_a_cancellation_is_not_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
