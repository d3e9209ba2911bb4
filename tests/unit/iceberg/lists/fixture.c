#include "tests/unit/iceberg/lists/fixture.h"

static const slice *find_file(const fixture *on, const char *path) {
    for (size_t i = 0; i < on->file_count; i++) {
        if (text_equal(on->files[i].path, path)) {
            return &on->files[i].avro;
        }
    }
    return NULL;
}

static status read_list(void *context, UNUSED arena *memory, const char *path, slice *avro) {
    fixture *on = context;
    const slice *found = find_file(on, path);
    REQUIRE(found != NULL, FILE_NOT_FOUND, "there is no %s", path);
    on->reads++;
    *avro = *found;
    return OK;
}

/* The same on every run. */
static uuid next_uuid(fixture *on) {
    on->context.seed = uuid_derive(on->context.seed, slice_of_text("next"));
    return on->context.seed;
}

fixture *new_table(arena *memory, int format_version) {
    ApiTableDefinition *wanted = PROTO_NEW(memory, ApiTableDefinition);
    ApiSchemaField *column = PROTO_NEW(memory, ApiSchemaField);
    column->id = 1;
    column->name = "kind";
    column->type = "string";
    wanted->schema = PROTO_NEW(memory, ApiSchema);
    PROTO_PUSH(memory, wanted->schema, fields, column);
    ApiPartitionField *level = PROTO_NEW(memory, ApiPartitionField);
    level->source_id = 1;
    level->name = "kind";
    level->transform = "identity";
    wanted->partition_spec = PROTO_NEW(memory, ApiPartitionSpec);
    PROTO_PUSH(memory, wanted->partition_spec, fields, level);
    PROTO_SET_MAP(
        memory, wanted, properties,
        PROPERTIES(memory, {"format-version", arena_printf(memory, "%d", format_version)}));

    fixture *on = ARENA_NEW(memory, fixture);
    on->memory = memory;
    on->context = (table_context){.now_ms = 1800000000000,
                                  .default_location = "s3://bucket/db/events",
                                  .inline_lists = true,
                                  .read_list = read_list,
                                  .read_list_context = on};
    CHECK_OK(table_create(memory, wanted, &on->context, &on->table));
    on->replica = restored(on, CODEC_STRUCTURAL);
    return on;
}

static slice rendered(arena *memory, const table_metadata *table) {
    SCOPED(buffer_release) buffer json = {0};
    table_metadata_render(table, SNAPSHOTS_ALL, &json);
    return arena_adopt(memory, &json);
}

static slice rendered_list(arena *memory, const table_metadata *table, int64_t snapshot_id) {
    SCOPED(buffer_release) buffer avro = {0};
    CHECK_OK(table_render_list(table, snapshot_id, &avro));
    return arena_adopt(memory, &avro);
}

void check_same_table(const table_metadata *left, const table_metadata *right) {
    SCOPED(arena_release) arena scratch = {0};
    CHECK(slice_equal(rendered(&scratch, left), rendered(&scratch, right)));
    CHECK(proto_equal(&table_metadata_store(&scratch, left, CODEC_STRUCTURAL)->base,
                      &table_metadata_store(&scratch, right, CODEC_STRUCTURAL)->base));
    table_inline_list_set lists = table_inline_lists(&scratch, left, 0);
    CHECK_INT(table_inline_lists(&scratch, right, 0).count, lists.count);
    for (size_t i = 0; i < lists.count; i++) {
        int64_t id = lists.items[i].snapshot_id;
        CHECK(table_has_list(right, lists.items[i].serial, lists.items[i].path));
        CHECK(slice_equal(rendered_list(&scratch, left, id), rendered_list(&scratch, right, id)));
    }
}

status try_commit(fixture *on, ApiTableUpdate *update) {
    arena *memory = on->memory;
    on->context.now_ms += next_uuid(on).bytes[0] % 3;
    table_plan plan;
    TRY(table_update(memory, on->table, &update, 1, &on->context, &plan));
    if (plan.delta == NULL) {
        return OK;
    }
    for (size_t i = 0; i < plan.list_file_count; i++) {
        ARENA_PUSH(memory, on->files, on->file_count, plan.list_files[i]);
    }
    on->previous = on->table;
    on->table = plan.next;
    on->stored = proto_pack(memory, &plan.delta->base);
    StoredMetadataDelta *delta = NULL;
    CHECK_OK(PROTO_UNPACK(memory, StoredMetadataDelta, PROTO_FROM_STORAGE, on->stored, &delta));
    CHECK_OK(table_replay(memory, on->replica, NULL, delta, &on->replica));
    check_same_table(on->table, on->replica);
    return OK;
}

