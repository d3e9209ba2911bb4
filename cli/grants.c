/* `growler grant`: the privileges of roles. */
#include "cli/commands.h"
#include "cli/definitions.h"
#include "cli/usage.h"
#include "lib/naming/naming.h"

/* Whether a grant on `above` holds for `object`. */
static bool covers(const ApiObjectName *above, const ApiObjectName *object) {
    if (above->type == OBJECT_TYPE(METALAKE)) {
        return true;
    }
    size_t depth =
        above->type == OBJECT_TYPE(NAMESPACE) ? name_namespace_depth(object) : object->n_path;
    if (!text_equal(above->catalog, object->catalog) || above->n_path > depth) {
        return false;
    }
    for (size_t i = 0; i < above->n_path; i++) {
        if (!text_equal(above->path[i], object->path[i])) {
            return false;
        }
    }
    bool is_column = object->type == OBJECT_TYPE(COLUMN);
    return above->type == OBJECT_TYPE(CATALOG) || above->type == OBJECT_TYPE(NAMESPACE) ||
           (above->type == (is_column ? OBJECT_TYPE(TABLE) : object->type) &&
            above->n_path + is_column == object->n_path);
}

static status get_role(invocation *self, const char *name, const ApiRole **out) {
    ApiDefinition *found = NULL;
    TRY(definition_get(self, name_within(self->memory, OBJECT_TYPE(ROLE), "", (text_list){0}, name),
                       &found));
    REQUIRE(found->kind_case == API_DEFINITION__KIND_ROLE, INTERNAL, "the reply holds no role");
    *out = found->role;
    return OK;
}

static status append_grants(invocation *self, const char *role, const ApiObjectName *object,
                            json_t *all) {
    const ApiRole *found = NULL;
    TRY(get_role(self, role, &found));
    for (size_t i = 0; i < found->n_grants; i++) {
        const ApiGrant *grant = found->grants[i];
        if (object == NULL || covers(grant->object, object)) {
            json_array_append_new(all, with_members(json_pack("{ss}", "role", role),
                                                    grant_to_json(self->memory, grant)));
        }
    }
    return OK;
}

static status append_all_grants(invocation *self, const ApiObjectName *object, json_t *all) {
    ApiListDefinitionsResponse roles = API_LIST_DEFINITIONS_RESPONSE__INIT;
    TRY(definitions_list(self, OBJECT_TYPE(ROLE), &roles));
    SCOPED(progress_clear) progress shown = {0};
    for (size_t i = 0; i < roles.n_definitions; i++) {
        progress_show(&shown, "Read %zu of %zu roles", i, roles.n_definitions);
        TRY(remote_unless_gone(append_grants(self, roles.definitions[i]->name, object, all)));
    }
    return OK;
}

static status list(invocation *self) {
    const char *role = *(const char **)self->options;
    ApiGetGovernanceRequest in = API_GET_GOVERNANCE_REQUEST__INIT;
    if (self->operands.count > 0) {
        /* A mistyped name would otherwise get the grants of what is above it. */
        in.metalake = self->metalake;
        in.object = name_read_object(self, self->operands.items[0]);
        TRY(GOVERN(self, GetGovernance, &in, &(ApiGetGovernanceResponse *){NULL}));
    }
    json_auto_t *all = json_array();
    TRY(role == NULL ? append_all_grants(self, in.object, all)
                     : append_grants(self, role, in.object, all));
    present_list(self, TAKE(all), KEYS("role", "object", "allow", "deny"));
    return OK;
}

static size_t read_privileges(const invocation *self, ApiPrivilege **out) {
    arena *memory = self->memory;
    text_list names =
        text_split_list(memory, text_join(memory, remote_operands_from(self, 2), ","));
    if (names.count == 0) {
        usage_exit(self->command, "give a privilege, such as SELECT_TABLE");
    }
    *out = ARENA_ARRAY(memory, ApiPrivilege, names.count);
    for (size_t i = 0; i < names.count; i++) {
        usage_check(self->command, privilege_parse(memory, names.items[i], &(*out)[i]));
    }
    return names.count;
}

/* Both at once is a revocation. */
static status update(invocation *self, bool allows, bool denies) {
    arena *memory = self->memory;
    ApiUpdateGrantsRequest in = API_UPDATE_GRANTS_REQUEST__INIT;
    in.metalake = self->metalake;
    in.role = self->operands.items[0];
    in.revoke = in.require_present = allows && denies;
    in.grant = PROTO_NEW(memory, ApiGrant);
    in.grant->object = name_read_object(self, self->operands.items[1]);
    size_t count = read_privileges(self, &in.grant->allow);
    in.grant->deny = in.grant->allow;
    in.grant->n_allow = allows ? count : 0;
    in.grant->n_deny = denies ? count : 0;
    TRY(GOVERN(self, UpdateGrants, &in, &(ApiUpdateGrantsResponse *){NULL}));
    text_list names = privilege_names(memory, in.grant->allow, count);
    const char *object = name_spell_object(memory, in.grant->object);
    present_done(self,
                 json_pack("{ss ss so}", "role", in.role, "object", object, "privileges",
                           json_from_texts(names)),
                 "%s %s on %s for the role %s.",
                 in.revoke ? "Revoked"
                 : allows  ? "Allowed"
                           : "Denied",
                 text_join(memory, names, ", "), object, in.role);
    return OK;
}

static status allow(invocation *self) {
    return update(self, true, false);
}

static status deny(invocation *self) {
    return update(self, false, true);
}

static status revoke_both(invocation *self) {
    return update(self, true, true);
}

static const char *privileges_note(arena *memory) {
    enum { LINE_WIDTH = 72 };
    SCOPED(buffer_release) buffer text = {0};
    size_t line_end = 0;
    for (ApiPrivilege each = 1; privilege_name(each) != NULL; each++) {
        if (text.size >= line_end) {
            buffer_append_text(&text, "\n ");
            line_end = text.size + LINE_WIDTH;
        }
        buffer_printf(&text, " %s", privilege_name(each));
    }
    return arena_text_from(memory, buffer_slice(&text));
}

status command_grant(arena *memory, int argc, char **argv) {
    static const action actions[] = {
        {"list", "[OBJECT]", 0, 1, "Lists all, or those on an object and above it.", list},
        {"allow", "ROLE OBJECT PRIVILEGE...", 3, SIZE_MAX, "Allows them there and below.", allow},
        {"deny", "ROLE OBJECT PRIVILEGE...", 3, SIZE_MAX, "Denies them, whatever else allows them.",
         deny},
        {"revoke", "ROLE OBJECT PRIVILEGE...", 3, SIZE_MAX, "Undoes either.", revoke_both},
    };
    const char *role = NULL;
    const action_flag flags[] = {{"list", {"role", "NAME", "Only this role's.", .text = &role}}};
    remote_command command = {
        "Manages the privileges of roles.",
        TEXT_CONCAT(
            memory, OBJECT_NOTE "PRIVILEGE is one of these, in any case:", privileges_note(memory),
            "\n\nExamples:\n"
            "  growler grant allow analysts catalog:main USE_CATALOG USE_SCHEMA SELECT_TABLE\n"
            "  growler grant deny analysts table:sales.orders SELECT_TABLE\n"
            "  growler grant list table:sales.orders\n"
            "  growler grant revoke analysts table:sales.orders SELECT_TABLE"),
        .actions = {FLAG_LIST(actions)},
        .options = (void *)&role,
        .action_flags = FLAG_LIST(flags),
        .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
