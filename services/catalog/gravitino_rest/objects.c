/* Owners, and the tags and policies on objects. */
#include "services/catalog/gravitino_rest/objects.h"

#include "services/catalog/gravitino_rest/handlers.h"

#define TYPE(name) API_OBJECT_TYPE__OBJECT_TYPE_##name

status path_object(const gravitino *self, ApiObjectName **out) {
    return object_name_parse(self->memory, self->metalake, self->object_type, self->full_name, out);
}

json_t *object_name_to_json(const gravitino *self, const ApiObjectName *name) {
    return json_pack("{ss ss}", "type", object_type_word(name->type), "fullName",
                     object_full_name(self->memory, self->metalake, name));
}

ApiObjectType subject_type(const gravitino *self) {
    return object_type_named(self->subject);
}

ApiObjectName *subject_name(const gravitino *self) {
    ApiObjectName *name = PROTO_NEW(self->memory, ApiObjectName);
    name->type = subject_type(self);
    PROTO_PUSH(self->memory, name, path, self->name->name);
    return name;
}

static status read_governance(const gravitino *self, ApiGetGovernanceResponse *out) {
    ApiGetGovernanceRequest in = API_GET_GOVERNANCE_REQUEST__INIT;
    api_get_governance_response__init(out);
    in.metalake = self->metalake;
    TRY(path_object(self, &in.object));
    return governance_get(self->core, &in, out);
}

status gravitino_load_owner(gravitino *self) {
    ApiGetGovernanceResponse found;
    TRY(read_governance(self, &found));
    const ApiOwner *owner = found.owner;
    reply_with(self, "owner",
               owner == NULL ? json_null()
                             : json_pack("{ss ss}", "name", owner->name, "type",
                                         owner->is_group ? "GROUP" : "USER"));
    return OK;
}

status gravitino_set_owner(gravitino *self) {
    ApiSetOwnerRequest in = API_SET_OWNER_REQUEST__INIT;
    const char *type = "user";
    in.metalake = self->metalake;
    in.owner = PROTO_NEW(self->memory, ApiOwner);
    TRY(path_object(self, &in.object));
    TRY(json_required_text(self->body, "name", &in.owner->name));
    TRY(read_word(self, "type", "user, group", &type));
    in.owner->is_group = text_equal(type, "group");
    TRY(owner_set(self->core, &in, NULL));
    reply_with(self, "set", json_true());
    return OK;
}

status gravitino_list_object_roles(gravitino *self) {
    ApiGetGovernanceResponse found;
    TRY(read_governance(self, &found));
    reply_with(self, "names", json_from_texts(PROTO_TEXTS(&found, roles)));
    return OK;
}

typedef struct {
    ApiAttachment **items;
    size_t count;
} attachment_list;

static status read_attached(const gravitino *self, attachment_list *out) {
    ApiGetGovernanceResponse found;
    TRY(read_governance(self, &found));
    *out = subject_type(self) == TYPE(TAG) ? (attachment_list){found.tags, found.n_tags}
                                           : (attachment_list){found.policies, found.n_policies};
    return OK;
}

static json_t *attachment_to_json(const gravitino *self, const ApiAttachment *attached) {
    json_t *shown = definition_to_json(self, attached->definition);
    json_object_set_new(shown, "inherited", json_boolean(attached->inherited));
    return shown;
}

static status show_attached(const gravitino *self, bool details, bool inherited_too) {
    attachment_list found;
    TRY(read_attached(self, &found));
    json_t *all = json_array();
    for (size_t i = 0; i < found.count; i++) {
        const ApiAttachment *each = found.items[i];
        if (inherited_too || !each->inherited) {
            json_array_append_new(all, details ? attachment_to_json(self, each)
                                               : json_string(each->definition->name));
        }
    }
    reply_with(self,
               !details                          ? "names"
               : subject_type(self) == TYPE(TAG) ? "tags"
                                                 : "policies",
               all);
    return OK;
}

status gravitino_list_attached(gravitino *self) {
    bool details = false;
    TRY(http_server_query_flag(self->request, "details", &details));
    return show_attached(self, details, true);
}

status gravitino_load_attached(gravitino *self) {
    attachment_list found;
    TRY(read_attached(self, &found));
    for (size_t i = 0; i < found.count; i++) {
        if (text_equal(found.items[i]->definition->name, self->name->name)) {
            reply_with(self, object_type_word(subject_type(self)),
                       attachment_to_json(self, found.items[i]));
            return OK;
        }
    }
    return FAIL(DEFINITION_NOT_FOUND, "%s does not exist on the object: %s", self->subject,
                self->name->name);
}

status gravitino_attach(gravitino *self) {
    ApiUpdateAttachmentsRequest in = API_UPDATE_ATTACHMENTS_REQUEST__INIT;
    bool of_tags = subject_type(self) == TYPE(TAG);
    text_list add = {0};
    text_list remove = {0};
    in.metalake = self->metalake;
    TRY(path_object(self, &in.object));
    TRY(json_optional_texts(self->memory, self->body, of_tags ? "tagsToAdd" : "policiesToAdd",
                            &add));
    TRY(json_optional_texts(self->memory, self->body, of_tags ? "tagsToRemove" : "policiesToRemove",
                            &remove));
    REQUIRE(add.count + remove.count > 0, INVALID_ARGUMENT, "give %s",
            of_tags ? "`tagsToAdd` or `tagsToRemove`" : "`policiesToAdd` or `policiesToRemove`");
    if (of_tags) {
        PROTO_SET_TEXTS(&in, add_tags, add);
        PROTO_SET_TEXTS(&in, remove_tags, remove);
    } else {
        PROTO_SET_TEXTS(&in, add_policies, add);
        PROTO_SET_TEXTS(&in, remove_policies, remove);
    }
    TRY(attachments_update(self->core, &in, NULL));
    /* A tag may just have hidden the object from the caller. */
    SCOPED(status_release) status shown = show_attached(self, false, false);
    if (failed(shown)) {
        reply_with(self, "names", json_from_texts(add));
    }
    return OK;
}

status gravitino_find_objects(gravitino *self) {
    ApiFindObjectsRequest in = API_FIND_OBJECTS_REQUEST__INIT;
    ApiFindObjectsResponse found = API_FIND_OBJECTS_RESPONSE__INIT;
    in.metalake = self->metalake;
    in.name = subject_name(self);
    TRY(objects_find(self->core, &in, &found));
    json_t *all = json_array();
    for (size_t i = 0; i < found.n_objects; i++) {
        json_array_append_new(all, object_name_to_json(self, found.objects[i]));
    }
    reply_with(self, "metadataObjects", all);
    return OK;
}
