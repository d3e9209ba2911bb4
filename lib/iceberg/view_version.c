#include "lib/iceberg/view_version.h"

#include <ctype.h>

#include "lib/iceberg/metadata_file.h"
#include "lib/proto/proto.h"

#define SQL_TYPE "sql"

static const char *const VERSION_KEYS[] = {
    "version-id",      "timestamp-ms",      "schema-id",       "summary",
    "default-catalog", "default-namespace", "representations", NULL,
};
static const char *const SQL_KEYS[] = {"type", "sql", "dialect", NULL};
static const char *const OTHER_TYPE_KEYS[] = {"type", NULL};

static bool is_sql(const ApiViewRepresentation *representation) {
    return text_is_empty(representation->type) ||
           text_equal_ignoring_case(representation->type, SQL_TYPE);
}

static status read_representation(arena *memory, const json_t *json, ApiViewRepresentation *out) {
    TRY(json_required_text(json, "type", &out->type));
    if (!is_sql(out)) {
        return metadata_other_members(memory, json, OTHER_TYPE_KEYS, &out->other_json);
    }
    out->type = SQL_TYPE;
    TRY(json_required_text(json, "sql", &out->sql));
    TRY(json_required_text(json, "dialect", &out->dialect));
    return metadata_other_members(memory, json, SQL_KEYS, &out->other_json);
}

static status read_version(arena *memory, const json_t *json, ApiViewVersion *version) {
    properties summary = {0};
    text_list levels = {0};
    json_t *list = NULL;
    TRY(json_required_int32(json, "version-id", &version->version_id));
    TRY(json_required_int64(json, "timestamp-ms", &version->timestamp_ms));
    TRY(json_required_int32(json, "schema-id", &version->schema_id));
    TRY(json_required_properties(memory, json, "summary", &summary));
    TRY(json_optional_text(json, "default-catalog", &version->default_catalog));
    TRY(json_required_texts(memory, json, "default-namespace", &levels));
    TRY(json_required_array(json, "representations", &list));
    PROTO_SET_MAP(memory, version, summary, summary);
    PROTO_SET_TEXTS(version, default_namespace, levels);
    for (size_t i = 0; i < json_array_size(list); i++) {
        ApiViewRepresentation *representation = PROTO_NEW(memory, ApiViewRepresentation);
        TRY(status_wrap(read_representation(memory, json_array_get(list, i), representation),
                        "representations[%zu]", i));
        PROTO_PUSH(memory, version, representations, representation);
    }
    return metadata_other_members(memory, json, VERSION_KEYS, &version->other_json);
}

status view_version_from_json(arena *memory, const json_t *json, ApiViewVersion **out) {
    *out = PROTO_NEW(memory, ApiViewVersion);
    return status_wrap(read_version(memory, json, *out), "Cannot parse view version");
}

static void append_representation(buffer *out, const ApiViewRepresentation *representation) {
    buffer_append_byte(out, '{');
    json_append_text_member(out, "type", representation->type);
    if (is_sql(representation)) {
        json_append_text_member(out, "sql", representation->sql);
        json_append_text_member(out, "dialect", representation->dialect);
    }
    metadata_append_other_members(out, representation->other_json);
    buffer_append_byte(out, '}');
}

void view_version_append_json(buffer *out, const ApiViewVersion *version) {
    SCOPED(arena_release) arena scratch = {0};
    buffer_append_byte(out, '{');
    json_append_int_member(out, "version-id", version->version_id);
    json_append_int_member(out, "timestamp-ms", version->timestamp_ms);
    json_append_int_member(out, "schema-id", version->schema_id);
    json_append_key(out, "summary");
    json_append_properties(out, PROTO_MAP(&scratch, version, summary));
    if (!text_is_empty(version->default_catalog)) {
        json_append_text_member(out, "default-catalog", version->default_catalog);
    }
    json_append_key(out, "default-namespace");
    json_append_texts(out, PROTO_TEXTS(version, default_namespace));
    json_append_key(out, "representations");
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < version->n_representations; i++) {
        json_append_separator(out);
        append_representation(out, version->representations[i]);
    }
    buffer_append_byte(out, ']');
    metadata_append_other_members(out, version->other_json);
    buffer_append_byte(out, '}');
}

/* The text is spliced into the file, so it must be an object, and must not repeat a known key. */
static status validate_other_json(arena *memory, const char *const *known, const char **text) {
    if (text_is_empty(*text)) {
        return OK;
    }
    json_t *json = NULL;
    TRY(status_wrap(json_parse(memory, slice_of_text(*text), &json), "other_json"));
    for (const char *const *key = known; *key != NULL; key++) {
        REQUIRE(json_object_get(json, *key) == NULL, INVALID_ARGUMENT,
                "other_json holds '%s', which has a field of its own", *key);
    }
    return metadata_other_members(memory, json, known, text);
}

static status validate_representation(arena *memory, ApiViewRepresentation *representation) {
    if (!is_sql(representation)) {
        REQUIRE(text_is_empty(representation->sql) && text_is_empty(representation->dialect),
                INVALID_ARGUMENT, "a representation of type '%s' cannot have sql or a dialect",
                representation->type);
        return validate_other_json(memory, OTHER_TYPE_KEYS, &representation->other_json);
    }
    representation->type = SQL_TYPE;
    REQUIRE(!text_is_empty(representation->dialect), INVALID_ARGUMENT, "a query has no dialect");
    REQUIRE(!text_is_empty(representation->sql), INVALID_ARGUMENT,
            "the query for dialect %s is empty", representation->dialect);
    return validate_other_json(memory, SQL_KEYS, &representation->other_json);
}

static const char *lower_dialect(arena *memory, const ApiViewRepresentation *representation) {
    char *dialect = arena_text(memory, representation->dialect);
    for (char *at = dialect; *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return dialect;
}

static status check_dialects_differ(arena *memory, const ApiViewVersion *version) {
    json_t *seen = json_hold(memory, json_object());
    for (size_t i = 0; i < version->n_representations; i++) {
        if (is_sql(version->representations[i])) {
            const char *dialect = lower_dialect(memory, version->representations[i]);
            REQUIRE(json_object_get(seen, dialect) == NULL, INVALID_ARGUMENT,
                    "Cannot add multiple queries for dialect %s", dialect);
            json_object_set_new(seen, dialect, json_true());
        }
    }
    return OK;
}

static status validate_in_place(arena *memory, ApiViewVersion *version) {
    properties summary = PROTO_MAP(memory, version, summary);
    PROTO_SET_MAP(memory, version, summary, summary);
    for (size_t i = 0; i < version->n_representations; i++) {
        TRY(validate_representation(memory, version->representations[i]));
    }
    TRY(check_dialects_differ(memory, version));
    return validate_other_json(memory, VERSION_KEYS, &version->other_json);
}

status view_version_validate(arena *memory, const ApiViewVersion *version, ApiViewVersion **out) {
    *out = proto_copy(memory, &version->base);
    return status_wrap(validate_in_place(memory, *out), "Invalid view version");
}

properties view_version_dialects(arena *memory, const ApiViewVersion *version) {
    property *dialects = NULL;
    size_t count = 0;
    for (size_t i = 0; i < version->n_representations; i++) {
        if (is_sql(version->representations[i])) {
            ARENA_PUSH(memory, dialects, count,
                       (property){lower_dialect(memory, version->representations[i]), ""});
        }
    }
    return properties_from(memory, dialects, count);
}
