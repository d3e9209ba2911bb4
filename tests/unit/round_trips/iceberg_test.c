/* The rig also checks that each commit comes out the same planned, replayed and restored. */
#include "lib/iceberg/view.h"
#include "tests/unit/iceberg/table/rig.h"
#include "tests/unit/round_trips/generate.h"

static ApiTableMetadata *describe(const rig *self, const table_metadata *table) {
    return table_metadata_describe(self->memory, table, SNAPSHOTS_ALL);
}

/* As a reader of its metadata.json has it. */
static ApiTableMetadata *through_file(const rig *self) {
    const char *json = render(self->memory, self->table);
    const table_metadata *read = NULL;
    CHECK_OK(table_metadata_parse(self->memory, slice_of_text(json), &read));
    CHECK_TEXT(render(self->memory, read), json);
    return describe(self, read);
}

static void add_column(generator *from, ApiSchema *schema, int32_t parent_id, const char *name,
                       int depth) {
    static const char *const types[] = {"boolean", "int",      "long",           "double",
                                        "date",    "string",   "timestamptz",    "uuid",
                                        "binary",  "fixed[7]", "decimal(38, 10)"};
    static const char *const nested[] = {"struct", "list", "map"};
    ApiSchemaField *field = PROTO_NEW(from->memory, ApiSchemaField);
    PROTO_PUSH(from->memory, schema, fields, field);
    field->id = (int32_t)schema->n_fields;
    field->parent_id = parent_id;
    field->name = name;
    field->required = any_below(from, 2) || (name != NULL && text_equal(name, "key"));
    field->type = depth < 3 && any_below(from, 3) == 0 ? ANY_OF(from, nested) : ANY_OF(from, types);
    if (name == NULL) {
        /* The suffix keeps names apart, also when they are joined by dots. */
        field->name = arena_printf(from->memory, "%s#%d", any_text(from), field->id);
        field->doc = any_text(from);
    }
    if (text_equal(field->type, "list")) {
        add_column(from, schema, field->id, "element", depth + 1);
    } else if (text_equal(field->type, "map")) {
        add_column(from, schema, field->id, "key", depth + 1);
        add_column(from, schema, field->id, "value", depth + 1);
    } else if (text_equal(field->type, "struct")) {
        for (size_t left = 1 + any_below(from, 3); left > 0; left--) {
            add_column(from, schema, field->id, NULL, depth + 1);
        }
    }
}

static ApiSchema *any_schema(generator *from) {
    ApiSchema *schema = PROTO_NEW(from->memory, ApiSchema);
    for (size_t left = 1 + any_below(from, 5); left > 0; left--) {
        add_column(from, schema, 0, NULL, 0);
    }
    return schema;
}

/* But for ids, which a new table or view assigns afresh. */
static void check_columns(const ApiSchema *read, const ApiSchema *given) {
    CHECK_INT(read->n_fields, given->n_fields);
    for (size_t i = 0; i < given->n_fields; i++) {
        CHECK_TEXT(read->fields[i]->name, given->fields[i]->name);
        CHECK_TEXT(read->fields[i]->type, given->fields[i]->type);
        CHECK_TEXT(read->fields[i]->doc, given->fields[i]->doc);
        CHECK_INT(read->fields[i]->required, given->fields[i]->required);
    }
}

PROPERTY(tables_of_any_schema, 100) {
    rig self = rig_of_table(from->memory, NULL);
    ApiTableDefinition *wanted = PROTO_NEW(from->memory, ApiTableDefinition);
    properties given = any_properties(from);
    wanted->schema = any_schema(from);
    PROTO_SET_MAP(from->memory, wanted, properties, given);
    CHECK_OK(table_create(from->memory, wanted, &self.context, &self.table));
    rig_check_every_route(&self);
    check_columns(through_file(&self)->schemas[0], wanted->schema);
    for (size_t i = 0; i < given.count; i++) {
        CHECK_TEXT(table_metadata_property(self.table, given.items[i].key), given.items[i].value);
    }
}

/* The stored form predicts totals from the parent's, so some here add up and some don't. */
static properties any_summary(generator *from, int64_t *total) {
    static const char *const keys[] = {"total-data-files", "added-data-files", "deleted-records",
                                       "total-files-size", "spark.app.id",     "engine-name"};
    int64_t added = (int64_t)any_below(from, 1000);
    *total += added;
    properties summary =
        PROPERTIES(from->memory, {"added-records", arena_printf(from->memory, "%" PRId64, added)},
                   {"total-records", arena_printf(from->memory, "%" PRId64, *total)});
    for (size_t left = any_below(from, 5); left > 0; left--) {
        const char *key = any_below(from, 6) == 0 ? "total-records" : ANY_OF(from, keys);
        const char *value = any_below(from, 4) == 0
                                ? any_text(from)
                                : arena_printf(from->memory, "%" PRId64, any_number(from));
        summary = properties_merge(from->memory, summary, PROPERTIES(from->memory, {key, value}));
    }
    return properties_merge(from->memory, summary, any_properties(from));
}

