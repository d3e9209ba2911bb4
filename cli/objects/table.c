/* `growler table`. */
#include "cli/objects/columns.h"
#include "cli/usage.h"

DEFINE_LISTER(list_names, ListTables)

static status get(invocation *self, const ApiObjectName *name, ApiGetTableRequest *in,
                  ApiTable **out) {
    ApiGetTableResponse *reply = NULL;
    in->catalog = name_catalog(self, name);
    in->table = name_identifier(self->memory, name);
    TRY(CALL(self, GetTable, in, &reply));
    REQUIRE(reply->table != NULL && reply->table->metadata != NULL, INTERNAL,
            "the reply holds no table");
    *out = reply->table;
    return OK;
}

static status fetch(invocation *self, const ApiObjectName *name, ApiChangeResult *out) {
    ApiGetTableRequest in = API_GET_TABLE_REQUEST__INIT;
    in.referenced_snapshots_only = true;
    /* Whoever asks about one table may go on to open the file that is named. */
    in.ensure_files = !options_of(self)->wants_details;
    return get(self, name, &in, &out->table);
}

static status current_schema(const ApiTableMetadata *table, const ApiSchema **out) {
    return columns_find_schema(table->schemas, table->n_schemas, table->current_schema_id, out);
}

/* As text, because many readers of JSON round a number of 64 bits. */
static json_t *id_to_json(bool is_present, int64_t id) {
    return is_present ? json_sprintf("%" PRId64, id) : json_null();
}

static json_t *count_to_json(properties summary, const char *key) {
    const char *text = properties_get(summary, key);
    int64_t count = 0;
    return text != NULL && text_to_int64(text, &count) && count >= 0 ? json_integer(count)
                                                                     : json_null();
}

static json_t *with_totals(json_t *object, properties summary) {
    return with_members(object,
                        json_pack("{so so so}", "records", count_to_json(summary, "total-records"),
                                  "data_files", count_to_json(summary, "total-data-files"),
                                  "size_bytes", count_to_json(summary, "total-files-size")));
}

static properties current_summary(arena *memory, const ApiTableMetadata *table) {
    for (size_t i = 0; table->current_snapshot_case != 0 && i < table->n_snapshots; i++) {
        if (table->snapshots[i]->snapshot_id == table->current_snapshot_id) {
            return PROTO_MAP(memory, table->snapshots[i], summary);
        }
    }
    return (properties){0};
}

static json_t *partitioning_to_json(arena *memory, const ApiTableMetadata *table,
                                    const schema_index *index) {
    json_t *all = json_array();
    for (size_t i = 0; i < table->n_partition_specs; i++) {
        const ApiPartitionSpec *spec = table->partition_specs[i];
        for (size_t j = 0; spec->spec_id == table->default_spec_id && j < spec->n_fields; j++) {
            const ApiPartitionField *field = spec->fields[j];
            json_array_append_new(all, json_string(columns_spell_transform(
                                           memory, index, field->source_id, field->transform)));
        }
    }
    return all;
}

static json_t *order_to_json(arena *memory, const ApiTableMetadata *table,
                             const schema_index *index) {
    json_t *all = json_array();
    for (size_t i = 0; i < table->n_sort_orders; i++) {
        const ApiSortOrder *order = table->sort_orders[i];
        for (size_t j = 0; order->order_id == table->default_sort_order_id && j < order->n_fields;
             j++) {
            const ApiSortField *field = order->fields[j];
            bool descends = field->direction == API_SORT_DIRECTION__SORT_DIRECTION_DESCENDING;
            json_array_append_new(
                all, json_sprintf(
                         "%s %s",
                         columns_spell_transform(memory, index, field->source_id, field->transform),
                         descends ? "desc" : "asc"));
        }
    }
    return all;
}

static status describe(arena *memory, const ApiChangeResult *found, json_t **out) {
    REQUIRE(found->table != NULL && found->table->metadata != NULL, INTERNAL,
            "the reply holds no table");
    const ApiTableMetadata *table = found->table->metadata;
    const ApiSchema *schema = NULL;
    schema_index index;
    TRY(current_schema(table, &schema));
    TRY(schema_index_build(memory, schema, &index));
    *out = json_pack("{ss si ss ss so so}", "uuid", table->table_uuid, "format_version",
                     table->format_version, "location", table->location, "metadata_location",
                     found->table->metadata_location, "update_time_ms",
                     time_to_json(table->last_updated_ms), "snapshot_id",
                     id_to_json(table->current_snapshot_case != 0, table->current_snapshot_id));
    with_members(
        with_totals(*out, current_summary(memory, table)),
        json_pack("{so so so so}", "partitioning", partitioning_to_json(memory, table, &index),
                  "sort_order", order_to_json(memory, table, &index), "properties",
                  MAP_TO_JSON(memory, table, properties), "columns", columns_to_json(&index)));
    return OK;
}

