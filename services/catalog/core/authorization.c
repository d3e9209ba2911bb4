#include "services/catalog/core/authorization.h"

#include "lib/json/json.h"
#include "services/catalog/core/assets.h"
#include "services/catalog/core/definitions.h"
#include "services/catalog/core/dropped_tables.h"

#define KIND(name) STORED_ENTRY__KIND_##name

typedef struct {
    enum { CREATES, READS, WRITES, OWNS } need;
    StoredEntry__KindCase kind;
    const ApiIdentifier *name;
    text_list levels; /* For a namespace. */
    const ApiModelVersionName *version;
    bool moves;
    text_list destination; /* The namespace that it moves to. */
    const char *new_name;
} intent;

static intent moving(StoredEntry__KindCase kind, const ApiRenameRelation *in) {
    text_list to =
        in->destination == NULL ? (text_list){0} : PROTO_TEXTS(in->destination, namespace_);
    return (intent){OWNS,
                    kind,
                    in->source,
                    .moves = true,
                    .destination = to,
                    .new_name = in->destination == NULL ? NULL : in->destination->name};
}

static intent on_version(const ApiModelVersionName *name) {
    return (intent){OWNS, KIND(MODEL_VERSION), name == NULL ? NULL : name->model, .version = name};
}

/* With no default, so that a new kind of change does not compile until it is here. */
static intent intent_of(const ApiChange *change) {
    switch (change->kind_case) {
    case API_CHANGE__KIND_UPDATE_TABLE:
        return (intent){change->update_table->n_updates > 0 ? WRITES : READS, KIND(TABLE),
                        .name = change->update_table->table};
    case API_CHANGE__KIND_CREATE_TABLE:
        return (intent){CREATES, KIND(TABLE), .name = change->create_table->table};
    case API_CHANGE__KIND_REGISTER_TABLE:
        return (intent){CREATES, KIND(TABLE), .name = change->register_table->identifier};
    case API_CHANGE__KIND_RENAME_TABLE:
        return moving(KIND(TABLE), change->rename_table);
    case API_CHANGE__KIND_DROP_TABLE:
        return (intent){OWNS, KIND(TABLE), .name = change->drop_table->table};
    case API_CHANGE__KIND_UNDROP_TABLE:
        return (intent){CREATES, KIND(TABLE), .name = change->undrop_table->table};
    case API_CHANGE__KIND_CREATE_NAMESPACE:
        return (intent){CREATES, KIND(NAMESPACE),
                        .levels = PROTO_TEXTS(change->create_namespace, levels)};
    case API_CHANGE__KIND_UPDATE_NAMESPACE:
        return (intent){OWNS, KIND(NAMESPACE),
                        .levels = PROTO_TEXTS(change->update_namespace, namespace_)};
    case API_CHANGE__KIND_RENAME_NAMESPACE: {
        const ApiRenameNamespace *in = change->rename_namespace;
        return (intent){OWNS,
                        KIND(NAMESPACE),
                        .levels = PROTO_TEXTS(in, source),
                        .moves = true,
                        .destination = {in->destination, MAX(in->n_destination, 1) - 1},
                        .new_name =
                            in->n_destination == 0 ? NULL : in->destination[in->n_destination - 1]};
    }
    case API_CHANGE__KIND_DROP_NAMESPACE:
        return (intent){OWNS, KIND(NAMESPACE),
                        .levels = PROTO_TEXTS(change->drop_namespace, namespace_)};
    case API_CHANGE__KIND_UPDATE_VIEW:
        return (intent){OWNS, KIND(VIEW), .name = change->update_view->view};
    case API_CHANGE__KIND_CREATE_VIEW:
        return (intent){CREATES, KIND(VIEW), .name = change->create_view->view};
    case API_CHANGE__KIND_REGISTER_VIEW:
        return (intent){CREATES, KIND(VIEW), .name = change->register_view->identifier};
    case API_CHANGE__KIND_RENAME_VIEW:
        return moving(KIND(VIEW), change->rename_view);
    case API_CHANGE__KIND_DROP_VIEW:
        return (intent){OWNS, KIND(VIEW), .name = change->drop_view};
    case API_CHANGE__KIND_CREATE_FILESET:
        return (intent){CREATES, KIND(FILESET), .name = change->create_fileset->identifier};
    case API_CHANGE__KIND_UPDATE_FILESET:
        return (intent){text_is_empty(change->update_fileset->new_name) ? WRITES : OWNS,
                        KIND(FILESET), .name = change->update_fileset->identifier};
    case API_CHANGE__KIND_DROP_FILESET:
        return (intent){OWNS, KIND(FILESET), .name = change->drop_fileset};
    case API_CHANGE__KIND_CREATE_MODEL:
        return (intent){CREATES, KIND(MODEL), .name = change->create_model->identifier};
    case API_CHANGE__KIND_UPDATE_MODEL:
        return (intent){OWNS, KIND(MODEL), .name = change->update_model->identifier};
    case API_CHANGE__KIND_DROP_MODEL:
        return (intent){OWNS, KIND(MODEL), .name = change->drop_model};
    case API_CHANGE__KIND_CREATE_MODEL_VERSION:
        return (intent){WRITES, KIND(MODEL), .name = change->create_model_version->model};
    case API_CHANGE__KIND_UPDATE_MODEL_VERSION:
        return on_version(change->update_model_version->name);
    case API_CHANGE__KIND_DROP_MODEL_VERSION:
        return on_version(change->drop_model_version);
    case API_CHANGE__KIND__NOT_SET:
    case _API_CHANGE__KIND__CASE_IS_INT_SIZE:
        break;
    }
    return (intent){OWNS, .kind = KIND(NAMESPACE)};
}

