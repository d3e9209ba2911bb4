#include "tests/simulation/truth.h"

#include <stdlib.h>

#include "lib/format/framing.h"
#include "lib/proto/proto.h"
#include "protos/growler/format/v1/journal.pb-c.h"
#include "tests/simulation/storage.h"
#include "tests/simulation/tally.h"
#include "tests/simulation/workload.h"

/* The catalog after one record. */
typedef struct {
    uint64_t frame_checksum; /* Of the body that held the record. */
    int64_t balances[ACCOUNTS];
} step;

static struct {
    arena memory;
    attempt **attempts;
    size_t attempt_count;
    step *steps; /* By position, less one. */
    size_t step_count;
    uint64_t generation;
    uint64_t directory_generation; /* That its last directory segment was built from. */
    text_list segment_paths;
} truth;

attempt *truth_new_attempt(transfer *wanted) {
    attempt *made = ARENA_NEW(&truth.memory, attempt);
    *made = (attempt){truth.attempt_count, wanted, .position_before = truth.step_count};
    ARENA_PUSH(&truth.memory, truth.attempts, truth.attempt_count, made);
    return made;
}

uint64_t truth_position(void) {
    return truth.step_count;
}

size_t truth_segment_count(void) {
    return truth.segment_paths.count;
}

static int64_t balance_at(uint64_t position, int account) {
    return position == 0 ? OPENING_BALANCE : truth.steps[position - 1].balances[account];
}

static void land(attempt *sent, step *next) {
    transfer *wanted = sent->wanted;
    EXPECT(wanted->position == 0,
           "doubled: attempt %zu landed, and so had its transfer at %" PRIu64, sent->number,
           wanted->position);
    EXPECT(!sent->is_reported_failed && !wanted->is_refused,
           "failed, yet landed: attempt %zu was reported as not applied", sent->number);
    EXPECT(next->balances[wanted->from] >= wanted->amount,
           "not validated: attempt %zu overdraws an account", sent->number);
    sent->has_landed = true;
    wanted->position = truth.step_count + 1;
    next->balances[wanted->from] -= wanted->amount;
    next->balances[wanted->to] += wanted->amount;
}

static void add_record(const StoredRecord *record, uint64_t frame_checksum) {
    step next = {.frame_checksum = frame_checksum};
    for (int i = 0; i < ACCOUNTS; i++) {
        next.balances[i] = balance_at(truth.step_count, i);
    }
    size_t number = 0;
    if (workload_attempt_of(record, &number)) {
        land(truth.attempts[number], &next);
    }
    ARENA_PUSH(&truth.memory, truth.steps, truth.step_count, next);
}

static void expect_ok(status result) {
    EXPECT(!failed(result), "unreadable: %s", result.message);
}

static void name_segments(const char *root_path, const StoredCheckpoint *stored) {
    SCOPED(arena_release) arena scratch = {0};
    for (size_t i = 0; i < stored->n_segments; i++) {
        const char *path = arena_printf(&truth.memory, "%.*ssegments/%s",
                                        (int)(strlen(root_path) - strlen("root")), root_path,
                                        stored->segments[i]->name);
        slice bytes = storage_get(path);
        EXPECT(bytes.data != NULL, "segment lost: the root names %s, which is not there", path);
        ARENA_PUSH(&truth.memory, truth.segment_paths.items, truth.segment_paths.count, path);
        if (stored->segments[i]->content_case == STORED_SEGMENT_REFERENCE__CONTENT_DIRECTORY) {
            StoredSegment *body = NULL;
            expect_ok(PROTO_UNPACK(&scratch, StoredSegment, PROTO_FROM_STORAGE,
                                   slice_from(bytes, OBJECT_HEADER_BYTES), &body));
            name_segments(root_path, body->directory);
            uint64_t built_from = strtoull(stored->segments[i]->name, NULL, 10);
            tallies[TALLY_REBASED] +=
                built_from != truth.directory_generation && built_from + 1 < truth.generation;
            truth.directory_generation = built_from;
        }
    }
}

