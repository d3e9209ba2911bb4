#include "lib/base/clock.h"
#include "services/catalog/core/authorization.h"
#include "services/catalog/core/dropped_steps.h"
#include "services/catalog/core/locations.h"
#include "services/catalog/core/placement.h"
#include "services/catalog/core/relation_steps.h"

static table_context fresh_context(void) {
    return (table_context){.now_ms = clock_wall_ms(), .seed = uuid_random()};
}

/* Lists times manifests in the newest. Each list repeats its parent's, so this is about twice the
 * entries that a load may have to write: some 10 GB, after 14,000 appends. */
#define UNWRITTEN_LIST_WEIGHT_MAX ((size_t)200000000)

static derived_files *known_files(const step_run *run) {
    return run->catalog->request.core->derived;
}

static status ensure_files(const step_run *run, const StoredEntry *entry, const relation *version) {
    derived_source source = {&run->access, entry->id, version};
    if (derived_exist(known_files(run), source)) {
        return OK;
    }
    TRY(step_may_block(run));
    return derived_ensure(known_files(run), source);
}

static status read_base(const step_run *run, const relation *base, plan *out) {
    if (base->metadata == NULL) {
        TRY(step_may_block(run));
    }
    return read_metadata(&run->access, step_lasting_memory(run), RELATION_TABLE, base,
                         &out->relation);
}

/* A credential is vended before the commit, because afterwards a failure could not be reported. */
static status plan_access(const step_run *run, plan *out) {
    if (run->needs.credential) {
        TRY(step_may_block(run));
    }
    return find_storage_access(run->catalog->request, &run->access, out->locations, run->needs,
                               &out->relation.access);
}

/* Stores the version inline, as the delta if there is one, or as a pointer if the catalog's
 * settings say so. Returns whether it is inline. */
static bool plan_storage(const step_run *run, const relation *base, StoredMetadataDelta *delta,
                         uuid file_uuid, plan *out) {
    arena *memory = step_lasting_memory(run);
    const catalog_settings *settings = &run->current->settings;
    if (settings->inline_metadata) {
        if (base != NULL && base->metadata != NULL && delta != NULL) {
            out->version = relation_store_delta(memory, base, delta,
                                                out->relation.metadata_location, file_uuid);
            out->delta_base = base->metadata;
        } else {
            const relation *whole =
                relation_make(memory, out->relation.metadata_location, out->relation.table, false);
            out->version = relation_store(memory, whole, (metadata_codec)settings->inline_codec);
        }
        if (protobuf_c_message_get_packed_size(&out->version->base) <=
            (size_t)settings->inline_update_size_max) {
            return true;
        }
    }
    plan_pointer(run, out);
    return false;
}

static bool in_same_folder(const char *file, const char *other) {
    size_t length = (size_t)(strrchr(file, '/') - file);
    return strncmp(file, other, length + 1) == 0 && strchr(other + length + 1, '/') == NULL;
}

/* Writes what the new version names and only its base's inline state holds so far. */
static status write_inline_lists(const step_run *run, const StoredEntry *entry,
                                 const relation *base, plan *out) {
    arena *memory = step_lasting_memory(run);
    uint64_t written_through = 0;
    if (base != NULL) {
        TRY(ensure_files(run, entry, base));
        written_through = derived_lists_written_through(
            known_files(run), (derived_source){&run->access, entry->id, base});
    }
    table_inline_list_set lists = table_inline_lists(memory, out->relation.table, written_through);
    for (size_t i = 0; i < lists.count; i++) {
        const table_inline_list *list = &lists.items[i];
        /* A list of the base's must never be deleted along with this plan's own files. */
        if (base != NULL && base->metadata != NULL &&
            table_has_list(base->metadata, list->serial, list->path)) {
            continue;
        }
        SCOPED(buffer_release) buffer avro = {0};
        TRY(table_render_list(out->relation.table, list->snapshot_id, &avro));
        TRY(plan_write_file(run, list->path, buffer_slice(&avro), out));
    }
    return OK;
}

