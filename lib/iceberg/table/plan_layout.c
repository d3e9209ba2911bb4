/* Updates to schemas, partition specs and sort orders. */
#include "lib/iceberg/table/partitioning.h"
#include "lib/iceberg/table/planner.h"

enum { LAST_ADDED = -1 };

static definition_set *set_of(const planner *work, definition_kind kind) {
    return &work->table->definitions[kind];
}

static status current_of(const planner *work, definition_kind kind, const definition **out) {
    *out = definitions_current(set_of(work, kind));
    REQUIRE(*out != NULL, INVALID_ARGUMENT, "The table has no %s with %s=%d",
            definition_names_of[kind].noun, definition_names_of[kind].current_member,
            set_of(work, kind)->current_id);
    return OK;
}

static status current_index(planner *work, const schema_index **out) {
    const definition *schema = NULL;
    TRY(current_of(work, DEFINITION_SCHEMA, &schema));
    *out = tree_get(work->indexes, TREE_KEY((uintptr_t)schema));
    if (*out == NULL) {
        schema_index *index = arena_hold(work->memory, shared_new(sizeof *index, NULL));
        arena_hold(work->memory, shared_retain(schema));
        TRY(schema_index_build(work->memory, schema->schema, index));
        tree_put(&work->indexes, TREE_KEY((uintptr_t)schema), index);
        *out = index;
    }
    return OK;
}

static void note_added(planner *work, definition_kind kind, const definition *added) {
    work->last_added[kind] = arena_hold(work->memory, shared_retain(added));
}

/* Whether the table already has it, in which case that is the one added. */
static bool reuse(planner *work, definition_kind kind, const void *message) {
    note_added(work, kind, definitions_find_same(set_of(work, kind), kind, message));
    return work->last_added[kind] != NULL;
}

static status next_id(const planner *work, definition_kind kind, int32_t least, int32_t *out) {
    const definition *last = tree_last(set_of(work, kind)->by_id);
    REQUIRE(last == NULL || last->id < INT32_MAX, LIMIT_EXCEEDED, "The table has no %s ids left",
            definition_names_of[kind].noun);
    *out = last == NULL ? least : MAX(least, last->id + 1);
    return OK;
}

static status emit_added(planner *work, definition_kind kind, int32_t id,
                         StoredMetadataChange change) {
    TRY(planner_emit(work, change));
    note_added(work, kind, definitions_find(set_of(work, kind), id));
    return OK;
}

status plan_add_schema(planner *work, const ApiTableUpdate *update) {
    ApiSchema *schema = NULL;
    TRY(schema_validate_numbered(work->memory, update->add_schema, &schema));
    TRY(schema_check_format(schema, work->table->format_version));
    if (reuse(work, DEFINITION_SCHEMA, schema)) {
        return OK;
    }
    TRY(next_id(work, DEFINITION_SCHEMA, 0, &schema->schema_id));
    StoredSchemaDelta *stored =
        schema_encode(work->memory, tree_last(set_of(work, DEFINITION_SCHEMA)->by_id), schema);
    return emit_added(work, DEFINITION_SCHEMA, schema->schema_id,
                      CHANGE(ADD_SCHEMA, .add_schema = stored));
}

static int32_t default_field_id(const planner *work, const ApiPartitionField *field) {
    const definition *current = definitions_current(set_of(work, DEFINITION_SPEC));
    for (size_t i = 0; current != NULL && i < current->spec->n_fields; i++) {
        const ApiPartitionField *old = current->spec->fields[i];
        if (old->source_id == field->source_id && text_equal(old->transform, field->transform)) {
            return old->field_id;
        }
    }
    return 0;
}

static status number_partition_fields(const planner *work, ApiPartitionSpec *spec) {
    bool is_sequential = work->table->format_version == 1;
    int32_t last_id = MAX(work->table->last_partition_id, spec_last_field_id(spec));
    for (size_t i = 0; i < spec->n_fields; i++) {
        ApiPartitionField *field = spec->fields[i];
        int32_t by_position = PARTITION_ID_FIRST + (int32_t)i;
        if (field->field_id == 0) {
            field->field_id = is_sequential ? by_position : default_field_id(work, field);
        }
        if (field->field_id == 0) {
            REQUIRE(last_id < INT32_MAX, LIMIT_EXCEEDED,
                    "The table has no partition field ids left");
            field->field_id = ++last_id;
        }
        REQUIRE(!is_sequential || field->field_id == by_position, INVALID_ARGUMENT,
                "Spec does not use sequential IDs that are required in v1: %s has %d, not %d",
                field->name, field->field_id, by_position);
    }
    return OK;
}

