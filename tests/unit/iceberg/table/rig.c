#include "tests/unit/iceberg/table/rig.h"

#include "lib/iceberg/table_texts.h"

static char *swapped(arena *memory, const char *text, char from, char to) {
    char *copy = arena_text(memory, text);
    for (char *at = strchr(copy, from); at != NULL; at = strchr(at, from)) {
        *at = to;
    }
    return copy;
}

static json_t *json_of(arena *memory, const char *text) {
    json_t *json = NULL;
    CHECK_OK(json_parse_value(memory, slice_of_text(swapped(memory, text, '\'', '"')), &json));
    return json;
}

const char *render(arena *memory, const table_metadata *table) {
    SCOPED(buffer_release) buffer json = {0};
    table_metadata_render(table, SNAPSHOTS_ALL, &json);
    return arena_text_from(memory, buffer_slice(&json));
}

const char *rig_member(const rig *self, const char *name) {
    json_t *json = NULL;
    CHECK_OK(json_parse(self->memory, slice_of_text(render(self->memory, self->table)), &json));
    const json_t *value = json_object_get(json, name);
    return value == NULL ? "absent"
                         : swapped(self->memory, json_text_of(self->memory, value), '"', '\'');
}

static slice render_list(arena *memory, const table_metadata *table, int64_t snapshot_id) {
    buffer avro = {0};
    CHECK_OK(table_render_list(table, snapshot_id, &avro));
    return arena_adopt(memory, &avro);
}

static void check_same(arena *memory, const table_metadata *copy, const table_metadata *table) {
    CHECK_TEXT(render(memory, copy), render(memory, table));
    table_inline_list_set lists = table_inline_lists(memory, table, 0);
    CHECK_INT(table_inline_lists(memory, copy, 0).count, lists.count);
    for (size_t i = 0; i < lists.count; i++) {
        int64_t id = lists.items[i].snapshot_id;
        CHECK(slice_equal(render_list(memory, copy, id), render_list(memory, table, id)));
    }
}

static const table_metadata *through_storage(arena *memory, const table_metadata *table,
                                             metadata_codec codec) {
    /* Released on return, so that a sanitizer sees a table that borrows from what was read. */
    SCOPED(arena_release) arena scratch = {0};
    slice bytes = proto_pack(&scratch, &table_metadata_store(&scratch, table, codec)->base);
    StoredFullMetadata *stored = NULL;
    const table_metadata *restored = NULL;
    CHECK_OK(PROTO_UNPACK(&scratch, StoredFullMetadata, PROTO_FROM_STORAGE, bytes, &stored));
    CHECK_OK(table_metadata_restore(&scratch, stored, &restored));
    return arena_hold(memory, shared_retain(restored));
}

/* Each text is made from the one before it, as in a catalog. */
static void check_texts(const table_metadata *base, const table_metadata *replayed,
                        const table_metadata *planned) {
    SCOPED(arena_release) arena scratch = {0};
    table_texts *kept = table_texts_new(SIZE_MAX);
    const table_metadata *versions[] = {base, planned, replayed, base, replayed};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        if (versions[i] != NULL) {
            CHECK_TEXT(arena_text_from(&scratch, table_texts_get(kept, &scratch, versions[i])),
                       render(&scratch, versions[i]));
        }
    }
    table_texts_free(kept);
}

static void check_replay(arena *memory, const rig *self, const table_metadata *base) {
    slice bytes = proto_pack(memory, &self->plan.delta->base);
    StoredMetadataDelta *delta = NULL;
    const table_metadata *replayed = NULL;
    CHECK_OK(PROTO_UNPACK(memory, StoredMetadataDelta, PROTO_FROM_STORAGE, bytes, &delta));
    CHECK_OK(table_replay(memory, base, self->context.previous_file, delta, &replayed));
    check_same(memory, replayed, self->table);
    check_texts(base, replayed, self->table);
}

