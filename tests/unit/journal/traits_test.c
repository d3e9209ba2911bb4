/* Stores that limit their appends, or how often an object is written. */
#include "tests/unit/journal/rig.h"

static void refuse_append(rig *world, protocol *replica, write_outcome outcome) {
    protocol_write_done(replica, world->now,
                        (write_result){outcome, .cause = FAIL(STORAGE_REFUSED, "too many parts"),
                                       .needs_replace = true});
}

TEST(a_replace_comes_before_the_stores_limit_on_appends) {
    rig *world = rig_new(memory, true, (properties){0});
    world->append_count_max = 2;
    protocol *replica = replica_new(world, 1);
    for (int i = 1; i <= 7; i++) {
        journal_request *request =
            submit_create(world, replica, arena_printf(memory, "n%d", i), NULL);
        write_request write = replica_run_to_write(world, replica);
        CHECK_INT(write.kind, i % 3 == 0 ? WRITE_REPLACE : WRITE_APPEND);
        CHECK(write.appendable);
        protocol_write_done(replica, world->now, rig_write(world, write));
        CHECK_OK(result_of(request));
    }
    CHECK_INT(rig_root(world)->contents.state.position, 7);
}

TEST(an_append_that_the_object_cannot_take_becomes_a_replace) {
    rig *world = rig_new(memory, true, (properties){0});
    protocol *replica = replica_new(world, 1);
    journal_request *request = submit_create(world, replica, "a", NULL);
    CHECK_INT(replica_run_to_write(world, replica).kind, WRITE_APPEND);
    refuse_append(world, replica, WRITE_FAILED);
    protocol_work again = replica_next(world, replica);
    CHECK(again.kind == WORK_WRITE && again.write.kind == WRITE_REPLACE);
    replica_do(world, replica, again);
    CHECK_OK(result_of(request));
    CHECK_OK(create_now(world, replica, "b", NULL));
    CHECK(rig_has(world, "a") && rig_has(world, "b"));
}

TEST(an_append_that_filled_the_object_is_not_applied_twice) {
    rig *world = rig_new(memory, true, (properties){0});
    protocol *replica = replica_new(world, 1);
    journal_request *request = submit_create(world, replica, "a", NULL);
    CHECK_INT(rig_write(world, replica_run_to_write(world, replica)).outcome, WRITE_APPLIED);
    refuse_append(world, replica, WRITE_UNKNOWN);
    replica_run(world, replica);
    CHECK_OK(result_of(request));
    CHECK_INT(world->writes, 1);
}

TEST(commits_gather_between_paced_writes_and_reads_do_not_wait) {
    rig *world = rig_new(memory, false, (properties){0});
    world->write_interval_ms = 1000;
    protocol *replica = replica_new(world, 1);
    int64_t start_ms = world->now.steady_ms;
    CHECK_OK(create_now(world, replica, "a", NULL));
    journal_request *first = submit_create(world, replica, "b", NULL);
    journal_request *read = submit_read(world, replica);
    replica_do(world, replica, replica_next(world, replica));
    CHECK_OK(result_of(read));
    CHECK_INT(world->now.steady_ms, start_ms);

    CHECK_INT(protocol_next(replica, world->now).kind, WORK_WAIT);
    journal_request *second = submit_create(world, replica, "c", NULL);
    replica_run(world, replica);
    CHECK_OK(result_of(first));
    CHECK_OK(result_of(second));
    CHECK_INT(world->now.steady_ms, start_ms + 1000);
    CHECK_INT(world->writes, 2);
}
