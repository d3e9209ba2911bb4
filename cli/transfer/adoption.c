#include "cli/transfer/adoption.h"

#include "lib/cloud/endpoint.h"

/* Consumes the result. */
static status skip_for_source(const adoption *self, arena *memory, item *each, status result) {
    if (source_is_lost(self->from)) {
        return result;
    }
    item_skip(each, SOURCE_FAILED, arena_text(memory, result.message));
    status_release(result);
    return OK;
}

/* Likewise, for a refusal of the catalog's. */
static status skip_for_catalog(arena *memory, item *each, status result, const char *advice) {
    if (ends_the_run(result)) {
        return result;
    }
    item_skip(each, reason_name(result.reason), TEXT_CONCAT(memory, result.message, advice));
    status_release(result);
    return OK;
}

static status commit(const adoption *self, arena *memory, ApiChange *change) {
    ApiCommitRequest in = API_COMMIT_REQUEST__INIT;
    in.catalog = self->catalog;
    PROTO_PUSH(memory, &in, changes, change);
    ApiCommitResponse *reply = NULL;
    return self->is_dry_run ? OK : TRANSFER_CALL(self->remote, memory, Commit, &in, &reply);
}

static const char *outcome_of_commit(const adoption *self) {
    return self->is_dry_run ? OUTCOME_PLANNED : OUTCOME_IMPORTED;
}

static status compare_namespace(const adoption *self, arena *memory, item *each,
                                properties theirs) {
    ApiGetNamespaceRequest in = API_GET_NAMESPACE_REQUEST__INIT;
    in.catalog = self->catalog;
    PROTO_SET_TEXTS(&in, namespace_, each->namespace);
    ApiGetNamespaceResponse *reply = NULL;
    TRY(TRANSFER_CALL(self->remote, memory, GetNamespace, &in, &reply));
    properties ours = PROTO_MAP(memory, reply->namespace_, properties);
    text_list keys = {0};
    for (size_t i = 0; i < theirs.count; i++) {
        const char *value = properties_get(ours, theirs.items[i].key);
        if (value == NULL || !text_equal(value, theirs.items[i].value)) {
            ARENA_PUSH(memory, keys.items, keys.count, theirs.items[i].key);
        }
    }
    each->outcome = OUTCOME_PRESENT;
    if (keys.count > 0) {
        item_skip(each, "PROPERTIES_DIFFER",
                  TEXT_CONCAT(memory,
                              "it is here already, and these properties stay unlike the "
                              "source's: ",
                              text_join(memory, keys, ", ")));
    }
    return OK;
}

static status create_namespace(const adoption *self, arena *memory, item *each, properties theirs) {
    ApiChange *change = PROTO_NEW(memory, ApiChange);
    change->kind_case = API_CHANGE__KIND_CREATE_NAMESPACE;
    change->create_namespace = PROTO_NEW(memory, ApiNamespace);
    PROTO_SET_TEXTS(change->create_namespace, levels, each->namespace);
    PROTO_SET_MAP(memory, change->create_namespace, properties, theirs);
    each->outcome = outcome_of_commit(self);
    SCOPED(status_release) status result = commit(self, memory, change);
    /* Another import may be running. */
    return result.reason == REASON_ALREADY_EXISTS ? compare_namespace(self, memory, each, theirs)
                                                  : TAKE(result);
}

status adopt_namespace(const adoption *self, arena *memory, item *each, bool *can_hold) {
    static const char *const advice = ". What it holds was not looked at";
    *can_hold = false;
    properties theirs;
    status result = source_load_namespace(self->from, memory, each->namespace, &theirs);
    if (failed(result)) {
        TRY(skip_for_source(self, memory, each, result));
        each->message = TEXT_CONCAT(memory, each->message, advice);
        return OK;
    }
    result = compare_namespace(self, memory, each, theirs);
    if (result.reason == REASON_NAMESPACE_NOT_FOUND) {
        status_release(result);
        result = create_namespace(self, memory, each, theirs);
    }
    *can_hold = !failed(result);
    return *can_hold ? OK : skip_for_catalog(memory, each, result, advice);
}

static status find_table(const adoption *self, arena *memory, const item *each, version *out) {
    ApiGetTableRequest in = API_GET_TABLE_REQUEST__INIT;
    in.catalog = self->catalog;
    in.table = item_identifier(memory, each);
    in.referenced_snapshots_only = true;
    in.known_metadata_location = each->metadata_location;
    ApiGetTableResponse *reply = NULL;
    TRY(TRANSFER_CALL(self->remote, memory, GetTable, &in, &reply));
    const ApiTableMetadata *metadata = reply->table->metadata;
    *out = (version){reply->table->metadata_location,
                     .uuid = metadata == NULL ? "" : metadata->table_uuid};
    for (size_t i = 0; metadata != NULL && i < metadata->n_metadata_log; i++) {
        ARENA_PUSH(memory, out->earlier_locations.items, out->earlier_locations.count,
                   metadata->metadata_log[i]->metadata_file);
    }
    return OK;
}

