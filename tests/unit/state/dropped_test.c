#include "lib/proto/proto.h"
#include "lib/state/dropped.h"
#include "tests/unit/harness.h"

enum { DROPPED_MS = 5000, EXPIRY_MS = 6000, MINUTE_MS = 60000, HOUR_MS = 3600000 };

static const catalog_settings second = {.undrop_retention_ms = EXPIRY_MS - DROPPED_MS};
static const catalog_settings for_ever = {.undrop_retention_ms = INT64_MAX};

static StoredDroppedTableEntry *dropped_table(arena *memory, bool is_purging) {
    StoredDroppedTableEntry *dropped = PROTO_NEW(memory, StoredDroppedTableEntry);
    dropped->drop_time_ms = DROPPED_MS;
    dropped->wants_purge = is_purging;
    if (is_purging) {
        dropped->purge = PROTO_NEW(memory, StoredPurge);
        dropped->purge->first_run_ms = dropped->purge->latest_run_ms = EXPIRY_MS;
    }
    return dropped;
}

TEST(a_dropped_table_waits_for_its_time_and_is_then_forgotten_or_purged) {
    StoredDroppedTableEntry *dropped = dropped_table(memory, false);
    CHECK_INT(dropped_duty_at(&second, dropped, EXPIRY_MS - 1), DROPPED_WAITS);
    CHECK_INT(dropped_duty_at(&second, dropped, EXPIRY_MS), DROPPED_TO_FORGET);
    dropped->wants_purge = true;
    CHECK_INT(dropped_duty_at(&second, dropped, EXPIRY_MS), DROPPED_TO_PURGE);
    CHECK_INT(dropped_duty_at(&for_ever, dropped, INT64_MAX - 1), DROPPED_WAITS);
    CHECK_INT(dropped_duty_at(&(catalog_settings){0}, dropped, DROPPED_MS - 1), DROPPED_TO_PURGE);
}

TEST(no_setting_and_no_clock_takes_back_a_purge_that_has_begun) {
    CHECK(!dropped_is_restorable(&for_ever, dropped_table(memory, true), DROPPED_MS));
}

TEST(the_pause_between_runs_doubles_up_to_an_hour) {
    StoredDroppedTableEntry *dropped = dropped_table(memory, true);
    const int64_t pauses[][2] = {{0, 0}, {MINUTE_MS, MINUTE_MS}, {PURGE_FENCE_MS, HOUR_MS}};
    for (size_t i = 0; i < COUNT_OF(pauses); i++) {
        dropped->purge->latest_run_ms = EXPIRY_MS + pauses[i][0];
        int64_t due_ms = dropped->purge->latest_run_ms + pauses[i][1];
        CHECK_INT(dropped_duty_at(&second, dropped, due_ms - 1), DROPPED_WAITS);
        CHECK_INT(dropped_duty_at(&second, dropped, due_ms), DROPPED_TO_PURGE);
    }
}

TEST(a_run_that_never_finished_keeps_the_entry_for_a_day) {
    StoredDroppedTableEntry *dropped = dropped_table(memory, true);
    dropped->purge->finished = true;
    CHECK_INT(dropped_duty_at(&second, dropped, EXPIRY_MS + PURGE_FENCE_MS - 1), DROPPED_WAITS);
    CHECK_INT(dropped_duty_at(&second, dropped, EXPIRY_MS + PURGE_FENCE_MS), DROPPED_TO_FORGET);
}

TEST(a_purge_that_fails_for_a_week_is_given_up_and_its_place_opens_a_day_later) {
    StoredDroppedTableEntry *dropped = dropped_table(memory, true);
    int64_t last_ms = dropped->purge->latest_run_ms = EXPIRY_MS + PURGE_EFFORT_MS;
    CHECK_INT(dropped_duty_at(&second, dropped, last_ms + PURGE_FENCE_MS - 1), DROPPED_WAITS);
    CHECK_INT(dropped_duty_at(&second, dropped, last_ms + PURGE_FENCE_MS), DROPPED_TO_FORGET);
    dropped->purge->latest_run_ms--;
    CHECK_INT(dropped_duty_at(&second, dropped, last_ms + PURGE_FENCE_MS), DROPPED_TO_PURGE);
}
