#include "lib/recovery/capture.h"

#include "lib/base/parallel.h"
#include "lib/proto/proto.h"
#include "lib/recovery/labels.h"
#include "lib/state/dropped.h"
#include "lib/store/layout.h"

enum { READINGS_MAX = 100 };

/* A shared block. */
typedef struct {
    const capture *owner;
    const char *name;
    arena memory;
    read_result result;
} fetched_segment;

static void fetched_segment_destroy(void *block) {
    arena_release(&((fetched_segment *)block)->memory);
}

static status read_fetched(void *context, const char *name, UNUSED arena *memory, slice *out) {
    const fetched_segment *found = tree_get(((capture *)context)->fetched, slice_of_text(name));
    REQUIRE(found != NULL && found->result.outcome == READ_FOUND, STORE_DAMAGED,
            "segment %s is missing", name);
    *out = found->result.bytes;
    return OK;
}

static void forget_reading(capture *self) {
    root_release(&self->opened);
    arena_release(&self->reading);
    self->header = (object_header){0};
    self->named = (segment_list){0};
    self->faults = (text_list){0};
}

static void capture_release(void *held) {
    capture *self = held;
    forget_reading(self);
    tree_release(&self->fetched);
}

static capture *capture_new(arena *memory, site home, const char *url, object_kind kind) {
    capture *self = ARENA_NEW(memory, capture);
    *self = (capture){home, url, layout_segments(memory, url), kind,
                      .segments = {self, read_fetched, .each = parallel_for}};
    return arena_defer(memory, capture_release, self);
}

capture *capture_of_registry(arena *memory, site home) {
    return capture_new(memory, home, layout_registry(memory, home.url), OBJECT_REGISTRY);
}

capture *capture_of_catalog(arena *memory, site home, uuid catalog) {
    capture *self = capture_new(memory, home, layout_root(memory, home.url, catalog), OBJECT_ROOT);
    self->owner = catalog;
    return self;
}

/* Turns damage into a fault, and passes any other failure on. */
static status note_damage(capture *self, status result) {
    if (result.reason != REASON_STORE_DAMAGED) {
        return status_wrap(result, "%s", self->url);
    }
    ARENA_PUSH(&self->reading, self->faults.items, self->faults.count,
               arena_printf(&self->reading, "%s: %s", self->url, result.message));
    status_release(result);
    return OK;
}

static status fetch_one(void *context, size_t index) {
    fetched_segment *wanted = ((fetched_segment **)context)[index];
    return site_read(wanted->owner->home,
                     location_join(&wanted->memory, wanted->owner->segments_url, wanted->name),
                     &wanted->memory, &wanted->result);
}

/* A segment that was missed before this version was read is not asked for again: the root still
 * names it, so it was not collected (invariant 8). */
static status fetch_named_by(capture *self, const StoredCheckpoint *list, bool *has_new_miss) {
    SCOPED(arena_release) arena scratch = {0};
    fetched_segment **wanted = NULL;
    size_t count = 0;
    for (size_t i = 0; i < list->n_segments; i++) {
        const segment *each = NULL;
        TRY(segment_new(list->segments[i], &each));
        ARENA_PUSH(&self->reading, self->named.items, self->named.count,
                   arena_hold(&self->reading, each));
        if (tree_get(self->fetched, slice_of_text(each->reference->name)) == NULL) {
            fetched_segment *next =
                arena_hold(&scratch, shared_new(sizeof *next, fetched_segment_destroy));
            next->owner = self;
            next->name = arena_text(&next->memory, each->reference->name);
            ARENA_PUSH(&scratch, wanted, count, next);
        }
    }
    TRY(parallel_for(count, fetch_one, wanted));
    for (size_t i = 0; i < count; i++) {
        tree_put(&self->fetched, slice_of_text(wanted[i]->name), wanted[i]);
        *has_new_miss = *has_new_miss || wanted[i]->result.outcome == READ_MISSING;
    }
    return OK;
}

static status read_checkpoint(capture *self, arena *memory, StoredCheckpoint **out) {
    REQUIRE(self->stored.outcome == READ_FOUND, STORE_DAMAGED, "it is missing");
    framed head;
    TRY(object_header_read(self->stored.bytes, &self->header, &head));
    REQUIRE(self->header.kind == self->kind, STORE_DAMAGED,
            "header at offset 0: it is another kind of object");
    REQUIRE(self->kind == OBJECT_REGISTRY || uuid_equal(self->header.owner, self->owner),
            STORE_DAMAGED, "header at offset 0: it belongs to %s, not to %s",
            uuid_format(self->header.owner).text, uuid_format(self->owner).text);
    self->owner = self->header.owner;
    return status_wrap(PROTO_UNPACK(memory, StoredCheckpoint, PROTO_FROM_STORAGE, head.body, out),
                       "checkpoint at offset %d", OBJECT_HEADER_BYTES);
}

