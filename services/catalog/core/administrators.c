/* What is above every metalake: administrators and API keys. */
#include "lib/auth/api_key.h"
#include "lib/base/clock.h"
#include "lib/proto/to_json.h"
#include "services/catalog/core/registry.h"

status caller_get(core_request request, UNUSED const ApiGetCallerRequest *in,
                  ApiGetCallerResponse *out) {
    out->principal = request.who->name;
    PROTO_SET_TEXTS(out, groups, request.who->groups);
    out->is_administrator = request.who->is_unlimited;
    return OK;
}

/* Otherwise any local user could leave a key behind for when it is turned on. */
static status require_authentication(void) {
    REQUIRE(exposure_of_process()->authenticates, PERMISSION_DENIED,
            "administrators and API keys need --auth: begin with `growler create-admin`");
    return OK;
}

static text_list administrators_of(arena *memory, const state *registry) {
    text_list names = {0};
    directory_walk walk =
        directory_children(&registry->entries, NO_PARENT, STORED_ENTRY__KIND_ADMINISTRATOR, "");
    for (const StoredEntry *entry; (entry = directory_next(&walk)) != NULL;) {
        ARENA_PUSH(memory, names.items, names.count, entry->name);
    }
    return names;
}

static StoredEntry *administrator_entry(arena *memory, core_request request, const char *name) {
    StoredEntry *entry = entry_new(memory, author_of(request), NO_PARENT, name);
    entry->kind_case = STORED_ENTRY__KIND_ADMINISTRATOR;
    entry->administrator = PROTO_NEW(memory, StoredAdministratorEntry);
    return entry;
}

static StoredEntry *key_entry(arena *memory, core_request request, const char *principal,
                              const api_key_verifier *verifier) {
    StoredEntry *entry =
        entry_new(memory, author_of(request), NO_PARENT, api_key_id(memory, verifier));
    entry->kind_case = STORED_ENTRY__KIND_API_KEY;
    entry->api_key = PROTO_NEW(memory, StoredApiKeyEntry);
    entry->api_key->principal = principal;
    entry->api_key->verifier = proto_bytes(SLICE_OF(*verifier));
    return entry;
}

static status build_administrators(void *context, const state *registry, arena *memory,
                                   StoredRecord *record) {
    const registry_order *order = context;
    const ApiUpdateAdministratorsRequest *in = order->in;
    text_list names = administrators_of(memory, registry);
    for (size_t i = 0; i < in->n_add; i++) {
        TRY(check_principal_name(in->add[i]));
        REQUIRE(!text_list_has(PROTO_TEXTS(in, remove), in->add[i]), INVALID_ARGUMENT,
                "`%s` is both added and removed", in->add[i]);
        if (!text_list_has(names, in->add[i])) {
            ARENA_PUSH(memory, names.items, names.count, in->add[i]);
            record_create(memory, registry, record,
                          administrator_entry(memory, order->request, in->add[i]));
        }
    }
    size_t left = names.count;
    for (size_t i = 0; i < names.count; i++) {
        if (text_list_has(PROTO_TEXTS(in, remove), names.items[i])) {
            REQUIRE(--left > 0, INVALID_ARGUMENT, "the last administrator cannot be removed");
            record_remove(
                memory, record,
                directory_find(&registry->entries, NO_PARENT, GROUP_ADMINISTRATORS, names.items[i])
                    ->id);
        }
    }
    return OK;
}

status administrators_update(core_request request, const ApiUpdateAdministratorsRequest *in,
                             ApiUpdateAdministratorsResponse *out) {
    if (in->n_add + in->n_remove > 0) {
        AUDIT_CHANGE(request, "update_administrators", proto_to_json(&in->base));
    }
    TRY(require_authentication());
    TRY(require_administrator(request));
    TRY(registry_commit(request, build_administrators, &in->base, NULL));
    const state *registry = NULL;
    TRY(after_commit(core_recent_registry(request, &registry)));
    text_list names = administrators_of(request.memory, registry);
    PROTO_SET_TEXTS(out, administrators, names);
    return OK;
}

static ApiApiKey *describe_key(arena *memory, const StoredEntry *entry) {
    ApiApiKey *shown = PROTO_NEW(memory, ApiApiKey);
    shown->id = entry->name;
    shown->principal = entry->api_key->principal;
    shown->comment = entry->comment;
    shown->expire_time_ms = entry->api_key->expire_time_ms;
    shown->audit = entry_audit(memory, entry);
    return shown;
}

static status build_key(void *context, const state *registry, arena *memory, StoredRecord *record) {
    const StoredEntry *entry = ((const registry_order *)context)->in;
    record_create(memory, registry, record, PROTO_COPY(memory, (StoredEntry *)entry));
    return OK;
}

