#include "lib/json/json.h"
#include "services/catalog/core/definitions.h"

#define KIND(name) STORED_ENTRY__KIND_##name

/* Without those that were dropped. */
static text_list names_of(arena *memory, const state *registry, id_list ids) {
    text_list names = {0};
    for (size_t i = 0; i < ids.count; i++) {
        const StoredEntry *entry = directory_get(&registry->entries, ids.items[i]);
        if (entry != NULL) {
            ARENA_PUSH(memory, names.items, names.count, entry->name);
        }
    }
    return names;
}

static ApiMembership *describe_member(arena *memory, const state *registry,
                                      const StoredMemberEntry *member) {
    ApiMembership *shown = PROTO_NEW(memory, ApiMembership);
    text_list roles = names_of(memory, registry, PROTO_IDS(member, role_ids));
    text_list groups = names_of(memory, registry, PROTO_IDS(member, group_ids));
    PROTO_SET_TEXTS(shown, roles, roles);
    PROTO_SET_TEXTS(shown, groups, groups);
    return shown;
}

static ApiPolicy *describe_policy(arena *memory, const state *registry,
                                  const StoredPolicyEntry *policy) {
    ApiPolicy *shown = PROTO_NEW(memory, ApiPolicy);
    shown->disabled = policy->disabled;
    if (policy->rule_case == STORED_POLICY_ENTRY__RULE_TAG_ACCESS) {
        const StoredEntry *tag = directory_get(&registry->entries, policy->tag_access->tag_id);
        text_list roles = names_of(memory, registry, PROTO_IDS(policy->tag_access, role_ids));
        shown->rule_case = API_POLICY__RULE_TAG_ACCESS;
        shown->tag_access = PROTO_NEW(memory, ApiTagAccess);
        shown->tag_access->tag = tag == NULL ? "" : tag->name;
        PROTO_SET_TEXTS(shown->tag_access, roles, roles);
    } else if (policy->rule_case == STORED_POLICY_ENTRY__RULE_RETENTION) {
        shown->rule_case = API_POLICY__RULE_SNAPSHOT_RETENTION;
        shown->snapshot_retention = PROTO_NEW(memory, ApiSnapshotRetention);
        shown->snapshot_retention->max_age_ms = policy->retention->max_age_ms;
        shown->snapshot_retention->min_snapshots = policy->retention->min_snapshots;
    } else if (policy->rule_case == STORED_POLICY_ENTRY__RULE_CUSTOM_JSON) {
        shown->rule_case = API_POLICY__RULE_CUSTOM_JSON;
        shown->custom_json = policy->custom_json;
    }
    return shown;
}

ApiDefinition *definition_describe(arena *memory, const state *registry, const StoredEntry *entry) {
    ApiDefinition *shown = PROTO_NEW(memory, ApiDefinition);
    shown->name = entry->name;
    shown->comment = entry->comment;
    PROTO_SET_MAP(memory, shown, properties, PROTO_MAP(memory, entry, properties));
    shown->audit = entry_audit(memory, entry);
    switch (entry->kind_case) {
    case KIND(USER):
        shown->kind_case = API_DEFINITION__KIND_USER;
        shown->user = describe_member(memory, registry, entry->user);
        break;
    case KIND(GROUP):
        shown->kind_case = API_DEFINITION__KIND_GROUP;
        shown->group = describe_member(memory, registry, entry->group);
        break;
    case KIND(ROLE):
        shown->kind_case = API_DEFINITION__KIND_ROLE;
        shown->role = PROTO_NEW(memory, ApiRole);
        break;
    case KIND(TAG):
        shown->kind_case = API_DEFINITION__KIND_TAG;
        shown->tag = PROTO_NEW(memory, ApiTag);
        break;
    default:
        shown->kind_case = API_DEFINITION__KIND_POLICY;
        shown->policy = describe_policy(memory, registry, entry->policy);
    }
    return shown;
}

