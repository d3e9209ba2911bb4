/* The namespaces, tables and views that an import or an export goes through, and its calls to the
 * catalog. */
#pragma once

#include "cli/remote.h"
#include "protos/growler/v1/catalog.pb-c.h"

typedef enum { ITEM_NAMESPACE, ITEM_TABLE, ITEM_VIEW } item_kind;

typedef struct {
    item_kind kind;
    text_list namespace;
    const char *name; /* NULL for a namespace. */
    /* The rest is NULL until it is known. */
    const char *metadata_location;
    const char *outcome;
    const char *reason; /* Both only if it was skipped. */
    const char *message;
} item;

typedef struct {
    item *items;
    size_t count;
} item_list;

#define OUTCOME_SKIPPED "skipped"

const char *item_kind_word(item_kind kind);
/* `a:b.name` */
const char *item_label(arena *memory, const item *each);
ApiIdentifier *item_identifier(arena *memory, const item *each);
json_t *item_to_json(const item *each);

void item_skip(item *each, const char *why, const char *message);
/* Those with that outcome: "2 namespaces, 1 table and 0 views" */
const char *items_tally(arena *memory, item_list all, const char *outcome);
/* Lists the skipped ones on standard error, and counts them. */
size_t items_print_skipped(arena *memory, item_list all);

/* Fills in a table or a view, with texts in `scratch`. A failure ends the whole run. */
typedef status (*item_work)(void *context, arena *scratch, item *each);
/* Works on the tables and views, several at a time, and shows "<verb> 3 of 7 tables and views". */
MUST_USE status items_work_on(arena *memory, item_list all, const char *verb, item_work work,
                              void *context);

/* Whether every later call to the catalog would fail too. */
bool ends_the_run(status result);

/* A large table's files can take minutes to read or write. */
enum { TRANSFER_CALL_MS = 600000 };
/* Thread-safe, unlike REMOTE_CALL, whose replies go to the command's arena. */
#define TRANSFER_CALL(self, memory, method, in, out)                                               \
    RPC_CALL((self)->channel, &CALL_WITHIN_MS(TRANSFER_CALL_MS), &api_catalog_service__descriptor, \
             method, in, memory, out)

/* `out` gets the catalog's full name for later calls. */
MUST_USE status transfer_open_catalog(const invocation *self, const char **out,
                                      const ApiCatalog **found);
