/* Creating and changing views, by the rules and with the messages of Iceberg's Java library. */
#include <stdlib.h>

#include "lib/base/tree.h"
#include "lib/iceberg/schema.h"
#include "lib/iceberg/view.h"
#include "lib/iceberg/view_version.h"
#include "lib/proto/proto.h"

#define HISTORY_SIZE "version.history.num-entries"
#define DROP_DIALECT_ALLOWED "replace.drop-dialect.allowed"
enum { HISTORY_SIZE_DEFAULT = 10, LAST_ADDED = -1 };

/* A view's schemas or its versions. The trees' values are shared `place`s. */
typedef struct {
    tree by_id;
    tree by_content;
    int64_t next_id;
    bool has_last_added;
    int32_t last_added_id;
} registry;

typedef struct {
    int32_t id;
    size_t position; /* In the view's list. */
} place;

typedef struct {
    arena *memory;
    int64_t now_ms;
    const ApiViewMetadata *base;
    ApiViewMetadata *view;
    registry schemas;
    registry versions;
    bool current_has_moved;
    property *property_changes; /* In order. A NULL value removes its key. */
    size_t property_change_count;
} builder;

static void builder_release_at(builder *work) {
    tree_release(&work->schemas.by_id);
    tree_release(&work->schemas.by_content);
    tree_release(&work->versions.by_id);
    tree_release(&work->versions.by_content);
}

static const place *find(const registry *known, int32_t id) {
    return tree_get(known->by_id, SLICE_OF(id));
}

static void enter(registry *known, slice content, place where) {
    SCOPED(shared_release) place *shared = shared_new(sizeof where, NULL);
    *shared = where;
    tree_put(&known->by_id, SLICE_OF(where.id), shared);
    if (tree_get(known->by_content, content) == NULL) {
        tree_put(&known->by_content, content, shared);
    }
    known->next_id = MAX(known->next_id, (int64_t)where.id + 1);
}

/* Makes the last added id that of an equal item, or else a fresh one of at least `least_id`. */
static status choose_id(registry *known, slice content, int32_t least_id, bool *is_fresh) {
    const place *equal = tree_get(known->by_content, content);
    int64_t id = equal != NULL ? equal->id : MAX(known->next_id, least_id);
    REQUIRE(id <= INT32_MAX, LIMIT_EXCEEDED, "The view has used up its 32-bit ids");
    known->has_last_added = true;
    known->last_added_id = (int32_t)id;
    *is_fresh = equal == NULL;
    return OK;
}

static slice schema_content(arena *memory, ApiSchema schema) {
    schema.schema_id = 0;
    return proto_pack(memory, &schema.base);
}

static slice version_content(arena *memory, ApiViewVersion version) {
    version.version_id = 0;
    version.timestamp_ms = 0;
    return proto_pack(memory, &version.base);
}

static void push_schema(builder *work, ApiSchema *schema) {
    enter(&work->schemas, schema_content(work->memory, *schema),
          (place){schema->schema_id, work->view->n_schemas});
    PROTO_PUSH(work->memory, work->view, schemas, schema);
}

static void push_version(builder *work, ApiViewVersion *version) {
    enter(&work->versions, version_content(work->memory, *version),
          (place){version->version_id, work->view->n_versions});
    PROTO_PUSH(work->memory, work->view, versions, version);
}

static builder builder_from(arena *memory, const ApiViewMetadata *base, int64_t now_ms) {
    builder work = {memory, now_ms, base, ARENA_NEW(memory, ApiViewMetadata),
                    .versions.next_id = 1};
    *work.view = *base;
    work.view->n_schemas = work.view->n_versions = work.view->n_version_log = 0;
    for (size_t i = 0; i < base->n_schemas; i++) {
        push_schema(&work, base->schemas[i]);
    }
    for (size_t i = 0; i < base->n_versions; i++) {
        push_version(&work, base->versions[i]);
    }
    for (size_t i = 0; i < base->n_version_log; i++) {
        PROTO_PUSH(memory, work.view, version_log, base->version_log[i]);
    }
    return work;
}

