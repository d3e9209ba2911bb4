#include "lib/service/pool.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "lib/base/clock.h"
#include "lib/base/sync.h"

typedef struct worker {
    pool *owner;
    pool_job *job; /* Handed over while it was idle. */
    latch wake;
    bool is_idle;
    LIST_ENTRY(worker) link;
} worker;

struct pool {
    pool_limits limits;
    pthread_mutex_t mutex;
    /* The latest to finish comes first: its caches are warm, and the others get to time out. */
    LIST_HEAD(, worker) idle;
    pool_job *queue_first;
    pool_job *queue_last;
    size_t queued;
    size_t threads;
    bool stopping;
    pthread_cond_t thread_exited;
    /* Each thread that exits joins the one before it, so only the last is left for pool_free. */
    pthread_t last_exited;
    bool any_exited;
};

pool *pool_new(pool_limits limits) {
    pool *workers = memory_new(sizeof *workers);
    workers->limits = limits;
    return workers;
}

/* The mutex is held. The caller then opens its latch, unless it is the worker itself. */
static worker *end_idleness(worker *chosen) {
    LIST_REMOVE(chosen, link);
    chosen->is_idle = false;
    return chosen;
}

/* Returns NULL, with the mutex held, when the thread should exit. */
static pool_job *await_job(worker *self) {
    pool *workers = self->owner;
    pthread_mutex_lock(&workers->mutex);
    if (workers->queued > 0) {
        pool_job *job = workers->queue_first;
        workers->queue_first = job->next;
        workers->queued--;
        pthread_mutex_unlock(&workers->mutex);
        return job;
    }
    if (workers->stopping) {
        return NULL;
    }
    self->wake = (latch){0};
    self->is_idle = true;
    LIST_INSERT_HEAD(&workers->idle, self, link);
    pthread_mutex_unlock(&workers->mutex);
    int64_t until_ms = clock_steady_ms() + workers->limits.idle_ms;
    while (!latch_wait_until(&self->wake, until_ms)) {
        pthread_mutex_lock(&workers->mutex);
        if (!self->is_idle) {
            until_ms = INT64_MAX;
        } else if (clock_steady_ms() >= until_ms) {
            end_idleness(self);
            return NULL;
        }
        pthread_mutex_unlock(&workers->mutex);
    }
    if (self->job == NULL) {
        pthread_mutex_lock(&workers->mutex);
    }
    return TAKE(self->job);
}

static void *work(void *argument) {
    worker *self = argument;
    pool *workers = self->owner;
    for (pool_job *job = TAKE(self->job); job != NULL; job = await_job(self)) {
        job->run(job->argument);
    }
    pthread_t predecessor = workers->last_exited;
    bool has_predecessor = workers->any_exited;
    workers->last_exited = pthread_self();
    workers->any_exited = true;
    workers->threads--;
    pthread_cond_signal(&workers->thread_exited);
    pthread_mutex_unlock(&workers->mutex);
    if (has_predecessor) {
        pthread_join(predecessor, NULL);
    }
    free(self);
    return NULL;
}

/* The mutex is held, and no thread is idle. */
static status start_or_queue(pool *workers, pool_job *job) {
    if (workers->threads < workers->limits.threads_max) {
        worker *chosen = memory_new(sizeof *chosen);
        *chosen = (worker){.owner = workers, .job = job};
        workers->threads++;
        thread_start("worker", work, chosen);
        return OK;
    }
    REQUIRE(workers->queued < workers->limits.queued_max, OVERLOADED,
            "the server is overloaded, with %zu requests running and %zu waiting; try again",
            workers->threads, workers->queued);
    *(workers->queued == 0 ? &workers->queue_first : &workers->queue_last->next) = job;
    workers->queue_last = job;
    workers->queued++;
    return OK;
}

status pool_submit(pool *workers, pool_job *job) {
    worker *chosen = NULL;
    {
        LOCK_SCOPE(&workers->mutex);
        if (LIST_EMPTY(&workers->idle)) {
            return start_or_queue(workers, job);
        }
        chosen = end_idleness(LIST_FIRST(&workers->idle));
    }
    chosen->job = job;
    latch_open(&chosen->wake);
    return OK;
}

void pool_free(pool *workers) {
    pthread_mutex_lock(&workers->mutex);
    workers->stopping = true;
    while (!LIST_EMPTY(&workers->idle)) {
        latch_open(&end_idleness(LIST_FIRST(&workers->idle))->wake);
    }
    while (workers->threads > 0) {
        pthread_cond_wait(&workers->thread_exited, &workers->mutex);
    }
    pthread_mutex_unlock(&workers->mutex);
    if (workers->any_exited) {
        pthread_join(workers->last_exited, NULL);
    }
    free(workers);
}
