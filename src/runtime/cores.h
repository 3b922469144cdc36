/* Which cores this process may use, and how many threads suit them. */
#ifndef MS_RUNTIME_CORES_H
#define MS_RUNTIME_CORES_H

#include <pthread.h>

enum { MS_MAX_THREADS = 1024 };

/* The tightest CPU quota, in whole cores, on the cgroups that the file `membership` lists and on
 * their ancestors, as found through the mountinfo file `mounts`. MS_MAX_THREADS if there is none.
 */
int ms_cgroup_cores(const char *membership, const char *mounts);

/* Gives a new worker the process's cores, in place of those of the thread that started it. */
void ms_spread_worker(pthread_t worker);

/* For a child after fork, which often takes other cores or settings than its parent's. */
void ms_forget_cores(void);

#endif
