/* Replicas that race for one root take turns. */
#include "lib/journal/fairness.h"

#include "tests/unit/journal/rig.h"

enum { REQUEST_MS = 60, TURN_MS = 3 * REQUEST_MS + 3 };

typedef struct {
    fairness manners;
    int64_t now_ms;
} racer;

/* Returns how long it rests. */
static int64_t win(racer *self) {
    self->now_ms += REQUEST_MS;
    int64_t rest_ms =
        fairness_note_win(&self->manners, self->now_ms - REQUEST_MS, self->now_ms) - self->now_ms;
    self->now_ms += rest_ms;
    return rest_ms;
}

static void lose(racer *self, size_t writers) {
    self->now_ms += REQUEST_MS;
    fairness_note_loss(&self->manners, self->now_ms, self->now_ms - REQUEST_MS, writers);
}

TEST(a_replica_with_no_rival_never_rests) {
    racer self = {0};
    for (int i = 0; i < 20; i++) {
        CHECK_INT(win(&self), 0);
    }
}

TEST(each_rival_gets_a_turn_and_unused_turns_dwindle_to_none) {
    racer self = {0};
    win(&self);
    lose(&self, 2);
    for (int wins = 1; wins <= 100; wins++) {
        CHECK_INT(win(&self), wins == 1 || wins == 4 || wins == 16 ? 2 * TURN_MS : 0);
    }
    lose(&self, 1);
    CHECK_INT(win(&self), TURN_MS);
}

TEST(a_write_from_while_it_was_idle_is_no_rivals) {
    racer self = {.now_ms = 60000};
    fairness_note_loss(&self.manners, self.now_ms, 0, 1);
    CHECK_INT(win(&self), 0);
}

TEST(one_slow_request_brings_no_long_rest) {
    fairness manners = {0};
    fairness_note_loss(&manners, 0, 0, 1);
    CHECK_INT(fairness_note_win(&manners, -20000, 0), 3003);
}

TEST(the_stores_interval_counts_from_when_the_write_took_effect) {
    racer self = {.manners.write_interval_ms = 1000};
    CHECK_INT(win(&self), 1000 - REQUEST_MS / 2);
    lose(&self, 1);
    CHECK_INT(win(&self), TURN_MS + 2000);
}

TEST(a_replica_that_keeps_losing_is_starved_until_its_rival_gives_way) {
    rig *world = rig_new(memory, false, (properties){0});
    protocol *busy = replica_new(world, 1);
    protocol *slow = replica_new(world, 2);
    journal_request *waiting = submit_create(world, slow, "slow", NULL);
    write_request doomed = replica_run_to_write(world, slow);
    for (int losses = 0; losses < 3; losses++) {
        CHECK(!protocol_is_starved(slow));
        CHECK_OK(create_now(world, busy, arena_printf(memory, "n%d", losses), NULL));
        protocol_write_done(slow, world->now, rig_write(world, doomed));
        doomed = replica_run_to_write(world, slow);
    }
    CHECK(protocol_is_starved(slow));
    CHECK_INT(protocol_last_write(slow).writer_id, 1);

    protocol_give_way(busy);
    CHECK_OK(create_now(world, busy, "last", NULL));
    journal_request *next = submit_create(world, busy, "next", NULL);
    CHECK_INT(protocol_next(busy, world->now).kind, WORK_WAIT);
    protocol_write_done(slow, world->now, rig_write(world, doomed));
    replica_run(world, slow);
    CHECK_OK(result_of(waiting));
    CHECK(!protocol_is_starved(slow));
    CHECK_INT(protocol_last_write(slow).writer_id, 2);
    replica_run(world, busy);
    CHECK_OK(result_of(next));
}