/* Before anything is replayed, so that a collector has the least time to overtake it. */
static status fetch_segments(capture *self, bool *has_new_miss) {
    SCOPED(arena_release) arena scratch = {0};
    StoredCheckpoint *stored = NULL;
    TRY(read_checkpoint(self, &scratch, &stored));
    TRY(fetch_named_by(self, stored, has_new_miss));
    for (size_t i = 0; i < stored->n_segments; i++) {
        const segment *each = self->named.items[i];
        const StoredSegment *body = NULL;
        if (each->reference->content_case == SEGMENT_OF(DIRECTORY)) {
            /* A failure is reported with those of the other segments. */
            SCOPED(status_release)
            status read = segment_read(each, &self->segments, &scratch, &body);
            return failed(read) ? OK : fetch_named_by(self, body->directory, has_new_miss);
        }
    }
    return OK;
}

static bool may_be_torn(const capture *self) {
    store_traits traits = {0};
    status_release(store_traits_of(self->url, &traits));
    return traits.tears_tail;
}

static status open_sound_part(capture *self) {
    SCOPED(root_release) root whole = {0};
    SCOPED(status_release)
    status result =
        root_open(self->stored.bytes, &(root){0}, &self->segments, may_be_torn(self), &whole);
    if (!failed(result)) {
        self->opened = TAKE(whole);
        return OK;
    }
    SCOPED(status_release)
    status shorter = root_open(slice_part(self->stored.bytes, 0, whole.size), &(root){0},
                               &self->segments, false, &self->opened);
    if (failed(shorter)) {
        root_release(&self->opened);
    }
    return TAKE(result);
}

static status examine(capture *self, bool *has_new_miss) {
    TRY(note_damage(self, fetch_segments(self, has_new_miss)));
    if (*has_new_miss) {
        return OK;
    }
    bool may_open = self->faults.count == 0;
    for (size_t i = 0; i < self->named.count; i++) {
        SCOPED(arena_release) arena scratch = {0};
        const segment *each = self->named.items[i];
        status read = segment_read(each, &self->segments, &scratch, &(const StoredSegment *){NULL});
        may_open =
            may_open && (!failed(read) || each->reference->content_case == SEGMENT_OF(KEYS) ||
                         each->reference->content_case == SEGMENT_OF(TABLES));
        TRY(note_damage(self, read));
    }
    return may_open ? note_damage(self, open_sound_part(self)) : OK;
}

/* A restore races the writers from its reading to its write, so this case must be quick. */
static bool follow_appends(capture *self, read_result found, arena *memory) {
    if (!capture_is_open(self) || self->faults.count > 0 ||
        !slice_starts_with(found.bytes, capture_bytes(self))) {
        return false;
    }
    SCOPED(root_release) root longer = root_copy(&self->opened);
    SCOPED(status_release)
    status result = root_extend(&longer, slice_from(found.bytes, longer.size), may_be_torn(self));
    if (failed(result)) {
        return false;
    }
    segment_list named = {0};
    for (size_t i = 0; i < self->named.count; i++) {
        const segment *each = arena_hold(memory, shared_retain(self->named.items[i]));
        ARENA_PUSH(memory, named.items, named.count, each);
    }
    forget_reading(self);
    self->named = named;
    self->header = longer.header;
    self->opened = TAKE(longer);
    return true;
}

status capture_read(capture *self) {
    for (int count = 0; count < READINGS_MAX; count++) {
        SCOPED(arena_release) arena memory = {0};
        read_result found;
        TRY(site_read(self->home, self->url, &memory, &found));
        bool has_followed = follow_appends(self, found, &memory);
        if (!has_followed) {
            forget_reading(self);
        }
        self->reading = TAKE(memory);
        self->stored = found;
        bool has_new_miss = false;
        TRY(has_followed ? OK : examine(self, &has_new_miss));
        if (!has_new_miss) {
            return OK;
        }
    }
    return FAIL(CONTENDED, "%s: its segments were collected before they could be read, %d times",
                self->url, READINGS_MAX);
}

status capture_assemble(const capture *self, const StoredEntry *entry, arena *memory,
                        const relation **out) {
    *out = NULL;
    if (entry->kind_case == STORED_ENTRY__KIND_DROPPED_TABLE) {
        return dropped_version(memory, entry->dropped_table, out);
    }
    const relation_head *head = state_head(capture_state(self), entry->id);
    return head == NULL ? OK : head_read(memory, head, &self->segments, out);
}

static status require_sound(const capture *self) {
    REQUIRE(self->faults.count == 0, STORE_DAMAGED, "%s", self->faults.items[0]);
    const directory *entries = &capture_state(self)->entries;
    for (tree_cursor at = tree_start(entries->by_id); tree_next(&at);) {
        SCOPED(arena_release) arena scratch = {0};
        status result = capture_assemble(self, at.value, &scratch, &(const relation *){NULL});
        if (failed(result)) {
            return status_wrap(result, "%s: %s", self->url,
                               label_of_entry(&scratch, entries, at.value));
        }
    }
    return OK;
}

status capture_read_sound(capture *self) {
    TRY(capture_read(self));
    return require_sound(self);
}

status capture_try_out(capture *self, slice bytes) {
    forget_reading(self);
    self->stored = (read_result){READ_FOUND, .bytes = arena_copy(&self->reading, bytes)};
    bool has_miss = false;
    TRY(examine(self, &has_miss));
    REQUIRE(!has_miss, STORE_DAMAGED, "%s: a segment that was just written is missing", self->url);
    return require_sound(self);
}
