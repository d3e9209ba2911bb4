/* `growler namespace`. */
#include "cli/assignments.h"
#include "cli/objects/objects.h"

static status fetch(invocation *self, const ApiObjectName *name, ApiChangeResult *out) {
    ApiGetNamespaceRequest in = API_GET_NAMESPACE_REQUEST__INIT;
    ApiGetNamespaceResponse *reply = NULL;
    in.catalog = name_catalog(self, name);
    PROTO_SET_TEXTS(&in, namespace_, PROTO_TEXTS(name, path));
    TRY(CALL(self, GetNamespace, &in, &reply));
    out->namespace_ = reply->namespace_;
    return OK;
}

static json_t *members_of(arena *memory, const ApiNamespace *found) {
    return with_audit(json_pack("{so}", "properties", MAP_TO_JSON(memory, found, properties)),
                      found->audit);
}

static status describe(arena *memory, const ApiChangeResult *found, json_t **out) {
    REQUIRE(found->namespace_ != NULL, INTERNAL, "the reply holds no namespace");
    *out = members_of(memory, found->namespace_);
    return OK;
}

static ApiChange *update(invocation *self, const ApiObjectName *name, ApiPropertyChanges *changes) {
    ApiChange *change =
        NEW_CHANGE(self->memory, UPDATE_NAMESPACE, update_namespace, ApiUpdateNamespace);
    PROTO_SET_TEXTS(change->update_namespace, namespace_, PROTO_TEXTS(name, path));
    change->update_namespace->properties = changes;
    return change;
}

static ApiChange *move(invocation *self, const ApiObjectName *name, const ApiObjectName *to) {
    ApiChange *change =
        NEW_CHANGE(self->memory, RENAME_NAMESPACE, rename_namespace, ApiRenameNamespace);
    PROTO_SET_TEXTS(change->rename_namespace, source, PROTO_TEXTS(name, path));
    PROTO_SET_TEXTS(change->rename_namespace, destination, PROTO_TEXTS(to, path));
    return change;
}

static status list(invocation *self) {
    arena *memory = self->memory;
    ApiListNamespacesResponse found = API_LIST_NAMESPACES_RESPONSE__INIT;
    TRY(objects_find_namespaces(self, &found));
    const char *catalog = self->operands.count > 0 ? objects_named(self)->catalog : self->catalog;
    json_t *all = json_array();
    for (size_t i = 0; i < found.n_namespaces; i++) {
        const ApiNamespace *each = found.namespaces[i];
        const ApiObjectName *name =
            name_within(memory, OBJECT_TYPE(NAMESPACE), catalog, PROTO_TEXTS(each, levels), NULL);
        json_array_append_new(all,
                              with_members(name_to_json(memory, name), members_of(memory, each)));
    }
    present_list(self, all, KEYS("full_name", "create_time_ms", "properties"));
    return OK;
}

static status create(invocation *self) {
    const ApiObjectName *name = objects_named(self);
    properties typed = {0};
    TRY(remote_read_properties(self, remote_operands_from(self, 1), &typed));
    ApiChange *change = NEW_CHANGE(self->memory, CREATE_NAMESPACE, create_namespace, ApiNamespace);
    PROTO_SET_TEXTS(change->create_namespace, levels, PROTO_TEXTS(name, path));
    PROTO_SET_MAP(self->memory, change->create_namespace, properties, typed);
    return objects_apply(self, name, change, "Created");
}

static status drop(invocation *self) {
    const ApiObjectName *name = objects_named(self);
    ApiChange *change = NEW_CHANGE(self->memory, DROP_NAMESPACE, drop_namespace, ApiDropNamespace);
    PROTO_SET_TEXTS(change->drop_namespace, namespace_, PROTO_TEXTS(name, path));
    SCOPED(status_release)
    status result = objects_commit(self, name, &change, 1, &(const ApiChangeResult *){NULL});
    REQUIRE(result.reason != REASON_NOT_EMPTY, NOT_EMPTY,
            "%s\nDrop or move what it holds first: see `growler table list`, and the same for "
            "`view`, `fileset`, `model` and `namespace`.",
            result.message);
    TRY(TAKE(result));
    present_done(self, name_to_json(self->memory, name), "Dropped the namespace %s.",
                 name_spell(self->memory, name));
    return OK;
}

status command_namespace(arena *memory, int argc, char **argv) {
    static const object_kind kind = {OBJECT_TYPE(NAMESPACE), .fetch = fetch, .describe = describe,
                                     .update = update, .rename = move};
    static const action actions[] = {
        {"list", "[NAME]", 0, 1, "Lists all in a catalog, or all below one.", list},
        {"show", "NAME", 1, 1, "Shows one.", objects_show},
        {"create", "NAME [PROPERTY...]", 1, SIZE_MAX, "Creates one, and its missing parents.",
         create},
        {"set", "NAME PROPERTY...", 2, SIZE_MAX, "Adds or replaces properties.", objects_set},
        {"unset", "NAME KEY...", 2, SIZE_MAX, "Removes properties.", objects_unset},
        {"rename", "NAME NEW_NAME", 2, 2, "Renames or moves it, with all that it holds.",
         objects_rename},
        {"drop", "NAME", 1, 1, "Removes one that holds nothing.", drop},
    };
    object_options chosen = {.kind = &kind};
    remote_command command = {
        "Manages namespaces.",
        "NAME is [CATALOG.]NAMESPACE.\n" QUOTING_NOTE PROPERTY_NOTE "\nExamples:\n"
        "  growler namespace create marketing:europe team=growth\n"
        "  growler namespace list\n"
        "  growler namespace rename main.marketing:europe marketing:emea\n"
        "  growler namespace drop marketing:emea",
        .actions = {FLAG_LIST(actions)}, .options = &chosen, .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
