#include "lib/metrics/process.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/metrics/metrics.h"

static const metric build = {"growler_build_info", "Always 1. Its labels say what is running.",
                             METRIC_GAUGE, .labels = {"component", "version"}};
static const metric started = {"process_start_time_seconds", "When the process started.",
                               METRIC_GAUGE, .per_unit = MILLISECONDS};
static const metric cpu = {"process_cpu_seconds_total", "User and system CPU time.", METRIC_COUNTER,
                           .per_unit = MICROSECONDS};
static const metric resident = {"process_resident_memory_bytes", "Resident memory.",
                                .kind = METRIC_GAUGE};
static const metric threads = {"process_threads", "Threads.", .kind = METRIC_GAUGE};
static const metric open_files = {"process_open_fds", "Open file descriptors.",
                                  .kind = METRIC_GAUGE};
static const metric files_max = {"process_max_fds", "The limit on open file descriptors.",
                                 .kind = METRIC_GAUGE};

DEFINE_SCOPED(FILE, fclose)
DEFINE_SCOPED(DIR, closedir)

void process_metrics_start(const char *component, const char *version) {
    metric_set(&build, LABELS(component, version), 1);
    metric_set(&started, NO_LABELS, clock_wall_ms());
    metric_set(&files_max, NO_LABELS, sysconf(_SC_OPEN_MAX));
}

static int64_t microseconds_of(struct timeval duration) {
    return (int64_t)duration.tv_sec * MICROSECONDS + duration.tv_usec;
}

static void read_status(void) {
    static const struct {
        const char *start;
        const metric *gauge;
        int64_t factor;
    } wanted[] = {{"VmRSS:", &resident, KIB}, {"Threads:", &threads, 1}};
    SCOPED(fclose) FILE *file = fopen("/proc/self/status", "re");
    for (char line[256]; file != NULL && fgets(line, sizeof line, file) != NULL;) {
        for (size_t i = 0; i < COUNT_OF(wanted); i++) {
            if (text_starts_with(line, wanted[i].start)) {
                metric_set(wanted[i].gauge, NO_LABELS,
                           strtoll(line + strlen(wanted[i].start), NULL, 10) * wanted[i].factor);
            }
        }
    }
}

static void count_open_files(void) {
    SCOPED(closedir) DIR *folder = opendir("/proc/self/fd");
    if (folder == NULL) {
        return;
    }
    int64_t count = -1; /* The listing's own is among them. */
    for (const struct dirent *entry = NULL; (entry = readdir(folder)) != NULL;) {
        count += entry->d_name[0] != '.';
    }
    metric_set(&open_files, NO_LABELS, count);
}

void process_metrics_refresh(void) {
    struct rusage used = {0};
    getrusage(RUSAGE_SELF, &used);
    metric_set(&cpu, NO_LABELS, microseconds_of(used.ru_utime) + microseconds_of(used.ru_stime));
    read_status();
    count_open_files();
}
