/* A fileset's locations are found as Apache Gravitino finds them. */
#include "lib/store/layout.h"
#include "services/catalog/core/assets.h"
#include "services/catalog/core/locations.h"

#define NAMED_LOCATION_PREFIX "location-"
#define PLACEHOLDER_PREFIX "placeholder-"

/* A name as one segment of a path, without what a policy or an engine would misread. */
static const char *as_segment(arena *memory, const char *name) {
    char *safe = arena_text(memory, name);
    bool is_dots = name[strspn(name, ".")] == '\0';
    for (char *at = safe; *at != '\0'; at++) {
        if (is_dots || strchr("/*?$'\"\\#", *at) != NULL) {
            *at = '_';
        }
    }
    return safe;
}

static const char *placeholder_value(const step_run *run, const ApiFileset *in, const char *name) {
    if (text_equal(name, "catalog")) {
        return run->catalog->registered.entry->name;
    }
    if (text_equal(name, "schema")) {
        text_list levels = {0};
        for (size_t i = 0; i < in->identifier->n_namespace_; i++) {
            ARENA_PUSH(run->memory, levels.items, levels.count,
                       as_segment(run->memory, in->identifier->namespace_[i]));
        }
        return text_join(run->memory, levels, "/");
    }
    if (text_equal(name, "fileset")) {
        return as_segment(run->memory, in->identifier->name);
    }
    return properties_get(PROTO_MAP(run->memory, in, properties),
                          arena_printf(run->memory, PLACEHOLDER_PREFIX "%s", name));
}

static status fill_placeholders(const step_run *run, const ApiFileset *in, const char *pattern,
                                const char **out) {
    SCOPED(buffer_release) buffer filled = {0};
    const char *rest = pattern;
    for (const char *open;
         (open = strstr(rest, "{{")) != NULL && filled.size <= LOCATION_BYTES_MAX;) {
        const char *close = strstr(open, "}}");
        REQUIRE(close != NULL, INVALID_ARGUMENT, "Invalid location `%s`: a `{{` is not closed",
                pattern);
        const char *name = arena_printf(run->memory, "%.*s", (int)(close - open - 2), open + 2);
        const char *value = placeholder_value(run, in, name);
        REQUIRE(!text_is_empty(value), INVALID_ARGUMENT,
                "Invalid location `%s`: the fileset has no property `" PLACEHOLDER_PREFIX "%s`",
                pattern, name);
        buffer_printf(&filled, "%.*s%s", (int)(open - rest), rest, value);
        rest = close + 2;
    }
    buffer_append_text(&filled, rest);
    *out = (const char *)arena_adopt(run->memory, &filled).data;
    return location_parse(run->memory, *out, &(location){0});
}

/* The locations that a catalog or a namespace offers. `below` is added to all but templates. */
static properties offered_by(arena *memory, const StoredEntry *holder, const char *below) {
    properties all = PROTO_MAP(memory, holder, properties);
    property *offered = NULL;
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        property each = all.items[i];
        bool is_named = text_starts_with(each.key, NAMED_LOCATION_PREFIX);
        if ((is_named || text_equal(each.key, "location")) && !text_is_empty(each.value)) {
            ARENA_PUSH(
                memory, offered, count,
                (property){is_named ? each.key + strlen(NAMED_LOCATION_PREFIX) : UNNAMED_LOCATION,
                           strstr(each.value, "{{") != NULL
                               ? each.value
                               : location_join(memory, each.value, below)});
        }
    }
    return properties_from(memory, offered, count);
}

static status find_locations(const step_run *run, const ApiFileset *in, uint64_t namespace_id,
                             properties *out) {
    arena *memory = run->memory;
    const StoredEntry *namespace = directory_get(&run->current->entries, namespace_id);
    properties patterns = PROTO_MAP(memory, in, locations);
    if (!in->external) {
        properties offered = properties_merge(
            memory, offered_by(memory, state_catalog(run->current), "{{schema}}/{{fileset}}"),
            offered_by(memory, namespace, "{{fileset}}"));
        patterns = properties_merge(memory, offered, patterns);
    }
    if (patterns.count == 0) {
        REQUIRE(!in->external, INVALID_ARGUMENT, "an external fileset needs a location");
        *out = PROPERTIES(memory, {UNNAMED_LOCATION,
                                   default_location(run->catalog, run->current, memory, namespace,
                                                    in->identifier->name, uuid_random())});
        return OK;
    }
    property *filled = ARENA_ARRAY(memory, property, patterns.count);
    for (size_t i = 0; i < patterns.count; i++) {
        filled[i].key = patterns.items[i].key;
        TRY(fill_placeholders(run, in, text_trim(memory, patterns.items[i].value),
                              &filled[i].value));
    }
    *out = (properties){filled, patterns.count};
    return OK;
}

