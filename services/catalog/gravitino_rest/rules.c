/* A role's grants and a policy's content, in JSON. */
#include <ctype.h>

#include "services/catalog/gravitino_rest/objects.h"

#define CUSTOM "custom"
#define TAG_ACCESS "system_tag_access"
#define RETENTION "system_snapshot_retention"

static status read_privilege(arena *memory, const json_t *given, ApiGrant *out) {
    const char *name = NULL;
    const char *condition = NULL;
    TRY(json_required_text(given, "name", &name));
    TRY(json_required_text(given, "condition", &condition));
    ApiPrivilege found = 0;
    TRY(privilege_parse(memory, name, &found));
    if (text_equal_ignoring_case(condition, "deny")) {
        PROTO_PUSH(memory, out, deny, found);
        return OK;
    }
    REQUIRE(text_equal_ignoring_case(condition, "allow"), INVALID_ARGUMENT,
            "`condition` must be allow or deny, not `%s`", condition);
    PROTO_PUSH(memory, out, allow, found);
    return OK;
}

status read_grant(const gravitino *self, const json_t *holder, ApiGrant *out) {
    json_t *privileges = NULL;
    TRY(json_required_array(holder, "privileges", &privileges));
    for (size_t i = 0; i < json_array_size(privileges); i++) {
        TRY(read_privilege(self->memory, json_array_get(privileges, i), out));
    }
    return OK;
}

static void add_privileges(arena *memory, json_t *all, const ApiPrivilege *items, size_t count,
                           const char *condition) {
    for (size_t i = 0; i < count; i++) {
        char *name = arena_text(memory, privilege_name(items[i]));
        for (char *at = name; *at != '\0'; at++) {
            *at = (char)tolower((uint8_t)*at);
        }
        json_array_append_new(all, json_pack("{ss ss}", "name", name, "condition", condition));
    }
}

json_t *grants_to_json(const gravitino *self, const ApiRole *role) {
    json_t *all = json_array();
    for (size_t i = 0; i < role->n_grants; i++) {
        const ApiGrant *grant = role->grants[i];
        json_t *privileges = json_array();
        add_privileges(self->memory, privileges, grant->allow, grant->n_allow, "allow");
        add_privileges(self->memory, privileges, grant->deny, grant->n_deny, "deny");
        json_t *shown = object_name_to_json(self, grant->object);
        json_object_set_new(shown, "privileges", privileges);
        json_array_append_new(all, shown);
    }
    return all;
}

status read_policy_rule(arena *memory, const json_t *holder, const char *content_member,
                        ApiPolicy *out) {
    const char *type = NULL;
    json_t *content = NULL;
    TRY(json_required_text(holder, "policyType", &type));
    TRY(json_required_object(holder, content_member, &content));
    if (text_equal_ignoring_case(type, TAG_ACCESS)) {
        text_list roles = {0};
        out->rule_case = API_POLICY__RULE_TAG_ACCESS;
        out->tag_access = PROTO_NEW(memory, ApiTagAccess);
        TRY(json_required_texts(memory, content, "roles", &roles));
        PROTO_SET_TEXTS(out->tag_access, roles, roles);
        return json_required_text(content, "tag", &out->tag_access->tag);
    }
    if (text_equal_ignoring_case(type, RETENTION)) {
        out->rule_case = API_POLICY__RULE_SNAPSHOT_RETENTION;
        out->snapshot_retention = PROTO_NEW(memory, ApiSnapshotRetention);
        TRY(json_optional_int32(content, "minSnapshots", &out->snapshot_retention->min_snapshots));
        return json_required_int64(content, "maxAgeMs", &out->snapshot_retention->max_age_ms);
    }
    REQUIRE(text_equal_ignoring_case(type, CUSTOM), INVALID_ARGUMENT,
            "`policyType` must be " CUSTOM ", " TAG_ACCESS " or " RETENTION ", not `%s`", type);
    out->rule_case = API_POLICY__RULE_CUSTOM_JSON;
    out->custom_json = json_text_of(memory, content);
    return OK;
}

json_t *policy_to_json(arena *memory, const ApiPolicy *policy) {
    const char *type = CUSTOM;
    json_t *content = NULL;
    if (policy->rule_case == API_POLICY__RULE_TAG_ACCESS) {
        type = TAG_ACCESS;
        content = json_pack("{ss so}", "tag", policy->tag_access->tag, "roles",
                            json_from_texts(PROTO_TEXTS(policy->tag_access, roles)));
    } else if (policy->rule_case == API_POLICY__RULE_SNAPSHOT_RETENTION) {
        type = RETENTION;
        content =
            json_pack("{sI si}", "maxAgeMs", (json_int_t)policy->snapshot_retention->max_age_ms,
                      "minSnapshots", policy->snapshot_retention->min_snapshots);
    } else {
        status_release(json_parse(memory, slice_of_text(policy->custom_json), &content));
        json_incref(content);
    }
    return json_pack("{ss sb so?}", "policyType", type, "enabled", !policy->disabled, "content",
                     content);
}