/* Engines take it for an upgrade, and not for a property. Returns the others. */
static properties take_format_version(invocation *self, properties typed, ApiUpdateTable *out) {
    const char *text = properties_get(typed, "format-version");
    int64_t version = 0;
    if (text == NULL) {
        return typed;
    }
    if (!text_to_int64(text, &version) || version < 1 || version > INT32_MAX) {
        usage_exit(self->command, "format-version is a number such as 3, not `%s`", text);
    }
    ApiTableUpdate *step = PROTO_NEW(self->memory, ApiTableUpdate);
    step->update_case = API_TABLE_UPDATE__UPDATE_UPGRADE_FORMAT_VERSION;
    step->upgrade_format_version = (int32_t)version;
    PROTO_PUSH(self->memory, out, updates, step);
    return properties_merge(self->memory, typed,
                            PROPERTIES(self->memory, {"format-version", NULL}));
}

static ApiChange *update(invocation *self, const ApiObjectName *name, ApiPropertyChanges *changes) {
    arena *memory = self->memory;
    ApiChange *change = NEW_CHANGE(memory, UPDATE_TABLE, update_table, ApiUpdateTable);
    ApiTableUpdate *step = PROTO_NEW(memory, ApiTableUpdate);
    if (changes->n_remove > 0) {
        step->update_case = API_TABLE_UPDATE__UPDATE_REMOVE_PROPERTIES;
        step->remove_properties = PROTO_NEW(memory, ApiRemoveTableProperties);
        PROTO_SET_TEXTS(step->remove_properties, removals, PROTO_TEXTS(changes, remove));
    } else {
        step->update_case = API_TABLE_UPDATE__UPDATE_SET_PROPERTIES;
        step->set_properties = PROTO_NEW(memory, ApiSetTableProperties);
        properties rest =
            take_format_version(self, PROTO_MAP(memory, changes, set), change->update_table);
        PROTO_SET_MAP(memory, step->set_properties, updates, rest);
    }
    change->update_table->table = name_identifier(memory, name);
    PROTO_PUSH(memory, change->update_table, updates, step);
    return change;
}

static ApiChange *move(invocation *self, const ApiObjectName *name, const ApiObjectName *to) {
    ApiChange *change = NEW_CHANGE(self->memory, RENAME_TABLE, rename_table, ApiRenameRelation);
    change->rename_table->source = name_identifier(self->memory, name);
    change->rename_table->destination = name_identifier(self->memory, to);
    return change;
}

static status show_schema(invocation *self) {
    ApiGetTableRequest in = API_GET_TABLE_REQUEST__INIT;
    in.referenced_snapshots_only = true;
    ApiTable *table = NULL;
    const ApiSchema *schema = NULL;
    TRY(get(self, objects_named(self), &in, &table));
    TRY(current_schema(table->metadata, &schema));
    if (!self->wants_json) {
        schema_index index;
        TRY(schema_index_build(self->memory, schema, &index));
        present_list(self, columns_to_json(&index), KEYS("id", "name", "type", "required", "doc"));
        return OK;
    }
    SCOPED(buffer_release) buffer text = {0};
    schema_append_json(&text, schema);
    json_t *json = NULL;
    TRY(json_parse(self->memory, buffer_slice(&text), &json));
    print_json(json_incref(json));
    return OK;
}

static json_t *snapshot_to_json(arena *memory, const ApiTableMetadata *table,
                                const ApiSnapshot *snapshot) {
    json_t *refs = json_array();
    for (size_t i = 0; i < table->n_refs; i++) {
        if (table->refs[i]->snapshot_id == snapshot->snapshot_id) {
            json_array_append_new(refs, json_string(table->refs[i]->name));
        }
    }
    properties summary = PROTO_MAP(memory, snapshot, summary);
    json_t *shown = json_pack(
        "{so so sI so ss so ss so}", "id", id_to_json(true, snapshot->snapshot_id), "parent_id",
        id_to_json(snapshot->parent_case != 0, snapshot->parent_snapshot_id), "sequence_number",
        (json_int_t)snapshot->sequence_number, "commit_time_ms",
        time_to_json(snapshot->timestamp_ms), "operation", snapshot->operation, "refs", refs,
        "manifest_list", snapshot->manifest_list, "summary", json_from_properties(summary));
    return with_totals(shown, summary);
}

static status list_snapshots(invocation *self) {
    ApiTable *table = NULL;
    TRY(get(self, objects_named(self), PROTO_NEW(self->memory, ApiGetTableRequest), &table));
    json_t *all = json_array();
    for (size_t i = 0; i < table->metadata->n_snapshots; i++) {
        json_array_append_new(
            all, snapshot_to_json(self->memory, table->metadata, table->metadata->snapshots[i]));
    }
    present_list(
        self, all,
        KEYS("id", "commit_time_ms", "operation", "records", "data_files", "size_bytes", "refs"));
    return OK;
}

