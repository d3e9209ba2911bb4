#include "lib/service/pool.h"

#include "tests/unit/harness.h"
#include "tests/unit/service/gate.h"

static void pass(void *held) {
    status_release(gate_pass(held, &PATIENT_CALL));
}

TEST(a_full_pool_refuses_and_still_runs_what_it_accepted) {
    gate held = {0};
    pool *workers = pool_new((pool_limits){.threads_max = 3, .queued_max = 2, .idle_ms = 60000});
    pool_job jobs[6];
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        jobs[i] = (pool_job){.run = pass, .argument = &held};
    }
    for (size_t i = 0; i < 5; i++) {
        CHECK_OK(pool_submit(workers, &jobs[i]));
    }
    CHECK_OK(gate_await(&held, 3));
    CHECK_FAILS(pool_submit(workers, &jobs[5]), OVERLOADED, "3 requests running and 2 waiting");
    gate_open(&held);
    pool_free(workers);
    CHECK_INT(held.arrived, 5);
}

TEST(no_job_is_lost_while_threads_come_and_go) {
    enum { JOBS = 2000 };
    gate counter = {.open = true};
    pool *workers = pool_new((pool_limits){.threads_max = 4, .queued_max = JOBS, .idle_ms = 0});
    for (int i = 0; i < JOBS; i++) {
        pool_job *job = ARENA_NEW(memory, pool_job);
        *job = (pool_job){.run = pass, .argument = &counter};
        CHECK_OK(pool_submit(workers, job));
        if (i % 10 == 0) {
            CHECK_OK(gate_await(&counter, i + 1));
        }
    }
    pool_free(workers);
    CHECK_INT(counter.arrived, JOBS);
}

static pthread_key_t on_exit_key;

static void pass_on_exit(void *exits) {
    pthread_setspecific(on_exit_key, exits);
}

TEST(an_idle_thread_exits) {
    gate exits = {.open = true};
    CHECK_INT(pthread_key_create(&on_exit_key, pass), 0);
    SCOPED(pool_free) pool *workers = pool_new((pool_limits){.threads_max = 1, .idle_ms = 1});
    pool_job job = {.run = pass_on_exit, .argument = &exits};
    CHECK_OK(pool_submit(workers, &job));
    CHECK_OK(gate_await(&exits, 1));
}
