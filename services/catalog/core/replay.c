#include "services/catalog/core/replay.h"

#include "services/catalog/core/assets.h"
#include "services/catalog/core/reads.h"

typedef struct {
    const open_catalog *catalog;
    const state *current;
    arena *memory;
    reply_needs needs;
} replay;

static change_result show_relation(replay now, relation_kind kind, const ApiIdentifier *name) {
    change_result result = {.kind = kind};
    status_release(
        relation_load_from(now.catalog, now.current, kind, name, now.needs, &result.relation));
    return result;
}

static change_result show_namespace(replay now, text_list levels) {
    const StoredEntry *entry = NULL;
    SCOPED(status_release) status found = see_namespace(now.catalog, now.current, levels, &entry);
    return (change_result){
        .namespace = failed(found) ? NULL : namespace_describe(now.memory, levels, entry)};
}

static change_result show_asset(replay now, StoredEntry__KindCase kind, const ApiIdentifier *name) {
    const StoredEntry *entry = NULL;
    SCOPED(status_release) status found = see_member(now.catalog, now.current, kind, name, &entry);
    if (failed(found)) {
        return (change_result){0};
    }
    return kind == STORED_ENTRY__KIND_FILESET
               ? (change_result){.fileset = fileset_describe(now.memory, name, entry)}
               : (change_result){.model = model_describe(now.memory, name, entry)};
}

static change_result show_version(replay now, const ApiModelVersionName *name) {
    const StoredEntry *entry = NULL;
    SCOPED(status_release) status found = see_model_version(now.catalog, now.current, name, &entry);
    return (change_result){
        .model_version =
            failed(found) ? NULL : model_version_describe(now.memory, name->model, entry)};
}

static change_result show_new_version(replay now, const ApiModelVersion *in,
                                      uint64_t request_mark) {
    const StoredEntry *model = lookup_member(now.current, STORED_ENTRY__KIND_MODEL, in->model);
    bool is_seen = rights_see(&now.catalog->rights, &now.current->entries, model);
    for (int32_t number = !is_seen ? 0 : model->model->next_version; number-- > 0;) {
        const StoredEntry *entry = lookup_model_version(now.current, model, number);
        if (entry != NULL && entry->model_version->request_mark == request_mark) {
            return (change_result){.model_version =
                                       model_version_describe(now.memory, in->model, entry)};
        }
    }
    return (change_result){0};
}

change_result replayed_result(const open_catalog *catalog, const state *current,
                              const ApiChange *change, uint64_t request_mark, reply_needs needs) {
    replay now = {catalog, current, catalog->request.memory, needs};
    switch (change->kind_case) {
    case API_CHANGE__KIND_UPDATE_TABLE:
        return show_relation(now, RELATION_TABLE, change->update_table->table);
    case API_CHANGE__KIND_CREATE_TABLE:
        return show_relation(now, RELATION_TABLE, change->create_table->table);
    case API_CHANGE__KIND_REGISTER_TABLE:
        return show_relation(now, RELATION_TABLE, change->register_table->identifier);
    case API_CHANGE__KIND_UNDROP_TABLE:
        return show_relation(now, RELATION_TABLE, change->undrop_table->table);
    case API_CHANGE__KIND_UPDATE_VIEW:
        return show_relation(now, RELATION_VIEW, change->update_view->view);
    case API_CHANGE__KIND_CREATE_VIEW:
        return show_relation(now, RELATION_VIEW, change->create_view->view);
    case API_CHANGE__KIND_REGISTER_VIEW:
        return show_relation(now, RELATION_VIEW, change->register_view->identifier);
    case API_CHANGE__KIND_CREATE_NAMESPACE:
        return show_namespace(now, PROTO_TEXTS(change->create_namespace, levels));
    case API_CHANGE__KIND_UPDATE_NAMESPACE:
        return show_namespace(now, PROTO_TEXTS(change->update_namespace, namespace_));
    case API_CHANGE__KIND_CREATE_FILESET:
        return show_asset(now, STORED_ENTRY__KIND_FILESET, change->create_fileset->identifier);
    case API_CHANGE__KIND_UPDATE_FILESET:
        return show_asset(now, STORED_ENTRY__KIND_FILESET,
                          asset_next_name(now.memory, change->update_fileset));
    case API_CHANGE__KIND_CREATE_MODEL:
        return show_asset(now, STORED_ENTRY__KIND_MODEL, change->create_model->identifier);
    case API_CHANGE__KIND_UPDATE_MODEL:
        return show_asset(now, STORED_ENTRY__KIND_MODEL,
                          asset_next_name(now.memory, change->update_model));
    case API_CHANGE__KIND_CREATE_MODEL_VERSION:
        return show_new_version(now, change->create_model_version, request_mark);
    case API_CHANGE__KIND_UPDATE_MODEL_VERSION:
        return show_version(now, change->update_model_version->name);
    default:
        return (change_result){0};
    }
}