status try_manifests(fixture *on, ApiCommitManifests *change) {
    return try_commit(on, UPDATE(on->memory, COMMIT_MANIFESTS, .commit_manifests = change));
}

ApiManifestFile *new_entry(fixture *on, int64_t rows) {
    ApiManifestFile *entry = PROTO_NEW(on->memory, ApiManifestFile);
    entry->manifest_path =
        arena_printf(on->memory, FOLDER "%s-m0.avro", uuid_format(next_uuid(on)).text);
    entry->manifest_length = 7000;
    SET(entry, added_files_count, ADDED_FILES_COUNT, 1);
    SET(entry, existing_files_count, EXISTING_FILES_COUNT, 0);
    SET(entry, deleted_files_count, DELETED_FILES_COUNT, 0);
    SET(entry, added_rows_count, ADDED_ROWS_COUNT, rows);
    SET(entry, existing_rows_count, EXISTING_ROWS_COUNT, 0);
    SET(entry, deleted_rows_count, DELETED_ROWS_COUNT, 0);
    return entry;
}

ApiCommitManifests *adding(fixture *on, ApiManifestFile *entry) {
    ApiCommitManifests *change = PROTO_NEW(on->memory, ApiCommitManifests);
    PROTO_PUSH(on->memory, change, added, entry);
    return change;
}

const ApiSnapshot *append(fixture *on, ApiManifestFile *entry) {
    CHECK_OK(try_manifests(on, adding(on, entry)));
    return newest(on);
}

void remove_snapshot(fixture *on, int64_t id) {
    ApiRemoveSnapshots *removal = PROTO_NEW(on->memory, ApiRemoveSnapshots);
    PROTO_PUSH(on->memory, removal, snapshot_ids, id);
    CHECK_OK(try_commit(on, UPDATE(on->memory, REMOVE_SNAPSHOTS, .remove_snapshots = removal)));
}

const ApiTableMetadata *described(fixture *on) {
    return table_metadata_describe(on->memory, on->table, SNAPSHOTS_ALL);
}

const ApiSnapshot *newest(fixture *on) {
    const ApiTableMetadata *all = described(on);
    CHECK(all->n_snapshots > 0);
    return all->snapshots[all->n_snapshots - 1];
}

const char *summary_value(fixture *on, const ApiSnapshot *of, const char *key) {
    return properties_get(PROTO_MAP(on->memory, of, summary), key);
}

slice list_bytes(fixture *on, const ApiSnapshot *of) {
    if (table_inline_entries(on->memory, on->table, of->snapshot_id, &(manifest_list){0})) {
        return rendered_list(on->memory, on->table, of->snapshot_id);
    }
    const slice *found = find_file(on, of->manifest_list);
    CHECK(found != NULL);
    return *found;
}

manifest_list listed(fixture *on, const ApiSnapshot *of) {
    manifest_list entries = {0};
    CHECK_OK(manifest_list_read(on->memory, list_bytes(on, of), &entries));
    return entries;
}

void write_lists(fixture *on) {
    table_inline_list_set lists =
        table_inline_lists(on->memory, on->table, on->context.lists_written_through);
    for (size_t i = 0; i < lists.count; i++) {
        table_list_file file = {lists.items[i].path,
                                rendered_list(on->memory, on->table, lists.items[i].snapshot_id)};
        ARENA_PUSH(on->memory, on->files, on->file_count, file);
        on->context.lists_written_through = lists.items[i].serial;
    }
}

const table_metadata *restored(fixture *on, metadata_codec codec) {
    slice bytes = proto_pack(on->memory, &table_metadata_store(on->memory, on->table, codec)->base);
    StoredFullMetadata *stored = NULL;
    const table_metadata *table = NULL;
    CHECK_OK(PROTO_UNPACK(on->memory, StoredFullMetadata, PROTO_FROM_STORAGE, bytes, &stored));
    CHECK_OK(table_metadata_restore(on->memory, stored, &table));
    return table;
}
