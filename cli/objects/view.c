/* `growler view`. */
#include "cli/objects/columns.h"
#include "lib/service/text_file.h"

DEFINE_LISTER(list_names, ListViews)

static status fetch(invocation *self, const ApiObjectName *name, ApiChangeResult *out) {
    ApiGetViewRequest in = API_GET_VIEW_REQUEST__INIT;
    ApiGetViewResponse *reply = NULL;
    in.catalog = name_catalog(self, name);
    in.view = name_identifier(self->memory, name);
    TRY(CALL(self, GetView, &in, &reply));
    REQUIRE(reply->view != NULL, INTERNAL, "the reply holds no view");
    out->view = reply->view;
    return OK;
}

static status current_version(const ApiView *view, const ApiViewVersion **out) {
    for (size_t i = 0; view != NULL && view->metadata != NULL && i < view->metadata->n_versions;
         i++) {
        if (view->metadata->versions[i]->version_id == view->metadata->current_version_id) {
            *out = view->metadata->versions[i];
            return OK;
        }
    }
    return FAIL(INTERNAL, "the reply lacks the view's current version");
}

static json_t *queries_to_json(const ApiViewVersion *version) {
    json_t *by_dialect = json_object();
    for (size_t i = 0; i < version->n_representations; i++) {
        const ApiViewRepresentation *each = version->representations[i];
        if (!text_is_empty(each->sql)) {
            json_object_set_new(by_dialect, each->dialect, json_string(each->sql));
        }
    }
    return by_dialect;
}

static status describe(arena *memory, const ApiChangeResult *found, json_t **out) {
    const ApiViewVersion *version = NULL;
    TRY(current_version(found->view, &version));
    const ApiViewMetadata *view = found->view->metadata;
    const ApiSchema *schema = NULL;
    schema_index index;
    TRY(columns_find_schema(view->schemas, view->n_schemas, version->schema_id, &schema));
    TRY(schema_index_build(memory, schema, &index));
    *out = json_pack("{ss ss ss si so so so so}", "uuid", view->view_uuid, "location",
                     view->location, "metadata_location", found->view->metadata_location, "version",
                     version->version_id, "version_time_ms", time_to_json(version->timestamp_ms),
                     "sql", queries_to_json(version), "properties",
                     MAP_TO_JSON(memory, view, properties), "columns", columns_to_json(&index));
    return OK;
}

static ApiChange *update(invocation *self, const ApiObjectName *name, ApiPropertyChanges *changes) {
    arena *memory = self->memory;
    ApiViewUpdate *step = PROTO_NEW(memory, ApiViewUpdate);
    if (changes->n_remove > 0) {
        step->update_case = API_VIEW_UPDATE__UPDATE_REMOVE_PROPERTIES;
        step->remove_properties = PROTO_NEW(memory, ApiRemoveViewProperties);
        PROTO_SET_TEXTS(step->remove_properties, removals, PROTO_TEXTS(changes, remove));
    } else {
        step->update_case = API_VIEW_UPDATE__UPDATE_SET_PROPERTIES;
        step->set_properties = PROTO_NEW(memory, ApiSetViewProperties);
        PROTO_SET_MAP(memory, step->set_properties, updates, PROTO_MAP(memory, changes, set));
    }
    ApiChange *change = NEW_CHANGE(memory, UPDATE_VIEW, update_view, ApiUpdateView);
    change->update_view->view = name_identifier(memory, name);
    PROTO_PUSH(memory, change->update_view, updates, step);
    return change;
}

static ApiChange *move(invocation *self, const ApiObjectName *name, const ApiObjectName *to) {
    ApiChange *change = NEW_CHANGE(self->memory, RENAME_VIEW, rename_view, ApiRenameRelation);
    change->rename_view->source = name_identifier(self->memory, name);
    change->rename_view->destination = name_identifier(self->memory, to);
    return change;
}

static status read_query(arena *memory, const char *typed, const char **out) {
    *out = typed;
    if (typed[0] != '@') {
        return OK;
    }
    TRY(text_file_read(memory, typed + 1, out));
    char *clean = arena_text(memory, *out);
    char *end = clean;
    for (const char *at = *out; *at != '\0'; at++) {
        if (!text_starts_with(at, "\r\n")) {
            *end++ = *at;
        }
    }
    *end = '\0';
    *out = clean;
    return OK;
}

