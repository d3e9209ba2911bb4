/* Threads for blocking work. They start on demand and exit when idle. Thread-safe. */
#pragma once

#include "lib/base/base.h"

typedef struct pool pool;

typedef struct {
    size_t threads_max;
    size_t queued_max; /* Jobs that wait while every thread is busy. */
    int64_t idle_ms;   /* How long a thread waits for a job before it exits. */
} pool_limits;
#define POOL_LIMITS_DEFAULT ((pool_limits){1024, 4096, 10000})

/* Its owner keeps it alive until `run` starts. */
typedef struct pool_job {
    void (*run)(void *argument);
    void *argument;
    struct pool_job *next; /* The pool's own. */
} pool_job;

MUST_USE pool *pool_new(pool_limits limits);
/* Never blocks. Fails with OVERLOADED if the queue is full, and the job is then not run. */
MUST_USE status pool_submit(pool *workers, pool_job *job);
/* Runs every job that was accepted, and joins the threads. */
void pool_free(pool *workers);
DEFINE_SCOPED(pool, pool_free)
