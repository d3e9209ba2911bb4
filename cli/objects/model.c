/* `growler model`. */
#include "cli/assignments.h"
#include "cli/objects/assets.h"

DEFINE_LISTER(list_names, ListModels)

static status fetch(invocation *self, const ApiObjectName *name, ApiChangeResult *out) {
    ApiGetModelRequest in = API_GET_MODEL_REQUEST__INIT;
    ApiGetModelResponse *reply = NULL;
    in.catalog = name_catalog(self, name);
    in.model = name_identifier(self->memory, name);
    TRY(CALL(self, GetModel, &in, &reply));
    out->model = reply->model;
    return OK;
}

static status describe(arena *memory, const ApiChangeResult *found, json_t **out) {
    const ApiModel *model = found->model;
    REQUIRE(model != NULL, INTERNAL, "the reply holds no model");
    *out = with_audit(json_pack("{ss si so}", "comment", model->comment, "next_version",
                                model->next_version, "properties",
                                MAP_TO_JSON(memory, model, properties)),
                      model->audit);
    return OK;
}

static status create(invocation *self) {
    arena *memory = self->memory;
    const ApiObjectName *name = objects_named(self);
    properties typed = {0};
    TRY(remote_read_properties(self, remote_operands_from(self, 1), &typed));
    ApiChange *change = NEW_CHANGE(memory, CREATE_MODEL, create_model, ApiModel);
    change->create_model->identifier = name_identifier(memory, name);
    change->create_model->comment = options_of(self)->comment;
    PROTO_SET_MAP(memory, change->create_model, properties, typed);
    return objects_apply(self, name, change, "Created");
}

static status drop(invocation *self) {
    arena *memory = self->memory;
    const ApiObjectName *name = objects_named(self);
    ApiListModelVersionsResponse lost = API_LIST_MODEL_VERSIONS_RESPONSE__INIT;
    TRY(options_of(self)->force ? OK : assets_list_versions(self, name, &lost));
    REQUIRE(
        lost.n_model_versions == 0, NOT_EMPTY,
        "the model %s has %zu version%s, which cannot be restored: give --force to drop it anyway",
        name_spell(memory, name), lost.n_model_versions, lost.n_model_versions == 1 ? "" : "s");
    ApiChange *change = NEW_CHANGE(memory, DROP_MODEL, drop_model, ApiIdentifier);
    change->drop_model = name_identifier(memory, name);
    TRY(objects_commit(self, name, &change, 1, &(const ApiChangeResult *){NULL}));
    present_done(self, name_to_json(memory, name), "Dropped the model %s.",
                 name_spell(memory, name));
    return OK;
}

status command_model(arena *memory, int argc, char **argv) {
    const object_kind kind = {OBJECT_TYPE(MODEL),
                              list_names,
                              fetch,
                              describe,
                              assets_update,
                              assets_rename,
                              KEYS("full_name", "next_version", "create_time_ms", "comment")};
    static const action actions[] = {
        {"list", "[NAMESPACE]", 0, 1, "Lists all in a catalog, or in and below a namespace.",
         objects_list},
        {"show", "NAME", 1, 1, "Shows one.", objects_show},
        {"create", "NAME [PROPERTY...]", 1, SIZE_MAX, "Creates a model with no versions.", create},
        {"set", "NAME [PROPERTY...]", 1, SIZE_MAX, "Sets properties or its comment.", objects_set},
        {"unset", "NAME KEY...", 2, SIZE_MAX, "Removes properties.", objects_unset},
        {"rename", "NAME NEW_NAME", 2, 2, "Renames it within its namespace.", objects_rename},
        {"drop", "NAME", 1, 1, "Removes one that has no versions.", drop},
    };
    object_options chosen = {.kind = &kind};
    const action_flag flags[] = {
        DETAILS_FLAG(chosen),
        COMMENT_FLAG(&chosen.comment),
        {"drop",
         {"force", NULL, "Removes its versions too. Their files stay.", .boolean = &chosen.force}},
    };
    remote_command command = {
        "Manages models. `growler model-version` manages their versions.",
        NAME_NOTE PROPERTY_NOTE
        "\nExamples:\n"
        "  growler model create sales.demand --comment 'Next week, by region' team=pricing\n"
        "  growler model list sales --details\n"
        "  growler model drop sales.demand",
        .actions = {FLAG_LIST(actions)},
        .options = &chosen,
        .action_flags = FLAG_LIST(flags),
        .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