void rig_check_every_route(const rig *self) {
    SCOPED(arena_release) arena scratch = {0};
    for (metadata_codec codec = CODEC_STRUCTURAL; codec <= CODEC_GZIP; codec++) {
        check_same(&scratch, through_storage(&scratch, self->table, codec), self->table);
        if (self->plan.delta != NULL) {
            check_replay(&scratch, self, self->base);
            check_replay(&scratch, self, through_storage(&scratch, self->base, codec));
        }
    }
}

rig rig_of_table(arena *memory, const table_metadata *table) {
    return (rig){memory, table,
                 .context = {.now_ms = 1000000,
                             .seed = {{1}},
                             .default_location = "s3://b/t",
                             .inline_lists = true}};
}

rig rig_create(arena *memory, const char *request) {
    rig self = rig_of_table(memory, NULL);
    ApiTableDefinition *definition = NULL;
    CHECK_OK(table_definition_from_json(memory, json_of(memory, request), &definition));
    CHECK_OK(table_create(memory, definition, &self.context, &self.table));
    rig_check_every_route(&self);
    return self;
}

rig rig_of_format(arena *memory, int format_version) {
    return rig_create(memory,
                      arena_printf(memory, "{'schema':%s,'properties':{'format-version':'%d'}}",
                                   SCHEMA(ID_COLUMN), format_version));
}

status rig_apply(rig *self, ApiTableUpdate *const *updates, size_t count) {
    table_context *context = &self->context;
    context->previous_file =
        arena_printf(self->memory, "s3://b/t/metadata/%05d-%s.metadata.json",
                     (int)(context->now_ms % 1000), uuid_format(context->seed).text);
    context->previous_file_exists = true;
    context->now_ms++;
    context->seed = uuid_derive(context->seed, slice_of_text("next"));
    self->base = self->table;
    const char *before = render(self->memory, self->base);
    status result = table_update(self->memory, self->base, updates, count, context, &self->plan);
    CHECK_TEXT(render(self->memory, self->base), before);
    TRY(result);
    self->table = self->plan.next;
    rig_check_every_route(self);
    return OK;
}

status rig_commit(rig *self, const char *updates) {
    json_t *list = json_of(self->memory, arena_printf(self->memory, "[%s]", updates));
    ApiTableUpdate **parsed = ARENA_ARRAY(self->memory, ApiTableUpdate *, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        TRY(table_update_from_json(self->memory, json_array_get(list, i), &parsed[i]));
    }
    return rig_apply(self, parsed, json_array_size(list));
}

ApiTableUpdate *rig_manifest_update(arena *memory, const char *path) {
    ApiManifestFile *file = PROTO_NEW(memory, ApiManifestFile);
    file->manifest_path = path;
    file->manifest_length = 4000;
#define SET_COUNT(field, FIELD, count) \
    file->field = (count),             \
    file->optional_##field##_case = API_MANIFEST_FILE__OPTIONAL_##FIELD##_##FIELD
    SET_COUNT(added_files_count, ADDED_FILES_COUNT, 1);
    SET_COUNT(existing_files_count, EXISTING_FILES_COUNT, 0);
    SET_COUNT(deleted_files_count, DELETED_FILES_COUNT, 0);
    SET_COUNT(added_rows_count, ADDED_ROWS_COUNT, 50);
    SET_COUNT(existing_rows_count, EXISTING_ROWS_COUNT, 0);
    SET_COUNT(deleted_rows_count, DELETED_ROWS_COUNT, 0);
    ApiTableUpdate *update = PROTO_NEW(memory, ApiTableUpdate);
    update->update_case = API_TABLE_UPDATE__UPDATE_COMMIT_MANIFESTS;
    update->commit_manifests = PROTO_NEW(memory, ApiCommitManifests);
    update->commit_manifests->branch = "appended";
    PROTO_PUSH(memory, update->commit_manifests, added, file);
    return update;
}

void rig_append_manifest(rig *self, const char *path) {
    ApiTableUpdate *update = rig_manifest_update(self->memory, path);
    CHECK_OK(rig_apply(self, &update, 1));
}
