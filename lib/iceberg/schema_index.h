/* The tree that a schema's flat list stands for, and look-ups in it. */
#pragma once

#include "lib/iceberg/schema.h"
#include "lib/iceberg/type.h"

typedef struct column {
    const ApiSchemaField *field;
    type_kind kind;
    const struct column *parent; /* NULL at the top level. */
    const struct column *end;    /* After its last descendant. Its first part is `this + 1`. */
    const char *full_name;       /* Dotted. Set in an index only. */
} column;

/* One column for each field, in the same order. Fails unless every field follows its parent, and
 * every list and map has just its own parts. */
MUST_USE status schema_columns(arena *memory, const ApiSchema *schema, column **out);

typedef struct {
    const column *columns;
    const column **by_id;
    const column **by_name;
    size_t count;
} schema_index;

/* Also fails if two fields have one id or one name. */
MUST_USE status schema_index_build(arena *memory, const ApiSchema *schema, schema_index *out);
/* NULL if there is none. */
const column *schema_find_id(const schema_index *index, int32_t id);
const column *schema_find_name(const schema_index *index, const char *full_name);

/* What the parts of a field give as their `parent_id`. */
static inline int32_t schema_id_as_parent(int32_t id) {
    return id == 0 ? -1 : id;
}