static const struct {
    ApiPrivilege to_create;
    ApiPrivilege to_write;
} privileges[] = {
    [KIND(NAMESPACE)] = {PRIVILEGE(CREATE_SCHEMA), 0},
    [KIND(TABLE)] = {PRIVILEGE(CREATE_TABLE), PRIVILEGE(MODIFY_TABLE)},
    [KIND(VIEW)] = {PRIVILEGE(CREATE_VIEW), 0},
    [KIND(FILESET)] = {PRIVILEGE(CREATE_FILESET), PRIVILEGE(WRITE_FILESET)},
    [KIND(MODEL)] = {PRIVILEGE(REGISTER_MODEL), PRIVILEGE(LINK_MODEL_VERSION)},
};

status authorize_creation(const open_catalog *catalog, const state *current,
                          StoredEntry__KindCase kind, const ApiIdentifier *name) {
    const StoredEntry *namespace = NULL;
    TRY(check_relation_name(name));
    TRY(see_namespace(catalog, current, PROTO_TEXTS(name, namespace_), &namespace));
    return require_privilege(&catalog->rights, &current->entries, namespace,
                             privileges[kind].to_create);
}

/* Missing parents are made too, so it is judged at the deepest one that exists. */
static status authorize_new_namespace(const step_run *run, text_list levels) {
    const rights *held = &run->catalog->rights;
    const directory *entries = &run->current->entries;
    const StoredEntry *parent = state_catalog(run->current);
    const StoredEntry *next = NULL;
    for (size_t i = 0; i + 1 < levels.count; i++, parent = TAKE(next)) {
        next = directory_find(entries, parent->id, GROUP_NAMESPACES, levels.items[i]);
        if (!rights_see(held, entries, next)) {
            break;
        }
    }
    TRY(require_privilege(held, entries, parent, PRIVILEGE(CREATE_SCHEMA)));
    return next == NULL ? OK : require_privilege(held, entries, next, PRIVILEGE(USE_SCHEMA));
}

static status authorize_new_member(const step_run *run, intent wanted) {
    TRY(authorize_creation(run->catalog, run->current, wanted.kind, wanted.name));
    const ApiChange *change = run->step->change;
    const StoredEntry *old = lookup_member(run->current, wanted.kind, wanted.name);
    if (old == NULL) {
        return OK;
    }
    /* The step would compare its other requirements with the table, and say how they differ. */
    REQUIRE(change->kind_case != API_CHANGE__KIND_UPDATE_TABLE, REQUIREMENT_FAILED,
            "Requirement failed: table already exists");
    bool replaces =
        change->kind_case == API_CHANGE__KIND_REGISTER_TABLE && change->register_table->overwrite;
    return replaces ? require_ownership(&run->catalog->rights, &run->current->entries, old) : OK;
}

static bool is_at_or_below(const directory *entries, const StoredEntry *entry, uint64_t id) {
    while (entry != NULL && entry->id != id) {
        entry = directory_get(entries, entry->parent_id);
    }
    return entry != NULL;
}

