/* Privileges and owners. */
#include "lib/proto/to_json.h"
#include "services/catalog/core/governed.h"

static status require_may_grant(const governed *object) {
    const rights *held = &object->catalog.rights;
    return held->sees_all ? OK : require_ownership(held, &object->current->entries, object->entry);
}

static status bits_of(const governed *object, const ApiPrivilege *privileges, size_t count,
                      uint64_t *out) {
    *out = 0;
    for (size_t i = 0; i < count; i++) {
        REQUIRE(privilege_name(privileges[i]) != NULL, INVALID_ARGUMENT, "%d is no privilege",
                privileges[i]);
        REQUIRE(object->column == 0 && privilege_applies(privileges[i], object->entry->kind_case),
                INVALID_ARGUMENT, "%s cannot be granted on a %s", privilege_name(privileges[i]),
                object->column != 0 ? "Column" : kind_title(object->entry->kind_case));
        *out |= UINT64_C(1) << privileges[i];
    }
    return OK;
}

static status require_none_absent(const char *role, uint64_t absent) {
    REQUIRE(absent == 0, NOTHING_TO_REMOVE,
            "%s has no grant of %s on the object itself, so nothing was changed", role,
            privilege_name((ApiPrivilege)__builtin_ctzll(absent)));
    return OK;
}

static status edit_grants(const governed *object, const void *context, arena *memory,
                          StoredGovernance *rules) {
    const ApiUpdateGrantsRequest *in = context;
    const StoredEntry *role = NULL;
    uint64_t allowed = 0;
    uint64_t denied = 0;
    TRY(require_may_grant(object));
    TRY(find_definition(&object->catalog.rights, STORED_ENTRY__KIND_ROLE, in->role, &role));
    TRY(bits_of(object, in->grant->allow, in->grant->n_allow, &allowed));
    TRY(bits_of(object, in->grant->deny, in->grant->n_deny, &denied));
    size_t at = 0;
    while (at < rules->n_grants && rules->grants[at]->role_id != role->id) {
        at++;
    }
    if (at == rules->n_grants) {
        PROTO_PUSH(memory, rules, grants, PROTO_NEW(memory, StoredRoleGrant));
    }
    StoredRoleGrant *grant = rules->grants[at];
    uint64_t present = (grant->allowed & allowed) | (grant->denied & denied);
    if (in->revoke && in->require_present) {
        TRY(require_none_absent(in->role, (allowed | denied) & ~present));
    }
    grant->role_id = role->id;
    grant->allowed = in->revoke ? grant->allowed & ~allowed : grant->allowed | allowed;
    grant->denied = in->revoke ? grant->denied & ~denied : grant->denied | denied;
    if (grant->allowed == 0 && grant->denied == 0) {
        rules->grants[at] = rules->grants[--rules->n_grants];
    }
    return OK;
}

status grants_update(core_request request, const ApiUpdateGrantsRequest *in,
                     UNUSED ApiUpdateGrantsResponse *out) {
    AUDIT_CHANGE(request, "update_grants", proto_to_json(&in->base));
    REQUIRE(in->grant != NULL && in->grant->n_allow + in->grant->n_deny > 0, INVALID_ARGUMENT,
            "a grant needs a privilege");
    governed object;
    TRY(governed_find(request, in->metalake, in->grant->object, true, &object));
    return governed_edit(&object, edit_grants, in);
}

typedef struct {
    uint64_t role_id;
    ApiRole *out;
} collection;

static status collect(const governed *object, void *context) {
    const collection *wanted = context;
    arena *memory = object->request.memory;
    const StoredGovernance *rules = object->entry->governance;
    for (size_t i = 0; i < rules->n_grants; i++) {
        if (rules->grants[i]->role_id != wanted->role_id) {
            continue;
        }
        ApiGrant *shown = PROTO_NEW(memory, ApiGrant);
        TRY(governed_name(object, 0, &shown->object));
        for (ApiPrivilege each = 1; privilege_name(each) != NULL; each++) {
            if (rules->grants[i]->allowed >> each & 1) {
                PROTO_PUSH(memory, shown, allow, each);
            }
            if (rules->grants[i]->denied >> each & 1) {
                PROTO_PUSH(memory, shown, deny, each);
            }
        }
        PROTO_PUSH(memory, wanted->out, grants, shown);
    }
    return OK;
}

status collect_grants(core_request request, const rights *held, uint64_t role_id, ApiRole *out) {
    return governed_walk(request, held, true, collect, &(collection){role_id, out});
}

static status edit_owner(const governed *object, const void *context, UNUSED arena *memory,
                         StoredGovernance *rules) {
    const ApiOwner *owner = context;
    const rights *held = &object->catalog.rights;
    StoredEntry__KindCase kind = object->entry->kind_case;
    TRY(require_ownership(held, &object->current->entries, object->entry));
    REQUIRE(object->column == 0 && kind != STORED_ENTRY__KIND_USER &&
                kind != STORED_ENTRY__KIND_GROUP,
            INVALID_ARGUMENT, "a column, a user or a group has no owner");
    TRY(find_definition(held, owner->is_group ? STORED_ENTRY__KIND_GROUP : STORED_ENTRY__KIND_USER,
                        owner->name, &(const StoredEntry *){NULL}));
    rules->owner = owner->name;
    rules->owner_is_group = owner->is_group;
    return OK;
}

status owner_set(core_request request, const ApiSetOwnerRequest *in,
                 UNUSED ApiSetOwnerResponse *out) {
    AUDIT_CHANGE(request, "set_owner", proto_to_json(&in->base));
    REQUIRE(in->owner != NULL, INVALID_ARGUMENT, "`owner` is missing");
    governed object;
    TRY(governed_find(request, in->metalake, in->object, false, &object));
    return governed_edit(&object, edit_owner, in->owner);
}
