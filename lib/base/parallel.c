#include "lib/base/parallel.h"

#include "lib/base/sync.h"

enum { EXTRA_THREADS_MAX = 15 };

typedef struct {
    status (*work)(void *context, size_t index);
    void *context;
    size_t count;

    pthread_mutex_t lock;
    size_t next;
    status failure;
} sharing;

static void *take_work(void *argument) {
    sharing *job = argument;
    LOCK_SCOPE(&job->lock);
    while (job->next < job->count && !failed(job->failure)) {
        size_t index = job->next++;
        pthread_mutex_unlock(&job->lock);
        status result = job->work(job->context, index);
        pthread_mutex_lock(&job->lock);
        if (failed(job->failure)) {
            status_release(result);
        } else {
            job->failure = result;
        }
    }
    return NULL;
}

status parallel_for(size_t count, status (*work)(void *context, size_t index), void *context) {
    sharing job = {.work = work, .context = context, .count = count};
    pthread_t threads[EXTRA_THREADS_MAX];
    size_t started = 0;
    for (; started + 1 < count && started < EXTRA_THREADS_MAX; started++) {
        threads[started] = thread_start("parallel", take_work, &job);
    }
    take_work(&job);
    for (size_t i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
    }
    return job.failure;
}
