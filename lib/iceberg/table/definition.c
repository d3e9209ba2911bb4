#include "lib/iceberg/table/definition.h"

#include "lib/iceberg/schema.h"
#include "lib/iceberg/table/parts.h"
#include "lib/proto/proto.h"

const definition_names definition_names_of[DEFINITION_KINDS] = {
    [DEFINITION_SCHEMA] = {"schema", "schemas", "current-schema-id"},
    [DEFINITION_SPEC] = {"partition spec", "partition-specs", "default-spec-id"},
    [DEFINITION_ORDER] = {"sort order", "sort-orders", "default-sort-order-id"},
};

static tree_number id_key(int32_t id) {
    return tree_number_key((uint64_t)((int64_t)id - INT32_MIN));
}

/* A registered table may hold equal definitions under several ids. */
typedef struct {
    uuid fingerprint;
    tree_number id;
} fingerprint_key;

/* Leaves out the definition's own id, and the ids of partition fields. */
static uuid fingerprint_of(definition_kind kind, const void *message) {
    SCOPED(buffer_release) buffer content = {0};
    buffer_append_byte(&content, (uint8_t)kind);
    if (kind == DEFINITION_SCHEMA) {
        ApiSchema schema = *(const ApiSchema *)message;
        schema.schema_id = 0;
        proto_append(&content, &schema.base);
    } else if (kind == DEFINITION_ORDER) {
        ApiSortOrder order = *(const ApiSortOrder *)message;
        order.order_id = 0;
        proto_append(&content, &order.base);
    } else {
        const ApiPartitionSpec *spec = message;
        for (size_t i = 0; i < spec->n_fields; i++) {
            json_append_int_member(&content, spec->fields[i]->name, spec->fields[i]->source_id);
            json_append_text(&content, spec->fields[i]->transform);
        }
    }
    return uuid_derive((uuid){0}, buffer_slice(&content));
}

/* Returns the definition's id. */
static int32_t render(definition_kind kind, const void *message, buffer *out) {
    if (kind == DEFINITION_SCHEMA) {
        schema_append_json(out, message);
        return ((const ApiSchema *)message)->schema_id;
    }
    if (kind == DEFINITION_SPEC) {
        spec_append_json(out, message);
        return ((const ApiPartitionSpec *)message)->spec_id;
    }
    order_append_json(out, message);
    return ((const ApiSortOrder *)message)->order_id;
}

static void definition_destroy(void *block) {
    shared_release(((definition *)block)->message);
}

void definitions_add(definition_set *set, definition_kind kind, const void *message) {
    SCOPED(buffer_release) buffer json = {0};
    int32_t id = render(kind, message, &json);
    SCOPED(shared_release)
    definition *made = shared_new(sizeof *made + json.size, definition_destroy);
    made->id = id;
    made->fingerprint = fingerprint_of(kind, message);
    made->message = proto_share(message);
    made->json_size = json.size;
    memcpy(made->json, json.data, json.size);

    fingerprint_key key = {made->fingerprint, id_key(id)};
    tree_put(&set->by_id, SLICE_OF(key.id), made);
    tree_put(&set->by_fingerprint, SLICE_OF(key), made);
}

void definitions_remove(definition_set *set, int32_t id) {
    const definition *found = definitions_find(set, id);
    if (found != NULL) {
        fingerprint_key key = {found->fingerprint, id_key(id)};
        tree_remove(&set->by_id, SLICE_OF(key.id));
        tree_remove(&set->by_fingerprint, SLICE_OF(key));
    }
}

const definition *definitions_find(const definition_set *set, int32_t id) {
    tree_number key = id_key(id);
    return tree_get(set->by_id, SLICE_OF(key));
}

const definition *definitions_find_same(const definition_set *set, definition_kind kind,
                                        const void *message) {
    uuid wanted = fingerprint_of(kind, message);
    tree_cursor at = tree_seek(set->by_fingerprint, SLICE_OF(wanted));
    return tree_next(&at) && slice_starts_with(at.key, SLICE_OF(wanted)) ? at.value : NULL;
}