status key_create(core_request request, const ApiCreateApiKeyRequest *in,
                  ApiCreateApiKeyResponse *out) {
    arena *memory = request.memory;
    api_key_verifier *verifier = ARENA_NEW(memory, api_key_verifier);
    const char *secret = api_key_generate(memory, verifier);
    StoredEntry *entry = key_entry(memory, request, in->principal, verifier);
    AUDIT_CHANGE(request, "create_api_key",
                 json_pack("{ss ss}", "api_key", entry->name, "for", in->principal));
    TRY(require_authentication());
    TRY(require_administrator(request));
    TRY(check_principal_name(in->principal));
    REQUIRE(in->expire_time_ms == 0 || in->expire_time_ms > clock_wall_ms(), INVALID_ARGUMENT,
            "`expire_time_ms` is in the past");
    entry->comment = in->comment;
    entry->api_key->expire_time_ms = in->expire_time_ms;
    TRY(registry_commit(request, build_key, &entry->base, NULL));
    out->key = describe_key(memory, entry);
    out->secret = secret;
    return OK;
}

static bool sees_key(core_request request, const StoredEntry *entry) {
    return entry != NULL &&
           (request.who->is_unlimited || text_equal(entry->api_key->principal, request.who->name));
}

status key_list(core_request request, UNUSED const ApiListApiKeysRequest *in,
                ApiListApiKeysResponse *out) {
    const state *registry = NULL;
    TRY(core_read_registry(request, &registry));
    directory_walk walk =
        directory_children(&registry->entries, NO_PARENT, STORED_ENTRY__KIND_API_KEY, "");
    for (const StoredEntry *entry; (entry = directory_next(&walk)) != NULL;) {
        if (sees_key(request, entry)) {
            PROTO_PUSH(request.memory, out, keys, describe_key(request.memory, entry));
        }
    }
    return OK;
}

static status build_key_drop(void *context, const state *registry, arena *memory,
                             StoredRecord *record) {
    const registry_order *order = context;
    const ApiDropApiKeyRequest *in = order->in;
    const StoredEntry *entry =
        directory_find(&registry->entries, NO_PARENT, GROUP_API_KEYS, in->id);
    order->request.who->met_hidden = entry != NULL;
    /* The id is not repeated, in case the secret was given by mistake. */
    REQUIRE(sees_key(order->request, entry), API_KEY_NOT_FOUND, "No API key has that id");
    record_remove(memory, record, entry->id);
    return OK;
}

status key_drop(core_request request, const ApiDropApiKeyRequest *in,
                UNUSED ApiDropApiKeyResponse *out) {
    REQUIRE(!api_key_is_ours(in->id), INVALID_ARGUMENT, "give the key's id, not its secret");
    AUDIT_CHANGE(request, "drop_api_key", json_pack("{ss}", "api_key", in->id));
    return registry_commit(request, build_key_drop, &in->base, NULL);
}

typedef struct {
    core_request request;
    const char *principal;
    const api_key_verifier *verifier;
    bool has_administrator;
} first_order;

/* One record, or a crash could leave an administrator with no key, which a retry would not mend. */
static status build_first(void *context, const state *registry, arena *memory,
                          StoredRecord *record) {
    first_order *order = context;
    order->has_administrator = administrators_of(memory, registry).count > 0;
    if (!order->has_administrator) {
        record_create(memory, registry, record,
                      administrator_entry(memory, order->request, order->principal));
        record_create(memory, registry, record,
                      key_entry(memory, order->request, order->principal, order->verifier));
    }
    return OK;
}

static status create_first(core_request request, const ApiCreateAdministratorRequest *in,
                           ApiCreateAdministratorResponse *out) {
    REQUIRE(in->initial_key_verifier.len == sizeof(api_key_verifier), INVALID_ARGUMENT,
            "`initial_key_verifier` must have %zu bytes", sizeof(api_key_verifier));
    first_order order = {request, in->principal,
                         (const api_key_verifier *)in->initial_key_verifier.data, false};
    TRY(require_authentication());
    TRY(require_administrator(request));
    TRY(check_principal_name(in->principal));
    status result = registry_submit(
        request, (commit_order){.build = build_first, .context = &order}, &(commit_receipt){0});
    out->unchanged = order.has_administrator;
    if (!out->unchanged) {
        AUDIT_CHANGE(request, "create_first_administrator",
                     json_pack("{ss ss}", "api_key", api_key_id(request.memory, order.verifier),
                               "for", in->principal));
    }
    return result;
}

status administrator_create(core_request request, const ApiCreateAdministratorRequest *in,
                            ApiCreateAdministratorResponse *out) {
    if (in->initial_key_verifier.len > 0) {
        return create_first(request, in, out);
    }
    const char *principal = in->principal;
    ApiUpdateAdministratorsRequest promotion = API_UPDATE_ADMINISTRATORS_REQUEST__INIT;
    PROTO_PUSH(request.memory, &promotion, add, principal);
    TRY(administrators_update(request, &promotion,
                              PROTO_NEW(request.memory, ApiUpdateAdministratorsResponse)));
    ApiCreateApiKeyRequest wanted = API_CREATE_API_KEY_REQUEST__INIT;
    ApiCreateApiKeyResponse made = API_CREATE_API_KEY_RESPONSE__INIT;
    wanted.principal = principal;
    TRY(key_create(request, &wanted, &made));
    out->secret = made.secret;
    return OK;
}