static status find_view(const adoption *self, arena *memory, const item *each, version *out) {
    ApiGetViewRequest in = API_GET_VIEW_REQUEST__INIT;
    in.catalog = self->catalog;
    in.view = item_identifier(memory, each);
    ApiGetViewResponse *reply = NULL;
    TRY(TRANSFER_CALL(self->remote, memory, GetView, &in, &reply));
    *out = (version){reply->view->metadata_location, .uuid = reply->view->metadata->view_uuid};
    return OK;
}

static status compare_relation(const adoption *self, arena *memory, item *each, version theirs) {
    version ours;
    TRY((each->kind == ITEM_TABLE ? find_table : find_view)(self, memory, each, &ours));
    if (text_equal(ours.metadata_location, theirs.metadata_location)) {
        each->outcome = OUTCOME_PRESENT;
    } else if (text_list_has(theirs.earlier_locations, ours.metadata_location)) {
        item_skip(each, "CHANGED_AT_SOURCE",
                  "it has changed at the source since it was imported. To take that version, drop "
                  "it here without purge, and import again");
    } else if (text_list_has(ours.earlier_locations, theirs.metadata_location)) {
        item_skip(each, "CHANGED_HERE", "it has changed here since it was imported, and is kept");
    } else if (text_equal_ignoring_case(ours.uuid, theirs.uuid)) {
        item_skip(each, "DIVERGED",
                  arena_printf(memory,
                               "it is at %s here and at %s at the source, and either may have "
                               "commits that the other lacks",
                               ours.metadata_location, theirs.metadata_location));
    } else {
        item_skip(each, "ALREADY_EXISTS",
                  arena_printf(memory, "another %s has its name here: rename one of them",
                               item_kind_word(each->kind)));
    }
    return OK;
}

static status register_relation(const adoption *self, arena *memory, item *each, version theirs) {
    ApiRegisterRelation *order = PROTO_NEW(memory, ApiRegisterRelation);
    order->identifier = item_identifier(memory, each);
    order->metadata_location = theirs.metadata_location;
    ApiChange *change = PROTO_NEW(memory, ApiChange);
    if (each->kind == ITEM_TABLE) {
        change->kind_case = API_CHANGE__KIND_REGISTER_TABLE;
        change->register_table = order;
    } else {
        change->kind_case = API_CHANGE__KIND_REGISTER_VIEW;
        change->register_view = order;
    }
    each->outcome = outcome_of_commit(self);
    SCOPED(status_release) status result = commit(self, memory, change);
    if (result.reason != REASON_ALREADY_EXISTS) {
        return TAKE(result);
    }
    /* Another import may be running. Otherwise the name is another kind of object's. */
    SCOPED(status_release) status compared = compare_relation(self, memory, each, theirs);
    return failed(compared) ? TAKE(result) : OK;
}

/* Tables that come from elsewhere lie where this catalog has never had to reach. */
static const char *advise(const adoption *self, arena *memory, status refusal, const char *file) {
    const char *catalog = strchr(self->catalog, '.') + 1;
    bool is_local = file[0] == '/' || text_starts_with(file, "file:");
    if (strstr(refusal.message, "`allowed-locations`") != NULL) {
        return arena_printf(memory,
                            ". Add its folder: growler catalog set %s allowed-locations=FOLDER,...",
                            catalog);
    }
    if (strstr(refusal.message, "--file-roots") != NULL ||
        strstr(refusal.message, "--allowed-locations") != NULL) {
        return ". Add its folder to that flag of the services, and restart them";
    }
    if (is_local) {
        return refusal.reason == REASON_FILE_NOT_FOUND || refusal.reason == REASON_STORAGE_REFUSED
                   ? ". The catalog's process must be able to read that path on its own machine"
                   : "";
    }
    switch (refusal.reason) {
    case REASON_FILE_NOT_FOUND:
    case REASON_STORAGE_REFUSED:
    case REASON_STORAGE_UNAVAILABLE:
    case REASON_CREDENTIALS_UNAVAILABLE:
    case REASON_MISCONFIGURED:
        return arena_printf(memory,
                            ". The catalog must reach %s itself: give the vendor an identity "
                            "there, or name a provider and its keys with `growler catalog set %s "
                            "credential-providers=...`",
                            endpoint_server(memory, file), catalog);
    default:
        return "";
    }
}

status adopt_relation(void *context, arena *scratch, item *each) {
    const adoption *self = context;
    version theirs;
    status result = source_load(self->from, scratch, each, &theirs);
    if (failed(result)) {
        return skip_for_source(self, scratch, each, result);
    }
    each->metadata_location = theirs.metadata_location;
    result = compare_relation(self, scratch, each, theirs);
    if (reason_code(result.reason) == CODE_NOT_FOUND && result.reason != REASON_FILE_NOT_FOUND) {
        status_release(result);
        result = register_relation(self, scratch, each, theirs);
    }
    return failed(result)
               ? skip_for_catalog(scratch, each, result,
                                  advise(self, scratch, result, theirs.metadata_location))
               : OK;
}
