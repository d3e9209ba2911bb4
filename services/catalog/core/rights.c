#include "services/catalog/core/rights.h"

#include "services/catalog/core/entries.h"

#define KIND(name) STORED_ENTRY__KIND_##name
#define ON(name) (UINT64_C(1) << KIND(name))
#define ON_CATALOG (ON(METALAKE) | ON(CATALOG))
#define ON_NAMESPACE (ON_CATALOG | ON(NAMESPACE))

static const uint64_t grantable_on[] = {
    [PRIVILEGE(CREATE_CATALOG)] = ON(METALAKE),
    [PRIVILEGE(USE_CATALOG)] = ON_CATALOG,
    [PRIVILEGE(CREATE_SCHEMA)] = ON_NAMESPACE,
    [PRIVILEGE(USE_SCHEMA)] = ON_NAMESPACE,
    [PRIVILEGE(CREATE_TABLE)] = ON_NAMESPACE,
    [PRIVILEGE(MODIFY_TABLE)] = ON_NAMESPACE | ON(TABLE),
    [PRIVILEGE(SELECT_TABLE)] = ON_NAMESPACE | ON(TABLE),
    [PRIVILEGE(CREATE_VIEW)] = ON_NAMESPACE,
    [PRIVILEGE(SELECT_VIEW)] = ON_NAMESPACE | ON(VIEW),
    [PRIVILEGE(CREATE_FILESET)] = ON_NAMESPACE,
    [PRIVILEGE(WRITE_FILESET)] = ON_NAMESPACE | ON(FILESET),
    [PRIVILEGE(READ_FILESET)] = ON_NAMESPACE | ON(FILESET),
    [PRIVILEGE(REGISTER_MODEL)] = ON_NAMESPACE,
    [PRIVILEGE(LINK_MODEL_VERSION)] = ON_NAMESPACE | ON(MODEL),
    [PRIVILEGE(USE_MODEL)] = ON_NAMESPACE | ON(MODEL),
    [PRIVILEGE(USE_EXTERNAL_LOCATION)] = ON_CATALOG,
    [PRIVILEGE(CREATE_TAG)] = ON(METALAKE),
    [PRIVILEGE(APPLY_TAG)] = ON(METALAKE) | ON(TAG),
    [PRIVILEGE(CREATE_POLICY)] = ON(METALAKE),
    [PRIVILEGE(APPLY_POLICY)] = ON(METALAKE) | ON(POLICY),
    [PRIVILEGE(CREATE_ROLE)] = ON(METALAKE),
    [PRIVILEGE(MANAGE_USERS)] = ON(METALAKE),
    [PRIVILEGE(MANAGE_GROUPS)] = ON(METALAKE),
    [PRIVILEGE(MANAGE_GRANTS)] = ON(METALAKE),
};

/* Either shows the entry. Writing includes reading, so a denial of `read` is one of both. */
static const struct {
    ApiPrivilege read;
    ApiPrivilege write;
} shown_by[] = {
    [KIND(CATALOG)] = {PRIVILEGE(USE_CATALOG), 0},
    [KIND(NAMESPACE)] = {PRIVILEGE(USE_SCHEMA), 0},
    [KIND(TABLE)] = {PRIVILEGE(SELECT_TABLE), PRIVILEGE(MODIFY_TABLE)},
    [KIND(DROPPED_TABLE)] = {PRIVILEGE(SELECT_TABLE), PRIVILEGE(MODIFY_TABLE)},
    [KIND(VIEW)] = {PRIVILEGE(SELECT_VIEW), 0},
    [KIND(FILESET)] = {PRIVILEGE(READ_FILESET), PRIVILEGE(WRITE_FILESET)},
    [KIND(MODEL)] = {PRIVILEGE(USE_MODEL), PRIVILEGE(LINK_MODEL_VERSION)},
    [KIND(MODEL_VERSION)] = {PRIVILEGE(USE_MODEL), PRIVILEGE(LINK_MODEL_VERSION)},
    [KIND(USER)] = {PRIVILEGE(MANAGE_USERS), PRIVILEGE(MANAGE_GRANTS)},
    [KIND(GROUP)] = {PRIVILEGE(MANAGE_GROUPS), PRIVILEGE(MANAGE_GRANTS)},
    [KIND(ROLE)] = {PRIVILEGE(MANAGE_GRANTS), 0},
    [KIND(TAG)] = {PRIVILEGE(APPLY_TAG), PRIVILEGE(MANAGE_GRANTS)},
    [KIND(POLICY)] = {PRIVILEGE(APPLY_POLICY), PRIVILEGE(MANAGE_GRANTS)},
};

