/* `growler tag` and `growler policy`. */
#include "cli/assignments.h"
#include "cli/commands.h"
#include "cli/definitions.h"
#include "cli/usage.h"

static status update_attachments(invocation *self, bool attaches) {
    bool is_tag = definition_named(self)->type == OBJECT_TYPE(TAG);
    ApiUpdateAttachmentsRequest in = API_UPDATE_ATTACHMENTS_REQUEST__INIT;
    ApiUpdateAttachmentsResponse *out = NULL;
    in.metalake = self->metalake;
    in.object = name_read_object(self, self->operands.items[1]);
    in.require_present = true;
    in.add_tags = in.remove_tags = in.add_policies = in.remove_policies = self->operands.items;
    *(is_tag ? (attaches ? &in.n_add_tags : &in.n_remove_tags)
             : (attaches ? &in.n_add_policies : &in.n_remove_policies)) = 1;
    TRY(GOVERN(self, UpdateAttachments, &in, &out));
    const char *name = self->operands.items[0];
    const char *object = name_spell_object(self->memory, in.object);
    present_done(self, json_pack("{ss ss}", "name", name, "object", object), "%s the %s %s %s %s.",
                 attaches ? "Attached" : "Detached", is_tag ? "tag" : "policy", name,
                 attaches ? "to" : "from", object);
    return OK;
}

static status attach(invocation *self) {
    return update_attachments(self, true);
}

static status detach(invocation *self) {
    return update_attachments(self, false);
}

static status find(invocation *self) {
    ApiFindObjectsRequest in = API_FIND_OBJECTS_REQUEST__INIT;
    ApiFindObjectsResponse *out = NULL;
    in.metalake = self->metalake;
    in.name = definition_named(self);
    TRY(GOVERN(self, FindObjects, &in, &out));
    json_t *all = json_array();
    for (size_t i = 0; i < out->n_objects; i++) {
        json_array_append_new(
            all, json_pack("{ss}", "object", name_spell_object(self->memory, out->objects[i])));
    }
    present_list(self, all, KEYS("object"));
    return OK;
}

static status rename_to(invocation *self) {
    ApiUpdateDefinitionRequest in = API_UPDATE_DEFINITION_REQUEST__INIT;
    in.new_name = self->operands.items[1];
    if (text_is_empty(in.new_name)) { /* The API would read it as no change. */
        usage_exit(self->command, "the new name is empty");
    }
    return definition_send_update(self, &in);
}

static const action shared[] = {
    {"attach", "NAME OBJECT", 2, 2, "Attaches it. What is below the object inherits it.", attach},
    {"detach", "NAME OBJECT", 2, 2, "Detaches it.", detach},
    {"find", "NAME", 1, 1, "Lists the objects that it is attached to.", find},
    {"rename", "NAME NEW_NAME", 2, 2, "Renames it.", rename_to},
};

static status create_tag(invocation *self) {
    ApiDefinition made = API_DEFINITION__INIT;
    made.kind_case = API_DEFINITION__KIND_TAG;
    made.tag = PROTO_NEW(self->memory, ApiTag);
    return definition_send_new(self, &made);
}

status command_tag(arena *memory, int argc, char **argv) {
    static const action own[] = {{"create", "NAME", 1, 1, "Creates a tag.", create_tag}};
    remote_command command = {"Manages a metalake's tags.",
                              OBJECT_NOTE "\nExamples:\n"
                                          "  growler tag create pii --comment 'Personal data'\n"
                                          "  growler tag attach pii column:sales.orders.id\n"
                                          "  growler tag find pii",
                              .actions = {[1] = FLAG_LIST(own), FLAG_LIST(shared)},
                              .takes_catalog = true};
    return definitions_run(memory, OBJECT_TYPE(TAG), command, argc, argv);
}

static status read_retention(arena *memory, text_list words, ApiPolicy *out) {
    int64_t least = 1;
    out->rule_case = API_POLICY__RULE_SNAPSHOT_RETENTION;
    out->snapshot_retention = PROTO_NEW(memory, ApiSnapshotRetention);
    TRY(duration_parse(memory, words.items[0], &out->snapshot_retention->max_age_ms));
    REQUIRE(words.count == 1 || (words.count == 2 && text_to_int64(words.items[1], &least) &&
                                 least > 0 && least <= INT32_MAX),
            INVALID_ARGUMENT, "`retention` takes an age, and perhaps a number of snapshots");
    out->snapshot_retention->min_snapshots = (int32_t)least;
    return OK;
}

static status read_rule(const invocation *self, ApiPolicy *out) {
    const char *kind = self->operands.items[1];
    text_list words = remote_operands_from(self, 2);
    if (text_equal(kind, "retention")) {
        usage_check(self->command, read_retention(self->memory, words, out));
        return OK;
    }
    if (text_equal(kind, "tag-access")) {
        out->rule_case = API_POLICY__RULE_TAG_ACCESS;
        out->tag_access = PROTO_NEW(self->memory, ApiTagAccess);
        out->tag_access->tag = words.items[0];
        PROTO_SET_TEXTS(out->tag_access, roles, remote_operands_from(self, 3));
        return OK;
    }
    if (!text_equal(kind, "custom") || words.count != 1) {
        usage_exit(
            self->command,
            "a rule is `tag-access TAG ROLE...`, `retention AGE [SNAPSHOTS]` or `custom FILE`");
    }
    out->rule_case = API_POLICY__RULE_CUSTOM_JSON;
    return assignment_read_file(self->memory, words.items[0], &out->custom_json);
}

static status create_policy(invocation *self) {
    ApiDefinition made = API_DEFINITION__INIT;
    made.kind_case = API_DEFINITION__KIND_POLICY;
    made.policy = PROTO_NEW(self->memory, ApiPolicy);
    TRY(read_rule(self, made.policy));
    return definition_send_new(self, &made);
}

static status update_policy(invocation *self, bool disables) {
    ApiUpdateDefinitionRequest in = API_UPDATE_DEFINITION_REQUEST__INIT;
    in.policy = PROTO_NEW(self->memory, ApiPolicy);
    in.policy->disabled = disables;
    TRY(self->operands.count > 1 ? read_rule(self, in.policy) : OK);
    return definition_send_update(self, &in);
}

static status enable(invocation *self) {
    return update_policy(self, false);
}

static status disable(invocation *self) {
    return update_policy(self, true);
}

status command_policy(arena *memory, int argc, char **argv) {
    static const action own[] = {
        {"create", "NAME RULE", 3, SIZE_MAX, "Creates a policy.", create_policy},
        {"replace", "NAME RULE", 3, SIZE_MAX, "Replaces its rule, and enables it.", enable},
        {"enable", "NAME", 1, 1, "Puts it into effect.", enable},
        {"disable", "NAME", 1, 1, "Keeps it, with no effect.", disable},
    };
    remote_command command = {
        "Manages a metalake's policies.",
        "RULE is one of:\n"
        "  tag-access TAG ROLE...     only these roles reach what has the tag\n"
        "  retention AGE [SNAPSHOTS]  keeps snapshots for 7d, 12h, 30m or 5s, and at least so "
        "many\n"
        "  custom FILE                JSON that is stored and served\n" OBJECT_NOTE "\nExamples:\n"
        "  growler policy create week retention 7d 3\n"
        "  growler policy attach week namespace:sales\n"
        "  growler policy list",
        .actions = {[1] = FLAG_LIST(own), FLAG_LIST(shared)}, .takes_catalog = true};
    return definitions_run(memory, OBJECT_TYPE(POLICY), command, argc, argv);
}
