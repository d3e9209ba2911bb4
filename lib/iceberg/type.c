#include "lib/iceberg/type.h"

#include <strings.h>

enum { DECIMAL_PRECISION_MAX = 38 };

static const char *const type_names[] = {
    [TYPE_BOOLEAN] = "boolean",
    [TYPE_INT] = "int",
    [TYPE_LONG] = "long",
    [TYPE_FLOAT] = "float",
    [TYPE_DOUBLE] = "double",
    [TYPE_DECIMAL] = "decimal",
    [TYPE_DATE] = "date",
    [TYPE_TIME] = "time",
    [TYPE_TIMESTAMP] = "timestamp",
    [TYPE_TIMESTAMPTZ] = "timestamptz",
    [TYPE_STRING] = "string",
    [TYPE_UUID] = "uuid",
    [TYPE_FIXED] = "fixed",
    [TYPE_BINARY] = "binary",
    [TYPE_TIMESTAMP_NS] = "timestamp_ns",
    [TYPE_TIMESTAMPTZ_NS] = "timestamptz_ns",
    [TYPE_UNKNOWN] = "unknown",
    [TYPE_GEOMETRY] = "geometry",
    [TYPE_GEOGRAPHY] = "geography",
    [TYPE_VARIANT] = "variant",
    [TYPE_STRUCT] = "struct",
    [TYPE_LIST] = "list",
    [TYPE_MAP] = "map",
};

type_kind type_kind_of(const char *text) {
    size_t length = strcspn(text, "([ ");
    for (type_kind kind = 0; kind < TYPE_INVALID; kind++) {
        if (strncasecmp(text, type_names[kind], length) == 0 && type_names[kind][length] == '\0') {
            return kind;
        }
    }
    return TYPE_INVALID;
}

/* The comma-separated pieces between a pair of brackets; none if the text has no such shape. */
static text_list parameters_of(arena *memory, const char *text, const char *brackets) {
    size_t length = strlen(text);
    if (length < 2 || text[0] != brackets[0] || text[length - 1] != brackets[1]) {
        return (text_list){0};
    }
    const char *inside = arena_text_from(memory, slice_part(slice_of_text(text), 1, length - 2));
    text_list pieces = text_split(memory, inside, ',');
    for (size_t i = 0; i < pieces.count; i++) {
        pieces.items[i] = text_trim(memory, pieces.items[i]);
    }
    return pieces;
}

static bool read_size(const char *text, int64_t most, int64_t *out) {
    return text_to_int64(text, out) && *out >= 0 && *out <= most;
}

static bool is_edge_algorithm(const char *name) {
    static const char *const known[] = {"spherical", "vincenty", "thomas", "andoyer", "karney"};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (text_equal_ignoring_case(name, known[i])) {
            return true;
        }
    }
    return false;
}

/* The canonical text of a type whose name is followed by `rest`, or NULL if that doesn't suit it.
 */
static const char *spell(arena *memory, type_kind kind, const char *rest, int64_t *size) {
    if (rest[0] == '\0') {
        return kind == TYPE_DECIMAL || kind == TYPE_FIXED ? NULL : type_names[kind];
    }
    text_list given = parameters_of(memory, rest, kind == TYPE_FIXED ? "[]" : "()");
    if (given.count == 0 || given.items[0][0] == '\0') {
        return NULL;
    }
    int64_t precision = 0;
    if (kind == TYPE_DECIMAL && given.count == 2 &&
        read_size(given.items[0], DECIMAL_PRECISION_MAX, &precision) &&
        read_size(given.items[1], INT32_MAX, size)) {
        return arena_printf(memory, "decimal(%" PRId64 ", %" PRId64 ")", precision, *size);
    }
    if (kind == TYPE_FIXED && given.count == 1 && read_size(given.items[0], INT32_MAX, size)) {
        return arena_printf(memory, "fixed[%" PRId64 "]", *size);
    }
    bool is_geometry = kind == TYPE_GEOMETRY && strchr(rest, ')')[1] == '\0';
    bool is_geography =
        kind == TYPE_GEOGRAPHY &&
        (given.count == 1 || (given.count == 2 && is_edge_algorithm(given.items[1])));
    if (is_geometry || is_geography) {
        return arena_printf(memory, "%s(%s)", type_names[kind], text_join(memory, given, ", "));
    }
    return NULL;
}

status type_parse(arena *memory, const char *text, column_type *out) {
    const char *trimmed = text_trim(memory, text);
    *out = (column_type){.kind = type_kind_of(trimmed)};
    REQUIRE(out->kind != TYPE_INVALID, INVALID_ARGUMENT, "Cannot parse type string: '%s'", text);
    const char *rest = trimmed + strlen(type_names[out->kind]);
    out->text = spell(memory, out->kind, rest + strspn(rest, " "), &out->size);
    REQUIRE(out->text != NULL, INVALID_ARGUMENT, "Cannot parse the parameters of type '%s'%s", text,
            out->kind == TYPE_DECIMAL ? ": expected decimal(P, S), with P at most 38" : "");
    return OK;
}
