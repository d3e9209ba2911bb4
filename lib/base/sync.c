#include "lib/base/sync.h"

#include <time.h>

void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t until_ms) {
    struct timespec until = {until_ms / 1000, until_ms % 1000 * 1000000};
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument) {
    /* Room for jansson's deepest document, and small enough for a thousand threads. */
    const size_t stack_bytes = 2 * MIB;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_t thread;
    ASSERT(pthread_create(&thread, &attributes, run, argument) == 0);
    pthread_attr_destroy(&attributes);
    pthread_setname_np(thread, name);
    return thread;
}
