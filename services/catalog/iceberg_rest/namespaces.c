#include "services/catalog/iceberg_rest/handlers.h"

static void show_namespace(exchange *self, const ApiNamespace *namespace) {
    buffer_append_text(&self->json, "{\"namespace\":");
    json_append_texts(&self->json, PROTO_TEXTS(namespace, levels));
    json_append_key(&self->json, "properties");
    json_append_properties(&self->json, PROTO_MAP(self->memory, namespace, properties));
    buffer_append_text(&self->json, "}");
}

status rest_list_namespaces(exchange *self) {
    const char *parent = properties_get(self->request->query, "parent");
    page_request page;
    ApiListNamespacesResponse found = API_LIST_NAMESPACES_RESPONSE__INIT;
    TRY(exchange_page(self, &page));
    TRY(namespace_list(self->core, self->catalog,
                       text_split(self->memory, parent == NULL ? "" : parent, LEVEL_SEPARATOR),
                       page, &found));
    buffer_append_text(&self->json, "{\"namespaces\":[");
    for (size_t i = 0; i < found.n_namespaces; i++) {
        json_append_separator(&self->json);
        json_append_texts(&self->json, PROTO_TEXTS(found.namespaces[i], levels));
    }
    exchange_end_page(self, found.next_page_token);
    return OK;
}

status rest_create_namespace(exchange *self) {
    text_list levels;
    properties given = {0};
    TRY(json_required_texts(self->memory, self->body, "namespace", &levels));
    TRY(json_optional_properties(self->memory, self->body, "properties", &given));
    ApiNamespace in = API_NAMESPACE__INIT;
    PROTO_SET_TEXTS(&in, levels, levels);
    PROTO_SET_MAP(self->memory, &in, properties, given);
    TRY(exchange_commit(self, CHANGE(CREATE_NAMESPACE, create_namespace, &in),
                        exchange_silent(self), &(change_result){0}));
    show_namespace(self, &in);
    return OK;
}

status rest_load_namespace(exchange *self) {
    ApiNamespace *found = NULL;
    TRY(namespace_get(self->core, self->catalog, PROTO_TEXTS(self->name, namespace_), &found));
    show_namespace(self, found);
    return OK;
}

status rest_namespace_exists(exchange *self) {
    return namespace_get(self->core, self->catalog, PROTO_TEXTS(self->name, namespace_),
                         &(ApiNamespace *){NULL});
}

status rest_drop_namespace(exchange *self) {
    ApiDropNamespace in = API_DROP_NAMESPACE__INIT;
    PROTO_SET_TEXTS(&in, namespace_, PROTO_TEXTS(self->name, namespace_));
    return exchange_commit(self, CHANGE(DROP_NAMESPACE, drop_namespace, &in), exchange_silent(self),
                           &(change_result){0});
}

static void show_changed_keys(exchange *self, properties updates, text_list removals,
                              text_list missing) {
    text_list updated = {0};
    for (size_t i = 0; i < updates.count; i++) {
        ARENA_PUSH(self->memory, updated.items, updated.count, updates.items[i].key);
    }
    /* The missing keys are in the order of the removals. */
    text_list removed = {0};
    for (size_t i = 0, next = 0; i < removals.count; i++) {
        if (next < missing.count && text_equal(missing.items[next], removals.items[i])) {
            next++;
        } else {
            ARENA_PUSH(self->memory, removed.items, removed.count, removals.items[i]);
        }
    }
    buffer_append_text(&self->json, "{\"updated\":");
    json_append_texts(&self->json, updated);
    json_append_key(&self->json, "removed");
    json_append_texts(&self->json, removed);
    json_append_key(&self->json, "missing");
    json_append_texts(&self->json, missing);
    buffer_append_text(&self->json, "}");
}

status rest_update_namespace(exchange *self) {
    properties updates = {0};
    text_list removals = {0};
    TRY(json_optional_properties(self->memory, self->body, "updates", &updates));
    TRY(json_optional_texts(self->memory, self->body, "removals", &removals));
    ApiUpdateNamespace in = API_UPDATE_NAMESPACE__INIT;
    PROTO_SET_TEXTS(&in, namespace_, PROTO_TEXTS(self->name, namespace_));
    in.properties = PROTO_NEW(self->memory, ApiPropertyChanges);
    PROTO_SET_MAP(self->memory, in.properties, set, updates);
    PROTO_SET_TEXTS(in.properties, remove, removals);
    change_result result;
    TRY(exchange_commit(self, CHANGE(UPDATE_NAMESPACE, update_namespace, &in),
                        exchange_silent(self), &result));
    show_changed_keys(self, updates, removals, result.missing_keys);
    return OK;
}
