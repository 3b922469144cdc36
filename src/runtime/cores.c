#include "runtime/cores.h"

#include <dirent.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <midspan/midspan.h>

#include "base/common.h"

enum { PATH_BYTES = 1024 };

/* Reads up to two numbers from a file; 0 stands for one that is missing or is "max". */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char text[PATH_BYTES + 32];
    numbers[0] = numbers[1] = 0;
    (void)snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return;
    if (fgets(text, sizeof text, file)) {
        char *rest;
        numbers[0] = strtoll(text, &rest, 10);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    (void)fclose(file);
}

static int64_t quota_in(const char *folder, bool version2) {
    long long quota[2];
    long long period[2];
    read_numbers(folder, version2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (version2)
        period[0] = quota[1];
    else
        read_numbers(folder, "cpu.cfs_period_us", period);
    return quota[0] > 0 && period[0] > 0 ? ms_ceil_div(quota[0], period[0]) : MS_MAX_THREADS;
}

static int64_t quota_along(const char *mount, const char *group, bool version2) {
    char folder[PATH_BYTES];
    const int length = snprintf(folder, sizeof folder, "%s%s", mount, group);
    if (length < 0 || length >= PATH_BYTES)
        return MS_MAX_THREADS;
    int64_t cores = quota_in(folder, version2);
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        cores = ms_min(cores, quota_in(folder, version2));
    }
    return cores;
}

static bool lists_cpu(char *names) {
    while (names)
        if (strcmp(strsep(&names, ",\n"), "cpu") == 0)
            return true;
    return false;
}

/* The text up to the next blank, after passing over `skipped` such fields; null past the end. */
static char *next_field(char **rest, int skipped) {
    for (; skipped > 0; skipped--)
        (void)strsep(rest, " ");
    return strsep(rest, " ");
}

static int64_t quota_of_group(const char *mounts, const char *group, bool version2) {
    int64_t cores = MS_MAX_THREADS;
    FILE *file = fopen(mounts, "re");
    if (!file)
        return cores;
    /* Each line is "id parent device root mount ... - type source options". */
    for (char line[PATH_BYTES]; fgets(line, sizeof line, file);) {
        char *rest = line;
        const char *root = next_field(&rest, 3);
        const char *mount = next_field(&rest, 0);
        rest = rest ? strstr(rest, " - ") : NULL;
        const char *type = next_field(&rest, 2);
        if (!type || strcmp(type, version2 ? "cgroup2" : "cgroup") != 0 ||
            !(version2 || lists_cpu(next_field(&rest, 1))))
            continue;
        /* A container's mount may show only the groups below `root`. */
        const size_t hidden = strlen(root);
        const bool below = strncmp(group, root, hidden) == 0 && strchr("/", group[hidden]);
        cores = ms_min(cores, quota_along(mount, below ? group + hidden : group, version2));
    }
    (void)fclose(file);
    return cores;
}

int ms_cgroup_cores(const char *membership, const char *mounts) {
    int64_t cores = MS_MAX_THREADS;
    FILE *file = fopen(membership, "re");
    if (!file)
        return (int)cores;
    /* Each line is "id:controllers:path"; version 2 lists no controllers. */
    for (char line[PATH_BYTES]; fgets(line, sizeof line, file);) {
        char *rest = line;
        (void)strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (!group)
            continue;
        const bool version2 = *controllers == '\0';
        if (version2 || lists_cpu(controllers))
            cores = ms_min(cores, quota_of_group(mounts, group, version2));
    }
    (void)fclose(file);
    return (int)cores;
}

static atomic_int default_threads;

#ifdef __linux__

/* Null unless the program has brought an OpenMP runtime. */
__attribute__((weak)) int omp_get_num_places(void);
__attribute__((weak)) int omp_get_place_num_procs(int place);
__attribute__((weak)) void omp_get_place_proc_ids(int place, int *cores);

static cpu_set_t cores_at_load;
static pid_t loading_process;

