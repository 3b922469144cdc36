#include "runtime/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "runtime/cores.h"
#include "runtime/cpu.h"

enum {
    /* Long enough to bridge the stages of one call, short enough to leave the cores to others. */
    SPIN_NS = 60 * 1000,
    REPORT_NS = 50 * 1000 * 1000,
    TEAM_SHIFT = 48,
};

static const uint64_t UNCLAIMED_MASK = ((uint64_t)1 << TEAM_SHIFT) - 1;

/* Threads that wait for a condition; the count lets the other side skip the lock. */
typedef struct sleepers {
    pthread_cond_t wake;
    atomic_int count;
} sleepers;

static struct {
    /* The team's size above the number of unclaimed tasks. One word, so that a claim also proves
     * that the job below is live: the caller waits for tasks, never for a late worker. */
    _Alignas(MS_CACHE_LINE) _Atomic uint64_t ticket;
    _Atomic int64_t unfinished;
    ms_task_fn run;
    void *context;
    int64_t first;
    int64_t count;

    _Alignas(MS_CACHE_LINE) atomic_bool owned;
    atomic_bool cancelled;
    int workers; /* guarded by `owned` */
    pthread_mutex_t lock;
    sleepers idle_workers;
    sleepers waiting_caller;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .idle_workers.wake = PTHREAD_COND_INITIALIZER,
          .waiting_caller.wake = PTHREAD_COND_INITIALIZER};

static int64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static bool offers_task(uint64_t ticket, int worker) {
    return (ticket & UNCLAIMED_MASK) != 0 && (int)(ticket >> TEAM_SHIFT) > worker;
}

static bool has_work(int worker) {
    return offers_task(atomic_load(&pool.ticket), worker);
}

static bool job_finished(int worker) {
    (void)worker;
    /* Below 0 in a child that a callback forked from inside a task. */
    return atomic_load(&pool.unfinished) <= 0;
}

/* With `briefly`, gives up after about the time between two reports. */
static void await(bool (*ready)(int), int worker, sleepers *queue, bool briefly) {
    for (const int64_t start = now_ns(); now_ns() - start < SPIN_NS;)
        for (int spin = 0; spin < 16; spin++) {
            if (ready(worker))
                return;
            ms_cpu_relax();
        }
    pthread_mutex_lock(&pool.lock);
    atomic_fetch_add(&queue->count, 1);
    while (!briefly && !ready(worker))
        pthread_cond_wait(&queue->wake, &pool.lock);
    if (briefly && !ready(worker)) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + REPORT_NS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + REPORT_NS) % 1000000000;
        pthread_cond_timedwait(&queue->wake, &pool.lock, &until);
    }
    atomic_fetch_sub(&queue->count, 1);
    pthread_mutex_unlock(&pool.lock);
}

static void wake(sleepers *queue) {
    if (atomic_load(&queue->count) == 0)
        return;
    /* Passing through the lock puts a sleeper that missed the change inside its wait. */
    pthread_mutex_lock(&pool.lock);
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&queue->wake);
}

/* Claims and runs one task; returns its number, or -1 if none is left. */
static int64_t run_next_task(int worker) {
    uint64_t ticket = atomic_load(&pool.ticket);
    do {
        if (!offers_task(ticket, worker))
            return -1;
    } while (!atomic_compare_exchange_weak(&pool.ticket, &ticket, ticket - 1));
    const int64_t task = pool.first + pool.count - (int64_t)(ticket & UNCLAIMED_MASK);
    pool.run(pool.context, task, worker);
    if (atomic_fetch_sub(&pool.unfinished, 1) == 1)
        wake(&pool.waiting_caller);
    return task;
}

static void *worker_main(void *argument) {
    const int worker = (int)(intptr_t)argument;
    (void)ms_float_mode_enter();
    for (;;)
        if (run_next_task(worker) < 0)
            await(has_work, worker, &pool.idle_workers, false);
    return NULL;
}

/* Only the forking thread lives on, so the child forgets the workers and any job in flight. */
static void reset_in_child(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.idle_workers.wake, NULL);
    pthread_cond_init(&pool.waiting_caller.wake, NULL);
    atomic_store(&pool.idle_workers.count, 0);
    atomic_store(&pool.waiting_caller.count, 0);
    atomic_store(&pool.ticket, 0);
    atomic_store(&pool.unfinished, 0);
    atomic_store(&pool.cancelled, false);
    pool.workers = 0;
    ms_forget_cores();
    atomic_store(&pool.owned, false);
}