static status revise_ids(arena *memory, const rights *held, StoredEntry__KindCase kind,
                         text_list add, text_list remove, id_list *ids) {
    id_list next = {0};
    for (size_t i = 0; i < ids->count; i++) {
        const StoredEntry *entry = directory_get(&held->registry->entries, ids->items[i]);
        if (entry != NULL && !text_list_has(remove, entry->name)) {
            ARENA_PUSH(memory, next.items, next.count, entry->id);
        }
    }
    for (size_t i = 0; i < add.count; i++) {
        const StoredEntry *entry = NULL;
        TRY(find_definition(held, kind, add.items[i], &entry));
        if (!id_list_has(next, entry->id)) {
            ARENA_PUSH(memory, next.items, next.count, entry->id);
        }
    }
    *ids = next;
    return OK;
}

status member_revise(arena *memory, const rights *held, const ApiMembership *add,
                     const ApiMembership *remove, StoredEntry *entry) {
    add = add != NULL ? add : PROTO_NEW(memory, ApiMembership);
    remove = remove != NULL ? remove : PROTO_NEW(memory, ApiMembership);
    if (add->n_roles + add->n_groups + remove->n_roles + remove->n_groups == 0) {
        return OK;
    }
    bool is_user = entry->kind_case == KIND(USER);
    REQUIRE(is_user || (entry->kind_case == KIND(GROUP) && add->n_groups == 0), INVALID_ARGUMENT,
            "only a user or a group has roles, and only a user is in groups");
    REQUIRE_IN_METALAKE(held, MANAGE_GRANTS);
    StoredMemberEntry **member = is_user ? &entry->user : &entry->group;
    id_list roles = PROTO_IDS(*member, role_ids);
    id_list groups = PROTO_IDS(*member, group_ids);
    TRY(revise_ids(memory, held, KIND(ROLE), PROTO_TEXTS(add, roles), PROTO_TEXTS(remove, roles),
                   &roles));
    TRY(revise_ids(memory, held, KIND(GROUP), PROTO_TEXTS(add, groups), PROTO_TEXTS(remove, groups),
                   &groups));
    *member = PROTO_NEW(memory, StoredMemberEntry);
    (*member)->role_ids = roles.items;
    (*member)->n_role_ids = roles.count;
    (*member)->group_ids = groups.items;
    (*member)->n_group_ids = groups.count;
    return OK;
}

static status require_among(const StoredEntry *member, const char *kind, text_list held,
                            text_list wanted) {
    for (size_t i = 0; i < wanted.count; i++) {
        REQUIRE(text_list_has(held, wanted.items[i]), NOTHING_TO_REMOVE,
                "%s has no %s %s of its own, so nothing was changed", member->name, kind,
                wanted.items[i]);
    }
    return OK;
}

status member_require_has(arena *memory, const state *registry, const StoredEntry *entry,
                          const ApiMembership *wanted) {
    const ApiMembership *has = describe_member(
        memory, registry, entry->kind_case == KIND(USER) ? entry->user : entry->group);
    TRY(require_among(entry, "role", PROTO_TEXTS(has, roles), PROTO_TEXTS(wanted, roles)));
    return require_among(entry, "group", PROTO_TEXTS(has, groups), PROTO_TEXTS(wanted, groups));
}

static status store_tag_access(arena *memory, const rights *held, const ApiTagAccess *in,
                               StoredPolicyEntry *out) {
    const StoredEntry *tag = NULL;
    id_list roles = {0};
    REQUIRE_IN_METALAKE(held, MANAGE_GRANTS);
    TRY(find_definition(held, KIND(TAG), in->tag, &tag));
    TRY(revise_ids(memory, held, KIND(ROLE), PROTO_TEXTS(in, roles), (text_list){0}, &roles));
    out->rule_case = STORED_POLICY_ENTRY__RULE_TAG_ACCESS;
    out->tag_access = PROTO_NEW(memory, StoredTagAccessRule);
    out->tag_access->tag_id = tag->id;
    out->tag_access->role_ids = roles.items;
    out->tag_access->n_role_ids = roles.count;
    return OK;
}

