#include "tests/simulation/machine.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <ucontext.h>
#include <unistd.h>

#include "lib/base/sync.h"
#include "tests/unit/random.h"

#define STACK_BYTES (256 * KIB)
#define EPOCH_MS INT64_C(1800000000000)
#define NEVER INT64_MAX
enum { SWITCHES_MAX = 2000000, PREEMPTION_PERCENT = 5 };

typedef struct thread {
    TAILQ_ENTRY(thread) link;
    process *owner;
    void *(*run)(void *);
    void *argument;
    ucontext_t context;
    void *stack;
    int64_t wake_ms;
    uint64_t turn;       /* Random, for threads that wake at one time. */
    const void *awaited; /* A mutex, a condition or a thread. */
    bool has_ended;
} thread;

static struct {
    uint64_t seed;
    random_source random;
    bool prints_trace;
    uint64_t digest;
    int64_t now_ms;
    TAILQ_HEAD(, thread) threads;
    thread *running;
    ucontext_t scheduler;
    void *spare_stack; /* The first of a list, linked through their first bytes. */
    process world;
} machine = {.threads = TAILQ_HEAD_INITIALIZER(machine.threads), .world.name = "world"};

int64_t machine_pick(int64_t least, int64_t most) {
    return least + (int64_t)random_below(&machine.random, (size_t)(most - least + 1));
}

bool machine_chance(int percent) {
    return machine_pick(0, 99) < percent;
}

process *machine_process(void) {
    return machine.running->owner;
}

int64_t machine_now_ms(void) {
    return machine.now_ms;
}

void machine_skip_ms(int64_t duration_ms) {
    machine.now_ms += duration_ms;
}

uint64_t machine_digest(void) {
    return machine.digest;
}

void machine_trace(const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    machine.digest += (uint64_t)machine.now_ms;
    for (const char *at = line; *at != '\0'; at++) {
        machine.digest = machine.digest * 31 + (uint8_t)*at;
    }
    if (machine.prints_trace) {
        printf("%10" PRId64 " %-13s %s\n", machine.now_ms, machine_process()->name, line);
    }
}

void machine_fail(const char *format, ...) {
    printf("seed %" PRIu64 ", at %" PRId64 " ms: ", machine.seed, machine.now_ms);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    (void)fflush(stdout);
    _exit(EXIT_FAILURE);
}

static void suspend(const void *awaited, int64_t until_ms) {
    thread *self = machine.running;
    self->awaited = awaited;
    self->wake_ms = until_ms;
    self->turn = random_next(&machine.random);
    swapcontext(&self->context, &machine.scheduler);
    self->awaited = NULL;
}

static void wake(const void *awaited, bool everyone) {
    thread *each;
    TAILQ_FOREACH(each, &machine.threads, link) {
        if (each->awaited == awaited) {
            each->awaited = NULL;
            each->wake_ms = machine.now_ms;
            if (!everyone) {
                return;
            }
        }
    }
}

void machine_sleep_ms(int64_t duration_ms) {
    suspend(NULL, machine.now_ms + duration_ms);
}

static void enter(void) {
    thread *self = machine.running;
    self->run(self->argument);
    self->has_ended = true;
    wake(self, true);
}

static thread *spawn(process *owner, void *(*run)(void *), void *argument) {
    thread *made = memory_new(sizeof *made);
    *made = (thread){.owner = owner != NULL ? owner : &machine.world,
                     .run = run,
                     .argument = argument,
                     .stack = machine.spare_stack,
                     .wake_ms = machine.now_ms,
                     .turn = random_next(&machine.random)};
    if (made->stack != NULL) {
        machine.spare_stack = *(void **)made->stack;
    } else {
        made->stack =
            mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        ASSERT(made->stack != MAP_FAILED);
    }
    getcontext(&made->context);
    made->context.uc_stack = (stack_t){.ss_sp = made->stack, .ss_size = STACK_BYTES};
    made->context.uc_link = &machine.scheduler;
    makecontext(&made->context, enter, 0);
    TAILQ_INSERT_TAIL(&machine.threads, made, link);
    return made;
}

