#include "cli/local/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/descriptor.h"

/* As a shell has them. */
enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };
/* For what a job leaves running: a `tee` needs a moment to finish, and a JVM longer to stop. */
enum { LINGER_MS = 1000, TERM_GRACE_MS = 5000, REAP_POLL_MS = 5 };

job_signals job_signals_of_process(void) {
    job_signals found;
    sigprocmask(SIG_BLOCK, NULL, &found.blocked);
    sigaction(SIGPIPE, NULL, &found.on_broken_pipe);
    sigaction(SIGCHLD, NULL, &found.on_child);
    return found;
}

sigset_t job_passed_signals(void) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t passed;
    sigemptyset(&passed);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        sigaddset(&passed, numbers[i]);
    }
    return passed;
}

void job_end_alike(int how) {
    if (WIFSIGNALED(how)) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, WTERMSIG(how));
        (void)signal(WTERMSIG(how), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &only, NULL);
        (void)raise(WTERMSIG(how)); /* It returns in a container's first process. */
    }
    _exit(WIFSIGNALED(how) ? EXIT_SIGNAL_BASE + WTERMSIG(how) : WEXITSTATUS(how));
}

static _Noreturn void become_job(text_list words, char **environment, const job_signals *inherited,
                                 pid_t keeper) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != keeper) {
        _exit(EXIT_FAILURE);
    }
    sigaction(SIGPIPE, &inherited->on_broken_pipe, NULL);
    sigaction(SIGCHLD, &inherited->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited->blocked, NULL);
    execvpe(words.items[0], (char **)words.items, environment);
    int cause = errno;
    (void)fprintf(stderr, "growler run: cannot run `%s`: %s\n", words.items[0], strerror(cause));
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}

/* Only its own children, whose ids cannot pass to another process before it reaps them. */
static bool signal_children(int number) {
    SCOPED(close) int list = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    char ids[16 * KIB] = {0};
    if (list < 0 || read(list, ids, sizeof ids - 1) < 0) {
        return false;
    }
    /* A space ends each whole id. */
    for (char *at = ids, *end = NULL; strchr(at, ' ') != NULL; at = end + 1) {
        kill((pid_t)strtol(at, &end, 10), number);
    }
    return true;
}

static bool has_children(void) {
    pid_t reaped = 0;
    do {
        reaped = waitpid(-1, NULL, WNOHANG);
    } while (reaped > 0);
    return reaped == 0;
}

static void await_children(int64_t duration_ms, pid_t parent) {
    for (int64_t until_ms = clock_steady_ms() + duration_ms;
         has_children() && getppid() == parent && clock_steady_ms() < until_ms;) {
        clock_sleep_ms(REAP_POLL_MS);
    }
}

static void end_descendants(pid_t parent) {
    await_children(LINGER_MS, parent);
    signal_children(getppid() == parent ? SIGTERM : SIGKILL);
    await_children(TERM_GRACE_MS, parent);
    /* Each death hands over the next generation. */
    while (has_children() && signal_children(SIGKILL)) {
        clock_sleep_ms(REAP_POLL_MS);
    }
}

/* Gives the job's status from waitpid(), or returns early if the parent has gone. */
static int await_job(pid_t job, pid_t parent) {
    sigset_t awaited = job_passed_signals();
    sigaddset(&awaited, SIGCHLD);
    while (getppid() == parent) {
        int number = sigwaitinfo(&awaited, NULL);
        if (number > 0 && number != SIGCHLD) {
            kill(job, number);
        }
        int how = 0;
        for (pid_t reaped = 0; (reaped = waitpid(-1, &how, WNOHANG)) > 0;) {
            if (reaped == job) {
                return how;
            }
        }
    }
    return W_EXITCODE(EXIT_FAILURE, 0);
}

static _Noreturn void become_keeper(text_list words, char **environment,
                                    const job_signals *inherited, pid_t parent) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGCHLD); /* Only to wake it. */
    pid_t keeper = getpid();
    pid_t job = fork();
    if (job == 0) {
        become_job(words, environment, inherited, keeper);
    }
    if (job < 0) {
        (void)fprintf(stderr, "growler run: cannot start the job: %s\n", strerror(errno));
        _exit(EXIT_NOT_EXECUTABLE);
    }
    setpgid(0, 0); /* To survive a KILL that is sent to the whole group. */
    int how = await_job(job, parent);
    end_descendants(parent);
    job_end_alike(how);
}

status job_start(text_list words, char **environment, const job_signals *inherited, pid_t *out) {
    pid_t parent = getpid();
    *out = fork();
    if (*out == 0) {
        become_keeper(words, environment, inherited, parent);
    }
    REQUIRE(*out > 0, OVERLOADED, "cannot start the job: %s", strerror(errno));
    return OK;
}
