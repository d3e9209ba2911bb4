/* `growler model-version`. The first operand is always the model. */
#include "cli/assignments.h"
#include "cli/objects/assets.h"
#include "cli/usage.h"

static ApiModelVersionName *version_named(const invocation *self, const char *version) {
    ApiModelVersionName *name = PROTO_NEW(self->memory, ApiModelVersionName);
    name->model = name_identifier(self->memory, objects_named(self));
    name->version = version;
    return name;
}

static json_t *to_json(const invocation *self, const ApiModelVersion *version) {
    arena *memory = self->memory;
    return with_audit(json_pack("{ss si so ss so so}", "model",
                                name_spell(memory, objects_named(self)), "version",
                                version->version, "aliases",
                                json_from_texts(PROTO_TEXTS(version, aliases)), "comment",
                                version->comment, "uris", MAP_TO_JSON(memory, version, uris),
                                "properties", MAP_TO_JSON(memory, version, properties)),
                      version->audit);
}

static status fetch(invocation *self, const char *version, const ApiModelVersion **out) {
    ApiGetModelVersionRequest in = API_GET_MODEL_VERSION_REQUEST__INIT;
    ApiGetModelVersionResponse *reply = NULL;
    in.catalog = name_catalog(self, objects_named(self));
    in.name = version_named(self, version);
    TRY(CALL(self, GetModelVersion, &in, &reply));
    REQUIRE(reply->model_version != NULL, INTERNAL, "the reply holds no version");
    *out = reply->model_version;
    return OK;
}

static status apply(invocation *self, ApiChange **changes, size_t count, const char *verb) {
    const ApiObjectName *model = objects_named(self);
    const ApiChangeResult *result = NULL;
    TRY(objects_commit(self, model, changes, count, &result));
    REQUIRE(result->model_version != NULL, INTERNAL, "the reply holds no version");
    present_done(self, to_json(self, result->model_version), "%s version %d of the model %s.", verb,
                 result->model_version->version, name_spell(self->memory, model));
    return OK;
}

static status list(invocation *self) {
    ApiListModelVersionsResponse found = API_LIST_MODEL_VERSIONS_RESPONSE__INIT;
    TRY(assets_list_versions(self, objects_named(self), &found));
    json_t *all = json_array();
    for (size_t i = 0; i < found.n_model_versions; i++) {
        json_array_append_new(all, to_json(self, found.model_versions[i]));
    }
    present_list(self, all, KEYS("version", "aliases", "create_time_ms", "uris", "comment"));
    return OK;
}

static status show(invocation *self) {
    const ApiModelVersion *version = NULL;
    TRY(fetch(self, self->operands.items[1], &version));
    present_object(self, to_json(self, version));
    return OK;
}

static status create(invocation *self) {
    arena *memory = self->memory;
    const object_options *chosen = options_of(self);
    properties uris = {0};
    properties typed = {0};
    TRY(assets_read_locations(memory, self->operands.items[1], &uris));
    TRY(remote_read_properties(self, remote_operands_from(self, 2), &typed));
    ApiChange *change =
        NEW_CHANGE(memory, CREATE_MODEL_VERSION, create_model_version, ApiModelVersion);
    ApiModelVersion *version = change->create_model_version;
    version->model = name_identifier(memory, objects_named(self));
    version->comment = chosen->comment;
    text_list aliases = text_split_list(memory, chosen->aliases);
    PROTO_SET_TEXTS(version, aliases, aliases);
    PROTO_SET_MAP(memory, version, uris, uris);
    PROTO_SET_MAP(memory, version, properties, typed);
    return apply(self, &change, 1, "Created");
}

static ApiChange *new_update(const invocation *self, const char *version) {
    ApiChange *change =
        NEW_CHANGE(self->memory, UPDATE_MODEL_VERSION, update_model_version, ApiUpdateModelVersion);
    change->update_model_version->name = version_named(self, version);
    return change;
}

static status update(invocation *self, bool removes) {
    ApiChange *change = new_update(self, self->operands.items[1]);
    ApiUpdateModelVersion *step = change->update_model_version;
    TRY(objects_read_changes(self, 2, removes, &step->properties));
    if (options_of(self)->comment != NULL) {
        step->new_comment_case = API_UPDATE_MODEL_VERSION__NEW_COMMENT_COMMENT;
        step->comment = options_of(self)->comment;
    }
    return apply(self, &change, 1, "Changed");
}

