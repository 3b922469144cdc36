#include "runtime/cores.h"

#include <dirent.h>
#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "child.h"
#include "runtime/pool.h"
#include "unit.h"

/* Each test runs in a new folder that holds stand-ins for the cgroup mounts. */
static char folder[32];

static int enter_folder(void **state) {
    (void)state;
    (void)snprintf(folder, sizeof folder, "/tmp/midspan-XXXXXX");
    return !mkdtemp(folder) || chdir(folder) != 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static int remove_folder(void **state) {
    (void)state;
    return chdir("/") != 0 || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0;
}

static void put(const char *path, const char *text) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char parent[64];
        (void)snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        (void)mkdir(parent, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static int cores(void) {
    return ms_cgroup_cores("membership", "mounts");
}

static void mount_version_2(void) {
    put("mounts", "21 1 8:1 / elsewhere rw - ext4 /dev/sda1 rw\n"
                  "30 21 0:26 / . rw,nosuid shared:4 master:1 - cgroup2 cgroup2 rw,nsdelegate\n");
}

TEST(version_2_takes_the_tightest_ancestor_and_rounds_up) {
    mount_version_2();
    put("membership", "0::/a/b\n");
    put("a/b/cpu.max", "max 100000\n");
    assert_int_equal(cores(), MS_MAX_THREADS);
    put("a/b/cpu.max", "800000 100000\n");
    assert_int_equal(cores(), 8);
    put("a/cpu.max", "250000 100000\n");
    put("elsewhere/cpu.max", "100000 100000\n");
    assert_int_equal(cores(), 3);
    put("cpu.max", "1000 100000\n");
    assert_int_equal(cores(), 1);
}

TEST(version_1_reads_only_the_cpu_controller_wherever_it_is_mounted) {
    put("membership", "5:cpuset:/other\n4:cpuacct,cpu:/job\n3:memory:/other\n");
    put("mounts", "31 25 0:27 / cpu rw - cgroup cgroup rw,cpuset\n"
                  "32 25 0:28 / cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpuacct,cpu\n");
    put("cpu/job/cpu.cfs_quota_us", "100000\n");
    put("cpu/job/cpu.cfs_period_us", "100000\n");
    put("cpu,cpuacct/other/cpu.cfs_quota_us", "100000\n");
    put("cpu,cpuacct/other/cpu.cfs_period_us", "100000\n");
    put("cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n");
    put("cpu,cpuacct/job/cpu.cfs_period_us", "50000\n");
    assert_int_equal(cores(), MS_MAX_THREADS);
    put("cpu,cpuacct/job/cpu.cfs_quota_us", "200000\n");
    assert_int_equal(cores(), 4);
}

TEST(a_mount_may_show_only_a_part_of_the_tree) {
    put("membership", "4:cpu,cpuacct:/docker/abc/job\n");
    put("mounts", "32 25 0:28 /docker/abc part ro - cgroup cgroup rw,cpu,cpuacct\n");
    put("part/job/cpu.cfs_quota_us", "300000\n");
    put("part/job/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cores(), 3);
}

TEST(a_container_sees_its_own_group_at_the_root) {
    mount_version_2();
    put("membership", "0::/not/mounted/here");
    put("cpu.max", "200000 100000\n");
    assert_int_equal(cores(), 2);
}

TEST(missing_and_malformed_files_set_no_limit) {
    assert_int_equal(cores(), MS_MAX_THREADS);
    put("membership", "0::/\n1:cpu:/\n");
    assert_int_equal(cores(), MS_MAX_THREADS);
    put("mounts", "\n1 2\n1 2 3 / .\n1 2 3 / . rw - \n1 2 3 / . rw - cgroup");
    assert_int_equal(cores(), MS_MAX_THREADS);
    mount_version_2();
    char long_line[5000] = "0::/";
    memset(long_line + 4, 'x', sizeof long_line - 5);
    put("membership", long_line);
    assert_int_equal(cores(), MS_MAX_THREADS);
    put("membership", "\nno colons\n1:cpu\n0::/\n");
    static const char *const quotas[] = {"",         "words",     "100000",
                                         "100000 0", "-5 100000", "99999999999999999999999 1"};
    for (size_t i = 0; i < sizeof quotas / sizeof *quotas; i++) {
        put("cpu.max", quotas[i]);
        assert_int_equal(cores(), MS_MAX_THREADS);
    }
}

static bool pin_this_thread(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0;
}

typedef struct setting {
    const char *ours;
    const char *openmp;
    int threads;
} setting;

static bool default_on_one_core_is(const void *argument) {
    const setting *given = argument;
    return pin_this_thread() && setenv("MIDSPAN_NUM_THREADS", given->ours, 1) == 0 &&
           setenv("OMP_NUM_THREADS", given->openmp, 1) == 0 &&
           midspan_default_threads() == given->threads;
}

TEST(each_child_reads_our_variable_then_openmps_then_its_own_affinity) {
    assert_int_equal(setenv("MIDSPAN_NUM_THREADS", "9", 1), 0);
    assert_int_equal(midspan_default_threads(), 9);
    static const setting settings[] = {{"7", "", 7},     {"99999999999", "", MS_MAX_THREADS},
                                       {"", "", 1},      {"0", "0", 1},
                                       {"-3", "-3", 1},  {"4x", "4x", 1},
                                       {"7", "3", 7},    {"", "3", 3},
                                       {"4x", " 3 ", 3}, {"", "5,2", 5}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        assert_true(holds_in_child(default_on_one_core_is, &settings[i]));
}

/* The number of this process's threads whose mask is `cores`. */
static int threads_on(const cpu_set_t *cores) {
    int count = 0;
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return -1;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        cpu_set_t allowed;
        count += thread && sched_getaffinity(thread, sizeof allowed, &allowed) == 0 &&
                 CPU_EQUAL(&allowed, cores);
    }
    (void)closedir(threads);
    return count;
}

enum { WORKERS = 3 };

/* Whether all the workers that this thread starts get the mask `cores`. */
static bool workers_start_on(const cpu_set_t *cores) {
    const int before = threads_on(cores);
    ms_pool_prepare(WORKERS + 1);
    return threads_on(cores) >= before + WORKERS;
}

static void *start_workers_while_pinned(void *cores) {
    return pin_this_thread() && workers_start_on(cores) ? cores : NULL;
}

static bool a_pinned_thread_spreads_workers(const void *cores) {
    pthread_t thread;
    void *spread = NULL;
    return pthread_create(&thread, NULL, start_workers_while_pinned, (void *)cores) == 0 &&
           pthread_join(thread, &spread) == 0 && spread;
}

static bool a_main_thread_that_openmp_pinned_spreads_workers(const void *cores) {
    return setenv("OMP_PROC_BIND", "true", 1) == 0 && pin_this_thread() && workers_start_on(cores);
}

static bool a_pinned_child_keeps_its_workers(const void *unused) {
    (void)unused;
    cpu_set_t one;
    return pin_this_thread() && sched_getaffinity(0, sizeof one, &one) == 0 &&
           workers_start_on(&one);
}

TEST(workers_get_the_cores_of_the_process) {
    cpu_set_t all;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_true(holds_in_child(a_pinned_thread_spreads_workers, &all));
    assert_true(holds_in_child(a_main_thread_that_openmp_pinned_spreads_workers, &all));
    assert_true(holds_in_child(a_pinned_child_keeps_its_workers, NULL));
    assert_non_null(start_workers_while_pinned(&all));
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(version_2_takes_the_tightest_ancestor_and_rounds_up),
        IN_FOLDER(version_1_reads_only_the_cpu_controller_wherever_it_is_mounted),
        IN_FOLDER(a_mount_may_show_only_a_part_of_the_tree),
        IN_FOLDER(a_container_sees_its_own_group_at_the_root),
        IN_FOLDER(missing_and_malformed_files_set_no_limit),
        cmocka_unit_test(each_child_reads_our_variable_then_openmps_then_its_own_affinity),
        cmocka_unit_test(workers_get_the_cores_of_the_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
