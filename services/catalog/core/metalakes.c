#include "services/catalog/core/registry.h"

StoredEntry *metalake_entry(arena *memory, const char *author, const char *name) {
    StoredEntry *entry = entry_new(memory, author, NO_PARENT, name);
    entry->kind_case = STORED_ENTRY__KIND_METALAKE;
    entry->metalake = PROTO_NEW(memory, StoredMetalakeEntry);
    return entry;
}

static ApiMetalake *describe(arena *memory, const StoredEntry *entry) {
    ApiMetalake *metalake = PROTO_NEW(memory, ApiMetalake);
    metalake->name = entry->name;
    metalake->comment = entry->comment;
    PROTO_SET_MAP(memory, metalake, properties, PROTO_MAP(memory, entry, properties));
    metalake->audit = entry_audit(memory, entry);
    return metalake;
}

status metalake_get(core_request request, const char *name, ApiMetalake **out) {
    rights held;
    TRY(registry_read_rights(request, name, &held));
    *out = describe(request.memory, held.metalake);
    return OK;
}

typedef struct {
    core_request request;
    const state *registry;
} viewer;

static bool is_member(const void *context, const StoredEntry *metalake) {
    const viewer *self = context;
    SCOPED(status_release)
    status found = rights_in(self->request, self->registry, metalake->name, &(rights){0});
    return !failed(found);
}

status metalake_list(core_request request, page_request page, ApiListMetalakesResponse *out) {
    viewer caller = {.request = request};
    entry_page found;
    TRY(core_read_registry(request, &caller.registry));
    TRY(list_entries(request.memory, caller.registry, NO_PARENT, STORED_ENTRY__KIND_METALAKE, page,
                     (entry_filter){is_member, &caller}, &found));
    for (size_t i = 0; i < found.page.names.count; i++) {
        PROTO_PUSH(request.memory, out, metalakes, describe(request.memory, found.entries[i]));
    }
    out->next_page_token = found.page.next_token;
    return OK;
}

static status build_create(void *context, const state *registry, arena *memory,
                           StoredRecord *record) {
    const registry_order *order = context;
    const ApiCreateMetalakeRequest *in = order->in;
    TRY(check_plain_name("metalake", in->name));
    TRY(registry_check_free(registry, NO_PARENT, STORED_ENTRY__KIND_METALAKE, in->name));
    TRY(check_plain_properties(PROTO_MAP(memory, in, properties)));
    StoredEntry *entry = metalake_entry(memory, author_of(order->request), in->name);
    entry->comment = in->comment;
    PROTO_SET_MAP(memory, entry, properties, PROTO_MAP(memory, in, properties));
    record_create(memory, registry, record, entry);
    return OK;
}

status metalake_create(core_request request, const ApiCreateMetalakeRequest *in,
                       ApiMetalake **out) {
    AUDIT_CHANGE(request, "create_metalake", json_pack("{ss}", "metalake", in->name));
    TRY(require_administrator(request));
    TRY(registry_commit(request, build_create, &in->base, in->request_id));
    return after_commit(metalake_get(request, in->name, out));
}

static status find_owned(core_request request, const state *registry, const char *name,
                         const StoredEntry **out) {
    rights held;
    TRY(rights_in(request, registry, name, &held));
    *out = held.metalake;
    return require_ownership(&held, &registry->entries, held.metalake);
}

static status build_update(void *context, const state *registry, arena *memory,
                           StoredRecord *record) {
    const registry_order *order = context;
    const ApiUpdateMetalakeRequest *in = order->in;
    const StoredEntry *old = NULL;
    TRY(find_owned(order->request, registry, in->metalake, &old));
    StoredEntry *entry = entry_revise(memory, author_of(order->request), old);
    if (!text_is_empty(in->new_name) && !text_equal(in->new_name, old->name)) {
        TRY(check_plain_name("metalake", in->new_name));
        TRY(registry_check_free(registry, NO_PARENT, STORED_ENTRY__KIND_METALAKE, in->new_name));
        entry->name = in->new_name;
    }
    if (in->new_comment_case != API_UPDATE_METALAKE_REQUEST__NEW_COMMENT__NOT_SET) {
        entry->comment = in->comment;
    }
    properties changed;
    TRY(change_properties(memory, PROTO_MAP(memory, old, properties), in->properties, &changed));
    TRY(check_plain_properties(changed));
    PROTO_SET_MAP(memory, entry, properties, changed);
    record_put(memory, record, entry);
    return OK;
}

status metalake_update(core_request request, const ApiUpdateMetalakeRequest *in,
                       ApiMetalake **out) {
    AUDIT_CHANGE(request, "update_metalake",
                 json_pack("{ss ss}", "metalake", in->metalake, "new_name", in->new_name));
    TRY(registry_commit(request, build_update, &in->base, in->request_id));
    return after_commit(
        metalake_get(request, text_is_empty(in->new_name) ? in->metalake : in->new_name, out));
}

static status build_drop(void *context, const state *registry, arena *memory,
                         StoredRecord *record) {
    const registry_order *order = context;
    const ApiDropMetalakeRequest *in = order->in;
    const StoredEntry *entry = NULL;
    TRY(find_owned(order->request, registry, in->metalake, &entry));
    for (tree_cursor at = tree_start(registry->entries.by_id); tree_next(&at);) {
        const StoredEntry *child = at.value;
        if (child->parent_id == entry->id) {
            REQUIRE(child->kind_case != STORED_ENTRY__KIND_CATALOG_NAME, NOT_EMPTY,
                    "Metalake %s is not empty: drop its catalogs first", entry->name);
            record_remove(memory, record, child->id);
        }
    }
    record_remove(memory, record, entry->id);
    return OK;
}

/* Each catalog is a commit of its own, so a failure may leave some of them dropped. */
static status drop_catalogs(core_request request, const char *metalake) {
    const state *registry = NULL;
    name_page found;
    TRY(core_read_registry(request, &registry));
    TRY(find_owned(request, registry, metalake, &(const StoredEntry *){NULL}));
    TRY(catalog_list(request, metalake, (page_request){0}, &found));
    for (size_t i = 0; i < found.names.count; i++) {
        ApiDropCatalogRequest in = API_DROP_CATALOG_REQUEST__INIT;
        in.catalog = arena_printf(request.memory, "%s.%s", metalake, found.names.items[i]);
        in.force = true;
        status dropped = catalog_drop(request, &in);
        TRY(i == 0 ? dropped
                   : status_as(REASON_COMMIT_STATE_UNKNOWN,
                               status_wrap(dropped, "only some of the catalogs were dropped")));
    }
    return OK;
}

status metalake_drop(core_request request, const ApiDropMetalakeRequest *in) {
    REQUIRE(!text_is_empty(in->metalake), INVALID_ARGUMENT, "name the metalake to drop");
    AUDIT_CHANGE(request, "drop_metalake", json_pack("{ss}", "metalake", in->metalake));
    SCOPED(status_release) status emptied = in->force ? drop_catalogs(request, in->metalake) : OK;
    /* A retry finds no metalake, and is answered by its key. */
    TRY(emptied.reason == REASON_METALAKE_NOT_FOUND ? OK : TAKE(emptied));
    return registry_commit(request, build_drop, &in->base, in->request_id);
}
