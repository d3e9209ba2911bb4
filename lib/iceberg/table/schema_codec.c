#include "lib/iceberg/schema_index.h"
#include "lib/iceberg/table/codec.h"
#include "lib/proto/proto.h"

static bool field_equal(const ApiSchemaField *left, const ApiSchemaField *right) {
    return proto_equal(&left->base, &right->base);
}

static const ApiSchema *schema_or_empty(const definition *last) {
    static const ApiSchema empty = API_SCHEMA__INIT;
    return last == NULL ? &empty : last->schema;
}

StoredSchemaDelta *schema_encode(arena *memory, const definition *last, const ApiSchema *schema) {
    const ApiSchema *old = schema_or_empty(last);
    size_t most = MIN(old->n_fields, schema->n_fields);
    size_t before = 0;
    size_t after = 0;
    while (before < most && field_equal(old->fields[before], schema->fields[before])) {
        before++;
    }
    while (before + after < most && field_equal(old->fields[old->n_fields - 1 - after],
                                                schema->fields[schema->n_fields - 1 - after])) {
        after++;
    }
    StoredSchemaDelta *stored = PROTO_NEW(memory, StoredSchemaDelta);
    stored->shared_before = (uint32_t)before;
    stored->shared_after = (uint32_t)after;
    stored->schema = ARENA_NEW(memory, ApiSchema);
    *stored->schema = *schema;
    stored->schema->n_fields -= before + after;
    stored->schema->fields = stored->schema->n_fields == 0 ? NULL : schema->fields + before;
    return stored;
}

static void append_fields(ApiSchema *to, const ApiSchema *from, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        to->fields[to->n_fields++] = from->fields[i];
    }
}

/* Rendering copies it out unread. */
static status check_default(arena *memory, const char *json) {
    return text_is_empty(json)
               ? OK
               : status_as(REASON_STORE_DAMAGED,
                           json_parse_value(memory, slice_of_text(json), &(json_t *){NULL}));
}

status schema_decode(arena *memory, const definition *last, const StoredSchemaDelta *stored,
                     ApiSchema *out) {
    const ApiSchema *old = schema_or_empty(last);
    size_t shared = (size_t)stored->shared_before + stored->shared_after;
    REQUIRE(stored->schema != NULL && shared <= old->n_fields, STORE_DAMAGED,
            "a schema does not fit the one before it");
    for (size_t i = 0; i < stored->schema->n_fields; i++) {
        TRY(check_default(memory, stored->schema->fields[i]->initial_default));
        TRY(check_default(memory, stored->schema->fields[i]->write_default));
    }
    *out = *stored->schema;
    out->fields = ARENA_ARRAY(memory, ApiSchemaField *, shared + stored->schema->n_fields);
    out->n_fields = 0;
    append_fields(out, old, 0, stored->shared_before);
    append_fields(out, stored->schema, 0, stored->schema->n_fields);
    append_fields(out, old, old->n_fields - stored->shared_after, stored->shared_after);
    /* Rendering relies on the shape. */
    column *columns = NULL;
    return status_as(REASON_STORE_DAMAGED, schema_columns(memory, out, &columns));
}
