/* `growler fileset`. */
#include "cli/assignments.h"
#include "cli/objects/assets.h"

DEFINE_LISTER(list_names, ListFilesets)

static status fetch(invocation *self, const ApiObjectName *name, ApiChangeResult *out) {
    ApiGetFilesetRequest in = API_GET_FILESET_REQUEST__INIT;
    ApiGetFilesetResponse *reply = NULL;
    in.catalog = name_catalog(self, name);
    in.fileset = name_identifier(self->memory, name);
    TRY(CALL(self, GetFileset, &in, &reply));
    REQUIRE(reply->fileset != NULL, INTERNAL, "the reply holds no fileset");
    out->fileset = reply->fileset;
    return OK;
}

static status describe(arena *memory, const ApiChangeResult *found, json_t **out) {
    const ApiFileset *fileset = found->fileset;
    REQUIRE(fileset != NULL, INTERNAL, "the reply holds no fileset");
    *out = with_audit(json_pack("{ss sb so so}", "comment", fileset->comment, "external",
                                fileset->external, "locations",
                                MAP_TO_JSON(memory, fileset, locations), "properties",
                                MAP_TO_JSON(memory, fileset, properties)),
                      fileset->audit);
    return OK;
}

static status create(invocation *self) {
    arena *memory = self->memory;
    const object_options *chosen = options_of(self);
    const ApiObjectName *name = objects_named(self);
    properties typed = {0};
    properties locations = {0};
    TRY(remote_read_properties(self, remote_operands_from(self, 1), &typed));
    TRY(status_wrap(assets_read_locations(memory, chosen->location, &locations), "--location"));
    if (locations.count > 1) { /* The API wants to be told which is the default. */
        const char *first = text_trim(
            memory,
            text_split(memory, text_split_list(memory, chosen->location).items[0], '=').items[0]);
        typed =
            properties_merge(memory, PROPERTIES(memory, {"default-location-name", first}), typed);
    }
    ApiChange *change = NEW_CHANGE(memory, CREATE_FILESET, create_fileset, ApiFileset);
    ApiFileset *fileset = change->create_fileset;
    fileset->identifier = name_identifier(memory, name);
    fileset->comment = chosen->comment;
    fileset->external = chosen->external;
    PROTO_SET_MAP(memory, fileset, locations, locations);
    PROTO_SET_MAP(memory, fileset, properties, typed);
    return objects_apply(self, name, change, "Created");
}

static status drop(invocation *self) {
    arena *memory = self->memory;
    const ApiObjectName *name = objects_named(self);
    const char *spelt = name_spell(memory, name);
    ApiChangeResult found = API_CHANGE_RESULT__INIT;
    TRY(fetch(self, name, &found));
    bool purges = options_of(self)->purge;
    REQUIRE(found.fileset->external || purges, NOT_EMPTY,
            "the fileset %s is not external, so dropping it deletes its files for good: give "
            "--purge to do that",
            spelt);
    REQUIRE(!found.fileset->external || !purges, INVALID_ARGUMENT,
            "the fileset %s is external, so its files are never deleted: leave out --purge", spelt);
    ApiChange *change = NEW_CHANGE(memory, DROP_FILESET, drop_fileset, ApiIdentifier);
    change->drop_fileset = name_identifier(memory, name);
    TRY(objects_commit(self, name, &change, 1, &(const ApiChangeResult *){NULL}));
    present_done(self, name_to_json(memory, name), "Dropped the fileset %s.%s", spelt,
                 purges ? "" : " Its files stay.");
    return OK;
}

status command_fileset(arena *memory, int argc, char **argv) {
    const object_kind kind = {OBJECT_TYPE(FILESET),
                              list_names,
                              fetch,
                              describe,
                              assets_update,
                              assets_rename,
                              KEYS("full_name", "external", "locations", "comment")};
    static const action actions[] = {
        {"list", "[NAMESPACE]", 0, 1, "Lists all in a catalog, or in and below a namespace.",
         objects_list},
        {"show", "NAME", 1, 1, "Shows one.", objects_show},
        {"create", "NAME [PROPERTY...]", 1, SIZE_MAX, "Creates a fileset.", create},
        {"set", "NAME [PROPERTY...]", 1, SIZE_MAX, "Sets properties or its comment.", objects_set},
        {"unset", "NAME KEY...", 2, SIZE_MAX, "Removes properties.", objects_unset},
        {"rename", "NAME NEW_NAME", 2, 2, "Renames it within its namespace.", objects_rename},
        {"drop", "NAME", 1, 1, "Removes it. One that is not external takes --purge.", drop},
    };
    object_options chosen = {.kind = &kind};
    const action_flag flags[] = {
        DETAILS_FLAG(chosen),
        COMMENT_FLAG(&chosen.comment),
        {"create",
         {"location", "URL", "Its folder, or LABEL=URL,LABEL=URL with the default first.",
          .text = &chosen.location}},
        {"create",
         {"external", NULL, "Its files are not Growler's to delete.", .boolean = &chosen.external}},
        {"drop",
         {"purge", NULL, "Deletes its files, at once and for good.", .boolean = &chosen.purge}},
    };
    remote_command command = {
        "Manages filesets, which name folders of any files.",
        NAME_NOTE PROPERTY_NOTE
        "\nExamples:\n"
        "  growler fileset create sales.scans --external --location s3://bucket/scans\n"
        "  growler fileset create sales.scratch --comment 'In the warehouse'\n"
        "  growler fileset list --details\n"
        "  growler fileset drop sales.scratch --purge",
        .actions = {FLAG_LIST(actions)},
        .options = &chosen,
        .action_flags = FLAG_LIST(flags),
        .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
