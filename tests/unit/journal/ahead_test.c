/* Invariant 2, for commits that are judged while the write before theirs is in flight. */
#include "lib/proto/proto.h"
#include "tests/unit/journal/rig.h"

typedef struct {
    rig *world;
    protocol *replica;
    write_request in_flight; /* It creates "a". */
    const journal_request *first;
} flight;

static flight take_off(arena *memory, bool appends) {
    flight made = {.world = rig_new(memory, appends, (properties){0})};
    made.replica = replica_new(made.world, 1);
    made.first = submit_create(made.world, made.replica, "a", NULL);
    made.in_flight = replica_run_to_write(made.world, made.replica);
    return made;
}

static journal_request *create_ahead(flight on, const char *name) {
    journal_request *request = submit_create(on.world, on.replica, name, NULL);
    protocol_judge_ahead(on.replica, on.world->now);
    return request;
}

static void land(flight on) {
    protocol_write_done(on.replica, on.world->now, rig_write(on.world, on.in_flight));
    replica_run(on.world, on.replica);
}

static status never_again(UNUSED void *context, UNUSED const state *current, UNUSED arena *memory,
                          UNUSED StoredRecord *record) {
    return FAIL(INTERNAL, "it was judged twice");
}

TEST(a_commit_judged_ahead_is_written_next_without_being_judged_again) {
    for (int appends = 0; appends < 2; appends++) {
        flight on = take_off(memory, appends);
        journal_request *ahead = create_ahead(on, "b");
        const journal_request *same = create_ahead(on, "a");
        const journal_request *late = submit_create(on.world, on.replica, "c", NULL);
        CHECK(!ahead->done && !same->done);
        ahead->build = never_again;
        land(on);
        CHECK_OK(result_of(ahead));
        CHECK_FAILS(result_of(same), ALREADY_EXISTS, "a exists");
        CHECK_INT(late->position, 3);
        CHECK(rig_has(on.world, "b") && rig_has(on.world, "c"));
        CHECK_INT(on.world->writes, 2);
    }
}

TEST(invariant_2_what_was_judged_ahead_of_a_lost_race_is_judged_again) {
    flight on = take_off(memory, false);
    const journal_request *ahead = create_ahead(on, "b");
    CHECK_OK(create_now(on.world, replica_new(on.world, 2), "b", NULL));
    land(on);
    CHECK_OK(result_of(on.first));
    CHECK_FAILS(result_of(ahead), ALREADY_EXISTS, "b exists");
}

TEST(invariant_2_a_refusal_that_rested_on_a_failed_write_does_not_stand) {
    flight on = take_off(memory, true);
    const journal_request *same = create_ahead(on, "a");
    create_ahead(on, "b");
    protocol_write_done(on.replica, on.world->now,
                        (write_result){WRITE_FAILED, .cause = FAIL(STORAGE_REFUSED, "no")});
    replica_run(on.world, on.replica);
    CHECK_FAILS(result_of(on.first), STORAGE_REFUSED, "no");
    CHECK_OK(result_of(same));
    CHECK_INT(rig_root(on.world)->contents.state.position, 2);
}

TEST(invariant_5_a_commit_withdrawn_before_its_write_has_plainly_failed) {
    flight on = take_off(memory, true);
    journal_request *withdrawn = create_ahead(on, "b");
    const journal_request *same = create_ahead(on, "b");
    create_ahead(on, "c");
    protocol_withdraw(on.replica, withdrawn, FAIL(CANCELLED, "gone"));
    CHECK_FAILS(result_of(withdrawn), CANCELLED, "gone");
    land(on);
    CHECK_OK(result_of(same));
    CHECK_INT(rig_root(on.world)->contents.state.position, 3);
}

static bool always(UNUSED const journal_request *request) {
    return true;
}

TEST(a_commit_that_its_asker_has_abandoned_is_judged_again) {
    flight on = take_off(memory, true);
    journal_request *abandoned = create_ahead(on, "b");
    abandoned->is_abandoned = always;
    abandoned->build = never_again;
    land(on);
    CHECK_FAILS(result_of(abandoned), INTERNAL, "twice");
    CHECK(!rig_has(on.world, "b"));
}

TEST(invariant_9_a_key_is_not_dated_from_before_a_pause) {
    flight on = take_off(memory, true);
    create_ahead(on, "b");
    on.world->now.wall_ms += 60000;
    submit_create(on.world, on.replica, "c", "key");
    land(on);
    remembered_request found;
    CHECK(ledger_recall(&rig_root(on.world)->contents.ledger,
                        (const uint8_t[REQUEST_KEY_BYTES]){"key"}, &found) == RECALL_FOUND);
    CHECK_INT(found.time_ms, on.world->now.wall_ms);
}

TEST(invariant_8_an_offer_goes_before_the_commits_that_were_judged_ahead) {
    for (int appends = 0; appends < 2; appends++) {
        flight on = take_off(memory, appends);
        const journal_request *ahead = create_ahead(on, "b");
        const journal_request *offer = submit_offer(on.world, on.replica, rig_root(on.world));
        create_ahead(on, "c");
        land(on);
        CHECK_OK(result_of(offer));
        CHECK_OK(result_of(ahead));
        CHECK_INT(rig_root(on.world)->header.generation, 1);
        CHECK(rig_has(on.world, "a") && rig_has(on.world, "b") && rig_has(on.world, "c"));
        CHECK_INT(on.world->writes, 2);
    }
}

static status build_half_sound(void *context, const state *current, arena *memory,
                               StoredRecord *record) {
    const journal_request *sound = context;
    TRY(sound->build((void *)"half", current, memory, record));
    PROTO_PUSH(memory, record, directory, PROTO_NEW(memory, StoredDirectoryChange));
    return OK;
}

TEST(invariant_3_a_record_that_cannot_be_replayed_leaves_nothing_in_its_batch) {
    rig *world = rig_new(memory, true, (properties){0});
    protocol *replica = replica_new(world, 1);
    journal_request *before = submit_create(world, replica, "a", NULL);
    journal_request *broken = submit_create(world, replica, "unused", NULL);
    broken->build = build_half_sound;
    broken->context = before;
    const journal_request *again = submit_create(world, replica, "a", NULL);
    const journal_request *after = submit_create(world, replica, "half", NULL);
    replica_run(world, replica);
    CHECK_FAILS(result_of(broken), INTERNAL, "cannot be replayed");
    CHECK_FAILS(result_of(again), ALREADY_EXISTS, "");
    CHECK_OK(result_of(after));
    CHECK_INT(rig_root(world)->contents.state.position, 2);
}
