#include "cli/local/process.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"

enum { EXIT_CANNOT_RUN = 127, STOP_POLL_MS = 2 };

status process_find_program(arena *memory, const char *service, const char **out) {
    char *self = realpath("/proc/self/exe", NULL);
    REQUIRE(self != NULL, MISCONFIGURED, "cannot find this program's folder: %s", strerror(errno));
    const char *folder = dirname(arena_defer(memory, free, self));
    const char *installed = arena_printf(memory, "%s/growler-%s", folder, service);
    const char *built =
        arena_printf(memory, "%s/../services/%s/growler-%s", folder, service, service);
    *out = access(installed, X_OK) == 0 ? installed : built;
    REQUIRE(access(*out, X_OK) == 0, MISCONFIGURED, "cannot find growler-%s at %s or at %s",
            service, installed, built);
    return OK;
}

static _Noreturn void become(char *const *argv, char *const *environment, int ready_fd,
                             int start_fd, pid_t parent) {
    /* In a group of its own it misses the terminal's Ctrl-C, so the services stop in order.
     * Ignoring SIGTTOU lets it write to the terminal all the same. */
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent) { /* It may have died before the line above. */
        fcntl(ready_fd, F_SETFD, 0);
        fcntl(start_fd, F_SETFD, 0);
        execve(argv[0], argv, environment);
        fprintf(stderr, "growler: cannot run %s: %s\n", argv[0], strerror(errno));
    }
    _exit(EXIT_CANNOT_RUN);
}

status process_start(text_list words, char *const *environment, process *out) {
    int ready[2];
    int start[2];
    REQUIRE(pipe2(ready, O_CLOEXEC) == 0, OVERLOADED, "cannot make a pipe: %s", strerror(errno));
    if (pipe2(start, O_CLOEXEC) != 0) {
        status cause = FAIL(OVERLOADED, "cannot make a pipe: %s", strerror(errno));
        close(ready[0]);
        close(ready[1]);
        return cause;
    }

    SCOPED(arena_release) arena scratch = {0};
    char **argv = ARENA_ARRAY(&scratch, char *, words.count + 3);
    memcpy(argv, words.items, words.count * sizeof(char *));
    argv[words.count] = arena_printf(&scratch, "--ready-fd=%d", ready[1]);
    argv[words.count + 1] = arena_printf(&scratch, "--start-fd=%d", start[0]);

    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        become(argv, environment, ready[1], start[0], parent);
    }
    int fork_error = errno;
    close(ready[1]);
    close(start[0]);
    if (pid < 0) {
        close(start[1]);
        close(ready[0]);
        return FAIL(OVERLOADED, "cannot start %s: %s", argv[0], strerror(fork_error));
    }
    *out = (process){pid, ready[0], start[1]};
    return OK;
}

void process_let_go_on(process *child) {
    if (child->start_fd >= 0) {
        close(child->start_fd);
        child->start_fd = -1;
    }
}

static void close_ready(process *child) {
    if (child->ready_fd >= 0) {
        close(child->ready_fd);
        child->ready_fd = -1;
    }
}

static bool read_port(const char *line, const char *label, int *out) {
    const char *found = strstr(line, label);
    if (found != NULL) {
        *out = (int)strtol(found + strlen(label), NULL, 10);
    }
    return found != NULL;
}

bool process_read_ready(process *child, service_ports *out) {
    /* The line is written at once, and a pipe doesn't split so short a write. */
    char line[64] = {0};
    ssize_t size = read(child->ready_fd, line, sizeof(line) - 1);
    close_ready(child);
    return size > 0 && read_port(line, " grpc=", &out->grpc) &&
           read_port(line, " http=", &out->http);
}

static bool has_ended(process *child, int wait_options, int *how) {
    if (waitpid(child->pid, how, wait_options) != child->pid) {
        return false;
    }
    close_ready(child);
    process_let_go_on(child);
    *child = (process){0};
    return true;
}

const char *process_reap(arena *memory, process *child) {
    int how = 0;
    if (child->pid == 0 || !has_ended(child, WNOHANG, &how)) {
        return NULL;
    }
    return WIFEXITED(how) ? arena_printf(memory, "exited with %d", WEXITSTATUS(how))
                          : arena_printf(memory, "was ended by signal %d (%s)", WTERMSIG(how),
                                         strsignal(WTERMSIG(how)));
}

void process_stop(process *child, int64_t grace_ms) {
    if (child->pid == 0) {
        return;
    }
    kill(child->pid, SIGTERM);
    for (int64_t until_ms = clock_steady_ms() + grace_ms; clock_steady_ms() < until_ms;) {
        if (has_ended(child, WNOHANG, NULL)) {
            return;
        }
        clock_sleep_ms(STOP_POLL_MS);
    }
    kill(child->pid, SIGKILL);
    has_ended(child, 0, NULL);
}
