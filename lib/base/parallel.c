#include "lib/base/parallel.h"

#include <stdatomic.h>

#include "lib/base/sync.h"
#include "lib/base/trace.h"

/* A caller can always start some threads, and more while the process has few. */
enum { OWN_THREADS = 3, EXTRA_THREADS_MAX = 63, PROCESS_THREADS_MAX = 256, USUAL_WIDTH = 16 };

static atomic_size_t process_threads;

typedef struct {
    status (*work)(void *context, size_t index);
    void *context;
    size_t count;
    const trace *traced;

    pthread_mutex_t lock;
    size_t next;
    status failure;
} sharing;

static void *take_work(void *argument) {
    sharing *job = argument;
    TRACE_SCOPE(job->traced);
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
    return parallel_for_width(count, USUAL_WIDTH, work, context);
}

status parallel_for_width(size_t count, size_t width, status (*work)(void *context, size_t index),
                          void *context) {
    sharing job = {.work = work, .context = context, .count = count, .traced = trace_current()};
    pthread_t threads[EXTRA_THREADS_MAX];
    size_t started = 0;
    for (; started + 1 < MIN(count, width) && started < EXTRA_THREADS_MAX &&
           (started < OWN_THREADS || process_threads < PROCESS_THREADS_MAX);
         started++) {
        process_threads++;
        threads[started] = thread_start("parallel", take_work, &job);
    }
    take_work(&job);
    for (size_t i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
        process_threads--;
    }
    return job.failure;
}