static const standing unlimited = {.sees = true, .owns = true};

bool id_list_has(id_list all, uint64_t id) {
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i] == id) {
            return true;
        }
    }
    return false;
}

bool privilege_applies(ApiPrivilege privilege, StoredEntry__KindCase kind) {
    return privilege < COUNT_OF(grantable_on) && (grantable_on[privilege] >> kind & 1);
}

const char *owner_of(const StoredEntry *entry, bool *is_group) {
    bool was_set = entry->governance != NULL && !text_is_empty(entry->governance->owner);
    *is_group = was_set && entry->governance->owner_is_group;
    const char *name = was_set ? entry->governance->owner : entry->creator;
    bool is_member = entry->kind_case == KIND(USER) || entry->kind_case == KIND(GROUP);
    return text_is_empty(name) || is_member ? NULL : name;
}

bool standing_has(standing towards, ApiPrivilege privilege) {
    return towards.sees && (towards.owns || ((towards.allowed & ~towards.denied) >> privilege & 1));
}

bool standing_may_write(standing towards, const StoredEntry *entry) {
    return standing_has(towards, shown_by[entry->kind_case].write);
}

static standing with_own_rules(const rights *held, standing next, const StoredEntry *entry) {
    bool is_group = false;
    const char *owner = owner_of(entry, &is_group);
    next.owns = next.owns || (owner != NULL && (is_group ? text_list_has(held->groups, owner)
                                                         : text_equal(held->who->name, owner)));
    const StoredGovernance *rules = entry->governance;
    for (size_t i = 0; rules != NULL && i < rules->n_grants; i++) {
        if (id_list_has(held->roles, rules->grants[i]->role_id)) {
            next.allowed |= rules->grants[i]->allowed;
            next.denied |= rules->grants[i]->denied;
        }
    }
    for (size_t i = 0; rules != NULL && i < rules->n_attachments; i++) {
        next.sees =
            next.sees && !id_list_has(held->barred_tags, rules->attachments[i]->definition_id);
    }
    return next;
}

static bool is_about_requester(const rights *held, const StoredEntry *entry) {
    return (entry->kind_case == KIND(USER) && text_equal(entry->name, held->who->name)) ||
           (entry->kind_case == KIND(GROUP) && text_list_has(held->groups, entry->name)) ||
           (entry->kind_case == KIND(ROLE) && id_list_has(held->roles, entry->id));
}

standing standing_below(const rights *held, standing parent, const StoredEntry *entry) {
    if (held->is_unlimited) {
        return unlimited;
    }
    standing next = with_own_rules(held, parent, entry);
    ApiPrivilege read = shown_by[entry->kind_case].read;
    bool is_shown = standing_has(next, read) || is_about_requester(held, entry) ||
                    (standing_may_write(next, entry) && !(next.denied >> read & 1));
    next.sees = is_shown || held->sees_all;
    return next;
}

standing standing_of(const rights *held, const directory *entries, const StoredEntry *entry) {
    if (held->is_unlimited || entry->kind_case == KIND(METALAKE)) {
        return held->at_metalake;
    }
    standing parent = entry->parent_id == NO_PARENT
                          ? held->at_metalake
                          : standing_of(held, entries, directory_get(entries, entry->parent_id));
    return standing_below(held, parent, entry);
}

bool rights_see(const rights *held, const directory *entries, const StoredEntry *entry) {
    bool is_hidden = entry != NULL && !standing_of(held, entries, entry).sees;
    held->who->met_hidden = held->who->met_hidden || is_hidden;
    return entry != NULL && !is_hidden;
}

