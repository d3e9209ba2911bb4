/* A disk that is full or failing. */
#include "tests/unit/disk/rig.h"

/* Creates, commits, changes hands and compacts. Returns the kinds of call that failed. */
static unsigned live_through(write_mode mode, disk_faults faults) {
    SCOPED(rig_release) rig self = rig_new(mode, faults);
    for (const char *step = "ccrcfc"; *step != '\0'; step++) {
        rig_check_durable(&self);
        if (*step == 'c') {
            rig_commit(&self);
        } else if (*step == 'f') {
            rig_compact(&self);
        } else {
            rig_restart(&self);
        }
        if (self.found_damage) {
            /* The sync failed, then taking the bytes back, and then writing them again. */
            CHECK((disk_failed_kinds() & CALL_FTRUNCATE) && disk_failure_count() >= 3);
            disk_set_faults((disk_faults){0});
            CHECK_FAILS(read_folder(self.folder, &(uint64_t){0}), STORE_DAMAGED, "frame at offset");
            return disk_failed_kinds();
        }
    }
    rig_check_durable(&self);
    rig_check_recovery(&self);
    return disk_failed_kinds();
}

/* Starts a run of failures at each call in turn. Returns the kinds of call that failed. */
static unsigned fail_at_each_call(write_mode mode, unsigned calls, size_t failing) {
    unsigned all_failed = 0;
    for (size_t passing = 0;; passing++) {
        harness_note("mode %d, %zu failing after %zu", mode, failing, passing);
        unsigned kinds = live_through(mode, (disk_faults){calls, passing, .failing = failing});
        if (kinds == 0) {
            return all_failed;
        }
        all_failed |= kinds;
    }
}

TEST(a_failure_of_each_call_loses_nothing) {
    for (write_mode mode = 0; mode < WRITE_MODES; mode++) {
        CHECK_INT(fail_at_each_call(mode, CALL_ANY, 1), CALL_ANY & ~CALL_FTRUNCATE);
    }
}

TEST(two_failures_in_a_row_lose_nothing) {
    CHECK_INT(fail_at_each_call(BY_APPENDS, CALL_ANY, 2), CALL_ANY);
    CHECK_INT(fail_at_each_call(BY_SWAPS, CALL_ANY, 2), CALL_ANY & ~CALL_FTRUNCATE);
}

TEST(more_failures_in_a_row_give_the_right_state_or_a_refusal) {
    CHECK_INT(fail_at_each_call(BY_APPENDS, CALL_ANY, 3), CALL_ANY);
    CHECK_INT(fail_at_each_call(BY_APPENDS, CALL_ANY & ~CALL_PWRITE, 4), CALL_ANY & ~CALL_PWRITE);
    CHECK_INT(fail_at_each_call(BY_SWAPS, CALL_ANY, 3), CALL_ANY & ~CALL_FTRUNCATE);
}

TEST(failed_syncs_in_a_row_lose_nothing) {
    const unsigned syncs = CALL_FSYNC | CALL_FDATASYNC;
    for (write_mode mode = 0; mode < WRITE_MODES; mode++) {
        CHECK_INT(fail_at_each_call(mode, syncs, 3), syncs);
    }
}

TEST(short_and_interrupted_writes_are_carried_on) {
    for (write_mode mode = 0; mode < WRITE_MODES; mode++) {
        SCOPED(rig_release) rig self = rig_new(mode, (disk_faults){.write_bytes_max = 7});
        CHECK(rig_commit(&self) && rig_compact(&self) && rig_commit(&self));
        rig_check_durable(&self);
        CHECK(disk_failure_count() > OBJECT_HEADER_BYTES / 7);
    }
}

/* Gives an operation `step` more bytes of room each time, until it fits. */
static void fill_during(write_mode mode, bool (*operation)(rig *), size_t step) {
    SCOPED(rig_release) rig self = rig_new(mode, (disk_faults){0});
    CHECK(rig_commit(&self));
    slice before = file_get(&self.memory, self.root_path);
    size_t room = 0;
    for (;; room += step) {
        harness_note("mode %d, room for %zu bytes", mode, room);
        disk_set_faults((disk_faults){.fills = true, .room = room});
        self.count = 1;
        if (operation(&self)) {
            break;
        }
        CHECK_INT(self.in_doubt, 0);
        CHECK(slice_equal(file_get(&self.memory, self.root_path), before));
        CHECK_OK(rig_read(&self, &(uint64_t){0}));
        rig_check_durable(&self);
    }
    CHECK(room > FRAME_HEADER_BYTES);
    rig_check_durable(&self);
    rig_check_recovery(&self);
}

TEST(a_disk_that_fills_at_any_byte_of_a_commit_refuses_it_and_serves_reads) {
    fill_during(BY_APPENDS, rig_commit, 1);
    fill_during(BY_SWAPS, rig_commit, 1);
}

TEST(a_disk_that_fills_during_a_compaction_keeps_the_root) {
    fill_during(BY_APPENDS, rig_compact, 23);
    fill_during(BY_SWAPS, rig_compact, 23);
}

TEST(part_of_an_append_that_cannot_be_taken_back_is_never_read) {
    for (size_t room = 1; room < FRAME_HEADER_BYTES + 20; room += 13) {
        SCOPED(rig_release) rig self = rig_new(BY_APPENDS, (disk_faults){0});
        CHECK(rig_commit(&self));
        disk_set_faults((disk_faults){CALL_FTRUNCATE, .failing = 1, .fills = true, .room = room});
        CHECK(!rig_commit(&self));
        CHECK(disk_failed_kinds() & CALL_FTRUNCATE);
        rig_check_recovery(&self);
        CHECK_INT(self.acknowledged, 0x5);
    }
}