static status create(invocation *self) {
    arena *memory = self->memory;
    const ApiObjectName *name = objects_named(self);
    ApiTableDefinition *definition = PROTO_NEW(memory, ApiTableDefinition);
    properties typed = {0};
    TRY(columns_read(self, 1, &definition->schema, &typed));
    TRY(columns_read_partitioning(self, definition->schema, &definition->partition_spec));
    PROTO_SET_MAP(memory, definition, properties, typed);
    definition->location = options_of(self)->location;
    ApiChange *change = NEW_CHANGE(memory, CREATE_TABLE, create_table, ApiCreateTable);
    change->create_table->table = name_identifier(memory, name);
    change->create_table->definition = definition;
    return objects_apply(self, name, change, "Created");
}

static status adopt(invocation *self) {
    const ApiObjectName *name = objects_named(self);
    ApiChange *change =
        NEW_CHANGE(self->memory, REGISTER_TABLE, register_table, ApiRegisterRelation);
    change->register_table->identifier = name_identifier(self->memory, name);
    change->register_table->metadata_location = self->operands.items[1];
    change->register_table->overwrite = options_of(self)->overwrite;
    return objects_apply(self, name, change, "Registered");
}

static status drop(invocation *self) {
    const ApiObjectName *name = objects_named(self);
    ApiDropTableRequest in = API_DROP_TABLE_REQUEST__INIT;
    ApiDropTableResponse *reply = NULL;
    in.catalog = name_catalog(self, name);
    in.table = name_identifier(self->memory, name);
    in.purge = options_of(self)->purge;
    TRY(CALL(self, DropTable, &in, &reply));
    json_t *more =
        json_pack("{ss sb}", "metadata_location", reply->metadata_location, "purge", in.purge);
    present_done(self, with_members(name_to_json(self->memory, name), more),
                 "Dropped the table %s. %s", name_spell(self->memory, name),
                 in.purge
                     ? "Its files will be deleted once `growler undrop` can no longer restore it."
                     : "Its files stay. See `growler undrop list`.");
    return OK;
}

status command_table(arena *memory, int argc, char **argv) {
    const object_kind kind = {
        OBJECT_TYPE(TABLE),
        list_names,
        fetch,
        describe,
        update,
        move,
        KEYS("full_name", "records", "size_bytes", "update_time_ms", "location")};
    static const action actions[] = {
        {"list", "[NAMESPACE]", 0, 1, "Lists all in a catalog, or in and below a namespace.",
         objects_list},
        {"show", "NAME", 1, 1, "Shows where it is, its size and its columns.", objects_show},
        {"schema", "NAME", 1, 1, "Lists its columns. --json gives Iceberg's form.", show_schema},
        {"snapshots", "NAME", 1, 1, "Lists its snapshots, branches and tags.", list_snapshots},
        {"create", "NAME COLUMN... [PROPERTY...]", 1, SIZE_MAX, "Creates an empty table.", create},
        {"register", "NAME URL", 2, 2, "Adopts a table from its metadata.json.", adopt},
        {"set", "NAME PROPERTY...", 2, SIZE_MAX, "Adds or replaces properties.", objects_set},
        {"unset", "NAME KEY...", 2, SIZE_MAX, "Removes properties.", objects_unset},
        {"rename", "NAME NEW_NAME", 2, 2, "Renames or moves it. Its files stay where they are.",
         objects_rename},
        {"drop", "NAME", 1, 1, "Removes it, and leaves its files.", drop},
    };
    object_options chosen = {.kind = &kind};
    const action_flag flags[] = {
        DETAILS_FLAG(chosen),
        SCHEMA_FLAG(chosen),
        {"create",
         {"partition-by", "LIST", "Such as 'region,day(placed),bucket[16](id)'.",
          .text = &chosen.partition_by}},
        {"create",
         {"location", "URL", "Its folder. By default, in the warehouse.",
          .text = &chosen.location}},
        {"register",
         {"overwrite", NULL, "Replaces a table of that name, for good.",
          .boolean = &chosen.overwrite}},
        {"drop",
         {"purge", NULL, "Deletes its files once it cannot be restored.",
          .boolean = &chosen.purge}},
    };
    remote_command command = {
        "Manages Iceberg tables.",
        NAME_NOTE COLUMN_NOTE PROPERTY_NOTE
        "\nExamples:\n"
        "  growler table list sales --details\n"
        "  growler table snapshots sales.orders\n"
        "  growler table create sales.refunds id:long:required at:timestamptz --partition-by "
        "'day(at)'\n"
        "  growler table set sales.refunds write.parquet.compression-codec=zstd\n"
        "  growler table show main.sales.refunds --json\n"
        "  growler table drop sales.refunds",
        .actions = {FLAG_LIST(actions)},
        .options = &chosen,
        .action_flags = FLAG_LIST(flags),
        .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
