#include "services/catalog/core/registry.h"

StoredEntry *metalake_entry(arena *memory, const char *name) {
    StoredEntry *entry = entry_new(memory, NO_PARENT, name);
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
    const state *registry = NULL;
    const StoredEntry *entry = NULL;
    TRY(core_read_registry(request, &registry));
    TRY(registry_find_metalake(registry, name, &entry));
    *out = describe(request.memory, entry);
    return OK;
}

status metalake_list(core_request request, page_request page, ApiListMetalakesResponse *out) {
    const state *registry = NULL;
    entry_page found;
    TRY(core_read_registry(request, &registry));
    TRY(list_entries(request.memory, registry, NO_PARENT, STORED_ENTRY__KIND_METALAKE, page,
                     &found));
    for (size_t i = 0; i < found.page.names.count; i++) {
        PROTO_PUSH(request.memory, out, metalakes, describe(request.memory, found.entries[i]));
    }
    out->next_page_token = found.page.next_token;
    return OK;
}

static status build_create(void *context, const state *registry, arena *memory,
                           StoredRecord *record) {
    const ApiCreateMetalakeRequest *in = context;
    TRY(check_plain_name("metalake", in->name));
    TRY(registry_check_free(registry, NO_PARENT, in->name));
    TRY(check_plain_properties(PROTO_MAP(memory, in, properties)));
    StoredEntry *entry = metalake_entry(memory, in->name);
    entry->comment = in->comment;
    PROTO_SET_MAP(memory, entry, properties, PROTO_MAP(memory, in, properties));
    record_create(memory, registry, record, entry);
    return OK;
}

status metalake_create(core_request request, const ApiCreateMetalakeRequest *in,
                       ApiMetalake **out) {
    TRY(registry_commit(request, build_create, &in->base, in->request_id));
    return after_commit(metalake_get(request, in->name, out));
}

static status build_update(void *context, const state *registry, arena *memory,
                           StoredRecord *record) {
    const ApiUpdateMetalakeRequest *in = context;
    const StoredEntry *old = NULL;
    TRY(registry_find_metalake(registry, in->metalake, &old));
    StoredEntry *entry = entry_revise(memory, old);
    if (!text_is_empty(in->new_name) && !text_equal(in->new_name, old->name)) {
        TRY(check_plain_name("metalake", in->new_name));
        TRY(registry_check_free(registry, NO_PARENT, in->new_name));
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
    TRY(registry_commit(request, build_update, &in->base, in->request_id));
    return after_commit(
        metalake_get(request, text_is_empty(in->new_name) ? in->metalake : in->new_name, out));
}

static status build_drop(void *context, const state *registry, arena *memory,
                         StoredRecord *record) {
    const ApiDropMetalakeRequest *in = context;
    REQUIRE(!text_is_empty(in->metalake), INVALID_ARGUMENT, "name the metalake to drop");
    const StoredEntry *entry = NULL;
    TRY(registry_find_metalake(registry, in->metalake, &entry));
    REQUIRE(!directory_has_children(&registry->entries, entry->id), NOT_EMPTY,
            "Metalake %s is not empty: drop its catalogs first", entry->name);
    record_remove(memory, record, entry->id);
    return OK;
}

status metalake_drop(core_request request, const ApiDropMetalakeRequest *in) {
    return registry_commit(request, build_drop, &in->base, in->request_id);
}
