#include "lib/state/head.h"

#include <stdlib.h>

#include "lib/proto/proto.h"

#define METADATA_IS(kind) STORED_RELATION_VERSION__INLINE_METADATA_##kind

/* A shared block: an encoded RelationVersion. */
typedef struct {
    size_t size;
    uint8_t bytes[];
} waiting_version;

/* A shared block. */
typedef struct first_load {
    const relation *version;
    tree applied; /* The `waiting` that it includes. */
} first_load;

static void first_load_destroy(void *block) {
    shared_release(((first_load *)block)->version);
    tree_release(&((first_load *)block)->applied);
}

static relation_head *earliest_of(const relation_head *head) {
    return (relation_head *)(head->earliest != NULL ? head->earliest : head);
}

/* NULL unless there is one that this head goes on from. */
static const first_load *first_load_for(const relation_head *head) {
    const first_load *first = atomic_load(&earliest_of(head)->first_load);
    bool leads_here =
        first != NULL &&
        (first->applied.count == 0 ||
         tree_get(head->waiting, TREE_KEY(first->applied.count - 1)) == tree_last(first->applied));
    return leads_here ? first : NULL;
}

static void head_destroy(void *block) {
    relation_head *head = block;
    shared_release(head->home);
    tree_release(&head->waiting);
    shared_release(atomic_load(&head->loaded));
    shared_release(head->earliest);
    shared_release(atomic_load(&head->first_load));
}

static relation_head *unloaded_head(const StoredRelationVersion *version, const char *file) {
    size_t size = strlen(file) + 1;
    relation_head *head = shared_new(sizeof *head + size, head_destroy);
    head->entry_id = version->entry_id;
    head->metadata_location = memcpy(head + 1, file, size);
    head->is_inline = true;
    head->files_deferred = version->files_deferred;
    return head;
}

const relation_head *head_of(uint64_t entry_id, const relation *version) {
    relation_head *head = shared_new(sizeof *head, head_destroy);
    head->entry_id = entry_id;
    head->metadata_location = version->metadata_location;
    head->is_inline = version->metadata != NULL;
    head->files_deferred = version->files_deferred;
    atomic_init(&head->loaded, shared_retain(version));
    return head;
}

const relation_head *head_at_rest(const StoredRelationVersion *outline, const segment *home,
                                  const relation_head *known) {
    /* One that is loaded is not used again, or its table would stay in memory for good. */
    if (known != NULL && known->home == home && head_is_at_rest(known) &&
        atomic_load(&known->loaded) == NULL && known->files_deferred == outline->files_deferred &&
        text_equal(known->metadata_location, outline->metadata_location)) {
        return shared_retain(known);
    }
    relation_head *head = unloaded_head(outline, outline->metadata_location);
    head->home = shared_retain(home);
    return head;
}

static void add_waiting(relation_head *head, const StoredRelationVersion *version) {
    size_t size = protobuf_c_message_get_packed_size(&version->base);
    SCOPED(shared_release) waiting_version *packed = shared_new(sizeof *packed + size, NULL);
    packed->size = protobuf_c_message_pack(&version->base, packed->bytes);
    tree_put(&head->waiting, TREE_KEY(head->waiting.count), packed);
}

status head_advance(const relation_head *previous, const StoredRelationVersion *version,
                    decoding_time when, const relation_head **out) {
    SCOPED(arena_release) arena scratch = {0};
    const relation *base = previous == NULL ? NULL : head_loaded(previous);
    if (previous != NULL && base == NULL && first_load_for(previous) != NULL) {
        TRY(head_read(&scratch, previous, NULL, &base));
    }
    bool lacks_base =
        version->inline_metadata_case == METADATA_IS(DELTA) && previous != NULL && base == NULL;
    if (!lacks_base && (when == DECODE_NOW || version->inline_metadata_case != METADATA_IS(FULL))) {
        const relation *next = NULL;
        TRY(relation_replay(&scratch, base, version, &next));
        *out = head_of(version->entry_id, next);
        return OK;
    }
    const char *file = NULL;
    TRY(relation_file_of(&scratch, lacks_base ? previous->metadata_location : NULL, version,
                         &file));
    relation_head *head = unloaded_head(version, file);
    if (lacks_base) {
        head->home = shared_retain(previous->home);
        head->waiting = tree_copy(previous->waiting);
        head->earliest = shared_retain(earliest_of(previous));
    }
    add_waiting(head, version);
    *out = head;
    return OK;
}

bool head_is_at_rest(const relation_head *head) {
    return head->home != NULL && head->waiting.count == 0;
}

const relation *head_loaded(const relation_head *head) {
    if (!atomic_load(&head->was_used)) {
        atomic_store(&((relation_head *)head)->was_used, true);
    }
    return atomic_load(&head->loaded);
}

static void head_share(const relation_head *head, const relation *loaded) {
    const relation *none = NULL;
    if (!atomic_compare_exchange_strong(&((relation_head *)head)->loaded, &none,
                                        shared_retain(loaded))) {
        shared_release(loaded);
    }
}

void head_inherit(const relation_head *head, const relation_head *older) {
    const relation *loaded = atomic_load(&older->loaded);
    if (loaded != NULL && (!head_is_at_rest(older) || atomic_load(&older->was_used))) {
        head_share(head, loaded);
    }
}

