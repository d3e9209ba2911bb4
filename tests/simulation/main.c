/* Runs seeds, each in a process of its own. */
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/service/flags.h"
#include "tests/simulation/machine.h"
#include "tests/simulation/scenario.h"
#include "tests/simulation/tally.h"

/* One seed in this many runs twice, to show that a seed fixes a run. */
enum { REPEATED_EVERY = 50, SEEDS_THAT_REACH_ALL = 1000 };

_Atomic uint64_t *tallies;

typedef struct {
    _Atomic uint64_t tallies[TALLY_COUNT];
    _Atomic int64_t next_seed;
    _Atomic bool has_failed;
} shared_results;

static void *shared_memory(size_t size) {
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ASSERT(block != MAP_FAILED);
    return block;
}

static bool run_seed(int64_t seed, bool traces, bool counts, uint64_t *digest) {
    pid_t child = fork();
    ASSERT(child >= 0);
    if (child == 0) {
        static _Atomic uint64_t uncounted[TALLY_COUNT];
        tallies = counts ? tallies : uncounted;
        machine_run((uint64_t)seed, traces, scenario_run, NULL);
        *digest = machine_digest();
        (void)fflush(stdout);
        _exit(EXIT_SUCCESS);
    }
    int ending = 0;
    ASSERT(waitpid(child, &ending, 0) == child);
    if (WIFSIGNALED(ending)) {
        dprintf(STDOUT_FILENO, "seed %" PRId64 ": crashed with signal %d\n", seed,
                WTERMSIG(ending));
    }
    return ending == 0;
}

static void run_seeds(shared_results *results, int64_t end, bool traces) {
    uint64_t *digests = shared_memory(2 * sizeof *digests);
    for (int64_t seed; !results->has_failed && (seed = results->next_seed++) < end;) {
        bool passed = run_seed(seed, traces, true, &digests[0]);
        if (passed && seed % REPEATED_EVERY == 0 &&
            (!run_seed(seed, false, false, &digests[1]) || digests[0] != digests[1])) {
            dprintf(STDOUT_FILENO, "seed %" PRId64 ": two runs differ\n", seed);
            passed = false;
        }
        if (!passed) {
            results->has_failed = true;
        }
    }
}

static bool report(int64_t seeds) {
#define TALLY_TEXT(name, text) text,
    static const char *const texts[] = {TALLIES(TALLY_TEXT)};
    bool reached_all = true;
    printf("%" PRId64 " seeds passed, with:\n", seeds);
    for (size_t i = 0; i < TALLY_COUNT; i++) {
        bool is_missing = tallies[i] == 0 && seeds >= SEEDS_THAT_REACH_ALL;
        printf("%10" PRIu64 " %s%s\n", tallies[i], texts[i], is_missing ? ": too few" : "");
        reached_all = reached_all && !is_missing;
    }
    return reached_all;
}

int main(int argc, char **argv) {
    SCOPED(arena_release) arena memory = {0};
    int64_t first = 1;
    int64_t count = 2000;
    int64_t traced = 0;
    const flag flags[] = {
        {"seeds", "N", "How many to run.", .integer = &count},
        {"from", "SEED", "The first of them.", .integer = &first},
        {"replay", "SEED", "Runs this one alone, and prints what happens.", .integer = &traced},
    };
    const flags_command command = {"tools/test simulation",
                                   "Runs catalogs and compactors on a simulated store and clock.",
                                   FLAG_LIST(flags), NULL};
    flags_parse_or_exit(&memory, &command, argc, argv);
    ASSERT(sodium_init() >= 0);
    if (traced != 0) {
        first = traced;
        count = 1;
    }
    shared_results *results = shared_memory(sizeof *results);
    results->next_seed = first;
    tallies = results->tallies;
    for (long workers = sysconf(_SC_NPROCESSORS_ONLN); workers > 0; workers--) {
        pid_t worker = fork();
        ASSERT(worker >= 0);
        if (worker == 0) {
            run_seeds(results, first + count, traced != 0);
            _exit(EXIT_SUCCESS);
        }
    }
    for (int ending = 0; wait(&ending) > 0;) {
        results->has_failed = results->has_failed || ending != 0;
    }
    return !results->has_failed && report(count) ? EXIT_SUCCESS : EXIT_FAILURE;
}
