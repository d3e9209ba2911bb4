/* Replicas race on one root while writes are lost, land late or are throttled. A seed is a run. */
#include <stdlib.h>

#include "tests/unit/journal/rig.h"

enum { SEEDS = 200, REPLICAS = 3, STEPS = 300, NAMES = 40 };

typedef struct {
    protocol *replica;
    journal_request *request;
    uint64_t position_before; /* The root's, when it was submitted. */
} asked;

typedef struct {
    rig *world;
    unsigned random;
    protocol *replicas[REPLICAS];
    protocol_work work[REPLICAS]; /* Begun, and not yet done. */
    write_request *delayed;
    size_t delayed_count;
    asked *asked;
    size_t asked_count;
} run;

static size_t pick(run *self, size_t count) {
    return (size_t)rand_r(&self->random) % count;
}

static void ask(run *self, protocol *replica) {
    rig *world = self->world;
    const root *now = rig_root(world);
    const char *name = arena_printf(world->memory, "n%zu", pick(self, NAMES));
    size_t choice = pick(self, 8);
    journal_request *request = choice == 0 ? submit_offer(world, replica, now)
                               : choice == 1
                                   ? submit_read(world, replica)
                                   : submit_create(world, replica, name, choice == 2 ? name : NULL);
    ARENA_PUSH(world->memory, self->asked, self->asked_count,
               (asked){replica, request, now->contents.state.position});
}

static void finish_work(run *self, size_t index, bool faulty) {
    rig *world = self->world;
    protocol *replica = self->replicas[index];
    protocol_work work = TAKE(self->work[index]);
    if (!faulty) {
        replica_do(world, replica, work);
    } else if (work.kind == WORK_READ) {
        protocol_read_done(replica, world->now,
                           (protocol_reading){.outcome = FAIL(STORAGE_UNAVAILABLE, "reset")});
    } else if (pick(self, 3) == 0) {
        reason why = pick(self, 2) ? REASON_STORAGE_THROTTLED : REASON_STORAGE_UNAVAILABLE;
        protocol_write_done(replica, world->now,
                            (write_result){.outcome = WRITE_FAILED,
                                           .cause = status_as(why, FAIL(INTERNAL, "not sent"))});
    } else {
        ARENA_PUSH(world->memory, self->delayed, self->delayed_count, work.write);
        replica_lose_reply(world, replica);
    }
}

static void take_step(run *self) {
    size_t index = pick(self, REPLICAS);
    size_t choice = pick(self, 12);
    if (choice < 2) {
        ask(self, self->replicas[index]);
    } else if (choice == 2 && self->delayed_count > 0) {
        rig_write(self->world,
                  self->delayed[self->delayed_count - 1 - pick(self, MIN(self->delayed_count, 2))]);
    } else if (choice == 3 && self->asked_count > 0) {
        const asked *impatient = &self->asked[pick(self, self->asked_count)];
        if (!impatient->request->done) {
            protocol_withdraw(impatient->replica, impatient->request,
                              FAIL(DEADLINE_EXCEEDED, "late"));
        }
    } else if (self->work[index].kind == WORK_NONE) {
        self->work[index] = replica_next(self->world, self->replicas[index]);
    } else {
        finish_work(self, index, pick(self, 4) == 0);
    }
}

/* What the answers claim about one name must be what the root holds. */
static const char *check_name(const run *self, const state *final, const char *name) {
    size_t winners = 0;
    bool may_exist = false;
    bool must_exist = false;
    for (size_t i = 0; i < self->asked_count; i++) {
        const journal_request *request = self->asked[i].request;
        if (request->build != NULL && text_equal(request->context, name)) {
            reason why = request->result.reason;
            winners += why == REASON_NONE && !request->replayed;
            may_exist = may_exist || why == REASON_NONE || why == REASON_COMMIT_STATE_UNKNOWN;
            must_exist = must_exist || why == REASON_NONE || why == REASON_ALREADY_EXISTS;
        }
    }
    bool exists = directory_find(&final->entries, CATALOG_ENTRY_ID, GROUP_NAMESPACES, name) != NULL;
    if (winners > 1) {
        return "two commits won";
    }
    if (exists) {
        return may_exist ? NULL : "a commit that was reported as failed landed";
    }
    return must_exist ? "an acknowledged commit was lost" : NULL;
}

static const char *check_answers(const run *self) {
    for (size_t i = 0; i < self->asked_count; i++) {
        const journal_request *request = self->asked[i].request;
        if (!request->done) {
            return "a request was never answered";
        }
        bool judged = request->result.reason == REASON_NONE ||
                      request->result.reason == REASON_ALREADY_EXISTS;
        if (judged && request->state.position < self->asked[i].position_before) {
            return "an answer rested on a stale state";
        }
    }
    const state *final = &rig_root(self->world)->contents.state;
    const char *fault = NULL;
    for (int i = 0; fault == NULL && i < NAMES; i++) {
        fault = check_name(self, final, arena_printf(self->world->memory, "n%d", i));
    }
    return fault;
}

TEST(no_answer_is_contradicted_by_the_root) {
    uint64_t generations = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        SCOPED(arena_release) arena scratch = {0};
        run self = {.world =
                        rig_new(&scratch, seed % 2,
                                PROPERTIES(&scratch, {"fileio.catalog.max.append.count", "5"})),
                    .random = seed};
        for (size_t i = 0; i < REPLICAS; i++) {
            self.replicas[i] = replica_new(self.world, i + 1);
        }
        for (int step = 0; step < STEPS; step++) {
            take_step(&self);
        }
        for (size_t i = 0; i < REPLICAS; i++) {
            if (self.work[i].kind != WORK_NONE) {
                finish_work(&self, i, false);
            }
            replica_run(self.world, self.replicas[i]);
        }
        const char *fault = check_answers(&self);
        CHECK_TEXT(fault == NULL ? "" : arena_printf(memory, "seed %u: %s", seed, fault), "");
        generations += rig_root(self.world)->header.generation;
    }
    CHECK(generations > SEEDS);
}