PROPERTY(snapshots_with_any_summary, 40) {
    rig self = rig_of_format(from->memory, 2);
    int64_t total = 0;
    int64_t parent_id = 0;
    for (size_t i = 0; i < 6; i++) {
        ApiSnapshot *given = PROTO_NEW(from->memory, ApiSnapshot);
        given->snapshot_id = (int64_t)(random_next(&from->random) | 1);
        given->parent_case = i > 0 ? API_SNAPSHOT__PARENT_PARENT_SNAPSHOT_ID : 0;
        given->parent_snapshot_id = parent_id;
        given->sequence_number = (int64_t)((i * 1000) + 1 + any_below(from, 999));
        given->timestamp_ms = (int64_t)any_below(from, 1000000);
        given->operation = any_below(from, 2) ? "append" : "overwrite";
        given->manifest_list = arena_printf(from->memory, "s3://b/t/metadata/snap-%" PRId64 "%s",
                                            given->snapshot_id, any_text(from));
        PROTO_SET_MAP(from->memory, given, summary, any_summary(from, &total));
        ApiTableUpdate *update = PROTO_NEW(from->memory, ApiTableUpdate);
        update->update_case = API_TABLE_UPDATE__UPDATE_ADD_SNAPSHOT;
        update->add_snapshot = given;
        CHECK_OK(rig_apply(&self, &update, 1));
        CHECK(proto_equal(&through_file(&self)->snapshots[i]->base, &given->base));
        parent_id = given->snapshot_id;
    }
}

/* A new manifest of an unpartitioned table, which inherits what a commit assigns. */
static ApiManifestFile *any_entry(generator *from, size_t serial) {
    const char *path = arena_printf(
        from->memory, "%s%s-m%zu.avro", any_below(from, 4) ? "s3://b/t/metadata/" : "/other/",
        any_below(from, 4) ? uuid_format((uuid){{(uint8_t)any_below(from, 2)}}).text : "é", serial);
    ApiManifestFile *entry = rig_manifest_update(from->memory, path)->commit_manifests->added[0];
    entry->manifest_length = (any_number(from) & INT64_MAX) | 1;
    entry->added_files_count = (int32_t)(any_number(from) & INT32_MAX) | 1;
    entry->content = API_MANIFEST_CONTENT__MANIFEST_CONTENT_DATA;
    entry->added_rows_count = any_number(from) & UINT32_MAX;
    return entry;
}

PROPERTY(inline_lists_with_any_entries, 40) {
    rig self = rig_of_format(from->memory, 1 + (int)any_below(from, 3));
    for (size_t i = 0; i < 5; i++) {
        ApiTableUpdate *update = rig_manifest_update(from->memory, "");
        const ApiManifestFile *given = update->commit_manifests->added[0] = any_entry(from, i);
        CHECK_OK(rig_apply(&self, &update, 1));
        SCOPED(buffer_release) buffer file = {0};
        manifest_list read = {0};
        CHECK_OK(
            table_render_list(self.table, through_file(&self)->snapshots[i]->snapshot_id, &file));
        CHECK_OK(manifest_list_read(from->memory, buffer_slice(&file), &read));
        CHECK_INT(read.count, i + 1);
        const ApiManifestFile *found = read.items[0];
        for (size_t j = 1; j <= i && !text_equal(found->manifest_path, given->manifest_path); j++) {
            found = read.items[j];
        }
        CHECK_TEXT(found->manifest_path, given->manifest_path);
        CHECK_INT(found->manifest_length, given->manifest_length);
        CHECK_INT(found->added_files_count, given->added_files_count);
        CHECK_INT(found->added_rows_count, given->added_rows_count);
    }
}

PROPERTY(manifest_lists_with_any_summaries, 200) {
    const manifest_list_snapshot snapshot = {2 + (int32_t)any_below(from, 2), any_number(from),
                                             .sequence_number = any_number(from) & INT64_MAX};
    manifest_list given = {0};
    for (size_t left = any_below(from, 5); left > 0; left--) {
        ApiManifestFile *entry = any_entry(from, left);
        entry->partition_spec_id = (int32_t)any_number(from);
        entry->partitions = ANY_MESSAGE(from, ApiManifestFile)->partitions;
        ARENA_PUSH(from->memory, given.items, given.count, entry);
    }
    SCOPED(buffer_release) buffer file = {0};
    manifest_list read = {0};
    CHECK_OK(manifest_list_inherit(from->memory, given, &snapshot, &given, &(int64_t){0}));
    CHECK_OK(manifest_list_write(given, &snapshot, (uuid){{3}}, &file));
    CHECK_OK(manifest_list_read(from->memory, buffer_slice(&file), &read));
    CHECK_INT(read.count, given.count);
    for (size_t i = 0; i < given.count; i++) {
        CHECK(proto_equal(&read.items[i]->base, &given.items[i]->base));
    }
}

PROPERTY(views_of_any_schema_and_query, 100) {
    ApiViewDefinition *wanted = PROTO_NEW(from->memory, ApiViewDefinition);
    ApiViewRepresentation *query = PROTO_NEW(from->memory, ApiViewRepresentation);
    query->type = "sql";
    query->dialect = "spark";
    query->sql = arena_printf(from->memory, "SELECT %s", any_text(from));
    wanted->schema = any_schema(from);
    wanted->version = PROTO_NEW(from->memory, ApiViewVersion);
    PROTO_PUSH(from->memory, wanted->version, representations, query);
    PROTO_PUSH(from->memory, wanted->version, default_namespace, any_text(from));
    PROTO_SET_MAP(from->memory, wanted->version, summary, any_properties(from));
    PROTO_SET_MAP(from->memory, wanted, properties, any_properties(from));
    const ApiViewMetadata *view = NULL;
    const ApiViewMetadata *read = NULL;
    SCOPED(buffer_release) buffer file = {0};
    CHECK_OK(view_create(from->memory, wanted, &(view_context){1000, {{1}}, "s3://b/v"}, &view));
    view_metadata_render(view, &file);
    CHECK_OK(view_metadata_parse(from->memory, buffer_slice(&file), &read));
    CHECK(proto_equal(&read->base, &view->base));
    check_columns(read->schemas[0], wanted->schema);
    CHECK_TEXT(read->versions[0]->representations[0]->sql, query->sql);
}