static status set(invocation *self) {
    return update(self, false);
}

static status unset(invocation *self) {
    return update(self, true);
}

/* In one commit, so that whoever follows the alias always finds a version. */
static status give_alias(invocation *self) {
    if (text_to_int64(self->operands.items[2], &(int64_t){0})) {
        usage_exit(self->command, "an alias cannot be a number");
    }
    const ApiModelVersion *target = NULL;
    const ApiModelVersion *holder = NULL;
    TRY(fetch(self, self->operands.items[1], &target));
    SCOPED(status_release) status held = fetch(self, self->operands.items[2], &holder);
    TRY(held.reason == REASON_MODEL_VERSION_NOT_FOUND ? OK : TAKE(held));
    ApiChange *changes[2];
    size_t count = 0;
    if (holder != NULL) {
        changes[count] = new_update(self, text_from_int64(self->memory, holder->version));
        PROTO_SET_TEXTS(changes[count]->update_model_version, remove_aliases,
                        remote_operands_from(self, 2));
        count++;
    }
    changes[count] = new_update(self, text_from_int64(self->memory, target->version));
    PROTO_SET_TEXTS(changes[count]->update_model_version, add_aliases,
                    remote_operands_from(self, 2));
    return apply(self, changes, count + 1, "Changed");
}

static status remove_alias(invocation *self) {
    ApiChange *change = new_update(self, self->operands.items[1]);
    PROTO_SET_TEXTS(change->update_model_version, remove_aliases, remote_operands_from(self, 1));
    return apply(self, &change, 1, "Changed");
}

static status drop(invocation *self) {
    const ApiObjectName *model = objects_named(self);
    const ApiModelVersion *version = NULL;
    TRY(fetch(self, self->operands.items[1], &version));
    ApiChange *change =
        NEW_CHANGE(self->memory, DROP_MODEL_VERSION, drop_model_version, ApiModelVersionName);
    change->drop_model_version =
        version_named(self, text_from_int64(self->memory, version->version));
    TRY(objects_commit(self, model, &change, 1, &(const ApiChangeResult *){NULL}));
    present_done(self, to_json(self, version),
                 "Dropped version %d of the model %s. Its files stay.", version->version,
                 name_spell(self->memory, model));
    return OK;
}

status command_model_version(arena *memory, int argc, char **argv) {
    static const object_kind kind = {.type = OBJECT_TYPE(MODEL)};
    static const action actions[] = {
        {"list", "MODEL", 1, 1, "Lists a model's versions.", list},
        {"show", "MODEL VERSION", 2, 2, "Shows one.", show},
        {"create", "MODEL URI [PROPERTY...]", 2, SIZE_MAX, "Adds the next version.", create},
        {"set", "MODEL VERSION [PROPERTY...]", 2, SIZE_MAX, "Sets properties or its comment.", set},
        {"unset", "MODEL VERSION KEY...", 3, SIZE_MAX, "Removes properties.", unset},
        {"alias", "MODEL VERSION ALIAS", 3, 3, "Gives it the alias, which any other version loses.",
         give_alias},
        {"unalias", "MODEL ALIAS", 2, 2, "Removes an alias.", remove_alias},
        {"drop", "MODEL VERSION", 2, 2, "Removes one, and leaves its files.", drop},
    };
    object_options chosen = {&kind, .aliases = ""};
    const action_flag flags[] = {
        COMMENT_FLAG(&chosen.comment),
        {"create",
         {"aliases", "LIST", "Other names for it, with commas between.", .text = &chosen.aliases}},
    };
    remote_command command = {
        "Manages the versions of a model.",
        "MODEL is [CATALOG.]NAMESPACE.NAME, and VERSION is a number or an alias.\n" QUOTING_NOTE
        "URI is where its files are. Several are LABEL=URI,LABEL=URI.\n" PROPERTY_NOTE
        "\nExamples:\n"
        "  growler model create sales.churn\n"
        "  growler model-version create sales.churn s3://bucket/models/churn/0 auc=0.91\n"
        "  growler model-version alias sales.churn 0 production\n"
        "  growler model-version list sales.churn",
        .actions = {FLAG_LIST(actions)},
        .options = &chosen,
        .action_flags = FLAG_LIST(flags),
        .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
