/* Keeps the three services running on this machine. For a process with one thread, whose
 * environment (environment.h) and signals it takes over. */
#pragma once

#include <signal.h>

#include "lib/service/exposure.h"

typedef struct supervisor supervisor;

/* Port 0 picks a free one, which then stays the same across restarts. */
typedef struct {
    int http;
    int grpc;
    int vendor;
} supervisor_ports;

typedef struct {
    const char *store_url;
    supervisor_ports ports;
    exposure exposed;
    /* Passed on as they are. */
    text_list common_flags;
    text_list vendor_flags;
    const char *service_token; /* NULL for a random one. */
    text_list catalog_flags;
    int64_t drain_ms; /* How long a stop may wait for the derived files that are due. */
    /* One that has taken the environment already, and outlives this one. Or NULL. */
    const supervisor *elder;
} supervisor_settings;

/* Starts nothing yet. The settings' texts are borrowed. */
MUST_USE status supervisor_new(supervisor_settings settings, supervisor **out);

/* Starts each service once the one before it is ready, and fails if one ends before it is.
 * CANCELLED if SIGINT, SIGTERM or SIGHUP comes first. */
MUST_USE status supervisor_start(supervisor *self, supervisor_ports *out);

/* For a command that reaches the store itself. Gives the signals back, so that they end it. */
MUST_USE status supervisor_start_vendor_alone(supervisor *self, int *port);

/* What the services show each other. */
const char *supervisor_token(const supervisor *self);

/* Restarts whatever dies, until one of those signals comes. */
void supervisor_run(supervisor *self);

/* Which of them came. */
int supervisor_stop_signal(const supervisor *self);

/* Blocks these too, and takes them as it does those. */
void supervisor_take_signals(supervisor *self, sigset_t more);

/* As supervisor_run, until this child ends, to which it passes the signals on. Gives the child's
 * status from waitpid(). */
int supervisor_run_beside(supervisor *self, pid_t job);

/* Stops the services, each before those that it calls. */
void supervisor_free(supervisor *self);
DEFINE_SCOPED(supervisor, supervisor_free)