/* Updates can move a table and move it back, and only where it ends up has been checked. */
static status check_new_lists(const StoredEntry *entry, text_list lists, text_list locations) {
    SCOPED(arena_release) arena scratch = {0};
    for (size_t i = 0; i < lists.count; i++) {
        location place;
        TRY(location_parse(&scratch, lists.items[i], &place));
        REQUIRE(locations_cover(locations, place) ||
                    locations_cover(entry_locations(&scratch, entry), place),
                INVALID_ARGUMENT, "Invalid manifest list `%s`: it is outside the table's locations",
                lists.items[i]);
    }
    return OK;
}

/* Names, stores and, if need be, writes the metadata that the plan holds. */
static status plan_version(const step_run *run, const StoredEntry *entry, const relation *base,
                           const table_plan *updated, uuid seed, plan *out) {
    const table_metadata *table = out->relation.table = updated->next;
    const char *file = relation_next_file(step_lasting_memory(run), table_metadata_location(table),
                                          table_metadata_property(table, "write.metadata.path"),
                                          base == NULL ? NULL : base->metadata_location, seed);
    out->relation.metadata_location = file;
    out->expired_files = updated->expired_files;
    TRY(plan_locations(run, entry, out));
    TRY(check_new_lists(entry, updated->new_lists, out->locations));
    TRY(plan_access(run, out));
    for (size_t i = 0; i < updated->list_file_count; i++) {
        TRY(plan_write_file(run, updated->list_files[i].path, updated->list_files[i].avro, out));
    }
    bool is_inline = plan_storage(run, base, updated->delta, seed, out);
    if (is_inline && (!run->needs.files || out->writes_files_after)) {
        out->version->files_deferred = true;
        return OK;
    }
    TRY(step_may_block(run));
    TRY(write_inline_lists(run, entry, base, out));
    /* A folder that has never been written to may refuse, and then so must the commit. */
    if (is_inline && base != NULL && in_same_folder(file, base->metadata_location)) {
        out->writes_file_beside = true;
        ARENA_PUSH(step_lasting_memory(run), out->own_files.items, out->own_files.count, file);
        return OK;
    }
    SCOPED(arena_release) arena scratch = {0};
    TRY(plan_write_file(run, file, table_json(run->catalog->request, &scratch, table), out));
    out->file_exists = true;
    return OK;
}

static status create_metadata(const open_catalog *catalog, const state *current,
                              const ApiCreateTable *in, table_context context,
                              const table_metadata **out) {
    arena *memory = catalog->request.memory;
    const StoredEntry *namespace = NULL;
    TRY(find_free_place(current, STORED_ENTRY__KIND_TABLE, in->table, &namespace));
    REQUIRE(in->definition != NULL, INVALID_ARGUMENT, "the table's definition is missing");
    context.default_location =
        default_location(catalog, current, memory, namespace, in->table->name, context.seed);
    return table_create(memory, in->definition, &context, out);
}

static status plan_create(const step_run *run, const StoredEntry *entry, const relation *base,
                          plan *out) {
    table_context context = fresh_context();
    table_plan created = {0};
    TRY(create_metadata(run->catalog, run->current, run->step->change->create_table, context,
                        &created.next));
    return plan_version(run, entry, base, &created, context.seed, out);
}

status step_create_table(const step_run *run) {
    return step_put_relation(run, RELATION_TABLE, run->step->change->create_table->table, NULL,
                             plan_create);
}

