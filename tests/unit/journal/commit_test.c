/* Invariants 1, 2, 5, 6 and 9. */
#include "tests/unit/journal/rig.h"

static const properties defaults = {0};

TEST(invariant_1_one_write_carries_all_that_wait_in_order) {
    rig *world = rig_new(memory, true, defaults);
    protocol *replica = replica_new(world, 1);
    const journal_request *first = submit_create(world, replica, "a", NULL);
    const journal_request *again = submit_create(world, replica, "a", NULL);
    const journal_request *other = submit_create(world, replica, "b", NULL);
    write_request write = replica_run_to_write(world, replica);
    CHECK(write.kind == WRITE_APPEND && !first->done && !again->done);
    protocol_write_done(replica, world->now, rig_write(world, write));
    CHECK_OK(result_of(first));
    CHECK_FAILS(result_of(again), ALREADY_EXISTS, "a exists");
    CHECK_INT(other->position, 2);
    CHECK_INT(rig_root(world)->frame_count, 1);
}

TEST(invariant_2_a_lost_race_is_validated_again) {
    for (int appends = 0; appends < 2; appends++) {
        rig *world = rig_new(memory, appends, defaults);
        protocol *slow = replica_new(world, 1);
        const journal_request *same = submit_create(world, slow, "a", NULL);
        const journal_request *other = submit_create(world, slow, "b", NULL);
        write_request write = replica_run_to_write(world, slow);
        CHECK_OK(create_now(world, replica_new(world, 2), "a", NULL));
        protocol_write_done(slow, world->now, rig_write(world, write));
        replica_run(world, slow);
        CHECK_FAILS(result_of(same), ALREADY_EXISTS, "");
        CHECK_OK(result_of(other));
        CHECK_INT(rig_root(world)->contents.state.entries.by_id.count, 3);
    }
}

TEST(invariant_5_a_write_whose_reply_was_lost_is_recognised_after_a_compaction) {
    rig *world =
        rig_new(memory, true, PROPERTIES(memory, {"fileio.catalog.max.append.count", "1"}));
    protocol *replica = replica_new(world, 1);
    const journal_request *request = submit_create(world, replica, "a", NULL);
    CHECK_INT(rig_write(world, replica_run_to_write(world, replica)).outcome, WRITE_APPLIED);
    CHECK_OK(create_now(world, replica_new(world, 2), "b", NULL));
    CHECK_INT(rig_root(world)->header.generation, 1);
    replica_lose_reply(world, replica);
    replica_run(world, replica);
    CHECK_OK(result_of(request));
    CHECK_INT(world->writes, 2);
}

TEST(invariant_5_a_refusal_caused_by_the_writes_own_late_copy_is_success) {
    rig *world = rig_new(memory, false, defaults);
    protocol *replica = replica_new(world, 1);
    const journal_request *request = submit_create(world, replica, "a", NULL);
    write_request first = replica_run_to_write(world, replica);
    replica_lose_reply(world, replica);
    const journal_request *later = submit_create(world, replica, "b", NULL);
    write_request second = replica_run_to_write(world, replica);
    CHECK(slice_equal(first.bytes, second.bytes));
    CHECK_INT(rig_write(world, first).outcome, WRITE_APPLIED);
    protocol_write_done(replica, world->now, rig_write(world, second));
    replica_run(world, replica);
    CHECK_OK(result_of(request));
    CHECK_OK(result_of(later));
    CHECK_INT(rig_root(world)->contents.state.position, 2);
}

TEST(invariant_5_doubt_outlasts_a_failed_resend_and_spreads_to_a_retry) {
    rig *world = rig_new(memory, true, defaults);
    protocol *replica = replica_new(world, 1);
    journal_request *written = submit_create(world, replica, "a", "key");
    replica_run_to_write(world, replica);
    replica_lose_reply(world, replica);
    replica_run_to_write(world, replica);
    protocol_write_done(
        replica, world->now,
        (write_result){.outcome = WRITE_FAILED, .cause = FAIL(STORAGE_REFUSED, "403")});
    CHECK(!written->done);
    journal_request *retry = submit_create(world, replica, "a", "key");
    journal_request *unrelated = submit_create(world, replica, "b", NULL);
    protocol_withdraw(replica, written, FAIL(DEADLINE_EXCEEDED, "late"));
    protocol_withdraw(replica, retry, FAIL(DEADLINE_EXCEEDED, "late"));
    protocol_withdraw(replica, unrelated, FAIL(DEADLINE_EXCEEDED, "late"));
    CHECK_FAILS(result_of(written), COMMIT_STATE_UNKNOWN, "late");
    CHECK_FAILS(result_of(retry), COMMIT_STATE_UNKNOWN, "late");
    CHECK_FAILS(result_of(unrelated), DEADLINE_EXCEEDED, "late");
    replica_run(world, replica);
    CHECK(rig_has(world, "a") && !rig_has(world, "b"));
}

TEST(invariant_5_a_write_older_than_the_remembered_writers_stays_unknown) {
    rig *world =
        rig_new(memory, true, PROPERTIES(memory, {"fileio.catalog.max.append.count", "1"}));
    protocol *paused = replica_new(world, 1);
    const journal_request *request = submit_create(world, paused, "a", NULL);
    CHECK_INT(rig_write(world, replica_run_to_write(world, paused)).outcome, WRITE_APPLIED);
    world->now.wall_ms += INT64_C(7) * 3600 * 1000;
    CHECK_OK(create_now(world, replica_new(world, 2), "b", NULL));
    replica_lose_reply(world, paused);
    replica_run(world, paused);
    CHECK_FAILS(result_of(request), COMMIT_STATE_UNKNOWN, "no longer remembers");
}

