#include "cli/names.h"

#include "cli/usage.h"
#include "lib/json/json.h"
#include "lib/naming/naming.h"

#define NAME_HINT "A nested namespace is a:b, and a piece with a dot is quoted: \"v1.2\""

/* The parts between dots, each with its pieces between colons. */
typedef struct {
    text_list *items;
    size_t count;
} part_list;

static const char *read_piece(const invocation *self, const char *typed, const char **at) {
    SCOPED(buffer_release) buffer piece = {0};
    if (**at == '"') {
        for (++*at; (*at)[0] != '"' || (*at)[1] == '"'; *at += **at == '"' ? 2 : 1) {
            if (**at == '\0') {
                usage_exit(self->command, "`%s` has a quote that is not closed", typed);
            }
            buffer_append_byte(&piece, (uint8_t) * *at);
        }
        ++*at;
    } else {
        buffer_append(&piece, (slice){(const uint8_t *)*at, strcspn(*at, ".:")});
        *at += piece.size;
    }
    if (piece.size == 0 || strchr(".:", **at) == NULL) {
        usage_exit(self->command, "`%s` has %s", typed,
                   piece.size == 0 ? "an empty piece" : "text right after a closing quote");
    }
    return arena_text_from(self->memory, buffer_slice(&piece));
}

static part_list read_parts(const invocation *self, const char *typed) {
    part_list parts = {0};
    const char *at = typed;
    for (char separator = '.'; separator != '\0'; separator = *at++) {
        if (separator == '.') {
            ARENA_PUSH(self->memory, parts.items, parts.count, (text_list){0});
        }
        text_list *part = &parts.items[parts.count - 1];
        ARENA_PUSH(self->memory, part->items, part->count, read_piece(self, typed, &at));
    }
    return parts;
}

/* How many parts follow the namespace. */
static size_t count_below_namespace(ApiObjectType type) {
    return type == OBJECT_TYPE(NAMESPACE) ? 0 : type == OBJECT_TYPE(COLUMN) ? 2 : 1;
}

static bool is_in_catalog(ApiObjectType type) {
    return type == OBJECT_TYPE(NAMESPACE) || type == OBJECT_TYPE(TABLE) ||
           type == OBJECT_TYPE(VIEW) || type == OBJECT_TYPE(FILESET) ||
           type == OBJECT_TYPE(MODEL) || type == OBJECT_TYPE(COLUMN);
}

size_t name_namespace_depth(const ApiObjectName *name) {
    return is_in_catalog(name->type)
               ? name->n_path - MIN(name->n_path, count_below_namespace(name->type))
               : 0;
}

ApiObjectName *name_within(arena *memory, ApiObjectType type, const char *catalog, text_list levels,
                           const char *last) {
    ApiObjectName *name = PROTO_NEW(memory, ApiObjectName);
    name->type = type;
    name->catalog = catalog;
    for (size_t i = 0; i < levels.count + (last != NULL); i++) {
        PROTO_PUSH(memory, name, path, i < levels.count ? levels.items[i] : last);
    }
    return name;
}

static ApiObjectName *read_within(const invocation *self, ApiObjectType type, const char *typed,
                                  const char *catalog) {
    static const char *const forms[] = {"", ".NAME", ".NAME.COLUMN"};
    arena *memory = self->memory;
    part_list parts = read_parts(self, typed);
    size_t below = count_below_namespace(type);
    if (parts.count < below + 1 || (parts.count > below + 2 && type != OBJECT_TYPE(COLUMN))) {
        usage_exit(self->command, "a %s is named [CATALOG.]NAMESPACE%s, not `%s`. " NAME_HINT,
                   name_of_type(type), forms[below], typed);
    }
    size_t first = parts.count > below + 1;
    ApiObjectName *name =
        name_within(memory, type, first == 0 ? catalog : text_join(memory, parts.items[0], ":"),
                    parts.items[first], NULL);
    for (size_t i = first + 1; i < parts.count; i++) {
        const char *part = text_join(memory, parts.items[i], ":");
        if (i <= first + below) {
            PROTO_PUSH(memory, name, path, part);
        } else { /* A field of a nested column. */
            name->path[name->n_path - 1] =
                TEXT_CONCAT(memory, name->path[name->n_path - 1], ".", part);
        }
    }
    return name;
}

ApiObjectName *name_read(const invocation *self, ApiObjectType type, const char *typed) {
    ApiObjectName *name = read_within(self, type, typed, self->catalog);
    if (self->catalog_was_typed && !text_equal(name->catalog, self->catalog)) {
        usage_exit(self->command, "`%s` is in the catalog %s, but --catalog says %s. " NAME_HINT,
                   typed, name->catalog, self->catalog);
    }
    return name;
}

