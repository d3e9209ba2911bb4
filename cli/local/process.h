/* One run of a service's program, as a child that cannot outlive this process. */
#pragma once

#include <sys/types.h>

#include "lib/base/base.h"

typedef struct {
    int grpc;
    int http;
} service_ports;

/* Zeroed when nothing runs. */
typedef struct {
    pid_t pid;
    int ready_fd; /* Readable once the service is serving or has died. -1 after it was read. */
    int start_fd; /* -1 once the service has been let go on. */
} process;

/* The path of growler-<service>: beside this program, or else where Bazel builds it. */
MUST_USE status process_find_program(arena *memory, const char *service, const char **out);

/* `words` begin with the program's path. `--ready-fd` and `--start-fd` are added, so the service
 * loads, and then does nothing until process_let_go_on. */
MUST_USE status process_start(text_list words, char *const *environment, process *out);
void process_let_go_on(process *child);

/* Call it when `ready_fd` is readable. False if the service gave up instead. */
MUST_USE bool process_read_ready(process *child, service_ports *out);

/* If the process has ended, zeroes it and says how: "exited with 1". NULL if it still runs. */
const char *process_reap(arena *memory, process *child);

/* Sends SIGTERM, and SIGKILL after the grace period, and waits. Does nothing if nothing runs. */
void process_stop(process *child, int64_t grace_ms);
