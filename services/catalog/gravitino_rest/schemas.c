/* A schema is a namespace. Its comment is the property `comment`, where Spark keeps it too. */
#include "services/catalog/gravitino_rest/alteration.h"
#include "services/catalog/gravitino_rest/handlers.h"

#define COMMENT_KEY "comment"

static status show(const gravitino *self, const ApiNamespace *namespace) {
    properties all = PROTO_MAP(self->memory, namespace, properties);
    reply_with(self, "schema",
               object_to_json(schema_name(self, PROTO_TEXTS(namespace, levels)),
                              properties_get(all, COMMENT_KEY),
                              properties_merge(self->memory, all,
                                               PROPERTIES(self->memory, {COMMENT_KEY, NULL})),
                              namespace->audit));
    return OK;
}

status gravitino_list_schemas(gravitino *self) {
    const char *parent = properties_get(self->request->query, "parentSchema");
    ApiListNamespacesResponse found = API_LIST_NAMESPACES_RESPONSE__INIT;
    TRY(namespace_list(self->core, self->catalog,
                       text_split(self->memory, parent == NULL ? "" : parent, SCHEMA_SEPARATOR[0]),
                       (page_request){0}, &found));
    text_list names = {0};
    for (size_t i = 0; i < found.n_namespaces; i++) {
        ARENA_PUSH(self->memory, names.items, names.count,
                   schema_name(self, PROTO_TEXTS(found.namespaces[i], levels)));
    }
    reply_with_identifiers(self, names);
    return OK;
}

status gravitino_create_schema(gravitino *self) {
    arena *memory = self->memory;
    const char *name = NULL;
    const char *comment = NULL;
    properties given = {0};
    TRY(json_required_text(self->body, "name", &name));
    TRY(json_optional_text(self->body, "comment", &comment));
    TRY(json_optional_properties(memory, self->body, "properties", &given));
    if (!text_is_empty(comment)) {
        given = properties_merge(memory, given, PROPERTIES(memory, {COMMENT_KEY, comment}));
    }
    name_schema(self, name);
    ApiNamespace in = API_NAMESPACE__INIT;
    PROTO_SET_TEXTS(&in, levels, PROTO_TEXTS(self->name, namespace_));
    PROTO_SET_MAP(memory, &in, properties, given);
    change_result result;
    TRY(gravitino_commit(self, CHANGE(CREATE_NAMESPACE, create_namespace, &in), &result));
    return show(self, result.namespace);
}

status gravitino_load_schema(gravitino *self) {
    ApiNamespace *found = NULL;
    TRY(namespace_get(self->core, self->catalog, PROTO_TEXTS(self->name, namespace_), &found));
    return show(self, found);
}

status gravitino_alter_schema(gravitino *self) {
    arena *memory = self->memory;
    alteration wanted;
    TRY(read_alteration(self, ALTERS_DESCRIPTION, &wanted));
    ApiUpdateNamespace in = API_UPDATE_NAMESPACE__INIT;
    PROTO_SET_TEXTS(&in, namespace_, PROTO_TEXTS(self->name, namespace_));
    in.properties = wanted.properties;
    if (!text_is_empty(wanted.comment)) {
        PROTO_SET_MAP(memory, in.properties, set,
                      properties_merge(memory, PROTO_MAP(memory, in.properties, set),
                                       PROPERTIES(memory, {COMMENT_KEY, wanted.comment})));
    } else if (wanted.comment != NULL) {
        PROTO_PUSH(memory, in.properties, remove, COMMENT_KEY);
    }
    change_result result;
    TRY(gravitino_commit(self, CHANGE(UPDATE_NAMESPACE, update_namespace, &in), &result));
    return show(self, result.namespace);
}

typedef struct {
    ApiChange **items;
    size_t count;
} change_list;

static void add_change(arena *memory, change_list *all, const ApiChange *change) {
    ARENA_PUSH(memory, all->items, all->count, PROTO_COPY(memory, (ApiChange *)change));
}

static status plan_member_drops(const gravitino *self, text_list levels, change_list *out) {
    enum { TABLES, VIEWS, FILESETS, MODELS, KIND_COUNT };
    name_page found[KIND_COUNT];
    const page_request all = {0};
    TRY(relation_list(self->core, self->catalog, RELATION_TABLE, levels, all, &found[TABLES]));
    TRY(relation_list(self->core, self->catalog, RELATION_VIEW, levels, all, &found[VIEWS]));
    TRY(fileset_list(self->core, self->catalog, levels, all, &found[FILESETS]));
    TRY(model_list(self->core, self->catalog, levels, all, &found[MODELS]));
    ApiIdentifier name = API_IDENTIFIER__INIT;
    PROTO_SET_TEXTS(&name, namespace_, levels);
    ApiDropTable table = API_DROP_TABLE__INIT;
    table.table = &name;
    const ApiChange *drops[KIND_COUNT] = {
        CHANGE(DROP_TABLE, drop_table, &table), CHANGE(DROP_VIEW, drop_view, &name),
        CHANGE(DROP_FILESET, drop_fileset, &name), CHANGE(DROP_MODEL, drop_model, &name)};
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        for (size_t i = 0; i < found[kind].names.count; i++) {
            name.name = found[kind].names.items[i];
            add_change(self->memory, out, drops[kind]);
        }
    }
    return OK;
}

static status plan_drop(const gravitino *self, text_list levels, bool cascades, change_list *out) {
    ApiListNamespacesResponse below = API_LIST_NAMESPACES_RESPONSE__INIT;
    if (cascades) {
        TRY(namespace_list(self->core, self->catalog, levels, (page_request){0}, &below));
        TRY(plan_member_drops(self, levels, out));
    }
    for (size_t i = 0; i < below.n_namespaces; i++) {
        TRY(plan_drop(self, PROTO_TEXTS(below.namespaces[i], levels), true, out));
    }
    ApiDropNamespace in = API_DROP_NAMESPACE__INIT;
    PROTO_SET_TEXTS(&in, namespace_, levels);
    add_change(self->memory, out, CHANGE(DROP_NAMESPACE, drop_namespace, &in));
    return OK;
}

/* One commit, so an object that is created meanwhile makes all of it fail. */
static status drop(const gravitino *self) {
    bool cascades = false;
    change_list changes = {0};
    TRY(http_server_query_flag(self->request, "cascade", &cascades));
    /* Its changes come from the state, so a retry would not be the same request. */
    REQUIRE(!cascades || text_is_empty(self->request_id), INVALID_ARGUMENT,
            "a drop with `cascade` takes no Idempotency-Key");
    TRY(plan_drop(self, PROTO_TEXTS(self->name, namespace_), cascades, &changes));
    return catalog_commit(self->core, self->catalog, changes.items, changes.count,
                          (commit_options){self->request_id, {.files = true}}, &(commit_result){0});
}

status gravitino_drop_schema(gravitino *self) {
    return reply_dropped(self, REASON_NAMESPACE_NOT_FOUND, drop(self));
}