status table_stage(core_request request, const char *catalog, const ApiCreateTable *in,
                   reply_needs needs, loaded_relation *out) {
    open_catalog opened;
    const state *current = NULL;
    TRY(catalog_open(request, catalog, &opened));
    TRY(catalog_read(&opened, READ_CURRENT, &current));
    TRY(authorize_creation(&opened, current, STORED_ENTRY__KIND_TABLE, in->table));
    *out = (loaded_relation){.name = in->table};
    TRY(create_metadata(&opened, current, in, fresh_context(), &out->table));
    text_list locations;
    TRY(relation_locations(request.memory, out, &locations));
    store_access access = catalog_file_access(&opened, current, request.memory);
    TRY(check_relation_locations(request.core, access.catalog_properties, out, locations));
    TRY(check_placement(&opened, current, NULL, locations));
    /* DuckDB writes manifests there before it commits, and doesn't make the folder. */
    const char *folder = table_metadata_folder(request.memory, out->table);
    TRY(check_metadata_folder(request.core, folder));
    TRY(store_make_folder(&access, folder));
    TRY(find_storage_access(request, &access, locations, needs, &out->access));
    audit_credential(request, &out->access.scope, &out->access.credential);
    return OK;
}

static status plan_register(const step_run *run, const StoredEntry *entry, const relation *base,
                            plan *out) {
    TRY(plan_registered_file(run, RELATION_TABLE, entry, run->step->change->register_table, out));
    TRY(plan_access(run, out));
    /* As a drop does, it leaves the table that it replaces fit to be registered again. */
    if (base != NULL) {
        TRY(ensure_files(run, entry, base));
    }
    plan_storage(run, NULL, NULL, (uuid){0}, out);
    return OK;
}

status step_register_table(const step_run *run) {
    const ApiRegisterRelation *in = run->step->change->register_table;
    TRY(check_relation_name(in->identifier));
    const StoredEntry *entry = lookup_relation(run->current, in->identifier);
    bool replaces = in->overwrite && entry != NULL && entry->kind_case == STORED_ENTRY__KIND_TABLE;
    return step_put_relation(run, RELATION_TABLE, in->identifier, replaces ? entry : NULL,
                             plan_register);
}

static status read_list(void *context, arena *memory, const char *path, slice *avro) {
    const step_run *run = context;
    const StoredEntry *entry =
        lookup_relation(run->current, run->step->change->update_table->table);
    TRY(plan_may_read(run, entry, path));
    TRY(step_may_block(run));
    return store_read_file(&run->access, path, METADATA_FILE_BYTES_MAX, memory, avro);
}

static bool commits_manifests(const ApiUpdateTable *in) {
    for (size_t i = 0; i < in->n_updates; i++) {
        if (in->updates[i]->update_case == API_TABLE_UPDATE__UPDATE_COMMIT_MANIFESTS) {
            return true;
        }
    }
    return false;
}

static status bound_unwritten_lists(const step_run *run, const StoredEntry *entry,
                                    const relation *base) {
    if (base->metadata == NULL ||
        table_held_list_weight(base->metadata) <= UNWRITTEN_LIST_WEIGHT_MAX) {
        return OK;
    }
    REQUIRE(
        run->current->settings.derived_files == DERIVE_IN_BACKGROUND ||
            derived_exist(known_files(run), (derived_source){&run->access, entry->id, base}),
        LIMIT_EXCEEDED,
        "the table has reached the limit of manifest lists that are not yet written: remove old "
        "snapshots, or have the lists written by loading it with `ensure_files`");
    return ensure_files(run, entry, base);
}

/* Tells the context which of the base's files exist, having written those that must. */
static status describe_base(const step_run *run, const StoredEntry *entry, const relation *base,
                            table_context *context, plan *out) {
    bool stays_inline = base->metadata != NULL && run->current->settings.inline_metadata;
    /* Commits that write no file would overtake, for ever, one that writes its files first. */
    out->writes_files_after = stays_inline && run->needs.files && run->was_contended &&
                              !run->is_rehearsal && base->files_deferred;
    context->previous_file = base->metadata_location;
    context->previous_file_exists = !stays_inline || (run->needs.files && !out->writes_files_after);
    if (context->previous_file_exists) {
        TRY(ensure_files(run, entry, base));
    } else if (commits_manifests(run->step->change->update_table)) {
        TRY(bound_unwritten_lists(run, entry, base));
    }
    context->lists_written_through = derived_lists_written_through(
        known_files(run), (derived_source){&run->access, entry->id, base});
    return OK;
}

