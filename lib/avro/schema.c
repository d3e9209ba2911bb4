#include "lib/avro/schema.h"

#include <jansson.h>

#include "lib/base/tree.h"

#define SCHEMA_BYTES_MAX MIB
/* Each use of a short name costs its namespace's length. */
enum { NAME_BYTES_MAX = 256 };

static const struct {
    const char *name;
    avro_type type;
} PRIMITIVES[] = {
    {"null", {.encoding = AVRO_TYPE_NULL}},
    {"boolean", {.encoding = AVRO_TYPE_BOOLEAN}},
    {"int", {.encoding = AVRO_TYPE_INTEGER}},
    {"long", {.encoding = AVRO_TYPE_INTEGER}},
    {"float", {.encoding = AVRO_TYPE_FIXED, .size = 4}},
    {"double", {.encoding = AVRO_TYPE_FIXED, .size = 8}},
    {"bytes", {.encoding = AVRO_TYPE_BYTES}},
    {"string", {.encoding = AVRO_TYPE_BYTES}},
};

static const struct {
    const char *name;
    avro_encoding encoding;
} COMPOUNDS[] = {
    {"record", AVRO_TYPE_RECORD}, {"error", AVRO_TYPE_RECORD}, {"enum", AVRO_TYPE_ENUM},
    {"fixed", AVRO_TYPE_FIXED},   {"array", AVRO_TYPE_ARRAY},  {"map", AVRO_TYPE_MAP},
};

/* Passed by value, so that a namespace and a depth end with the type that set them. */
typedef struct {
    arena *memory;
    tree *named; /* Full name to a shared avro_type. */
    const char *namespace;
    size_t depth;
} scope;

static status parse_type(scope within, const json_t *json, const avro_type **out);

static const char *text_member(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static const char *full_name(arena *memory, const char *namespace, const char *name) {
    bool complete = text_is_empty(namespace) || strchr(name, '.') != NULL;
    return complete ? name : arena_printf(memory, "%s.%s", namespace, name);
}

static status find_type(scope within, const char *name, const avro_type **out) {
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++) {
        if (text_equal(name, PRIMITIVES[i].name)) {
            *out = &PRIMITIVES[i].type;
            return OK;
        }
    }
    SCOPED(arena_release) arena scratch = {0};
    *out = tree_get(*within.named, slice_of_text(full_name(&scratch, within.namespace, name)));
    if (*out == NULL) {
        *out = tree_get(*within.named, slice_of_text(name));
    }
    REQUIRE(*out != NULL, INVALID_ARGUMENT, "the type \"%s\" is not defined", name);
    return OK;
}

/* Also enters the type's namespace. A name may be defined again, as some Iceberg writers do. */
static status define_type(scope *within, const json_t *json, const avro_type *type) {
    const char *name = text_member(json, "name");
    REQUIRE(name != NULL, INVALID_ARGUMENT, "a record, enum or fixed has no name");
    const char *namespace = text_member(json, "namespace");
    name = full_name(within->memory, namespace != NULL ? namespace : within->namespace, name);
    REQUIRE(strlen(name) <= NAME_BYTES_MAX, LIMIT_EXCEEDED, "a type's name is longer than %d bytes",
            NAME_BYTES_MAX);
    tree_put(within->named, slice_of_text(name), type);

    const char *dot = strrchr(name, '.');
    size_t length = dot == NULL ? 0 : (size_t)(dot - name);
    within->namespace = arena_text_from(within->memory, slice_part(slice_of_text(name), 0, length));
    return OK;
}

static status parse_field(scope within, const json_t *json, avro_member *out) {
    const char *name = text_member(json, "name");
    REQUIRE(name != NULL, INVALID_ARGUMENT, "a field has no name");
    const json_t *id = json_object_get(json, "field-id");
    out->name = arena_text(within.memory, name);
    out->has_id = json_is_integer(id);
    out->id = json_integer_value(id);
    return parse_type(within, json_object_get(json, "type"), &out->type);
}

static status parse_members(scope within, const json_t *list, avro_type *type) {
    REQUIRE(json_is_array(list), INVALID_ARGUMENT, "a record has no list of fields");
    avro_member *members = ARENA_ARRAY(within.memory, avro_member, json_array_size(list));
    type->members = members;
    type->member_count = json_array_size(list);
    for (size_t i = 0; i < type->member_count; i++) {
        const json_t *member = json_array_get(list, i);
        TRY(type->encoding == AVRO_TYPE_UNION ? parse_type(within, member, &members[i].type)
                                              : parse_field(within, member, &members[i]));
    }
    return OK;
}

static status parse_size(const json_t *size, int64_t *out) {
    *out = json_integer_value(size);
    REQUIRE(json_is_integer(size) && *out >= 0, INVALID_ARGUMENT, "a fixed has no valid size");
    return OK;
}

static status parse_compound(scope within, const json_t *json, avro_encoding encoding,
                             const avro_type **out) {
    avro_type *type = arena_hold(within.memory, shared_new(sizeof *type, NULL));
    type->encoding = encoding;
    *out = type;
    switch (encoding) {
    case AVRO_TYPE_UNION:
        return parse_members(within, json, type);
    case AVRO_TYPE_ARRAY:
        return parse_type(within, json_object_get(json, "items"), &type->item);
    case AVRO_TYPE_MAP:
        return parse_type(within, json_object_get(json, "values"), &type->item);
    case AVRO_TYPE_RECORD:
        TRY(define_type(&within, json, type));
        return parse_members(within, json_object_get(json, "fields"), type);
    case AVRO_TYPE_FIXED:
        TRY(parse_size(json_object_get(json, "size"), &type->size));
        return define_type(&within, json, type);
    default:
        return define_type(&within, json, type);
    }
}

static status parse_type(scope within, const json_t *json, const avro_type **out) {
    within.depth++;
    REQUIRE(within.depth <= AVRO_DEPTH_MAX, LIMIT_EXCEEDED, "types nest more than %d deep",
            AVRO_DEPTH_MAX);
    if (json_is_string(json)) {
        return find_type(within, json_string_value(json), out);
    }
    if (json_is_array(json)) {
        return parse_compound(within, json, AVRO_TYPE_UNION, out);
    }
    REQUIRE(json_is_object(json), INVALID_ARGUMENT, "a type is missing or malformed");
    const char *name = text_member(json, "type");
    for (size_t i = 0; name != NULL && i < COUNT_OF(COMPOUNDS); i++) {
        if (text_equal(name, COMPOUNDS[i].name)) {
            return parse_compound(within, json, COMPOUNDS[i].encoding, out);
        }
    }
    return parse_type(within, json_object_get(json, "type"), out);
}

status avro_schema_parse(arena *memory, slice text, const avro_type **out) {
    REQUIRE(text.size <= SCHEMA_BYTES_MAX, LIMIT_EXCEEDED, "it is longer than %zu bytes",
            SCHEMA_BYTES_MAX);
    json_error_t error;
    /* The default of a bytes field may hold NULs. */
    json_t *json =
        json_loadb((const char *)text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    REQUIRE(json != NULL, INVALID_ARGUMENT, "it is not JSON: %s", error.text);
    SCOPED(tree_release) tree named = {0};
    status result = parse_type((scope){.memory = memory, .named = &named}, json, out);
    json_decref(json);
    return result;
}
