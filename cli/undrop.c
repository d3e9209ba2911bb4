/* `growler undrop`: lists and restores dropped tables. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/usage.h"
#include "lib/base/clock.h"
#include "lib/naming/naming.h"
#include "protos/growler/v1/catalog.pb-c.h"

enum { COLUMN_COUNT = 6 };

typedef struct {
    const char *cells[COLUMN_COUNT];
} row;

static const char *catalog_name(const invocation *self) {
    const char *name = *(const char *const *)self->options;
    if (text_is_empty(name)) {
        usage_exit(self->command, "the name of the catalog is empty");
    }
    return strchr(name, '.') != NULL ? name
                                     : arena_printf(self->memory, "%s.%s", self->metalake, name);
}

static const char *display(arena *memory, const ApiIdentifier *name) {
    return arena_printf(memory, "%s.%s",
                        text_join(memory, PROTO_TEXTS(name, namespace_), SCHEMA_SEPARATOR),
                        name->name);
}

static status list_all(invocation *self, ApiListDroppedTablesResponse *all) {
    ApiListDroppedTablesRequest in = API_LIST_DROPPED_TABLES_REQUEST__INIT;
    in.catalog = catalog_name(self);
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

static const char *show_time(arena *memory, int64_t wall_ms) {
    return arena_text(memory, clock_format_time(wall_ms, "%Y-%m-%dT%H:%M:%SZ").text);
}

static const char *show_state(arena *memory, const ApiDroppedTable *dropped) {
    switch (dropped->state) {
    case API_DROPPED_STATE__DROPPED_STATE_RESTORABLE:
        return dropped->expire_time_ms == INT64_MAX
                   ? "restorable"
                   : arena_printf(memory, "restorable until %s",
                                  show_time(memory, dropped->expire_time_ms));
    case API_DROPPED_STATE__DROPPED_STATE_PURGING:
        return "purging";
    case API_DROPPED_STATE__DROPPED_STATE_PURGED:
        return "purged";
    default:
        return "expired";
    }
}

static size_t count_characters(const char *text) {
    size_t count = 0;
    for (; *text != '\0'; text++) {
        count += ((uint8_t)*text & 0xC0) != 0x80;
    }
    return count;
}

static void print_aligned(const row *rows, size_t count) {
    size_t widths[COLUMN_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < COLUMN_COUNT; j++) {
            widths[j] = MAX(widths[j], count_characters(rows[i].cells[j]));
        }
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j + 1 < COLUMN_COUNT; j++) {
            const char *cell = rows[i].cells[j];
            printf("%s%*s", cell, (int)(widths[j] - count_characters(cell)) + 2, "");
        }
        puts(rows[i].cells[COLUMN_COUNT - 1]);
    }
}

static status list(invocation *self) {
    arena *memory = self->memory;
    ApiListDroppedTablesResponse all = API_LIST_DROPPED_TABLES_RESPONSE__INIT;
    TRY(list_all(self, &all));
    row *rows = ARENA_ARRAY(memory, row, all.n_tables + 1);
    rows[0] = (row){{"ID", "TABLE", "DROPPED", "BY", "PURGE", "STATE"}};
    for (size_t i = 0; i < all.n_tables; i++) {
        const ApiDroppedTable *each = all.tables[i];
        rows[i + 1] = (row){{arena_printf(memory, "%" PRIu64, each->id),
                             display(memory, each->table), show_time(memory, each->drop_time_ms),
                             each->dropper, each->purge ? "yes" : "no", show_state(memory, each)}};
    }
    print_aligned(rows, all.n_tables + 1);
    return OK;
}

/* By its id, or else the last to be dropped of those with that name. */
static status choose(invocation *self, const char *typed, const ApiDroppedTable **out) {
    arena *memory = self->memory;
    ApiListDroppedTablesResponse all = API_LIST_DROPPED_TABLES_RESPONSE__INIT;
    TRY(list_all(self, &all));
    text_list names = {0};
    for (size_t i = all.n_tables; i-- > 0;) {
        const char *name = display(memory, all.tables[i]->table);
        if (text_equal(typed, name) ||
            text_equal(typed, arena_printf(memory, "%" PRIu64, all.tables[i]->id))) {
            *out = all.tables[i];
            return OK;
        }
        ARENA_PUSH(memory, names.items, names.count, name);
    }
    const char *nearest = text_nearest(typed, names);
    return FAIL(TABLE_NOT_FOUND, "the catalog %s has no dropped table `%s` that you own; %s",
                catalog_name(self), typed,
                nearest != NULL ? arena_printf(memory, "did you mean `%s`?", nearest)
                                : "see `growler undrop list`");
}

