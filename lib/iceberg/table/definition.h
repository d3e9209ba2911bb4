/* Schemas, partition specs and sort orders: what a table numbers, keeps the history of, and has one
 * current of. */
#pragma once

#include "lib/base/tree.h"
#include "lib/base/uuid.h"
#include "protos/growler/format/v1/table.pb-c.h"

/* In the order of StoredMetadataDefinitionKind, which counts from 1. */
typedef enum {
    DEFINITION_SCHEMA,
    DEFINITION_SPEC,
    DEFINITION_ORDER,
    DEFINITION_KINDS
} definition_kind;

typedef struct {
    const char *noun;
    const char *list_member; /* In a metadata.json. */
    const char *current_member;
} definition_names;

extern const definition_names definition_names_of[DEFINITION_KINDS];

/* A shared block. */
typedef struct {
    int32_t id;
    uuid fingerprint; /* Equal for those that Iceberg treats as the same. */
    union {
        void *message;
        ApiSchema *schema;
        ApiPartitionSpec *spec;
        ApiSortOrder *order;
    };
    size_t json_size;
    uint8_t json[];
} definition;

typedef struct {
    tree by_id;
    tree by_fingerprint;
    int32_t current_id;
} definition_set;

/* `message` is of the type that the kind says. It is copied. Its id must be free. */
void definitions_add(definition_set *set, definition_kind kind, const void *message);
void definitions_remove(definition_set *set, int32_t id);

/* These give NULL if there is none. */
const definition *definitions_find(const definition_set *set, int32_t id);
const definition *definitions_find_same(const definition_set *set, definition_kind kind,
                                        const void *message);
static inline const definition *definitions_current(const definition_set *set) {
    return definitions_find(set, set->current_id);
}