TEST(a_write_that_certainly_failed_gives_its_cause_and_spares_later_commits) {
    rig *world = rig_new(memory, true, defaults);
    protocol *replica = replica_new(world, 1);
    const journal_request *request = submit_create(world, replica, "a", "key");
    replica_run_to_write(world, replica);
    const journal_request *later = submit_create(world, replica, "b", NULL);
    protocol_write_done(
        replica, world->now,
        (write_result){.outcome = WRITE_FAILED, .cause = FAIL(STORAGE_UNAVAILABLE, "disk full")});
    CHECK_FAILS(result_of(request), STORAGE_UNAVAILABLE, "disk full");
    replica_run(world, replica);
    CHECK_OK(result_of(later));
    CHECK(!rig_has(world, "a"));
}

TEST(throttling_waits_double_from_the_setting_up_to_five_seconds) {
    rig *world = rig_new(memory, false,
                         PROPERTIES(memory, {"fileio.catalog.throttle.retry.min-wait-ms", "700"}));
    protocol *replica = replica_new(world, 1);
    const journal_request *request = submit_create(world, replica, "a", NULL);
    const int64_t waits_ms[] = {0, 700, 1400, 2800, 5000, 5000};
    for (size_t i = 0; i < COUNT_OF(waits_ms); i++) {
        int64_t before_ms = world->now.steady_ms;
        replica_run_to_write(world, replica);
        CHECK_INT(world->now.steady_ms - before_ms, waits_ms[i]);
        protocol_write_done(
            replica, world->now,
            (write_result){.outcome = WRITE_FAILED, .cause = FAIL(STORAGE_THROTTLED, "slow down")});
    }
    const journal_request *joiner = submit_create(world, replica, "b", NULL);
    replica_run(world, replica);
    CHECK_OK(result_of(request));
    CHECK_OK(result_of(joiner));
    CHECK_INT(world->writes, 1);
}

TEST(invariant_6_readers_share_a_read_that_began_after_they_arrived) {
    rig *world = rig_new(memory, true, defaults);
    protocol *reader = replica_new(world, 1);
    const journal_request *early = submit_read(world, reader);
    read_result old = rig_read(world, replica_next(world, reader).read);
    CHECK_OK(create_now(world, replica_new(world, 2), "a", NULL));
    const journal_request *late[1000];
    for (size_t i = 0; i < COUNT_OF(late); i++) {
        late[i] = submit_read(world, reader);
    }
    replica_finish_read(world, reader, old);
    CHECK(early->done && early->state.position == 0 && !late[0]->done);
    size_t reads = world->reads;
    replica_run(world, reader);
    CHECK_INT(world->reads, reads + 1);
    CHECK(late[0]->state.position == 1 && late[999]->state.position == 1);
}

TEST(invariant_6_a_refusal_waits_for_storage_and_writes_nothing) {
    rig *world = rig_new(memory, true, defaults);
    protocol *replica = replica_new(world, 1);
    CHECK_OK(create_now(world, replica, "a", NULL));
    const journal_request *refused = submit_create(world, replica, "a", NULL);
    protocol_work work = replica_next(world, replica);
    CHECK(work.kind == WORK_READ && !refused->done);
    replica_do(world, replica, work);
    replica_run(world, replica);
    CHECK_FAILS(result_of(refused), ALREADY_EXISTS, "");
    CHECK_INT(world->writes, 1);
}

TEST(invariant_9_a_key_gives_its_first_outcome_across_replicas_and_compactions) {
    rig *world =
        rig_new(memory, true, PROPERTIES(memory, {"fileio.catalog.max.append.count", "1"}));
    CHECK_OK(create_now(world, replica_new(world, 1), "a", "won"));
    CHECK_FAILS(create_now(world, replica_new(world, 2), "a", "lost"), ALREADY_EXISTS, "a exists");
    CHECK_OK(create_now(world, replica_new(world, 3), "b", NULL));
    protocol *fresh = replica_new(world, 4);
    const journal_request *won = submit_create(world, fresh, "a", "won");
    const journal_request *lost = submit_create(world, fresh, "a", "lost");
    CHECK_FAILS(create_now(world, fresh, "c", "won"), REQUEST_ID_REUSED, "different request");
    CHECK_OK(result_of(won));
    CHECK_FAILS(result_of(lost), ALREADY_EXISTS, "a exists");
    CHECK(won->replayed && won->position == 1 && lost->replayed);
    CHECK_INT(rig_root(world)->contents.state.position, 3);
}

TEST(invariant_9_a_key_past_its_retention_is_unknown_unless_kept_for_ever) {
    const char *retentions[] = {"1000", "9223372036854775807"};
    for (size_t i = 0; i < COUNT_OF(retentions); i++) {
        rig *world = rig_new(memory, true,
                             PROPERTIES(memory, {"fileio.catalog.max.append.count", "1"},
                                        {"fileio.catalog.committed.retention.ms", retentions[i]}));
        protocol *replica = replica_new(world, 1);
        int64_t made_ms = world->now.wall_ms;
        CHECK_OK(create_now(world, replica, "a", "old"));
        world->now.wall_ms += 1001;
        CHECK_OK(create_now(world, replica, "b", NULL));
        journal_request *retry = submit_create(world, replica, "a", "old");
        journal_request *young = submit_create(world, replica, "c", "young");
        retry->key.made_ms = made_ms;
        young->key.made_ms = world->now.wall_ms;
        replica_run(world, replica);
        CHECK_INT(retry->result.reason, i == 0 ? REASON_COMMIT_STATE_UNKNOWN : REASON_NONE);
        CHECK_OK(result_of(young));
    }
}