static void see_root(const char *path, size_t old_size) {
    SCOPED(arena_release) arena scratch = {0};
    slice bytes = storage_get(path);
    object_header header;
    framed part;
    StoredCheckpoint *stored = NULL;
    expect_ok(object_header_read(bytes, &header, &part));
    expect_ok(PROTO_UNPACK(&scratch, StoredCheckpoint, PROTO_FROM_STORAGE, part.body, &stored));
    if (header.generation != truth.generation) {
        EXPECT(header.generation == ++truth.generation, "generations: one was skipped");
        truth.segment_paths = (text_list){0};
        name_segments(path, stored);
        TALLY(GENERATION);
        tallies[TALLY_SAME_LENGTH] += bytes.size == old_size;
    }
    uint64_t position = stored->position;
    EXPECT(position <= truth.step_count, "invented: the checkpoint is ahead of the log");
    for (size_t offset = part.size; offset < bytes.size; offset += part.size) {
        expect_ok(frame_read(slice_from(bytes, offset),
                             (frame_place){header.generation, position, part.checksum}, &part));
        StoredFrame *frame = NULL;
        expect_ok(PROTO_UNPACK(&scratch, StoredFrame, PROTO_FROM_STORAGE, part.body, &frame));
        uint64_t checksum = format_checksum(part.body);
        for (size_t i = 0; i < frame->n_records; i++, position++) {
            if (position == truth.step_count) {
                add_record(frame->records[i], checksum);
            }
            EXPECT(truth.steps[position].frame_checksum == checksum,
                   "lost: record %" PRIu64 " was overwritten", position + 1);
        }
    }
    EXPECT(position == truth.step_count, "lost: the root ends at %" PRIu64 " of %zu records",
           position, truth.step_count);
    machine_trace("root: generation %" PRIu64 ", position %" PRIu64 ", %zu bytes, %zu segments",
                  header.generation, position, bytes.size, truth.segment_paths.count);
}

static void see_segment(const char *path) {
    SCOPED(arena_release) arena scratch = {0};
    StoredSegment *body = NULL;
    expect_ok(PROTO_UNPACK(&scratch, StoredSegment, PROTO_FROM_STORAGE,
                           slice_from(storage_get(path), OBJECT_HEADER_BYTES), &body));
    tallies[TALLY_LOG_SEGMENT] += body->n_log > 0;
    tallies[TALLY_TABLE_SEGMENT] += body->n_tables > 0;
    tallies[TALLY_KEY_SEGMENT] += body->keys != NULL;
}

void truth_see_write(const char *path, const process *writer, bool appends, size_t old_size) {
    if (text_ends_with(path, "/root")) {
        EXPECT(writer->is_catalog, "only a catalog writes a root, not %s", writer->name);
        tallies[appends ? TALLY_APPEND : TALLY_SWAP]++;
        see_root(path, old_size);
    } else if (strstr(path, "/segments/") != NULL) {
        see_segment(path);
    }
}

void truth_see_removal(const char *path) {
    machine_trace("deletes %s", path);
    EXPECT(!text_list_has(truth.segment_paths, path), "segment lost: the root names %s", path);
    tallies[TALLY_SEGMENT_DELETED] += storage_get(path).data != NULL;
}

static void check_refusal(const attempt *sent, bool replayed) {
    transfer *wanted = sent->wanted;
    EXPECT(wanted->position == 0, "failed, yet landed: attempt %zu was refused", sent->number);
    bool was_short = replayed;
    for (uint64_t position = sent->position_before; position <= truth.step_count; position++) {
        was_short = was_short || balance_at(position, wanted->from) < wanted->amount;
    }
    EXPECT(was_short, "stale: attempt %zu was refused on an old state", sent->number);
    wanted->is_refused = true;
    TALLY(REFUSED);
}

void truth_check_commit(attempt *sent, status result, uint64_t position, bool replayed) {
    machine_trace("attempt %zu: %s", sent->number, failed(result) ? result.message : "committed");
    tallies[TALLY_REPLAYED] += replayed;
    if (!failed(result)) {
        EXPECT(sent->wanted->position == position && position != 0 &&
                   (replayed ? !sent->has_landed || sent->was_forwarded : sent->has_landed),
               "lost: attempt %zu was acknowledged at %" PRIu64 ", and is not there", sent->number,
               position);
        TALLY(COMMITTED);
    } else if (result.reason == REASON_COMMIT_STATE_UNKNOWN) {
        TALLY(UNKNOWN);
        tallies[TALLY_KEY_FORGOTTEN] += strstr(result.message, "is older than") != NULL;
        tallies[TALLY_WRITER_FORGOTTEN] += strstr(result.message, "no longer remembers") != NULL;
    } else if (result.reason == REASON_REQUIREMENT_FAILED) {
        check_refusal(sent, replayed);
    } else {
        EXPECT(!sent->has_landed, "failed, yet landed: attempt %zu was told `%s`", sent->number,
               result.message);
        sent->is_reported_failed = true;
    }
}

void truth_check_read(uint64_t position_before, uint64_t position, const int64_t *balances) {
    machine_trace("read position %" PRIu64, position);
    EXPECT(position >= position_before, "stale: a read saw %" PRIu64 " of %" PRIu64 " records",
           position, position_before);
    EXPECT(position <= truth.step_count, "not durable: a read saw a record that is not stored");
    for (int i = 0; i < ACCOUNTS; i++) {
        EXPECT(balances[i] == balance_at(position, i),
               "wrong state: at %" PRIu64 ", account %d has %" PRId64 ", not %" PRId64, position, i,
               balances[i], balance_at(position, i));
    }
    TALLY(READ);
}
