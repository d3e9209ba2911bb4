#include "lib/naming/naming.h"

#include "lib/proto/proto.h"

#define TYPE(name) API_OBJECT_TYPE__OBJECT_TYPE_##name

static const struct {
    const char *word;
    size_t parts; /* Of a full name. 0 for a definition, whose name is taken whole. */
} types[] = {
    [TYPE(METALAKE)] = {"metalake", 1}, [TYPE(CATALOG)] = {"catalog", 1},
    [TYPE(NAMESPACE)] = {"schema", 2},  [TYPE(TABLE)] = {"table", 3},
    [TYPE(VIEW)] = {"view", 3},         [TYPE(FILESET)] = {"fileset", 3},
    [TYPE(MODEL)] = {"model", 3},       [TYPE(COLUMN)] = {"column", 4},
    [TYPE(USER)] = {"user", 0},         [TYPE(GROUP)] = {"group", 0},
    [TYPE(ROLE)] = {"role", 0},         [TYPE(TAG)] = {"tag", 0},
    [TYPE(POLICY)] = {"policy", 0},
};

ApiObjectType object_type_named(const char *word) {
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (types[i].word != NULL && text_equal_ignoring_case(types[i].word, word)) {
            return (ApiObjectType)i;
        }
    }
    return TYPE(UNSPECIFIED);
}

status object_name_parse(arena *memory, const char *metalake, const char *type,
                         const char *full_name, ApiObjectName **out) {
    ApiObjectName *name = *out = PROTO_NEW(memory, ApiObjectName);
    name->type = object_type_named(type);
    REQUIRE(name->type != TYPE(UNSPECIFIED), INVALID_ARGUMENT, "`%s` is not a type of object",
            type);
    if (name->type == TYPE(METALAKE)) {
        REQUIRE(text_equal(full_name, metalake), INVALID_ARGUMENT,
                "`%s` is not the request's metalake", full_name);
        return OK;
    }
    size_t wanted = types[name->type].parts;
    if (wanted == 0) {
        PROTO_PUSH(memory, name, path, full_name);
        return OK;
    }
    text_list parts = text_split(memory, full_name, '.');
    /* Only the last part of a longer name may hold dots itself. */
    REQUIRE(
        parts.count == wanted || (parts.count > wanted && wanted > 1), INVALID_ARGUMENT,
        "The full name of a %s has %zu of the parts CATALOG.SCHEMA.NAME.COLUMN, and `%s` does not",
        type, wanted, full_name);
    parts.items[wanted - 1] =
        text_join(memory, (text_list){parts.items + wanted - 1, parts.count - wanted + 1}, ".");
    REQUIRE(wanted == 1 || !text_is_empty(parts.items[1]), INVALID_ARGUMENT,
            "The schema in the full name `%s` is empty", full_name);
    name->catalog = parts.items[0];
    text_list path =
        wanted > 1 ? text_split(memory, parts.items[1], SCHEMA_SEPARATOR[0]) : (text_list){0};
    for (size_t i = 0; i < path.count; i++) {
        PROTO_PUSH(memory, name, path, path.items[i]);
    }
    for (size_t i = 2; i < wanted; i++) {
        PROTO_PUSH(memory, name, path, parts.items[i]);
    }
    return OK;
}

const char *object_type_word(ApiObjectType type) {
    return type < COUNT_OF(types) && types[type].word != NULL ? types[type].word : "object";
}

const char *object_full_name(arena *memory, const char *metalake, const ApiObjectName *name) {
    size_t parts = name->type < COUNT_OF(types) ? types[name->type].parts : 0;
    if (parts < 2 || name->n_path < parts - 1) {
        return name->type == TYPE(METALAKE) ? metalake
               : name->n_path > 0           ? name->path[0]
                                            : name->catalog;
    }
    size_t depth = name->n_path - (parts - 2);
    const char *full =
        arena_printf(memory, "%s.%s", name->catalog,
                     text_join(memory, (text_list){name->path, depth}, SCHEMA_SEPARATOR));
    for (size_t i = depth; i < name->n_path; i++) {
        full = arena_printf(memory, "%s.%s", full, name->path[i]);
    }
    return full;
}

const char *privilege_name(ApiPrivilege privilege) {
    const ProtobufCEnumValue *known =
        protobuf_c_enum_descriptor_get_value(&api_privilege__descriptor, (int)privilege);
    return known == NULL || known->value == 0 ? NULL : known->name + strlen("PRIVILEGE_");
}

status privilege_parse(arena *memory, const char *name, ApiPrivilege *out) {
    text_list known = {0};
    for (*out = 1; privilege_name(*out) != NULL; (*out)++) {
        if (text_equal_ignoring_case(privilege_name(*out), name)) {
            return OK;
        }
        ARENA_PUSH(memory, known.items, known.count, privilege_name(*out));
    }
    return FAIL(INVALID_ARGUMENT, "`%s` is no privilege. There are: %s", name,
                text_join(memory, known, ", "));
}

void name_append_piece(buffer *out, const char *piece) {
    if (strpbrk(piece, ".:\" ") == NULL) {
        buffer_append_text(out, piece);
        return;
    }
    buffer_append_byte(out, '"');
    for (; *piece != '\0'; piece++) {
        buffer_printf(out, "%c%s", *piece, *piece == '"' ? "\"" : "");
    }
    buffer_append_byte(out, '"');
}
