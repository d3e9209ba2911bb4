#include "tests/fuzz/catalog.h"
#include "tests/fuzz/objects.h"

static arena lasting;
static sample_root *samples;
static size_t sample_count;

typedef struct {
    root current;
    buffer bytes;
    shelf *segments;
    StoredRecord *record;
} author;

static void keep_sample(const author *self) {
    sample_root made = {arena_copy(&lasting, buffer_slice(&self->bytes)), root_copy(&self->current),
                        self->segments};
    ARENA_PUSH(&lasting, samples, sample_count, made);
}

static StoredDirectoryChange *add_change(author *self, StoredDirectoryChange__KindCase kind) {
    StoredDirectoryChange *change = PROTO_NEW(&lasting, StoredDirectoryChange);
    change->kind_case = kind;
    PROTO_PUSH(&lasting, self->record, directory, change);
    return change;
}

/* Its kind's message starts empty. */
static StoredEntry *new_entry(uint64_t id, uint64_t parent_id, StoredEntry__KindCase kind) {
    StoredEntry *entry = PROTO_NEW(&lasting, StoredEntry);
    entry->id = id;
    entry->parent_id = parent_id;
    entry->name = parent_id == NO_PARENT ? "" : arena_printf(&lasting, "%" PRIu64, id);
    entry->kind_case = kind;
    entry->catalog = proto_new(
        &lasting,
        protobuf_c_message_descriptor_get_field(&StoredEntry_descriptor, kind)->descriptor);
    return entry;
}

static StoredEntry *put(author *self, uint64_t id, uint64_t parent_id, StoredEntry__KindCase kind) {
    return add_change(self, STORED_DIRECTORY_CHANGE__KIND_PUT)->put =
               new_entry(id, parent_id, kind);
}

static void put_version(author *self, uint64_t id, StoredRelationVersion *version) {
    version->entry_id = id;
    PROTO_PUSH(&lasting, self->record, versions, version);
}

static StoredRelationVersion *whole(const table_metadata *table) {
    return relation_store(&lasting, relation_make(&lasting, "s3://b/t/metadata/1-a", table, false),
                          CODEC_STRUCTURAL);
}

static void put_delta(author *self, uint64_t id, const rig *commit) {
    const char *file = state_head(&self->current.contents.state, id)->metadata_location;
    const relation *base = relation_make(&lasting, file, NULL, false);
    const char *next = relation_next_file(&lasting, "s3://b/t", NULL, file, (uuid){{4}});
    put_version(self, id,
                relation_store_delta(&lasting, base, commit->plan.delta, next, (uuid){{4}}));
}

static void commit(author *self) {
    StoredFrame *frame = PROTO_NEW(&lasting, StoredFrame);
    frame->sequence = self->current.contents.state.position + 1;
    frame->writer_id = frame->sequence % 2;
    frame->time_ms = NOW_MS - 1000;
    StoredRequestOutcome *request = PROTO_NEW(&lasting, StoredRequestOutcome);
    uuid key = uuid_derive((uuid){0}, TREE_KEY(frame->sequence));
    request->key = proto_bytes(arena_copy(&lasting, SLICE_OF(key)));
    if (self->record->n_directory + self->record->n_versions == 0) {
        request->refusal = PROTO_NEW(&lasting, StoredRefusal);
        request->refusal->reason = reason_name(REASON_ALREADY_EXISTS);
    }
    self->record->request = request;
    PROTO_PUSH(&lasting, frame, records, self->record);
    uint64_t position = self->current.contents.ledger.position;
    CHECK_OK(
        contents_apply_record(&self->current.contents, self->record, frame->time_ms, DECODE_NOW));
    root_add_frame(&self->current, frame, proto_pack(&lasting, &frame->base), &self->bytes);
    CHECK_INT(self->current.contents.ledger.position, position + 1);
    self->record = PROTO_NEW(&lasting, StoredRecord);
}

/* Keeps the root as a sample, before and after. */
static void compact_sample(author *self, compaction_depth depth) {
    root next = {0};
    slice bytes;
    keep_sample(self);
    CHECK_OK(compact_root(&lasting, &self->current, buffer_slice(&self->bytes), self->segments,
                          depth, &next, &bytes));
    root_release(&self->current);
    self->current = next;
    self->bytes.size = 0;
    buffer_append(&self->bytes, bytes);
    keep_sample(self);
}

