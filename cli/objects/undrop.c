/* `growler undrop`: lists and restores dropped tables. */
#include "cli/objects/objects.h"

static status list_all(invocation *self, const char *catalog, ApiListDroppedTablesResponse *all) {
    ApiListDroppedTablesRequest in = API_LIST_DROPPED_TABLES_REQUEST__INIT;
    in.catalog = TEXT_CONCAT(self->memory, self->metalake, ".", catalog);
    do {
        ApiListDroppedTablesResponse *page = NULL;
        TRY(REMOTE_CALL(self, catalog, ListDroppedTables, &in, &page));
        for (size_t i = 0; i < page->n_tables; i++) {
            REQUIRE(page->tables[i]->table != NULL, INTERNAL, "the reply names no table");
            PROTO_PUSH(self->memory, all, tables, page->tables[i]);
        }
        in.page_token = page->next_page_token;
    } while (!text_is_empty(in.page_token));
    return OK;
}

static ApiObjectName *name_of(arena *memory, const char *catalog, const ApiDroppedTable *dropped) {
    return name_within(memory, OBJECT_TYPE(TABLE), catalog, PROTO_TEXTS(dropped->table, namespace_),
                       dropped->table->name);
}

static const char *state_word(ApiDroppedState state) {
    switch (state) {
    case API_DROPPED_STATE__DROPPED_STATE_RESTORABLE:
        return "restorable";
    case API_DROPPED_STATE__DROPPED_STATE_PURGING:
        return "purging";
    case API_DROPPED_STATE__DROPPED_STATE_PURGED:
        return "purged";
    default:
        return "expired";
    }
}

static status list(invocation *self) {
    arena *memory = self->memory;
    const char *catalog = self->catalog;
    ApiListDroppedTablesResponse found = API_LIST_DROPPED_TABLES_RESPONSE__INIT;
    TRY(list_all(self, catalog, &found));
    json_t *all = json_array();
    for (size_t i = 0; i < found.n_tables; i++) {
        const ApiDroppedTable *each = found.tables[i];
        json_t *more =
            json_pack("{so ss ss so sb ss so}", "id", json_sprintf("%" PRIu64, each->id),
                      "metadata_location", each->metadata_location, "dropper", each->dropper,
                      "drop_time_ms", time_to_json(each->drop_time_ms), "purge", each->purge,
                      "state", state_word(each->state), "expire_time_ms",
                      time_to_json(each->expire_time_ms == INT64_MAX ? 0 : each->expire_time_ms));
        json_array_append_new(
            all, with_members(name_to_json(memory, name_of(memory, catalog, each)), more));
    }
    present_list(
        self, all,
        KEYS("id", "full_name", "drop_time_ms", "dropper", "purge", "state", "expire_time_ms"));
    return OK;
}

/* By its id, or else the last to be dropped of those with that name. */
static status choose(invocation *self, const ApiDroppedTable **out, ApiObjectName **name) {
    arena *memory = self->memory;
    const char *typed = self->operands.items[0];
    bool is_id = strchr(typed, '.') == NULL;
    const char *catalog = is_id ? self->catalog : objects_named(self)->catalog;
    const char *wanted = is_id ? typed : name_spell(memory, objects_named(self));
    ApiListDroppedTablesResponse all = API_LIST_DROPPED_TABLES_RESPONSE__INIT;
    TRY(list_all(self, catalog, &all));
    text_list names = {0};
    for (size_t i = all.n_tables; i-- > 0;) {
        *out = all.tables[i];
        *name = name_of(memory, catalog, *out);
        ARENA_PUSH(memory, names.items, names.count, name_spell(memory, *name));
        if (text_equal(wanted, is_id ? arena_printf(memory, "%" PRIu64, (*out)->id)
                                     : names.items[names.count - 1])) {
            return OK;
        }
    }
    const char *nearest = text_nearest(wanted, names);
    return FAIL(
        TABLE_NOT_FOUND,
        "the catalog %s has no dropped table `%s` that you own%s\nSee `growler undrop list`.",
        catalog, typed,
        nearest == NULL ? "" : arena_printf(memory, "; did you mean `%s`?", nearest));
}

static status restore(invocation *self) {
    arena *memory = self->memory;
    const ApiDroppedTable *chosen = NULL;
    ApiObjectName *name = NULL;
    TRY(choose(self, &chosen, &name));
    name = self->operands.count > 1 ? name_read_beside(self, name, self->operands.items[1]) : name;
    ApiChange *change = NEW_CHANGE(memory, UNDROP_TABLE, undrop_table, ApiUndropTable);
    change->undrop_table->id = chosen->id;
    change->undrop_table->table = name_identifier(memory, name);
    SCOPED(status_release)
    status result = objects_commit(self, name, &change, 1, &(const ApiChangeResult *){NULL});
    const char *retry =
        arena_printf(memory, "`growler undrop restore %" PRIu64 " NEW_NAME%s%s`", chosen->id,
                     text_equal(name->catalog, DEFAULT_CATALOG) ? "" : " --catalog ",
                     text_equal(name->catalog, DEFAULT_CATALOG) ? "" : name->catalog);
    REQUIRE(result.reason != REASON_ALREADY_EXISTS, ALREADY_EXISTS, "%s; give another name: %s",
            result.message, retry);
    REQUIRE(result.reason != REASON_NAMESPACE_NOT_FOUND, NAMESPACE_NOT_FOUND,
            "%s; create it, or give another name: %s", result.message, retry);
    TRY(TAKE(result));
    present_done(self, name_to_json(memory, name),
                 "Restored the table %s, which was dropped at %s.", name_spell(memory, name),
                 output_time(memory, chosen->drop_time_ms));
    return OK;
}

status command_undrop(arena *memory, int argc, char **argv) {
    static const object_kind kind = {.type = OBJECT_TYPE(TABLE)};
    static const action actions[] = {
        {"list", "", 0, 0, "Lists the dropped tables that you own.", list},
        {"restore", "ID|NAME [NEW_NAME]", 1, 2, "Restores one, and cancels its purge.", restore},
    };
    object_options chosen = {.kind = &kind};
    remote_command command = {
        "Lists and restores dropped tables.",
        NAME_NOTE "A name picks the last table that was dropped under it. The catalog's property\n"
                  "growler.undrop.retention-ms says for how long a table can be restored.\n\n"
                  "Examples:\n"
                  "  growler table drop sales.orders\n"
                  "  growler undrop list\n"
                  "  growler undrop restore sales.orders",
        .actions = {FLAG_LIST(actions)}, .options = &chosen, .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
