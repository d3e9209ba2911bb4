/* Namespaces, tables and views. Each call that changes one is a transaction of one change. */
#include "services/catalog/grpc/handlers.h"

static ApiTable *show_table(arena *memory, const loaded_relation *loaded,
                            snapshot_choice snapshots) {
    ApiTable *table = PROTO_NEW(memory, ApiTable);
    table->identifier = (ApiIdentifier *)loaded->name;
    table->metadata_location = loaded->metadata_location;
    if (loaded->table != NULL) {
        table->metadata = table_metadata_describe(memory, loaded->table, snapshots);
    }
    return table;
}

static ApiView *show_view(arena *memory, const loaded_relation *loaded) {
    ApiView *view = PROTO_NEW(memory, ApiView);
    view->identifier = (ApiIdentifier *)loaded->name;
    view->metadata_location = loaded->metadata_location;
    view->metadata = (ApiViewMetadata *)loaded->view;
    return view;
}

static ApiStorageAccess *show_access(arena *memory, const storage_access *access) {
    ApiStorageAccess *shown = PROTO_NEW(memory, ApiStorageAccess);
    PROTO_SET_MAP(memory, shown, config,
                  properties_merge(memory, access->config, access->credential.config));
    shown->provider = access->credential.type;
    shown->prefix = access->credential.prefix;
    shown->expire_time_ms = access->credential.expires_at_ms;
    return shown;
}

static const reply_needs nothing = {0};
static const reply_needs metadata = {.metadata = true};

HANDLER(CreateNamespace) {
    ApiNamespace change = API_NAMESPACE__INIT;
    PROTO_SET_TEXTS(&change, levels, PROTO_TEXTS(in, namespace_));
    PROTO_SET_MAP(rpc->memory, &change, properties, PROTO_MAP(rpc->memory, in, properties));
    change_result result;
    TRY(COMMIT_ONE(CREATE_NAMESPACE, create_namespace, &change, metadata, &result));
    out->namespace_ = result.namespace;
    return OK;
}

HANDLER(GetNamespace) {
    return namespace_get(request, in->catalog, PROTO_TEXTS(in, namespace_), &out->namespace_);
}

HANDLER(ListNamespaces) {
    TRY(check_page_size(in->page_size));
    return namespace_list(request, in->catalog, PROTO_TEXTS(in, parent), PAGE_OF(in), out);
}

HANDLER(UpdateNamespace) {
    ApiUpdateNamespace change = API_UPDATE_NAMESPACE__INIT;
    PROTO_SET_TEXTS(&change, namespace_, PROTO_TEXTS(in, namespace_));
    change.properties = in->properties;
    change_result result;
    TRY(COMMIT_ONE(UPDATE_NAMESPACE, update_namespace, &change, metadata, &result));
    out->namespace_ = result.namespace;
    return OK;
}

HANDLER(DropNamespace) {
    ApiDropNamespace change = API_DROP_NAMESPACE__INIT;
    PROTO_SET_TEXTS(&change, namespace_, PROTO_TEXTS(in, namespace_));
    return COMMIT_ONE(DROP_NAMESPACE, drop_namespace, &change, nothing, &(change_result){0});
}

HANDLER(CreateTable) {
    ApiCreateTable change = API_CREATE_TABLE__INIT;
    change.table = in->table;
    change.definition = in->definition;
    reply_needs needs = {.metadata = true, .credential = in->include_access};
    change_result result;
    TRY(in->stage ? table_stage(request, in->catalog, &change, needs, &result.relation)
                  : COMMIT_ONE(CREATE_TABLE, create_table, &change, needs, &result));
    out->table = show_table(rpc->memory, &result.relation, SNAPSHOTS_ALL);
    out->access = in->include_access ? show_access(rpc->memory, &result.relation.access) : NULL;
    return OK;
}

HANDLER(GetTable) {
    reply_needs needs = {
        .metadata = true, .files = in->ensure_files, .credential = in->include_access};
    loaded_relation loaded;
    TRY(relation_load(request, in->catalog, RELATION_TABLE, in->table, needs, &loaded));
    if (text_equal(loaded.metadata_location, in->known_metadata_location)) {
        loaded.table = NULL;
    }
    out->table = show_table(rpc->memory, &loaded,
                            in->referenced_snapshots_only ? SNAPSHOTS_REFERENCED : SNAPSHOTS_ALL);
    out->access = in->include_access ? show_access(rpc->memory, &loaded.access) : NULL;
    return OK;
}

HANDLER(GetStorageAccess) {
    storage_access_list all;
    TRY(object_access(request, in, &all));
    for (size_t i = 0; i < all.count; i++) {
        PROTO_PUSH(rpc->memory, out, access, show_access(rpc->memory, &all.items[i]));
    }
    return OK;
}

HANDLER(ListTables) {
    TRY(check_page_size(in->page_size));
    name_page page;
    TRY(relation_list(request, in->catalog, RELATION_TABLE, PROTO_TEXTS(in, namespace_),
                      PAGE_OF(in), &page));
    SET_PAGE(out, page);
    return OK;
}

HANDLER(RegisterTable) {
    ApiRegisterRelation change = API_REGISTER_RELATION__INIT;
    change.identifier = in->table;
    change.metadata_location = in->metadata_location;
    change.overwrite = in->overwrite;
    change_result result;
    TRY(COMMIT_ONE(REGISTER_TABLE, register_table, &change, metadata, &result));
    out->table = show_table(rpc->memory, &result.relation, SNAPSHOTS_ALL);
    return OK;
}

