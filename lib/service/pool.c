#include "lib/service/pool.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "lib/base/clock.h"
#include "lib/base/sync.h"

typedef struct worker {
    pool *owner;
    pool_job *job; /* Handed over while it was idle. */
    pthread_cond_t wake;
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

/* NULL when the thread should exit. The mutex is held. */
static pool_job *await_job(worker *self) {
    pool *workers = self->owner;
    if (workers->queued > 0) {
        pool_job *job = workers->queue_first;
        workers->queue_first = job->next;
        workers->queued--;
        return job;
    }
    LIST_INSERT_HEAD(&workers->idle, self, link);
    int64_t until_ms = clock_steady_ms() + workers->limits.idle_ms;
    while (self->job == NULL && !workers->stopping && clock_steady_ms() < until_ms) {
        condition_wait_until(&self->wake, &workers->mutex, until_ms);
    }
    if (self->job == NULL) {
        LIST_REMOVE(self, link);
    }
    return TAKE(self->job);
}

static void *work(void *argument) {
    worker *self = argument;
    pool *workers = self->owner;
    pool_job *job = TAKE(self->job);
    for (;;) {
        job->run(job->argument);
        pthread_mutex_lock(&workers->mutex);
        job = await_job(self);
        if (job == NULL) {
            break;
        }
        pthread_mutex_unlock(&workers->mutex);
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

status pool_submit(pool *workers, pool_job *job) {
    LOCK_SCOPE(&workers->mutex);
    worker *chosen = LIST_FIRST(&workers->idle);
    if (chosen != NULL) {
        LIST_REMOVE(chosen, link);
        chosen->job = job;
        pthread_cond_signal(&chosen->wake);
        return OK;
    }
    if (workers->threads < workers->limits.threads_max) {
        chosen = memory_new(sizeof *chosen);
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

void pool_free(pool *workers) {
    pthread_mutex_lock(&workers->mutex);
    workers->stopping = true;
    for (worker *each = LIST_FIRST(&workers->idle); each != NULL; each = LIST_NEXT(each, link)) {
        pthread_cond_signal(&each->wake);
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
