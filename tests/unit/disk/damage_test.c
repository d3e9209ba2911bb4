/* Files that were cut or altered, as a new process and as a running one find them. */
#include <glob.h>
#include <unistd.h>

#include "tests/unit/disk/rig.h"

enum { TWO_COMMITS = 0x3, THREE_COMMITS = 0x7 };

/* `last_start` is where the third commit's frame begins. */
static rig with_three_commits(write_mode mode, size_t *last_start) {
    rig self = rig_new(mode, (disk_faults){0});
    CHECK(rig_commit(&self) && rig_commit(&self));
    *last_start = file_get(&self.memory, self.root_path).size;
    CHECK(rig_commit(&self));
    return self;
}

static void check_refused(const rig *self, const char *naming) {
    SCOPED(status_release) status result = read_folder(self->folder, &(uint64_t){0});
    CHECK_FAILS(status_copy(result), STORE_DAMAGED, self->root_path);
    CHECK_FAILS(status_copy(result), STORE_DAMAGED, naming);
}

/* It has seen more than the file now holds. rig_read checks any state that it gives. */
static void check_running_process_is_not_misled(rig *self) {
    SCOPED(status_release) status result = rig_read(self, &(uint64_t){0});
    CHECK(!failed(result) || result.reason == REASON_STORE_DAMAGED);
}

TEST(a_cut_at_any_byte_of_the_last_record_gives_the_state_before_it) {
    for (write_mode mode = 0; mode < WRITE_MODES; mode++) {
        for (size_t kept = 0;; kept++) {
            harness_note("mode %d, %zu bytes kept", mode, kept);
            size_t start = 0;
            SCOPED(rig_release) rig self = with_three_commits(mode, &start);
            slice whole = file_get(&self.memory, self.root_path);
            if (start + kept == whole.size) {
                CHECK(kept > FRAME_HEADER_BYTES);
                break;
            }
            CHECK_INT(truncate(self.root_path, (off_t)(start + kept)), 0);
            CHECK_FAILS(rig_read(&self, &(uint64_t){0}), STORE_DAMAGED, "rolled back");

            /* To a new process, it is a write that a crash kept from being acknowledged. */
            rig_restart(&self);
            self.acknowledged = TWO_COMMITS;
            rig_check_recovery(&self);
            CHECK_INT(self.acknowledged, TWO_COMMITS | 0x8);
        }
    }
}

/* Some file systems make a file longer before they write its bytes. */
TEST(zeros_from_any_byte_of_the_last_record_are_refused) {
    for (write_mode mode = 0; mode < WRITE_MODES; mode++) {
        size_t start = 0;
        SCOPED(rig_release) rig self = with_three_commits(mode, &start);
        slice bytes = file_get(&self.memory, self.root_path);
        for (size_t at = bytes.size; at-- > start;) {
            harness_note("mode %d, byte %zu", mode, at);
            if (TAKE(((uint8_t *)bytes.data)[at]) != 0) {
                file_put(self.root_path, bytes);
                check_refused(&self, arena_printf(memory, "offset %zu", start));
            }
        }
    }
}

TEST(a_cut_at_any_byte_of_the_checkpoint_is_refused) {
    for (write_mode mode = 0; mode < WRITE_MODES; mode++) {
        SCOPED(rig_release) rig self = with_three_commits(mode, &(size_t){0});
        CHECK(rig_compact(&self));
        slice whole = file_get(&self.memory, self.root_path);
        for (size_t kept = 0; kept < whole.size; kept++) {
            harness_note("mode %d, %zu bytes kept", mode, kept);
            file_put(self.root_path, slice_part(whole, 0, kept));
            check_refused(&self, "offset");
        }
    }
}

static void flip_a_bit_of_each_byte(rig *self, const char *path, const char *naming) {
    slice bytes = file_get(&self->memory, path);
    for (size_t at = 0; at < bytes.size; at++) {
        harness_note("mode %d, byte %zu of %s", self->mode, at, path);
        uint8_t *byte = (uint8_t *)bytes.data + at;
        *byte ^= 1 << (at % 8);
        file_put(path, bytes);
        check_refused(self, naming);
        check_running_process_is_not_misled(self);
        *byte ^= 1 << (at % 8);
    }
    file_put(path, bytes);
    uint64_t found = 0;
    CHECK_OK(read_folder(self->folder, &found));
    CHECK_INT(found, THREE_COMMITS);
    CHECK_OK(rig_read(self, &found));
}

TEST(a_flipped_bit_at_any_byte_of_a_root_is_refused_with_its_offset) {
    for (write_mode mode = 0; mode < WRITE_MODES; mode++) {
        SCOPED(rig_release) rig self = with_three_commits(mode, &(size_t){0});
        flip_a_bit_of_each_byte(&self, self.root_path, "offset");
    }
}

TEST(a_flipped_bit_at_any_byte_of_a_segment_is_refused_by_its_name) {
    SCOPED(rig_release) rig self = with_three_commits(BY_APPENDS, &(size_t){0});
    CHECK(rig_compact(&self));
    glob_t found;
    CHECK_INT(glob(arena_printf(memory, "%s/*/*/segments/*", self.folder), 0, NULL, &found), 0);
    const char *path = arena_text(memory, found.gl_pathv[0]);
    globfree(&found);
    flip_a_bit_of_each_byte(&self, path, strrchr(path, '/') + 1);
}
