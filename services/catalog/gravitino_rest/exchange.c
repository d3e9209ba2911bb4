#include "services/catalog/gravitino_rest/exchange.h"

#include "lib/base/clock.h"

void reply_with(const gravitino *self, const char *member, json_t *value) {
    ASSERT(json_object_set_new(self->reply, member, value) == 0);
}

void reply_with_identifiers(const gravitino *self, text_list names) {
    const char *above[] = {self->metalake, self->catalog_name,
                           schema_name(self, PROTO_TEXTS(self->name, namespace_))};
    size_t depth = self->catalog_name == NULL ? 1 : self->name->n_namespace_ == 0 ? 2 : 3;
    json_t *identifiers = json_array();
    for (size_t i = 0; i < names.count; i++) {
        json_array_append_new(identifiers, json_pack("{so ss}", "namespace",
                                                     json_from_texts((text_list){above, depth}),
                                                     "name", names.items[i]));
    }
    reply_with(self, "identifiers", identifiers);
}

status reply_dropped(const gravitino *self, reason missing, status outcome) {
    reply_with(self, "dropped", json_boolean(!failed(outcome)));
    if (outcome.reason != missing) {
        return outcome;
    }
    /* The reply is a success, and the audit log must not say so. */
    status_release(core_finish(self->core, outcome));
    return OK;
}

static json_t *instant_to_json(int64_t wall_ms) {
    return json_sprintf("%s.%03dZ", clock_format_time(wall_ms, "%Y-%m-%dT%H:%M:%S").text,
                        (int)(wall_ms % 1000));
}

json_t *object_to_json(const char *name, const char *comment, properties all,
                       const ApiAudit *audit) {
    return json_pack("{ss* ss? so s{ss so ss so}}", "name", name, "comment",
                     text_is_empty(comment) ? NULL : comment, "properties",
                     json_from_properties(all), "audit", "creator", audit->creator, "createTime",
                     instant_to_json(audit->create_time_ms), "lastModifier", audit->updater,
                     "lastModifiedTime", instant_to_json(audit->update_time_ms));
}

status read_locations(const gravitino *self, const char *single, const char *named,
                      properties *out) {
    const char *unnamed = NULL;
    *out = (properties){0};
    TRY(json_optional_text(self->body, single, &unnamed));
    TRY(json_optional_properties(self->memory, self->body, named, out));
    if (text_is_empty(unnamed)) {
        return OK;
    }
    const char *rival = properties_get(*out, UNNAMED_LOCATION);
    REQUIRE(rival == NULL || text_equal(rival, unnamed), INVALID_ARGUMENT,
            "`%s` differs from `" UNNAMED_LOCATION "` in `%s`, which is the same location", single,
            named);
    *out =
        properties_merge(self->memory, *out, PROPERTIES(self->memory, {UNNAMED_LOCATION, unnamed}));
    return OK;
}

status read_word(const gravitino *self, const char *member, const char *words, const char **out) {
    const char *given = NULL;
    TRY(json_optional_text(self->body, member, &given));
    if (given == NULL) {
        return OK;
    }
    text_list known = text_split_list(self->memory, words);
    for (size_t i = 0; i < known.count; i++) {
        if (text_equal_ignoring_case(text_trim(self->memory, given), known.items[i])) {
            *out = known.items[i];
            return OK;
        }
    }
    return FAIL(INVALID_ARGUMENT, "`%s` must be one of %s, not `%s`", member, words, given);
}

void name_schema(const gravitino *self, const char *joined) {
    text_list levels = text_split(self->memory, joined, SCHEMA_SEPARATOR[0]);
    PROTO_SET_TEXTS(self->name, namespace_, levels);
}

const char *schema_name(const gravitino *self, text_list levels) {
    return text_join(self->memory, levels, SCHEMA_SEPARATOR);
}

ApiModelVersionName *version_name(const gravitino *self) {
    ApiModelVersionName *name = PROTO_NEW(self->memory, ApiModelVersionName);
    name->model = self->name;
    name->version = self->version;
    return name;
}

status gravitino_commit(const gravitino *self, ApiChange *change, change_result *out) {
    return catalog_commit_one(self->core, self->catalog, change,
                              (commit_options){self->request_id, {.metadata = true}}, out);
}

status gravitino_drop(const gravitino *self, reason missing, ApiChange *change) {
    return reply_dropped(self, missing,
                         catalog_commit_one(self->core, self->catalog, change,
                                            (commit_options){.request_id = self->request_id},
                                            &(change_result){0}));
}
