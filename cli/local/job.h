/* A user's command, none of whose processes outlives this one.
 *
 * The job stays in this process's group, so the terminal is its own. Between the two is a keeper,
 * which adopts the job's orphans and ends them, also when this process is killed. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "lib/base/base.h"

/* What a job inherits, and the supervisor changes. */
typedef struct {
    sigset_t blocked;
    struct sigaction on_broken_pipe;
    struct sigaction on_child;
} job_signals;

job_signals job_signals_of_process(void);

/* Those that a job is meant to get. */
sigset_t job_passed_signals(void);

/* For a process with one thread, which has blocked SIGCHLD and the passed signals. `words` end in
 * a NULL, and the first is looked for in PATH. Gives the keeper, which passes signals on and ends
 * as the job did. */
MUST_USE status job_start(text_list words, char **environment, const job_signals *inherited,
                          pid_t *out);

/* Ends this process as the one did whose status from waitpid() this is. */
_Noreturn void job_end_alike(int how);
