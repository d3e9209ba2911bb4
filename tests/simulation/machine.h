/* Threads, locks, clocks and randomness that a seed fixes. The linker sends the product's calls for
 * them here (see BUILD), so its code runs unchanged, one thread at a time, on simulated time. */
#pragma once

#include "lib/base/base.h"

typedef struct {
    const char *name;
    bool is_catalog;
    bool has_crashed; /* Its threads never run again. */
    int64_t paused_until_ms;
    int64_t clock_skew_ms;
} process;

/* Runs `first` until it returns. Everything else is abandoned then, so a run is a process. */
void machine_run(uint64_t seed, bool prints_trace, void *(*first)(void *), void *argument);

/* NULL starts a thread of the world around the processes, which is never paused or crashed. */
void machine_start(process *owner, void *(*run)(void *), void *argument);
process *machine_process(void);

int64_t machine_now_ms(void);
void machine_sleep_ms(int64_t duration_ms);
/* As if nothing at all had run for that long. */
void machine_skip_ms(int64_t duration_ms);

/* Both ends are included. */
int64_t machine_pick(int64_t least, int64_t most);
bool machine_chance(int percent);

/* Says what happened. Two runs are the same if their traces' digests are. */
PRINTF_LIKE(1) void machine_trace(const char *format, ...);
uint64_t machine_digest(void);

/* Ends the run, with a message that begins with the promise that was broken. */
PRINTF_LIKE(1) _Noreturn void machine_fail(const char *format, ...);
#define EXPECT(condition, ...) ((condition) ? (void)0 : machine_fail(__VA_ARGS__))

/* Defines `simulated_NAME`, which the linker puts in the place of NAME. */
#define REPLACEMENT(type, name, ...)                             \
    type simulated_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    type simulated_##name(__VA_ARGS__)