static status add_schema(builder *work, const ApiSchema *given) {
    ApiSchema *schema = NULL;
    /* Spark numbers a view's columns from 0, so a lone 0 is an id and not the lack of one. */
    TRY(given->n_fields == 1 ? schema_validate_numbered(work->memory, given, &schema)
                             : schema_validate(work->memory, given, &schema));
    bool is_fresh = false;
    TRY(choose_id(&work->schemas, schema_content(work->memory, *schema), 0, &is_fresh));
    if (is_fresh) {
        schema->schema_id = work->schemas.last_added_id;
        push_schema(work, schema);
    }
    return OK;
}

static status add_version(builder *work, const ApiViewVersion *given) {
    ApiViewVersion *version = NULL;
    TRY(view_version_validate(work->memory, given, &version));
    if (version->schema_id == LAST_ADDED) {
        REQUIRE(work->schemas.has_last_added, INVALID_ARGUMENT,
                "Cannot set last added schema: no schema has been added");
        version->schema_id = work->schemas.last_added_id;
    }
    REQUIRE(find(&work->schemas, version->schema_id) != NULL, INVALID_ARGUMENT,
            "Cannot add version with unknown schema: %d", version->schema_id);
    bool is_fresh = false;
    TRY(choose_id(&work->versions, version_content(work->memory, *version), version->version_id,
                  &is_fresh));
    if (is_fresh) {
        version->version_id = work->versions.last_added_id;
        version->timestamp_ms = version->timestamp_ms != 0 ? version->timestamp_ms : work->now_ms;
        push_version(work, version);
    }
    return OK;
}

static status set_current_version(builder *work, int32_t id) {
    if (id == LAST_ADDED) {
        REQUIRE(work->versions.has_last_added, INVALID_ARGUMENT,
                "Cannot set last version id: no current version id has been set");
        id = work->versions.last_added_id;
    }
    REQUIRE(find(&work->versions, id) != NULL, INVALID_ARGUMENT,
            "Cannot set current version to unknown version: %d", id);
    work->current_has_moved |= work->view->current_version_id != id;
    work->view->current_version_id = id;
    return OK;
}

static status set_location(builder *work, const char *location) {
    REQUIRE(!text_is_empty(location), INVALID_ARGUMENT, "Invalid location: it is empty");
    slice text = slice_of_text(location);
    while (text.size > 1 && text.data[text.size - 1] == '/' && text.data[text.size - 2] != ':') {
        text.size--;
    }
    work->view->location = arena_text_from(work->memory, text);
    return OK;
}

static status set_properties(builder *work, properties changes) {
    for (size_t i = 0; i < changes.count; i++) {
        ARENA_PUSH(work->memory, work->property_changes, work->property_change_count,
                   changes.items[i]);
    }
    return OK;
}

static status remove_properties(builder *work, text_list keys) {
    for (size_t i = 0; i < keys.count; i++) {
        ARENA_PUSH(work->memory, work->property_changes, work->property_change_count,
                   (property){keys.items[i], NULL});
    }
    return OK;
}

static status check_format_version(int32_t format_version) {
    REQUIRE(format_version >= VIEW_FORMAT_VERSION, INVALID_ARGUMENT,
            "Cannot downgrade v%d view to v%d", VIEW_FORMAT_VERSION, format_version);
    REQUIRE(format_version == VIEW_FORMAT_VERSION, INVALID_ARGUMENT,
            "Unsupported format version: %d", format_version);
    return OK;
}

static status apply(builder *work, const ApiViewUpdate *update) {
    switch (update->update_case) {
    case API_VIEW_UPDATE__UPDATE_ASSIGN_UUID:
        REQUIRE(text_equal_ignoring_case(update->assign_uuid, work->view->view_uuid),
                INVALID_ARGUMENT, "Cannot reassign uuid");
        return OK;
    case API_VIEW_UPDATE__UPDATE_UPGRADE_FORMAT_VERSION:
        return check_format_version(update->upgrade_format_version);
    case API_VIEW_UPDATE__UPDATE_ADD_SCHEMA:
        return add_schema(work, update->add_schema);
    case API_VIEW_UPDATE__UPDATE_SET_LOCATION:
        return set_location(work, update->set_location);
    case API_VIEW_UPDATE__UPDATE_SET_PROPERTIES:
        return set_properties(work, PROTO_MAP(work->memory, update->set_properties, updates));
    case API_VIEW_UPDATE__UPDATE_REMOVE_PROPERTIES:
        return remove_properties(work, PROTO_TEXTS(update->remove_properties, removals));
    case API_VIEW_UPDATE__UPDATE_ADD_VIEW_VERSION:
        return add_version(work, update->add_view_version);
    case API_VIEW_UPDATE__UPDATE_SET_CURRENT_VIEW_VERSION:
        return set_current_version(work, update->set_current_view_version);
    default:
        return FAIL(INVALID_ARGUMENT, "A view update is empty, or of an unknown kind");
    }
}

