/* Generations, positions and entry ids must not be used twice: a paused collector goes by the
 * first, a Watch by the second, and grants and caches by the third. The present root may be gone,
 * or be an older version itself, so all three go on from one **mark**: the time in milliseconds, or
 * past the greatest that either root shows. Nobody collects segments of that generation, so they
 * are written once, however often the write of the root loses to a commit. */
#include "lib/recovery/replacement.h"

#include "lib/base/clock.h"
#include "lib/base/parallel.h"
#include "lib/journal/compaction.h"
#include "lib/proto/proto.h"
#include "lib/recovery/purges.h"

enum { MARK_MARGIN = 1000, WRITES_MAX = 500, FAULTY_WRITES_MAX = 8, RETRY_FIRST_MS = 50 };

typedef struct {
    replacement_order order;
    uuid incarnation;
    uint64_t mark;
    root source; /* What `bytes` was made from. */
    buffer bytes;
    int faulty_writes;
    bool is_in_doubt;
} replacement;

static void replacement_release_at(replacement *self) {
    root_release(&self->source);
    buffer_release(&self->bytes);
}

static void raise_mark(replacement *self, uint64_t used) {
    self->mark = used < self->mark ? self->mark : used + MARK_MARGIN;
}

static void raise_mark_past(replacement *self, const capture *taken) {
    raise_mark(self, taken->header.generation);
    raise_mark(self, capture_state(taken)->position);
    raise_mark(self, capture_state(taken)->entries.next_id);
}

static status raise_mark_past_segments(replacement *self) {
    SCOPED(arena_release) arena scratch = {0};
    const capture *present = self->order.present;
    text_list names = {0};
    if (present->kind == OBJECT_ROOT) {
        TRY(store_list(SITE_ACCESS(present->home), present->segments_url, SIZE_MAX, &scratch,
                       &names));
    }
    for (size_t i = 0; i < names.count; i++) {
        uint64_t generation = 0;
        if (segment_generation(names.items[i], &generation)) {
            raise_mark(self, generation);
        }
    }
    return OK;
}

static status read_saved(void *context, const char *name, arena *memory, slice *out) {
    const segment_store *saved = &((const replacement *)context)->order.saved->segments;
    return saved->read(saved->context, name, memory, out);
}

static status create_in_store(void *context, const char *name, slice bytes) {
    const capture *present = ((const replacement *)context)->order.present;
    SCOPED(arena_release) arena scratch = {0};
    return store_ensure_file(SITE_ACCESS(present->home),
                             location_join(&scratch, present->segments_url, name), bytes);
}

static status prepare(replacement *self) {
    SCOPED(arena_release) arena scratch = {0};
    const capture *present = self->order.present;
    segment_store across = {self, read_saved, create_in_store, .each = parallel_for};
    compaction_order order = {&across, self->order.traits.appends, clock_wall_ms(), uuid_random(),
                              COMPACT_AS_COPY};
    slice folded;
    TRY(compaction_prepare(&self->source, capture_bytes(self->order.saved), order, &scratch,
                           &folded));
    object_header header = self->source.header;
    header.generation++;
    self->bytes.size = 0;
    object_header_write(&self->bytes, &header, folded);
    return capture_try_out(present->kind == OBJECT_ROOT
                               ? capture_of_catalog(&scratch, present->home, present->owner)
                               : capture_of_registry(&scratch, present->home),
                           buffer_slice(&self->bytes));
}

static void note_difference(void *differs, const void *old_entry, const void *new_entry) {
    *(bool *)differs |=
        old_entry == NULL || new_entry == NULL || !proto_equal(old_entry, new_entry);
}

/* Prepares the bytes, unless those in hand still fit the present root. */
static status keep_prepared(replacement *self, bool *was_prepared) {
    raise_mark_past(self, self->order.present);
    REQUIRE(self->mark < INT64_MAX / 2, STORE_DAMAGED, "%s: its numbers are out of range",
            self->order.present->url);
    SCOPED(root_release) root wanted = root_copy(&self->order.saved->opened);
    state *restored = &wanted.contents.state;
    TRY(purges_carry_over(&capture_state(self->order.present)->entries, &restored->entries));
    wanted.header.incarnation = self->incarnation;
    wanted.header.generation = restored->entries.next_id = self->mark;
    restored->position = wanted.contents.ledger.position = self->mark;

    bool differs = self->source.header.generation != self->mark;
    tree_differences(self->source.contents.state.entries.by_id, restored->entries.by_id,
                     note_difference, &differs);
    *was_prepared = !differs;
    if (!differs) {
        return OK;
    }
    root_release(&self->source);
    self->source = TAKE(wanted);
    return prepare(self);
}

/* After any other outcome, the next reading shows whether this or an earlier copy has landed. */
static status write_root(replacement *self, bool *is_applied) {
    const capture *present = self->order.present;
    write_request request = {
        .kind = present->stored.outcome == READ_FOUND ? WRITE_REPLACE : WRITE_CREATE,
        .expected = present->stored.version,
        .bytes = buffer_slice(&self->bytes),
        .appendable = self->order.traits.appends && root_wants_appends(&self->source)};
    write_result result = store_write(SITE_ACCESS(present->home), present->url, request);
    SCOPED(status_release) status cause = result.cause;
    *is_applied = result.outcome == WRITE_APPLIED;
    self->is_in_doubt = self->is_in_doubt || result.outcome == WRITE_UNKNOWN;
    if (failed(cause)) {
        bool may_pass =
            result.outcome == WRITE_UNKNOWN || reason_code(cause.reason) == CODE_UNAVAILABLE;
        if (!may_pass || ++self->faulty_writes == FAULTY_WRITES_MAX) {
            return TAKE(cause);
        }
        clock_sleep_ms(RETRY_FIRST_MS << (self->faulty_writes - 1));
    }
    return OK;
}

static status replace(replacement *self, root *replaced) {
    capture *present = self->order.present;
    raise_mark_past(self, self->order.saved);
    TRY(raise_mark_past_segments(self));
    for (int count = 0; count < WRITES_MAX; count++) {
        TRY(capture_read(present));
        if (uuid_equal(present->header.incarnation, self->incarnation)) {
            return OK;
        }
        TRY(self->order.permit(self->order.context, present, self->order.saved));
        root_release(replaced);
        *replaced = root_copy(&present->opened);
        bool was_prepared = false;
        bool is_applied = false;
        TRY(keep_prepared(self, &was_prepared));
        TRY(was_prepared ? write_root(self, &is_applied) : OK);
        if (is_applied) {
            return OK;
        }
    }
    return FAIL(CONTENDED, "a commit to %s came first %d times: pause its writers", present->url,
                WRITES_MAX);
}

status replacement_run(replacement_order order, root *replaced) {
    SCOPED(replacement_release)
    replacement self = {order, uuid_random(), .mark = (uint64_t)clock_wall_ms()};
    status result = replace(&self, replaced);
    return self.is_in_doubt ? status_wrap(result, "it may or may not have been restored") : result;
}