static status store_rule(arena *memory, const rights *held, const ApiPolicy *in,
                         StoredPolicyEntry *out) {
    switch (in->rule_case) {
    case API_POLICY__RULE_CUSTOM_JSON:
        out->rule_case = STORED_POLICY_ENTRY__RULE_CUSTOM_JSON;
        out->custom_json = in->custom_json;
        return status_wrap(json_parse(memory, slice_of_text(in->custom_json), &(json_t *){NULL}),
                           "Invalid custom policy");
    case API_POLICY__RULE_TAG_ACCESS:
        return store_tag_access(memory, held, in->tag_access, out);
    case API_POLICY__RULE_SNAPSHOT_RETENTION:
        REQUIRE(in->snapshot_retention->max_age_ms > 0 &&
                    in->snapshot_retention->min_snapshots >= 0,
                INVALID_ARGUMENT,
                "Invalid retention: the age must be positive, and the number of snapshots not "
                "negative");
        out->rule_case = STORED_POLICY_ENTRY__RULE_RETENTION;
        out->retention = PROTO_NEW(memory, StoredRetentionRule);
        out->retention->max_age_ms = in->snapshot_retention->max_age_ms;
        out->retention->min_snapshots = in->snapshot_retention->min_snapshots;
        return OK;
    default:
        REQUIRE(out->rule_case != STORED_POLICY_ENTRY__RULE__NOT_SET, INVALID_ARGUMENT,
                "a policy needs a rule");
        return OK;
    }
}

static bool governs_access(const StoredEntry *entry) {
    return entry->kind_case == KIND(POLICY) && entry->policy != NULL &&
           entry->policy->rule_case == STORED_POLICY_ENTRY__RULE_TAG_ACCESS;
}

/* Changing such a one takes effect on objects that its owner may not even see. */
static bool is_enforced(const StoredEntry *entry) {
    return entry->kind_case == KIND(POLICY) && entry->policy != NULL &&
           entry->policy->rule_case != STORED_POLICY_ENTRY__RULE_CUSTOM_JSON;
}

/* Its roles may hold denials, which would go with it. */
static bool carries_roles(const StoredEntry *entry) {
    return (entry->kind_case == KIND(GROUP) && entry->group->n_role_ids > 0) ||
           (entry->kind_case == KIND(USER) &&
            entry->user->n_role_ids + entry->user->n_group_ids > 0);
}

bool limits_access(const rights *held, uint64_t tag_id) {
    directory_walk walk =
        directory_children(&held->registry->entries, held->metalake->id, KIND(POLICY), "");
    for (const StoredEntry *policy; (policy = directory_next(&walk)) != NULL;) {
        if (governs_access(policy) && policy->policy->tag_access->tag_id == tag_id) {
            return true;
        }
    }
    return false;
}

status policy_revise(arena *memory, const rights *held, const ApiPolicy *in, StoredEntry *entry) {
    REQUIRE(entry->kind_case == KIND(POLICY), INVALID_ARGUMENT, "only a policy has a rule");
    if (is_enforced(entry)) {
        REQUIRE_IN_METALAKE(held, MANAGE_GRANTS);
    }
    const StoredPolicyEntry *old = entry->policy;
    entry->policy =
        old == NULL ? PROTO_NEW(memory, StoredPolicyEntry) : PROTO_COPY(memory, entry->policy);
    entry->policy->disabled = in->disabled;
    TRY(store_rule(memory, held, in, entry->policy));
    /* Attaching each kind asks for other rights. */
    REQUIRE(old == NULL || old->rule_case == entry->policy->rule_case, INVALID_ARGUMENT,
            "a policy's kind cannot change");
    return OK;
}

status check_may_remove(const rights *held, const StoredEntry *entry) {
    if (is_enforced(entry) || carries_roles(entry)) {
        REQUIRE_IN_METALAKE(held, MANAGE_GRANTS);
    }
    REQUIRE(!limits_access(held, entry->id), NOT_EMPTY,
            "Tag %s is in use: a policy limits access by it, and must be dropped first",
            entry->name);
    return OK;
}

status require_say_in_access(const rights *held, const directory *entries,
                             const StoredEntry *entry) {
    return standing_has(held->at_metalake, PRIVILEGE(MANAGE_GRANTS))
               ? OK
               : status_wrap(require_ownership(held, entries, entry),
                             "a policy limits access by the tag");
}