HANDLER(RenameTable) {
    ApiRenameRelation change = API_RENAME_RELATION__INIT;
    change.source = in->source;
    change.destination = in->destination;
    return COMMIT_ONE(RENAME_TABLE, rename_table, &change, nothing, &(change_result){0});
}

HANDLER(DropTable) {
    ApiDropTable change = API_DROP_TABLE__INIT;
    change.table = in->table;
    change.purge = in->purge;
    change_result result;
    TRY(COMMIT_ONE(DROP_TABLE, drop_table, &change, nothing, &result));
    out->metadata_location = result.relation.metadata_location;
    return OK;
}

HANDLER(ListDroppedTables) {
    TRY(check_page_size(in->page_size));
    return dropped_table_list(request, in->catalog, PAGE_OF(in), out);
}

HANDLER(CreateView) {
    ApiCreateView change = API_CREATE_VIEW__INIT;
    change.view = in->view;
    change.definition = in->definition;
    change_result result;
    TRY(COMMIT_ONE(CREATE_VIEW, create_view, &change, metadata, &result));
    out->view = show_view(rpc->memory, &result.relation);
    return OK;
}

HANDLER(GetView) {
    loaded_relation loaded;
    TRY(relation_load(request, in->catalog, RELATION_VIEW, in->view, metadata, &loaded));
    out->view = show_view(rpc->memory, &loaded);
    return OK;
}

HANDLER(ListViews) {
    TRY(check_page_size(in->page_size));
    name_page page;
    TRY(relation_list(request, in->catalog, RELATION_VIEW, PROTO_TEXTS(in, namespace_), PAGE_OF(in),
                      &page));
    SET_PAGE(out, page);
    return OK;
}

static ApiChangeResult *show_result(arena *memory, change_result result, bool with_metadata) {
    ApiChangeResult *shown = PROTO_NEW(memory, ApiChangeResult);
    if (!with_metadata) {
        result.relation.table = NULL;
        result.relation.view = NULL;
    }
    if (result.namespace != NULL) {
        shown->object_case = API_CHANGE_RESULT__OBJECT_NAMESPACE;
        shown->namespace_ = result.namespace;
    } else if (result.fileset != NULL) {
        shown->object_case = API_CHANGE_RESULT__OBJECT_FILESET;
        shown->fileset = result.fileset;
    } else if (result.model != NULL) {
        shown->object_case = API_CHANGE_RESULT__OBJECT_MODEL;
        shown->model = result.model;
    } else if (result.model_version != NULL) {
        shown->object_case = API_CHANGE_RESULT__OBJECT_MODEL_VERSION;
        shown->model_version = result.model_version;
    } else if (result.relation.name != NULL && result.kind == RELATION_TABLE) {
        shown->object_case = API_CHANGE_RESULT__OBJECT_TABLE;
        shown->table = show_table(memory, &result.relation, SNAPSHOTS_ALL);
    } else if (result.relation.name != NULL) {
        shown->object_case = API_CHANGE_RESULT__OBJECT_VIEW;
        shown->view = show_view(memory, &result.relation);
    }
    return shown;
}

HANDLER(Commit) {
    commit_options options = {in->request_id, {.metadata = in->include_metadata}};
    commit_result result;
    TRY(catalog_commit(request, in->catalog, in->changes, in->n_changes, options, &result));
    out->position = result.position;
    out->replayed = result.replayed;
    for (size_t i = 0; i < in->n_changes; i++) {
        PROTO_PUSH(rpc->memory, out, results,
                   show_result(rpc->memory, result.results[i], in->include_metadata));
    }
    return OK;
}

HANDLER(ListEvents) {
    TRY(check_page_size(in->page_size));
    return catalog_list_events(request, in->catalog, PROTO_TEXTS(in, path), PAGE_OF(in), out);
}

static status send_events(void *rpc, const ApiWatchResponse *events) {
    return rpc_send_message(rpc, &events->base);
}

static status handle_Watch(void *context, rpc_request *rpc, const ApiWatchRequest *in) {
    core_request request = core_request_new(context, rpc->call, rpc->memory, rpc->from, "Watch");
    status proven = core_authenticate(request);
    return core_finish(request,
                       failed(proven) ? proven : catalog_watch(request, in, send_events, rpc));
}

static const rpc_typed_method methods[] = {
    ROW(CreateNamespace),
    ROW(GetNamespace),
    ROW(ListNamespaces),
    ROW(UpdateNamespace),
    ROW(DropNamespace),
    ROW(CreateTable),
    ROW(GetTable),
    ROW(GetStorageAccess),
    ROW(ListTables),
    ROW(RegisterTable),
    ROW(RenameTable),
    ROW(DropTable),
    ROW(ListDroppedTables),
    ROW(CreateView),
    ROW(GetView),
    ROW(ListViews),
    ROW(Commit),
    ROW(ListEvents),
    RPC_STREAM(Watch, handle_Watch),
};

void add_object_methods(rpc_server *server, core *catalogs) {
    rpc_server_add_typed(server, &api_catalog_service__descriptor, methods, COUNT_OF(methods),
                         catalogs);
}