status plan_add_spec(planner *work, const ApiTableUpdate *update) {
    const schema_index *schema = NULL;
    ApiPartitionSpec *spec = NULL;
    TRY(current_index(work, &schema));
    TRY(spec_canonical(work->memory, update->add_spec, &spec));
    TRY(spec_check(spec, schema));
    if (reuse(work, DEFINITION_SPEC, spec)) {
        return OK;
    }
    TRY(number_partition_fields(work, spec));
    TRY(next_id(work, DEFINITION_SPEC, 0, &spec->spec_id));
    return emit_added(work, DEFINITION_SPEC, spec->spec_id, CHANGE(ADD_SPEC, .add_spec = spec));
}

status plan_add_sort_order(planner *work, const ApiTableUpdate *update) {
    ApiSortOrder *order = NULL;
    TRY(order_canonical(work->memory, update->add_sort_order, &order));
    order->order_id = 0;
    if (order->n_fields > 0) {
        const schema_index *schema = NULL;
        TRY(current_index(work, &schema));
        TRY(order_check(order, schema));
        TRY(next_id(work, DEFINITION_ORDER, 1, &order->order_id));
    }
    if (reuse(work, DEFINITION_ORDER, order)) {
        return OK;
    }
    return emit_added(work, DEFINITION_ORDER, order->order_id,
                      CHANGE(ADD_SORT_ORDER, .add_sort_order = order));
}

static status select_definition(planner *work, definition_kind kind, int32_t id) {
    const char *noun = definition_names_of[kind].noun;
    if (id == LAST_ADDED) {
        REQUIRE(work->last_added[kind] != NULL, INVALID_ARGUMENT,
                "Cannot set last added %s: no %s has been added", noun, noun);
        id = work->last_added[kind]->id;
    }
    if (id == set_of(work, kind)->current_id) {
        return OK;
    }
    /* A spec or an order need only exist by the end of the commit. */
    REQUIRE(kind != DEFINITION_SCHEMA || definitions_find(set_of(work, kind), id) != NULL,
            INVALID_ARGUMENT, "Cannot set current schema to unknown schema: %d", id);
    work->layout_changed = true;
    return EMIT(work, SELECT_DEFINITION,
                .select_definition = delta_definition_id(work->memory, kind, id));
}

static status check_every_spec(planner *work,
                               status (*check)(const ApiPartitionSpec *, const schema_index *)) {
    for (tree_cursor at = tree_start(set_of(work, DEFINITION_SPEC)->by_id); tree_next(&at);) {
        const definition *each = at.value;
        const schema_index *schema = NULL;
        TRY(planner_visit(work, 1 + each->spec->n_fields));
        TRY(current_index(work, &schema));
        TRY(status_wrap(check(each->spec, schema), "Partition spec %d", each->id));
    }
    return OK;
}

status plan_set_current_schema(planner *work, const ApiTableUpdate *update) {
    int32_t before = set_of(work, DEFINITION_SCHEMA)->current_id;
    TRY(select_definition(work, DEFINITION_SCHEMA, update->set_current_schema));
    bool has_changed = set_of(work, DEFINITION_SCHEMA)->current_id != before;
    return has_changed ? check_every_spec(work, spec_check_names) : OK;
}

status plan_set_default_spec(planner *work, const ApiTableUpdate *update) {
    return select_definition(work, DEFINITION_SPEC, update->set_default_spec);
}

status plan_set_default_sort_order(planner *work, const ApiTableUpdate *update) {
    return select_definition(work, DEFINITION_ORDER, update->set_default_sort_order);
}

static status remove_definitions(planner *work, definition_kind kind, const int32_t *ids,
                                 size_t count, const char *in_use) {
    for (size_t i = 0; i < count; i++) {
        REQUIRE(ids[i] != set_of(work, kind)->current_id, INVALID_ARGUMENT,
                "Cannot remove the %s %s", in_use, definition_names_of[kind].noun);
        if (definitions_find(set_of(work, kind), ids[i]) != NULL) {
            TRY(EMIT(work, REMOVE_DEFINITION,
                     .remove_definition = delta_definition_id(work->memory, kind, ids[i])));
        }
    }
    return OK;
}

status plan_remove_schemas(planner *work, const ApiTableUpdate *update) {
    const ApiRemoveSchemas *ids = update->remove_schemas;
    return remove_definitions(work, DEFINITION_SCHEMA, ids->schema_ids, ids->n_schema_ids,
                              "current");
}

status plan_remove_partition_specs(planner *work, const ApiTableUpdate *update) {
    const ApiRemovePartitionSpecs *ids = update->remove_partition_specs;
    return remove_definitions(work, DEFINITION_SPEC, ids->spec_ids, ids->n_spec_ids, "default");
}

status plan_check_layout(planner *work) {
    const schema_index *schema = NULL;
    const definition *spec = NULL;
    const definition *order = NULL;
    TRY(current_index(work, &schema));
    TRY(current_of(work, DEFINITION_SPEC, &spec));
    TRY(current_of(work, DEFINITION_ORDER, &order));
    TRY(check_every_spec(work, spec_check_readable));
    TRY(spec_check(spec->spec, schema));
    return order_check(order->order, schema);
}