ApiObjectName *name_read_any(const invocation *self, const char *typed) {
    bool is_namespace = read_parts(self, typed).count == 1;
    return name_read(self, is_namespace ? OBJECT_TYPE(NAMESPACE) : OBJECT_TYPE(TABLE), typed);
}

ApiObjectName *name_read_beside(const invocation *self, const ApiObjectName *old,
                                const char *typed) {
    part_list parts = read_parts(self, typed);
    if (parts.count == 1 && old->type != OBJECT_TYPE(NAMESPACE)) {
        return name_within(self->memory, old->type, old->catalog,
                           (text_list){old->path, old->n_path - 1},
                           text_join(self->memory, parts.items[0], ":"));
    }
    ApiObjectName *name = read_within(self, old->type, typed, old->catalog);
    if (!text_equal(name->catalog, old->catalog)) {
        usage_exit(self->command, "a %s cannot move from the catalog %s to %s. " NAME_HINT,
                   name_of_type(old->type), old->catalog, name->catalog);
    }
    return name;
}

ApiObjectName *name_read_object(const invocation *self, const char *word) {
    size_t length = strcspn(word, ":");
    const char *type_word = arena_printf(self->memory, "%.*s", (int)length, word);
    const char *rest = word + length + (word[length] == ':');
    ApiObjectType type = text_equal_ignoring_case(type_word, "namespace")
                             ? OBJECT_TYPE(NAMESPACE)
                             : object_type_named(type_word);
    if (type == OBJECT_TYPE(METALAKE) && word[length] == '\0') {
        rest = self->metalake;
    }
    if (type == OBJECT_TYPE(UNSPECIFIED) || text_is_empty(rest)) {
        usage_exit(self->command, "`%s` is not TYPE:NAME, such as table:main.sales.orders", word);
    }
    if (type == OBJECT_TYPE(METALAKE) && !text_equal(rest, self->metalake)) {
        usage_exit(self->command, "to reach `%s`, give --metalake %s", word, rest);
    }
    if (is_in_catalog(type)) {
        return name_read(self, type, rest);
    }
    bool is_definition = type != OBJECT_TYPE(METALAKE) && type != OBJECT_TYPE(CATALOG);
    return name_within(self->memory, type, type == OBJECT_TYPE(CATALOG) ? rest : "", (text_list){0},
                       is_definition ? rest : NULL);
}

const char *name_spell(arena *memory, const ApiObjectName *name) {
    if (!is_in_catalog(name->type)) {
        return name->n_path > 0 ? name->path[0] : name->catalog;
    }
    SCOPED(buffer_release) buffer text = {0};
    buffer_append_text(&text, name->catalog);
    for (size_t i = 0; i < name->n_path; i++) {
        bool is_inner_level = i > 0 && i < name_namespace_depth(name);
        buffer_append_text(&text, is_inner_level ? ":" : text.size > 0 ? "." : "");
        name_append_piece(&text, name->path[i]);
    }
    return arena_text_from(memory, buffer_slice(&text));
}

const char *name_spell_object(arena *memory, const ApiObjectName *name) {
    return name->type == OBJECT_TYPE(METALAKE)
               ? name_of_type(name->type)
               : TEXT_CONCAT(memory, name_of_type(name->type), ":", name_spell(memory, name));
}

const char *name_of_type(ApiObjectType type) {
    return type == OBJECT_TYPE(NAMESPACE) ? "namespace" : object_type_word(type);
}

json_t *name_to_json(arena *memory, const ApiObjectName *name) {
    size_t depth = name_namespace_depth(name);
    return json_pack("{ss ss so ss*}", "full_name", name_spell(memory, name), "catalog",
                     name->catalog, "namespace", json_from_texts((text_list){name->path, depth}),
                     "name", depth < name->n_path ? name->path[depth] : NULL);
}

const char *name_catalog(const invocation *self, const ApiObjectName *name) {
    return TEXT_CONCAT(self->memory, self->metalake, ".", name->catalog);
}

ApiIdentifier *name_identifier(arena *memory, const ApiObjectName *name) {
    ApiIdentifier *identifier = PROTO_NEW(memory, ApiIdentifier);
    PROTO_SET_TEXTS(identifier, namespace_, ((text_list){name->path, name->n_path - 1}));
    identifier->name = name->path[name->n_path - 1];
    return identifier;
}
