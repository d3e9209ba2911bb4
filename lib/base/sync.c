#include "lib/base/sync.h"

#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static struct timespec time_at(int64_t steady_ms) {
    return (struct timespec){steady_ms / 1000, steady_ms % 1000 * 1000000};
}

void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t until_ms) {
    struct timespec until = time_at(until_ms);
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}

void latch_open(latch *gate) {
    atomic_store(&gate->is_open, 1);
    /* The kernel only compares the address, so the latch may be gone by now. */
    syscall(SYS_futex, &gate->is_open, FUTEX_WAKE_PRIVATE, 1);
}

bool latch_wait_until(latch *gate, int64_t until_ms) {
    if (!atomic_load(&gate->is_open)) {
        struct timespec until = time_at(until_ms);
        syscall(SYS_futex, &gate->is_open, FUTEX_WAIT_BITSET_PRIVATE, 0, &until, NULL,
                FUTEX_BITSET_MATCH_ANY);
    }
    return atomic_load(&gate->is_open);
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

void thread_run_last(void) {
    /* Linux keeps a nice value for each thread. Where this is refused, only speed suffers. */
    (void)setpriority(PRIO_PROCESS, (id_t)gettid(), PRIO_MAX - 1);
}