static void add_cores_of(pid_t thread, cpu_set_t *cores) {
    cpu_set_t allowed;
    if (sched_getaffinity(thread, sizeof allowed, &allowed) == 0)
        CPU_OR(cores, cores, &allowed);
}

__attribute__((constructor)) static void note_cores_at_load(void) {
    add_cores_of(0, &cores_at_load);
    loading_process = getpid();
}

static bool openmp_pins_threads(void) {
    const char *binding = getenv("OMP_PROC_BIND");
    return (binding ? strcasecmp(binding, "false") != 0 : getenv("OMP_PLACES") != NULL) ||
           getenv("GOMP_CPU_AFFINITY") || getenv("KMP_AFFINITY");
}

static void add_openmp_places(cpu_set_t *cores) {
    if (!omp_get_num_places || !omp_get_place_num_procs || !omp_get_place_proc_ids)
        return;
    for (int place = 0; place < omp_get_num_places(); place++) {
        const int count = omp_get_place_num_procs(place);
        int numbers[CPU_SETSIZE];
        if (count > CPU_SETSIZE)
            return;
        omp_get_place_proc_ids(place, numbers);
        for (int i = 0; i < count; i++)
            CPU_SET(numbers[i], cores);
    }
}

static void add_cores_of_every_thread(cpu_set_t *cores) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));)
        add_cores_of((pid_t)strtol(entry->d_name, NULL, 10), cores);
    (void)closedir(threads);
}

/* Linux keeps a mask for each thread and none for the process. The main thread's stands for it,
 * unless OpenMP has narrowed that one too, perhaps before this library was loaded. */
static cpu_set_t process_cores(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    add_cores_of(0, &cores);
    add_cores_of(getpid(), &cores);
    if (openmp_pins_threads()) {
        CPU_OR(&cores, &cores, &cores_at_load);
        add_cores_of_every_thread(&cores);
        add_openmp_places(&cores);
    }
    return cores;
}

static int64_t count_cores(void) {
    const cpu_set_t cores = process_cores();
    return CPU_COUNT(&cores) ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
}

void ms_spread_worker(pthread_t worker) {
    cpu_set_t cores = process_cores();
    /* A program that pins its main thread and still asks for workers wants them elsewhere. */
    if (CPU_COUNT(&cores) == 1 && getpid() == loading_process)
        CPU_OR(&cores, &cores, &cores_at_load);
    (void)pthread_setaffinity_np(worker, sizeof cores, &cores);
}

#else

static int64_t count_cores(void) {
    return sysconf(_SC_NPROCESSORS_ONLN);
}

void ms_spread_worker(pthread_t worker) {
    (void)worker;
}

#endif

/* The positive number in a variable, or 0. OpenMP's may be a list, with the outer level first. */
static int64_t threads_in(const char *variable) {
    const char *text = getenv(variable);
    if (!text)
        return 0;
    char *end;
    const long long threads = strtoll(text, &end, 10);
    end += strspn(end, " \t\r\n");
    return threads > 0 && (*end == '\0' || *end == ',') ? threads : 0;
}

static int64_t configured_threads(void) {
    int64_t threads = threads_in("MIDSPAN_NUM_THREADS");
    if (!threads)
        threads = threads_in("OMP_NUM_THREADS");
    if (threads)
        return threads;
    return ms_min(count_cores(), ms_cgroup_cores("/proc/self/cgroup", "/proc/self/mountinfo"));
}

void ms_forget_cores(void) {
    atomic_store_explicit(&default_threads, 0, memory_order_relaxed);
}

int midspan_default_threads(void) {
    int threads = atomic_load_explicit(&default_threads, memory_order_relaxed);
    if (threads == 0) {
        threads = (int)ms_clamp(configured_threads(), 1, MS_MAX_THREADS);
        atomic_store_explicit(&default_threads, threads, memory_order_relaxed);
    }
    return threads;
}