static void merge_properties(builder *work) {
    properties changes =
        properties_from(work->memory, work->property_changes, work->property_change_count);
    properties before = PROTO_MAP(work->memory, work->base, properties);
    PROTO_SET_MAP(work->memory, work->view, properties,
                  properties_merge(work->memory, before, changes));
}

static ApiViewVersion *version_with_id(const builder *work, int32_t id) {
    return work->view->versions[find(&work->versions, id)->position];
}

static bool was_added(const builder *work, int32_t version_id) {
    return find(&work->versions, version_id)->position >= work->base->n_versions;
}

static const char *dialect_list(arena *memory, properties dialects) {
    text_list names = {0};
    for (size_t i = 0; i < dialects.count; i++) {
        ARENA_PUSH(memory, names.items, names.count, dialects.items[i].key);
    }
    return text_join(memory, names, ", ");
}

static status check_dialects_kept(const builder *work) {
    const char *setting = view_metadata_property(work->view, DROP_DIALECT_ALLOWED);
    bool allowed = false;
    if (setting != NULL && text_to_bool(setting, &allowed) && allowed) {
        return OK;
    }
    arena *memory = work->memory;
    properties before =
        view_version_dialects(memory, version_with_id(work, work->base->current_version_id));
    properties after =
        view_version_dialects(memory, version_with_id(work, work->view->current_version_id));
    REQUIRE(properties_merge(memory, after, before).count == after.count, INVALID_ARGUMENT,
            "Cannot replace view due to loss of view dialects (" DROP_DIALECT_ALLOWED "=false):\n"
            "Previous dialects: [%s]\nNew dialects: [%s]",
            dialect_list(memory, before), dialect_list(memory, after));
    return OK;
}

static void log_current_version(builder *work) {
    int32_t id = work->view->current_version_id;
    ApiViewLogEntry *entry = PROTO_NEW(work->memory, ApiViewLogEntry);
    entry->version_id = id;
    entry->timestamp_ms =
        was_added(work, id) ? version_with_id(work, id)->timestamp_ms : work->now_ms;
    PROTO_PUSH(work->memory, work->view, version_log, entry);
}

static int by_falling_id(const void *left, const void *right) {
    int32_t first = (*(ApiViewVersion *const *)left)->version_id;
    int32_t second = (*(ApiViewVersion *const *)right)->version_id;
    return (first < second) - (first > second);
}

/* Leaves the current version and then the latest others. The log keeps no gap, so it restarts
 * after its last entry for a version that is gone. Positions in the registry are void afterwards.
 */
static void keep_versions(builder *work, size_t count) {
    ApiViewMetadata *view = work->view;
    ApiViewVersion *current = version_with_id(work, view->current_version_id);
    view->versions[find(&work->versions, current->version_id)->position] = view->versions[0];
    view->versions[0] = current;
    qsort(&view->versions[1], view->n_versions - 1, sizeof *view->versions, by_falling_id);
    for (size_t i = count; i < view->n_versions; i++) {
        tree_remove(&work->versions.by_id, SLICE_OF(view->versions[i]->version_id));
    }
    view->n_versions = count;

    size_t first = view->n_version_log;
    while (first > 0 && find(&work->versions, view->version_log[first - 1]->version_id) != NULL) {
        first--;
    }
    if (first > 0) {
        view->version_log += first;
        view->n_version_log -= first;
    }
}