static const char *describe(arena *memory, const directory *entries, const StoredEntry *entry) {
    if (entry->kind_case == KIND(CATALOG)) {
        return "the catalog";
    }
    return arena_printf(memory, "%s %s", kind_title(entry->kind_case),
                        display_namespace(memory, directory_path(memory, entries, entry)));
}

status require_privilege(const rights *held, const directory *entries, const StoredEntry *entry,
                         ApiPrivilege privilege) {
    SCOPED(arena_release) arena scratch = {0};
    REQUIRE(standing_has(standing_of(held, entries, entry), privilege), PERMISSION_DENIED,
            "%s lacks the privilege %s on %s", held->who->name, privilege_name(privilege),
            describe(&scratch, entries, entry));
    return OK;
}

status require_ownership(const rights *held, const directory *entries, const StoredEntry *entry) {
    SCOPED(arena_release) arena scratch = {0};
    standing towards = standing_of(held, entries, entry);
    REQUIRE(towards.sees && towards.owns, PERMISSION_DENIED,
            "%s does not own %s, or anything above it", held->who->name,
            describe(&scratch, entries, entry));
    return OK;
}

status require_administrator(core_request request) {
    REQUIRE(request.who->is_unlimited, PERMISSION_DENIED, "%s is not an administrator",
            request.who->name);
    return OK;
}

static void join(arena *memory, const StoredEntry *entry, rights *out) {
    if (entry == NULL) {
        return;
    }
    out->at_metalake.sees = true;
    bool is_group = entry->kind_case == KIND(GROUP);
    const StoredMemberEntry *member = is_group ? entry->group : entry->user;
    if (is_group) {
        ARENA_PUSH(memory, out->groups.items, out->groups.count, entry->name);
    }
    /* A role that was dropped leaves its id behind, here and in grants. */
    for (size_t i = 0; i < member->n_role_ids; i++) {
        if (directory_get(&out->registry->entries, member->role_ids[i]) != NULL) {
            ARENA_PUSH(memory, out->roles.items, out->roles.count, member->role_ids[i]);
        }
    }
    for (size_t i = 0; !is_group && i < member->n_group_ids; i++) {
        join(memory, directory_get(&out->registry->entries, member->group_ids[i]), out);
    }
}

static void bar_tags(arena *memory, rights *out) {
    directory_walk walk =
        directory_children(&out->registry->entries, out->metalake->id, KIND(POLICY), "");
    for (const StoredEntry *entry; (entry = directory_next(&walk)) != NULL;) {
        const StoredPolicyEntry *policy = entry->policy;
        bool bars = !policy->disabled && policy->rule_case == STORED_POLICY_ENTRY__RULE_TAG_ACCESS;
        for (size_t i = 0; bars && i < policy->tag_access->n_role_ids; i++) {
            bars = !id_list_has(out->roles, policy->tag_access->role_ids[i]);
        }
        if (bars) {
            ARENA_PUSH(memory, out->barred_tags.items, out->barred_tags.count,
                       policy->tag_access->tag_id);
        }
    }
}

status rights_in(core_request request, const state *registry, const char *metalake, rights *out) {
    requester *who = request.who;
    *out = (rights){who, registry, .is_unlimited = who->is_unlimited};
    TRY(registry_find_metalake(registry, metalake, &out->metalake));
    if (who->is_unlimited) {
        out->at_metalake = unlimited;
        return OK;
    }
    const directory *all = &registry->entries;
    join(request.memory, directory_find(all, out->metalake->id, GROUP_USERS, who->name), out);
    for (size_t i = 0; i < who->groups.count; i++) {
        join(request.memory,
             directory_find(all, out->metalake->id, GROUP_GROUPS, who->groups.items[i]), out);
    }
    who->met_hidden = who->met_hidden || !out->at_metalake.sees;
    REQUIRE(out->at_metalake.sees, METALAKE_NOT_FOUND, "Metalake does not exist: %s",
            out->metalake->name);
    out->at_metalake = with_own_rules(out, out->at_metalake, out->metalake);
    out->is_unlimited = out->at_metalake.owns;
    bar_tags(request.memory, out);
    return OK;
}
