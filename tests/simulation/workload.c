#include "tests/simulation/workload.h"

#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/proto/proto.h"
#include "lib/store/layout.h"
#include "tests/simulation/storage.h"

/* The namespace's comment is the number of the last attempt. */
enum { NAMESPACE_ID = 2, FIRST_ACCOUNT_ID = 3 };

static StoredEntry *new_entry(arena *memory, uint64_t id, uint64_t parent_id, const char *name) {
    StoredEntry *entry = PROTO_NEW(memory, StoredEntry);
    entry->id = id;
    entry->parent_id = parent_id;
    entry->name = name;
    return entry;
}

static StoredEntry *namespace_entry(arena *memory, const char *comment) {
    StoredEntry *entry = new_entry(memory, NAMESPACE_ID, CATALOG_ENTRY_ID, "bank");
    entry->comment = comment;
    entry->kind_case = STORED_ENTRY__KIND_NAMESPACE;
    entry->namespace_ = PROTO_NEW(memory, StoredNamespaceEntry);
    return entry;
}

static void put_object(arena *memory, const char *url, object_kind kind, StoredCheckpoint *stored) {
    stored->next_entry_id = stored->n_entries + 1;
    object_header header = {FORMAT_VERSION, FORMAT_VERSION, kind, CATALOG_UUID, {{9}}, 0};
    SCOPED(buffer_release) buffer bytes = {0};
    object_header_write(&bytes, &header, proto_pack(memory, &stored->base));
    storage_put(url, buffer_slice(&bytes));
}

static void create_registry(arena *memory) {
    StoredCheckpoint *stored = PROTO_NEW(memory, StoredCheckpoint);
    StoredEntry *metalake = new_entry(memory, 1, NO_PARENT, DEFAULT_METALAKE);
    metalake->kind_case = STORED_ENTRY__KIND_METALAKE;
    metalake->metalake = PROTO_NEW(memory, StoredMetalakeEntry);
    PROTO_PUSH(memory, stored, entries, metalake);
    StoredEntry *name = new_entry(memory, 2, metalake->id, DEFAULT_CATALOG);
    name->kind_case = STORED_ENTRY__KIND_CATALOG_NAME;
    name->catalog_name = PROTO_NEW(memory, StoredCatalogNameEntry);
    name->catalog_name->uuid = proto_bytes(arena_copy(memory, SLICE_OF(CATALOG_UUID)));
    PROTO_PUSH(memory, stored, entries, name);
    put_object(memory, layout_registry(memory, STORE_URL), OBJECT_REGISTRY, stored);
}

static void add_account(arena *memory, int account, StoredCheckpoint *stored) {
    const char *name = arena_printf(memory, "account%d", account);
    StoredEntry *entry = new_entry(memory, FIRST_ACCOUNT_ID + account, NAMESPACE_ID, name);
    entry->kind_case = STORED_ENTRY__KIND_TABLE;
    entry->table = PROTO_NEW(memory, StoredRelationEntry);
    PROTO_PUSH(memory, stored, entries, entry);

    ApiTableDefinition *wanted = PROTO_NEW(memory, ApiTableDefinition);
    wanted->schema = PROTO_NEW(memory, ApiSchema);
    table_context context = {clock_wall_ms(), uuid_random(),
                             .default_location = arena_printf(memory, "/tables/%s", name)};
    const table_metadata *table = NULL;
    ASSERT(!failed(table_create(memory, wanted, &context, &table)));
    const char *file =
        relation_next_file(memory, context.default_location, NULL, NULL, context.seed);
    StoredRelationVersion *version =
        relation_store(memory, relation_make(memory, file, table, false), CODEC_STRUCTURAL);
    version->entry_id = entry->id;
    PROTO_PUSH(memory, stored, versions, version);
}

void workload_create_store(properties settings) {
    SCOPED(arena_release) arena memory = {0};
    create_registry(&memory);
    StoredCheckpoint *stored = PROTO_NEW(&memory, StoredCheckpoint);
    StoredEntry *own = new_entry(&memory, CATALOG_ENTRY_ID, NO_PARENT, "");
    own->kind_case = STORED_ENTRY__KIND_CATALOG;
    own->catalog = PROTO_NEW(&memory, StoredCatalogEntry);
    PROTO_SET_MAP(&memory, own, properties, settings);
    PROTO_PUSH(&memory, stored, entries, own);
    PROTO_PUSH(&memory, stored, entries, namespace_entry(&memory, ""));
    for (int i = 0; i < ACCOUNTS; i++) {
        add_account(&memory, i, stored);
    }
    put_object(&memory, layout_root(&memory, STORE_URL, CATALOG_UUID), OBJECT_ROOT, stored);
}

