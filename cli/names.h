/* Objects' names as they are typed and printed: CATALOG.NAMESPACE.NAME.COLUMN, as far as the type
 * goes. A nested namespace is a:b, and a piece with `.`, `:` or `"` is quoted as in SQL: "v1.2".
 * What reads a name exits with a usage error if it is malformed. */
#pragma once

#include "cli/remote.h"
#include "protos/growler/v1/governance_objects.pb-c.h"

#define OBJECT_TYPE(name) API_OBJECT_TYPE__OBJECT_TYPE_##name

#define QUOTING_NOTE \
    "A nested namespace is a:b. Quote a piece that has a dot or a colon: 'sales.\"v1.2\"'.\n"
#define OBJECT_NOTE                                                                    \
    "OBJECT is `metalake` or TYPE:NAME, such as catalog:main, namespace:main.sales,\n" \
    "table:main.sales.orders or column:main.sales.orders.card.\n" QUOTING_NOTE

/* For a namespace or what is in one. */
ApiObjectName *name_read(const invocation *self, ApiObjectType type, const char *typed);
/* A NAMESPACE, or else something in one, which is given the type of a table. */
ApiObjectName *name_read_any(const invocation *self, const char *typed);
/* A new name for `old`, from which it takes the catalog and the namespace that it leaves out. */
ApiObjectName *name_read_beside(const invocation *self, const ApiObjectName *old,
                                const char *typed);
/* Reads an OBJECT. */
ApiObjectName *name_read_object(const invocation *self, const char *word);

/* What the functions above read back: main.sales.orders, and table:main.sales.orders. With an
 * empty catalog, the first gives sales.orders. */
const char *name_spell(arena *memory, const ApiObjectName *name);
const char *name_spell_object(arena *memory, const ApiObjectName *name);
/* How many of its path's pieces are a namespace's levels. */
size_t name_namespace_depth(const ApiObjectName *name);
/* Such as "namespace". */
const char *name_of_type(ApiObjectType type);

/* A new object with `full_name`, `catalog`, `namespace` and, but for a namespace, `name`. */
json_t *name_to_json(arena *memory, const ApiObjectName *name);

/* For requests. */
const char *name_catalog(const invocation *self, const ApiObjectName *name);
ApiIdentifier *name_identifier(arena *memory, const ApiObjectName *name);
ApiObjectName *name_within(arena *memory, ApiObjectType type, const char *catalog, text_list levels,
                           const char *last);