static status check_default_location(const step_run *run, const StoredEntry *entry) {
    const char *name =
        properties_get(PROTO_MAP(run->memory, entry, properties), DEFAULT_LOCATION_KEY);
    REQUIRE(name != NULL &&
                properties_get(PROTO_MAP(run->memory, entry->fileset, locations), name) != NULL,
            INVALID_ARGUMENT,
            "The property `" DEFAULT_LOCATION_KEY "` must name one of the fileset's locations");
    return OK;
}

static void show(const step_run *run, const ApiIdentifier *name, const StoredEntry *entry) {
    arena *memory = step_lasting_memory(run);
    run->step->result.fileset = fileset_describe(memory, name, PROTO_COPY(memory, entry));
}

/* Dropping a managed fileset empties its folders, so they must not have been anyone else's. Only
 * a local folder is looked into, as a step may not wait for a cloud. */
static status check_may_manage(const step_run *run, const char *url) {
    warehouse_part part;
    location place;
    text_list files = {0};
    TRY(layout_find_warehouse(run->catalog->request.core->store_url, url, &part));
    REQUIRE(!part.is_within_one || uuid_equal(part.catalog, run->catalog->registered.uuid),
            INVALID_ARGUMENT, "Invalid location `%s`: it is in another catalog's warehouse", url);
    TRY(location_parse(run->memory, url, &place));
    TRY(text_equal(place.scheme, "file") ? store_list(&run->access, url, 1, run->memory, &files)
                                         : OK);
    REQUIRE(files.count == 0, INVALID_ARGUMENT,
            "Invalid location `%s`: it has files, which dropping a managed fileset would delete. "
            "Make the fileset external",
            url);
    return OK;
}

status step_create_fileset(const step_run *run) {
    const ApiFileset *in = run->step->change->create_fileset;
    StoredEntry *entry = NULL;
    properties locations = {0};
    TRY(asset_begin(run, STORED_ENTRY__KIND_FILESET, in->identifier, in->comment, &entry));
    TRY(find_locations(run, in, entry->parent_id, &locations));
    entry->fileset = PROTO_NEW(run->memory, StoredFilesetEntry);
    entry->fileset->external = in->external;
    PROTO_SET_MAP(run->memory, entry->fileset, locations, locations);
    properties implied =
        locations.count == 1
            ? PROPERTIES(run->memory, {DEFAULT_LOCATION_KEY, locations.items[0].key})
            : (properties){0};
    TRY(asset_set_properties(
        run, entry,
        properties_merge(run->memory, implied, PROTO_MAP(run->memory, in, properties))));
    TRY(check_default_location(run, entry));
    TRY(asset_check_locations(run, NULL, entry, locations));
    for (size_t i = 0; !in->external && i < locations.count; i++) {
        TRY(check_may_manage(run, locations.items[i].value));
    }
    record_create(run->memory, run->current, run->record, entry);
    show(run, in->identifier, entry);
    return OK;
}

status step_update_fileset(const step_run *run) {
    const ApiUpdateAsset *in = run->step->change->update_fileset;
    StoredEntry *entry = NULL;
    TRY(asset_update(run, STORED_ENTRY__KIND_FILESET, in, &entry));
    TRY(check_default_location(run, entry));
    show(run, asset_next_name(step_lasting_memory(run), in), entry);
    return OK;
}

status step_drop_fileset(const step_run *run) {
    const StoredEntry *entry = NULL;
    TRY(find_member(run->current, STORED_ENTRY__KIND_FILESET, run->step->change->drop_fileset,
                    &entry));
    const char *hands_off =
        properties_get(run->access.catalog_properties, "disable-filesystem-ops");
    bool keeps_files = entry->fileset->external;
    if (!keeps_files && hands_off != NULL && !text_to_bool(hands_off, &keeps_files)) {
        keeps_files = true;
    }
    if (!keeps_files) {
        arena *memory = step_lasting_memory(run);
        run->step->dropped_folders =
            entry_locations(memory, arena_hold(memory, shared_retain(entry)));
    }
    run->step->entry_id = entry->id;
    record_remove(run->memory, run->record, entry->id);
    return OK;
}