static status create(invocation *self) {
    arena *memory = self->memory;
    const ApiObjectName *name = objects_named(self);
    ApiViewDefinition *definition = PROTO_NEW(memory, ApiViewDefinition);
    properties typed = {0};
    TRY(columns_read(self, 2, &definition->schema, &typed));
    PROTO_SET_MAP(memory, definition, properties, typed);
    definition->location = options_of(self)->location;
    ApiViewRepresentation *query = PROTO_NEW(memory, ApiViewRepresentation);
    query->dialect = options_of(self)->dialect;
    TRY(read_query(memory, self->operands.items[1], &query->sql));
    ApiChange *change = NEW_CHANGE(memory, CREATE_VIEW, create_view, ApiCreateView);
    change->create_view->view = name_identifier(memory, name);
    change->create_view->definition = definition;
    definition->version = PROTO_NEW(memory, ApiViewVersion);
    PROTO_PUSH(memory, definition->version, representations, query);
    PROTO_SET_TEXTS(definition->version, default_namespace,
                    PROTO_TEXTS(change->create_view->view, namespace_));
    return objects_apply(self, name, change, "Created");
}

static status adopt(invocation *self) {
    const ApiObjectName *name = objects_named(self);
    ApiChange *change = NEW_CHANGE(self->memory, REGISTER_VIEW, register_view, ApiRegisterRelation);
    change->register_view->identifier = name_identifier(self->memory, name);
    change->register_view->metadata_location = self->operands.items[1];
    return objects_apply(self, name, change, "Registered");
}

/* There is no undrop for a view, so this says which file brings it back. */
static status drop(invocation *self) {
    arena *memory = self->memory;
    const ApiObjectName *name = objects_named(self);
    ApiChangeResult found = API_CHANGE_RESULT__INIT;
    SCOPED(status_release) status read = fetch(self, name, &found);
    /* One whose file is lost or damaged must still be droppable. */
    const char *file = failed(read) ? NULL : found.view->metadata_location;
    ApiChange *change = NEW_CHANGE(memory, DROP_VIEW, drop_view, ApiIdentifier);
    change->drop_view = name_identifier(memory, name);
    TRY(objects_commit(self, name, &change, 1, &(const ApiChangeResult *){NULL}));
    present_done(
        self,
        with_members(name_to_json(memory, name), json_pack("{ss?}", "metadata_location", file)),
        "Dropped the view %s.%s%s", name_spell(memory, name),
        file == NULL ? "" : " `growler view register` brings it back from ",
        file == NULL ? "" : file);
    return OK;
}

status command_view(arena *memory, int argc, char **argv) {
    const object_kind kind = {OBJECT_TYPE(VIEW),
                              list_names,
                              fetch,
                              describe,
                              update,
                              move,
                              KEYS("full_name", "version", "version_time_ms", "location")};
    static const action actions[] = {
        {"list", "[NAMESPACE]", 0, 1, "Lists all in a catalog, or in and below a namespace.",
         objects_list},
        {"show", "NAME", 1, 1, "Shows its query and its columns.", objects_show},
        {"create", "NAME QUERY COLUMN... [PROPERTY...]", 2, SIZE_MAX, "Creates a view.", create},
        {"register", "NAME URL", 2, 2, "Adopts a view from its metadata.json.", adopt},
        {"set", "NAME PROPERTY...", 2, SIZE_MAX, "Adds or replaces properties.", objects_set},
        {"unset", "NAME KEY...", 2, SIZE_MAX, "Removes properties.", objects_unset},
        {"rename", "NAME NEW_NAME", 2, 2, "Renames or moves it.", objects_rename},
        {"drop", "NAME", 1, 1, "Removes it, and leaves its metadata.json.", drop},
    };
    object_options chosen = {&kind, .dialect = "spark"};
    const action_flag flags[] = {
        DETAILS_FLAG(chosen),
        SCHEMA_FLAG(chosen),
        {"create", {"dialect", "NAME", "The SQL that the query is in.", .text = &chosen.dialect}},
        {"create",
         {"location", "URL", "Its folder. By default, in the warehouse.",
          .text = &chosen.location}},
    };
    remote_command command = {
        "Manages Iceberg views.",
        NAME_NOTE
        "QUERY is SQL, or @FILE. It is stored, and not checked against the columns.\n" COLUMN_NOTE
            PROPERTY_NOTE "\nExamples:\n"
        "  growler view create sales.recent 'SELECT id FROM orders WHERE id > 100' id:long\n"
        "  growler view show sales.recent\n"
        "  growler view drop sales.recent",
        .actions = {FLAG_LIST(actions)},
        .options = &chosen,
        .action_flags = FLAG_LIST(flags),
        .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