static int compare_with_table(const void *id, const void *table) {
    uint64_t wanted = *(const uint64_t *)id;
    uint64_t found = (*(StoredPackedTable *const *)table)->entry_id;
    return (wanted > found) - (wanted < found);
}

static status read_from_home(const relation_head *head, const segment *home,
                             const segment_store *store, slice *out) {
    TRY(segments_keep((segment_list){&home, 1}, store));
    const StoredSegment *body = segment_kept(home);
    StoredPackedTable *const *found = bsearch(&head->entry_id, body->tables, body->n_tables,
                                              sizeof(StoredPackedTable *), compare_with_table);
    REQUIRE(found != NULL, STORE_DAMAGED, "segment %s lacks entry %" PRIu64, home->reference->name,
            head->entry_id);
    *out = slice_of_proto((*found)->version);
    return OK;
}

/* `current` is a reference of the caller's own, or NULL. */
static status replay_packed(slice packed, const relation **current) {
    SCOPED(arena_release) arena scratch = {0};
    StoredRelationVersion *version = NULL;
    const relation *next = NULL;
    TRY(PROTO_UNPACK(&scratch, StoredRelationVersion, PROTO_FROM_STORAGE, packed, &version));
    TRY(relation_replay(&scratch, *current, version, &next));
    SHARED_REPLACE(*current, shared_retain(next));
    return OK;
}

static status assemble(const relation_head *head, const segment *home, const segment_store *store,
                       const relation **current) {
    const first_load *first = first_load_for(head);
    if (first != NULL) {
        *current = shared_retain(first->version);
    } else if (home != NULL) {
        slice packed;
        TRY(read_from_home(head, home, store, &packed));
        TRY(status_wrap(replay_packed(packed, current), "segment %s", home->reference->name));
    }
    for (tree_cursor at =
             tree_seek(head->waiting, TREE_KEY(first == NULL ? 0 : first->applied.count));
         tree_next(&at);) {
        const waiting_version *packed = at.value;
        TRY(replay_packed((slice){packed->bytes, packed->size}, current));
    }
    REQUIRE(*current != NULL && (*current)->metadata != NULL &&
                text_equal((*current)->metadata_location, head->metadata_location),
            STORE_DAMAGED, "its metadata is not that of %s", head->metadata_location);
    return OK;
}

static status read_version(arena *memory, const relation_head *head, const segment *home,
                           const segment_store *store, const relation **out) {
    SCOPED(shared_release) const relation *version = shared_retain(atomic_load(&head->loaded));
    if (version == NULL) {
        TRY(status_wrap(assemble(head, home, store, &version), "entry %" PRIu64, head->entry_id));
    }
    *out = arena_hold(memory, TAKE(version));
    return OK;
}

status head_read(arena *memory, const relation_head *head, const segment_store *store,
                 const relation **out) {
    return read_version(memory, head, head->home, store, out);
}

status head_load(const relation_head *head, const segment_store *store, const relation **out) {
    if (head_loaded(head) == NULL) {
        SCOPED(arena_release) arena scratch = {0};
        TRY(head_read(&scratch, head, store, out));
        head_share(head, *out);
        first_load *made = shared_new(sizeof *made, first_load_destroy);
        *made = (first_load){shared_retain(*out), tree_copy(head->waiting)};
        const first_load *none = NULL;
        if (!atomic_compare_exchange_strong(&earliest_of(head)->first_load, &none, made)) {
            shared_release(made);
        }
    }
    *out = head_loaded(head);
    return OK;
}

static status store_version(arena *memory, const relation_head *head, const segment *home,
                            const segment_store *store, metadata_codec codec,
                            StoredRelationVersion **out) {
    const relation *version = NULL;
    TRY(read_version(memory, head, home, store, &version));
    *out = relation_store(memory, version, codec);
    (*out)->entry_id = head->entry_id;
    return OK;
}

status head_store(arena *memory, const relation_head *head, const segment_store *store,
                  metadata_codec codec, StoredRelationVersion **out) {
    return store_version(memory, head, head->home, store, codec, out);
}

status head_pack(arena *memory, const relation_head *head, const segment *home,
                 const segment_store *store, metadata_codec codec, slice *out) {
    if (head_is_at_rest(head)) {
        return read_from_home(head, home, store, out);
    }
    SCOPED(arena_release) arena scratch = {0};
    StoredRelationVersion *version = NULL;
    TRY(store_version(&scratch, head, home, store, codec, &version));
    *out = proto_pack(memory, &version->base);
    /* Nobody else decodes it before the records that it replaces are gone. */
    SCOPED(shared_release) const relation *decoded = NULL;
    return status_as(REASON_INTERNAL,
                     status_wrap(replay_packed(*out, &decoded),
                                 "entry %" PRIu64 " cannot be read back", head->entry_id));
}

StoredRelationVersion *head_outline(arena *memory, const relation_head *head) {
    StoredRelationVersion *version = PROTO_NEW(memory, StoredRelationVersion);
    version->entry_id = head->entry_id;
    version->file_case = STORED_RELATION_VERSION__FILE_METADATA_LOCATION;
    version->metadata_location = head->metadata_location;
    version->files_deferred = head->files_deferred;
    if (head->is_inline) {
        version->inline_metadata_case = METADATA_IS(IN_TABLE_SEGMENT);
        version->in_table_segment = true;
    }
    return version;
}