/* An entry that moves leaves the tags of its old namespaces behind. */
static status authorize_leaving(const rights *held, const directory *entries,
                                const StoredEntry *entry, const StoredEntry *destination) {
    for (const StoredEntry *left = directory_get(entries, entry->parent_id);
         !is_at_or_below(entries, destination, left->id);
         left = directory_get(entries, left->parent_id)) {
        for (size_t i = 0; left->governance != NULL && i < left->governance->n_attachments; i++) {
            TRY(limits_access(held, left->governance->attachments[i]->definition_id)
                    ? require_say_in_access(held, entries, left)
                    : OK);
        }
    }
    return OK;
}

static status authorize_move(const step_run *run, intent wanted, const StoredEntry *entry) {
    const StoredEntry *parent = state_catalog(run->current);
    if (wanted.kind != KIND(NAMESPACE) || wanted.destination.count > 0) {
        TRY(see_namespace(run->catalog, run->current, wanted.destination, &parent));
    }
    TRY(authorize_leaving(&run->catalog->rights, &run->current->entries, entry, parent));
    return parent->id == entry->parent_id
               ? OK
               : require_privilege(&run->catalog->rights, &run->current->entries, parent,
                                   privileges[wanted.kind].to_create);
}

/* It takes what a move does, and the right to create even where the table was. */
static status authorize_undrop(const step_run *run, const ApiUndropTable *in) {
    const StoredEntry *dropped = NULL;
    TRY(authorize_creation(run->catalog, run->current, KIND(TABLE), in->table));
    TRY(find_own_dropped_table(run->catalog, run->current, in->id, &dropped));
    return authorize_leaving(&run->catalog->rights, &run->current->entries, dropped,
                             lookup_namespace(run->current, PROTO_TEXTS(in->table, namespace_)));
}

status authorize_change(const step_run *run) {
    const open_catalog *catalog = run->catalog;
    if (catalog->rights.is_unlimited) {
        return OK;
    }
    const ApiChange *change = run->step->change;
    intent wanted = intent_of(change);
    if (change->kind_case == API_CHANGE__KIND_UPDATE_TABLE &&
        table_requirements_create(change->update_table->requirements,
                                  change->update_table->n_requirements)) {
        wanted.need = CREATES;
    }
    TRY(see_catalog(catalog, run->current));
    if (change->kind_case == API_CHANGE__KIND_UNDROP_TABLE) {
        return authorize_undrop(run, change->undrop_table);
    }
    if (wanted.need == CREATES) {
        return wanted.kind == KIND(NAMESPACE) ? authorize_new_namespace(run, wanted.levels)
                                              : authorize_new_member(run, wanted);
    }
    const StoredEntry *entry = NULL;
    TRY(wanted.kind == KIND(NAMESPACE) ? see_namespace(catalog, run->current, wanted.levels, &entry)
        : wanted.kind == KIND(MODEL_VERSION)
            ? see_model_version(catalog, run->current, wanted.version, &entry)
            : see_member(catalog, run->current, wanted.kind, wanted.name, &entry));
    const directory *entries = &run->current->entries;
    TRY(wanted.need == WRITES
            ? require_privilege(&catalog->rights, entries, entry, privileges[wanted.kind].to_write)
            : OK);
    TRY(wanted.need == OWNS ? require_ownership(&catalog->rights, entries, entry) : OK);
    return wanted.moves ? authorize_move(run, wanted, entry) : OK;
}

void audit_commit(core_request request, const char *catalog, const ApiChange *change,
                  const char *idempotency_key) {
    if (!log_audits()) {
        return;
    }
    intent wanted = intent_of(change);
    json_t *path =
        json_from_texts(wanted.name == NULL ? wanted.levels : PROTO_TEXTS(wanted.name, namespace_));
    if (wanted.name != NULL) {
        json_array_append_new(path, json_string(wanted.name->name));
    }
    if (wanted.version != NULL) {
        json_array_append_new(path, json_string(wanted.version->version));
    }
    json_t *destination = wanted.moves ? json_from_texts(wanted.destination) : NULL;
    json_array_append_new(destination, json_string(wanted.new_name));
    bool purges = change->kind_case == API_CHANGE__KIND_DROP_TABLE && change->drop_table->purge;
    audit_change(
        request,
        protobuf_c_message_descriptor_get_field(&api_change__descriptor, change->kind_case)->name,
        json_pack("{ss so so* so* so*}", "catalog",
                  text_is_empty(catalog) ? DEFAULT_CATALOG : catalog, "object", path, "destination",
                  destination, "purge", purges ? json_true() : NULL, "idempotency_key",
                  text_is_empty(idempotency_key) ? NULL : json_string(idempotency_key)));
}