static status expire_versions(builder *work) {
    const ApiViewMetadata *view = work->view;
    const char *setting = view_metadata_property(view, HISTORY_SIZE);
    int64_t size = HISTORY_SIZE_DEFAULT;
    /* Java clients read it as an int. */
    REQUIRE(setting == NULL || (text_to_int64(setting, &size) && size <= INT32_MAX),
            INVALID_ARGUMENT, HISTORY_SIZE " must be a 32-bit integer but was %s", setting);
    REQUIRE(size > 0, INVALID_ARGUMENT, HISTORY_SIZE " must be positive but was %" PRId64, size);

    size_t added = view->n_versions - work->base->n_versions;
    size_t needed = was_added(work, view->current_version_id) ? added : added + 1;
    size_t count = MAX(needed, (size_t)size);
    if (view->n_versions > count) {
        keep_versions(work, count);
    }
    return OK;
}

/* A view that could not be read back must not be written. */
static status check_size(const ApiViewMetadata *view) {
    SCOPED(buffer_release) buffer json = {0};
    view_metadata_render(view, &json);
    REQUIRE(json.size <= VIEW_METADATA_BYTES_MAX, LIMIT_EXCEEDED,
            "The view's metadata would be longer than the limit of %zu bytes; shorten its queries "
            "or lower " HISTORY_SIZE,
            VIEW_METADATA_BYTES_MAX);
    return OK;
}

static status finish(builder *work, const ApiViewMetadata **out) {
    if (work->current_has_moved) {
        log_current_version(work);
    }
    TRY(expire_versions(work));
    TRY(check_size(work->view));
    *out = work->view;
    return OK;
}

status view_update(arena *memory, const ApiViewMetadata *base, ApiViewUpdate *const *updates,
                   size_t count, const view_context *context, const ApiViewMetadata **out) {
    SCOPED(builder_release) builder work = builder_from(memory, base, context->now_ms);
    for (size_t i = 0; i < count; i++) {
        TRY(apply(&work, updates[i]));
    }
    merge_properties(&work);
    if (proto_equal(&work.view->base, &base->base)) {
        *out = base;
        return OK;
    }
    TRY(check_dialects_kept(&work));
    return finish(&work, out);
}

status view_create(arena *memory, const ApiViewDefinition *definition, const view_context *context,
                   const ApiViewMetadata **out) {
    REQUIRE(definition->version != NULL && definition->version->n_representations > 0,
            INVALID_ARGUMENT, "Cannot create view without specifying a query");
    REQUIRE(definition->schema != NULL, INVALID_ARGUMENT,
            "Cannot create view without specifying schema");
    ApiViewMetadata *empty = PROTO_NEW(memory, ApiViewMetadata);
    empty->format_version = VIEW_FORMAT_VERSION;
    empty->view_uuid =
        arena_text(memory, uuid_format(uuid_derive(context->seed, slice_of_text("view"))).text);
    ApiViewVersion first = *definition->version;
    first.version_id = 1;
    first.schema_id = LAST_ADDED;

    SCOPED(builder_release) builder work = builder_from(memory, empty, context->now_ms);
    TRY(set_location(&work, text_is_empty(definition->location) ? context->default_location
                                                                : definition->location));
    TRY(add_schema(&work, definition->schema));
    TRY(add_version(&work, &first));
    TRY(set_current_version(&work, LAST_ADDED));
    PROTO_SET_MAP(memory, work.view, properties, PROTO_MAP(memory, definition, properties));
    return finish(&work, out);
}

status view_check_requirements(const ApiViewMetadata *base, ApiViewRequirement *const *requirements,
                               size_t count) {
    for (size_t i = 0; i < count; i++) {
        const ApiViewRequirement *each = requirements[i];
        REQUIRE(each->requirement_case == API_VIEW_REQUIREMENT__REQUIREMENT_ASSERT_VIEW_UUID,
                INVALID_ARGUMENT, "A view requirement is empty, or of an unknown kind");
        REQUIRE(text_equal_ignoring_case(each->assert_view_uuid, base->view_uuid),
                REQUIREMENT_FAILED,
                "Requirement failed: view UUID does not match: expected %s != %s", base->view_uuid,
                each->assert_view_uuid);
    }
    return OK;
}