static status plan_update(const step_run *run, const StoredEntry *entry, const relation *base,
                          plan *out) {
    const ApiUpdateTable *in = run->step->change->update_table;
    TRY(base == NULL ? OK : read_base(run, base, out));
    const table_metadata *old = out->relation.table;
    TRY(table_check_requirements(old, in->requirements, in->n_requirements));
    table_context context = fresh_context();
    context.inline_lists = run->current->settings.inline_manifests;
    context.read_list = read_list;
    context.read_list_context = (void *)run;
    if (base == NULL) {
        context.default_location = step_default_location(run, in->table, context.seed);
    } else {
        TRY(describe_base(run, entry, base, &context, out));
    }
    table_plan updated;
    TRY(table_update(step_lasting_memory(run), old, in->updates, in->n_updates, &context,
                     &updated));
    return updated.next == old ? OK : plan_version(run, entry, base, &updated, context.seed, out);
}

status step_update_table(const step_run *run) {
    const ApiUpdateTable *in = run->step->change->update_table;
    REQUIRE(run->request_mark != 0 || !commits_manifests(in), INVALID_ARGUMENT,
            "`commit_manifests` needs a `request_id`, or a retry would add its rows twice");
    const StoredEntry *entry = NULL;
    SCOPED(status_release)
    status found = find_relation(run->current, RELATION_TABLE, in->table, &entry);
    bool creates = found.reason == REASON_TABLE_NOT_FOUND &&
                   table_requirements_create(in->requirements, in->n_requirements);
    if (failed(found) && !creates) {
        return TAKE(found);
    }
    return step_put_relation(run, RELATION_TABLE, in->table, creates ? NULL : entry, plan_update);
}

/* Storage that is broken must not keep a table from being dropped with purge. So its files get only
 * a short while to be written, and failing that its metadata goes into the dropped entry. */
static void plan_purge(const step_run *run, const StoredEntry *entry, const relation *base,
                       plan *out) {
    enum { WRITE_MS_MAX = 5000, COMMIT_MS_MIN = 10000 };
    const catalog_settings *settings = &run->current->settings;
    store_access hurried = run->access;
    derived_source source = {&hurried, entry->id, base};
    hurried.call = &CALL_WITHIN_MS(WRITE_MS_MAX);
    bool has_time = run->access.call->deadline_ms - hurried.call->deadline_ms >= COMMIT_MS_MIN;
    if (run->is_rehearsal && has_time && settings->undrop_retention_ms > 0) {
        status_release(derived_ensure(known_files(run), source));
    }
    if (!derived_exist(known_files(run), source)) {
        arena *memory = step_lasting_memory(run);
        out->version = relation_store(memory, arena_hold(memory, shared_retain(base)),
                                      (metadata_codec)settings->inline_codec);
    }
}

static status plan_drop(const step_run *run, const StoredEntry *entry, const relation *base,
                        plan *out) {
    arena *memory = step_lasting_memory(run);
    out->relation.metadata_location = arena_text(memory, base->metadata_location);
    if (run->needs.metadata) {
        TRY(read_base(run, base, out));
    }
    if (run->step->change->drop_table->purge) {
        plan_purge(run, entry, base, out);
        return OK;
    }
    return status_wrap(ensure_files(run, entry, base),
                       "a table that is dropped without purge leaves its metadata.json behind");
}

status step_drop_table(const step_run *run) {
    const ApiIdentifier *name = run->step->change->drop_table->table;
    const StoredEntry *entry = NULL;
    TRY(find_relation(run->current, RELATION_TABLE, name, &entry));
    TRY(step_plan(run, entry, plan_drop));
    run->step->result.relation = run->step->plan->relation;
    run->step->result.relation.name = name;
    run->step->entry_id = entry->id;
    run->step->drops_table = true;
    record_remove(run->memory, run->record, entry->id);
    record_dropped_table(run, entry);
    return OK;
}