static bool fork_safe;

/* At load time: registering on first use would race with a fork in another thread. */
__attribute__((constructor)) static void set_up(void) {
    fork_safe = pthread_atfork(NULL, NULL, reset_in_child) == 0;
}

static void start_workers(int wanted) {
    /* Workers inherit a full mask, which leaves signals to the program's own threads. Faults stay
     * open, as blocking one turns it into a kill that no handler sees. */
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    for (pthread_t thread; pool.workers < wanted; pool.workers++) {
        void *number = (void *)(intptr_t)(pool.workers + 1); // NOLINT(performance-no-int-to-ptr)
        if (pthread_create(&thread, NULL, worker_main, number) != 0)
            break;
        ms_spread_worker(thread);
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static bool acquire_pool(int threads) {
    if (threads < 2 || !fork_safe || atomic_exchange(&pool.owned, true))
        return false;
    if (pool.workers < threads - 1)
        start_workers(threads - 1);
    return true;
}

static void release_pool(void) {
    atomic_store(&pool.owned, false);
}

void ms_pool_prepare(int threads) {
    if (acquire_pool(threads))
        release_pool();
}

static void report(ms_team *team, int64_t done, int64_t count) {
    team->cancelled |= ms_cancelled(team->outer);
    if (!team->progress || team->cancelled)
        return;
    const int64_t now = now_ns();
    if (team->last_report_ns == 0)
        team->last_report_ns = now;
    if (now - team->last_report_ns < REPORT_NS)
        return;
    const double fraction =
        team->stage_start + (team->stage_end - team->stage_start) * (double)done / (double)count;
    if (fraction > team->reported)
        team->reported = fraction;
    team->cancelled = !team->progress(team->progress_context, team->reported);
    team->last_report_ns = now_ns();
}

static bool ask_callback(void *context) {
    ms_team *team = context;
    report(team, 0, 1);
    return team->cancelled;
}

static bool ask_pool(void *context) {
    (void)context;
    return atomic_load(&pool.cancelled);
}

ms_cancel ms_team_cancel(ms_team *team, int worker) {
    return team->progress ? (ms_cancel){worker ? ask_pool : ask_callback, team} : team->outer;
}

/* Shares out as many tasks from `first` as a ticket holds; returns how many that is. */
static int64_t run_shared(ms_team *team, int64_t first, int64_t count) {
    pool.first = first;
    pool.count = ms_min(count - first, (int64_t)UNCLAIMED_MASK);
    atomic_store(&pool.unfinished, pool.count);
    atomic_store(&pool.ticket, (uint64_t)team->threads << TEAM_SHIFT | (uint64_t)pool.count);
    wake(&pool.idle_workers);
    for (int64_t task; !team->cancelled && (task = run_next_task(0)) >= 0;)
        report(team, task + 1, count);
    while (team->progress && !team->cancelled && !job_finished(0)) {
        await(job_finished, 0, &pool.waiting_caller, true);
        report(team, 0, count);
    }
    if (team->cancelled) {
        atomic_store(&pool.cancelled, true);
        const uint64_t unclaimed = atomic_exchange(&pool.ticket, 0) & UNCLAIMED_MASK;
        atomic_fetch_sub(&pool.unfinished, (int64_t)unclaimed);
    }
    await(job_finished, 0, &pool.waiting_caller, false);
    if (team->cancelled)
        atomic_store(&pool.cancelled, false);
    return pool.count;
}

bool ms_parallel(ms_team *team, int64_t count, ms_task_fn run, void *context) {
    if (acquire_pool((int)ms_min(team->threads, count))) {
        pool.run = run;
        pool.context = context;
        for (int64_t first = 0; first < count && !team->cancelled;)
            first += run_shared(team, first, count);
        release_pool();
    } else {
        for (int64_t task = 0; task < count && !team->cancelled; task++) {
            run(context, task, 0);
            report(team, task + 1, count);
        }
    }
    return !team->cancelled;
}