bool workload_attempt_of(const StoredRecord *record, size_t *number) {
    if (record->n_directory > 0) {
        *number = strtoull(record->directory[0]->put->comment, NULL, 10);
    }
    return record->n_directory > 0;
}

static int64_t balance_of(const relation *account) {
    const char *text = table_metadata_property(account->metadata, "balance");
    return text == NULL ? OPENING_BALANCE : strtoll(text, NULL, 10);
}

static status add_amount(const state *current, int account, int64_t amount, arena *memory,
                         StoredRecord *record) {
    const relation *base = head_loaded(state_head(current, FIRST_ACCOUNT_ID + account));
    REQUIRE(base != NULL, CONTENDED, "the account is not loaded");
    REQUIRE(balance_of(base) + amount >= 0, REQUIREMENT_FAILED, "the balance is too low");
    ApiTableUpdate *update = PROTO_NEW(memory, ApiTableUpdate);
    update->update_case = API_TABLE_UPDATE__UPDATE_SET_PROPERTIES;
    update->set_properties = PROTO_NEW(memory, ApiSetTableProperties);
    PROTO_SET_MAP(memory, update->set_properties, updates,
                  PROPERTIES(memory, {"balance", arena_printf(memory, "%" PRId64,
                                                              balance_of(base) + amount)}));
    table_context context = {clock_wall_ms(), uuid_random(),
                             .previous_file = base->metadata_location};
    table_plan plan;
    TRY(table_update(memory, base->metadata, &update, 1, &context, &plan));
    const char *file = relation_next_file(memory, table_metadata_location(plan.next), NULL,
                                          base->metadata_location, context.seed);
    StoredRelationVersion *version =
        relation_store_delta(memory, base, plan.delta, file, context.seed);
    version->entry_id = FIRST_ACCOUNT_ID + account;
    version->files_deferred = machine_chance(10);
    PROTO_PUSH(memory, record, versions, version);
    return OK;
}

static status build_transfer(void *context, const state *current, arena *memory,
                             StoredRecord *record) {
    const transfer_run *run = context;
    const attempt *sent = run->sent;
    TRY(relay_check_place(&run->route));
    StoredDirectoryChange *mark = PROTO_NEW(memory, StoredDirectoryChange);
    mark->kind_case = STORED_DIRECTORY_CHANGE__KIND_PUT;
    mark->put = namespace_entry(memory, arena_printf(memory, "%zu", sent->number));
    PROTO_PUSH(memory, record, directory, mark);
    TRY(add_amount(current, sent->wanted->from, -sent->wanted->amount, memory, record));
    return add_amount(current, sent->wanted->to, sent->wanted->amount, memory, record);
}

static status load(journal *log, const call *caller, const state *seen, int account,
                   const relation **out) {
    return journal_load(log, caller, state_head(seen, FIRST_ACCOUNT_ID + account), out);
}

status workload_try_transfer(void *context, commit_receipt *out) {
    transfer_run *run = context;
    journal *log = run->route.log;
    SCOPED(arena_release) arena scratch = {0};
    const root *seen = journal_peek(log, &scratch);
    if (seen != NULL) {
        const relation *loaded = NULL;
        TRY(load(log, run->caller, &seen->contents.state, run->sent->wanted->from, &loaded));
        TRY(load(log, run->caller, &seen->contents.state, run->sent->wanted->to, &loaded));
    }
    commit_order order = {build_transfer, run, .key = *run->route.key};
    status result = journal_commit(log, run->caller, order, &scratch, out);
    run->receipt = *out;
    return result;
}

void workload_expect_no_damage(status result) {
    canonical_code code = reason_code(result.reason);
    EXPECT(code == CODE_OK || code == CODE_UNAVAILABLE || code == CODE_DEADLINE_EXCEEDED ||
               (code == CODE_UNKNOWN && strstr(result.message, "missing") == NULL &&
                strstr(result.message, "damaged") == NULL) ||
               result.reason == REASON_REQUIREMENT_FAILED,
           "false damage: %s", result.message);
}

static status try_read(journal *log, const call *caller) {
    SCOPED(arena_release) arena scratch = {0};
    uint64_t position_before = truth_position();
    const state *current = NULL;
    TRY(journal_read(log, caller, 0, &scratch, &current));
    int64_t balances[ACCOUNTS];
    for (int i = 0; i < ACCOUNTS; i++) {
        const relation *account = NULL;
        TRY(load(log, caller, current, i, &account));
        balances[i] = balance_of(account);
    }
    truth_check_read(position_before, current->position, balances);
    return OK;
}

status workload_read(journal *log, const call *caller) {
    status result = OK;
    do {
        status_release(result);
        result = try_read(log, caller);
    } while (result.reason == REASON_CONTENDED && !call_is_over(caller));
    workload_expect_no_damage(result);
    return result;
}