static ApiIdentifier *read_name(const invocation *self, const char *typed) {
    const char *dot = strrchr(typed, '.');
    if (dot == NULL || dot == typed || dot[1] == '\0') {
        usage_exit(self->command, "NEW_NAME must be SCHEMA.NAME, not `%s`", typed);
    }
    const char *schema = arena_printf(self->memory, "%.*s", (int)(dot - typed), typed);
    text_list levels = text_split(self->memory, schema, SCHEMA_SEPARATOR[0]);
    ApiIdentifier *name = PROTO_NEW(self->memory, ApiIdentifier);
    PROTO_SET_TEXTS(name, namespace_, levels);
    name->name = dot + 1;
    return name;
}

static status restore(invocation *self) {
    arena *memory = self->memory;
    const ApiDroppedTable *chosen = NULL;
    TRY(choose(self, self->operands.items[0], &chosen));
    ApiChange *change = PROTO_NEW(memory, ApiChange);
    change->kind_case = API_CHANGE__KIND_UNDROP_TABLE;
    change->undrop_table = PROTO_NEW(memory, ApiUndropTable);
    change->undrop_table->id = chosen->id;
    change->undrop_table->table =
        self->operands.count > 1 ? read_name(self, self->operands.items[1]) : chosen->table;
    ApiCommitRequest in = API_COMMIT_REQUEST__INIT;
    in.catalog = catalog_name(self);
    PROTO_PUSH(memory, &in, changes, change);
    ApiCommitResponse *reply = NULL;
    SCOPED(status_release) status result = REMOTE_CALL(self, catalog, Commit, &in, &reply);
    REQUIRE(result.reason != REASON_ALREADY_EXISTS, ALREADY_EXISTS,
            "%s; give another name: `growler undrop restore %" PRIu64 " SCHEMA.NAME`",
            result.message, chosen->id);
    REQUIRE(result.reason != REASON_NAMESPACE_NOT_FOUND, NAMESPACE_NOT_FOUND,
            "%s; create it, or give another name: `growler undrop restore %" PRIu64 " SCHEMA.NAME`",
            result.message, chosen->id);
    TRY(TAKE(result));
    printf("Restored %s, which was dropped at %s.\n", display(memory, change->undrop_table->table),
           show_time(memory, chosen->drop_time_ms));
    return OK;
}

status command_undrop(arena *memory, int argc, char **argv) {
    static const action actions[] = {
        {"list", "", 0, 0, "Prints the dropped tables that you own.", list},
        {"restore", "TABLE [NEW_NAME]", 1, 2, "Restores one, and cancels its purge.", restore},
    };
    const char *catalog = "main";
    const flag flags[] = {{"catalog", "NAME", "The catalog to work in.", .text = &catalog}};
    remote_command command = {
        "Lists and restores dropped tables.",
        "TABLE is an ID from the list, or SCHEMA.NAME for the last table that was dropped under\n"
        "that name. A nested schema is a:b. The catalog property growler.undrop.retention-ms\n"
        "says for how long a table can be restored.",
        .actions = {FLAG_LIST(actions)}, .flags = FLAG_LIST(flags), .options = (void *)&catalog};
    return remote_run(memory, &command, argc, argv);
}