#define KIND(name) STORED_ENTRY__KIND_##name

static void write_catalog(author *self) {
    put(self, 2, 1, KIND(NAMESPACE));
    StoredEntry *table = put(self, 3, 2, KIND(TABLE));
    PROTO_PUSH(&lasting, table->table, locations, "s3://b/t");
    put_version(self, 3, whole(sample_commit(0)->base));
    put(self, 4, 2, KIND(VIEW));
    put_version(self, 4, whole(NULL));
    commit(self);
    put_delta(self, 3, sample_commit(0));
    commit(self);
    commit(self);
    compact_sample(self, COMPACT_AS_DUE);

    StoredEntry *files = put(self, 5, 2, KIND(FILESET));
    PROTO_SET_MAP(&lasting, files->fileset, locations, PROPERTIES(&lasting, {"", "s3://b/f"}));
    put(self, 6, 2, KIND(MODEL));
    put(self, 7, 6, KIND(MODEL_VERSION));
    StoredDroppedTableEntry *dropped = put(self, 8, 2, KIND(DROPPED_TABLE))->dropped_table;
    PROTO_PUSH(&lasting, dropped, path, "t");
    PROTO_PUSH(&lasting, dropped, locations, "s3://b/d");
    dropped->metadata_location = "s3://b/d/metadata/1-a";
    commit(self);
    StoredEntry *own = put(self, CATALOG_ENTRY_ID, NO_PARENT, KIND(CATALOG));
    PROTO_SET_MAP(&lasting, own, properties,
                  PROPERTIES(&lasting, {"growler.root.max-bytes", "1024"}));
    commit(self);
    compact_sample(self, COMPACT_BY_FOLD);

    put_delta(self, 3, sample_commit(1));
    add_change(self, STORED_DIRECTORY_CHANGE__KIND_REMOVE_ID)->remove_id = 4;
    commit(self);
    put(self, 9, 2, KIND(TABLE));
    put_version(self, 9, whole(sample_commit(0)->base));
    commit(self);
    compact_sample(self, COMPACT_AS_DUE);
    put_delta(self, 3, sample_commit(2));
    commit(self);
    keep_sample(self);
    segment_kind kinds[] = {SEGMENT_OF(DIRECTORY), SEGMENT_OF(TABLES), SEGMENT_OF(LOG),
                            SEGMENT_OF(KEYS)};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        CHECK_INT(segments_of_kind(&lasting, self->current.contents.segments, kinds[i]).count, 1);
    }
}

static void write_registry(author *self) {
    static const StoredEntry__KindCase members[] = {KIND(CATALOG_NAME), KIND(USER), KIND(GROUP),
                                                    KIND(ROLE),         KIND(TAG),  KIND(POLICY)};
    put(self, 1, NO_PARENT, KIND(METALAKE))->name = "lake";
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        put(self, 2 + i, 1, members[i]);
    }
    const uuid id = {{1}};
    self->record->directory[1]->put->catalog_name->uuid =
        proto_bytes(arena_copy(&lasting, SLICE_OF(id)));
    put(self, 8, NO_PARENT, KIND(ADMINISTRATOR))->name = "root";
    put(self, 9, NO_PARENT, KIND(API_KEY))->name = "key";
    commit(self);
    compact_sample(self, COMPACT_AS_DUE);
}

static void write_samples(object_kind kind, const StoredEntry *own, void (*write)(author *)) {
    author self = {.segments = shelf_new(&lasting), .record = PROTO_NEW(&lasting, StoredRecord)};
    buffer_append(&self.bytes, root_create(&lasting, kind, (uuid){{1}}, (uuid){{2}}, own));
    CHECK_OK(root_open(buffer_slice(&self.bytes), &(root){0}, NULL, false, &self.current));
    write(&self);
    root_release(&self.current);
    buffer_release(&self.bytes);
}

size_t sample_root_count(void) {
    if (sample_count == 0) {
        write_samples(OBJECT_REGISTRY, NULL, write_registry);
        write_samples(OBJECT_ROOT, new_entry(CATALOG_ENTRY_ID, NO_PARENT, KIND(CATALOG)),
                      write_catalog);
    }
    return sample_count;
}

const sample_root *sample_root_at(size_t index) {
    index %= sample_root_count();
    return &samples[index];
}