void machine_start(process *owner, void *(*run)(void *), void *argument) {
    spawn(owner, run, argument);
}

static int64_t due_ms(const thread *each) {
    return MAX(machine.now_ms, MAX(each->wake_ms, each->owner->paused_until_ms));
}

static thread *next_thread(void) {
    thread *best = NULL;
    for (thread *each = TAILQ_FIRST(&machine.threads), *next = NULL; each != NULL; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->has_ended || each->owner->has_crashed) {
            TAILQ_REMOVE(&machine.threads, each, link);
            *(void **)each->stack = machine.spare_stack;
            machine.spare_stack = each->stack;
        } else if (best == NULL || due_ms(each) < due_ms(best) ||
                   (due_ms(each) == due_ms(best) && each->turn < best->turn)) {
            best = each;
        }
    }
    return best;
}

void machine_run(uint64_t seed, bool prints_trace, void *(*first)(void *), void *argument) {
    machine.seed = machine.random.state = seed;
    machine.prints_trace = prints_trace;
    const thread *main_thread = spawn(NULL, first, argument);
    for (int switches = 0; !main_thread->has_ended; switches++) {
        machine.running = next_thread();
        EXPECT(due_ms(machine.running) != NEVER && switches < SWITCHES_MAX,
               "progress: the run does not end");
        machine.now_ms = due_ms(machine.running);
        swapcontext(&machine.scheduler, &machine.running->context);
    }
}

/* What the product calls. */

REPLACEMENT(int64_t, clock_steady_ms, void) {
    return machine.now_ms;
}

REPLACEMENT(int64_t, clock_wall_ms, void) {
    return EPOCH_MS + machine.now_ms + machine_process()->clock_skew_ms;
}

REPLACEMENT(void, clock_sleep_ms, int64_t duration_ms) {
    machine_sleep_ms(duration_ms);
}

REPLACEMENT(void, randombytes_buf, uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)random_next(&machine.random);
    }
}

REPLACEMENT(pthread_t, thread_start, UNUSED const char *name, void *(*run)(void *),
            void *argument) {
    return (pthread_t)spawn(machine_process(), run, argument);
}

REPLACEMENT(void, thread_run_last, void) {}

REPLACEMENT(int, pthread_join, const thread *other, UNUSED void **result) {
    while (!other->has_ended) {
        suspend(other, NEVER);
    }
    return 0;
}

/* A mutex's first byte says whether it is held. */
REPLACEMENT(int, pthread_mutex_lock, bool *is_held) {
    if (machine_chance(PREEMPTION_PERCENT)) {
        machine_sleep_ms(machine_pick(0, 2));
    }
    while (*is_held) {
        suspend(is_held, NEVER);
    }
    *is_held = true;
    return 0;
}

REPLACEMENT(int, pthread_mutex_unlock, bool *is_held) {
    ASSERT(*is_held);
    *is_held = false;
    wake(is_held, true);
    return 0;
}

REPLACEMENT(void, condition_wait_until, const void *condition, bool *is_held, int64_t until_ms) {
    simulated_pthread_mutex_unlock(is_held);
    suspend(condition, until_ms);
    simulated_pthread_mutex_lock(is_held);
}

REPLACEMENT(int, pthread_cond_wait, const void *condition, bool *is_held) {
    simulated_condition_wait_until(condition, is_held, NEVER);
    return 0;
}

REPLACEMENT(int, pthread_cond_signal, const void *condition) {
    wake(condition, false);
    return 0;
}

REPLACEMENT(int, pthread_cond_broadcast, const void *condition) {
    wake(condition, true);
    return 0;
}

REPLACEMENT(void, latch_open, latch *gate) {
    gate->is_open = 1;
    wake(gate, false);
}

REPLACEMENT(bool, latch_wait_until, latch *gate, int64_t until_ms) {
    if (!gate->is_open) {
        suspend(gate, until_ms);
    }
    return gate->is_open;
}
