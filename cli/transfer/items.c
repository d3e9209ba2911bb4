#include "cli/transfer/items.h"

#include "lib/base/parallel.h"
#include "lib/json/json.h"
#include "lib/naming/naming.h"

enum { ITEMS_AT_ONCE = 8 };

const char *item_kind_word(item_kind kind) {
    static const char *const words[] = {"namespace", "table", "view"};
    return words[kind];
}

const char *item_label(arena *memory, const item *each) {
    const char *namespace = text_join(memory, each->namespace, SCHEMA_SEPARATOR);
    return each->name == NULL ? namespace : TEXT_CONCAT(memory, namespace, ".", each->name);
}

ApiIdentifier *item_identifier(arena *memory, const item *each) {
    ApiIdentifier *name = PROTO_NEW(memory, ApiIdentifier);
    PROTO_SET_TEXTS(name, namespace_, each->namespace);
    name->name = each->name;
    return name;
}

json_t *item_to_json(const item *each) {
    return json_pack("{s:s,s:o,s:s*,s:s*,s:s*,s:s*,s:s*}", "kind", item_kind_word(each->kind),
                     "namespace", json_from_texts(each->namespace), "name", each->name,
                     "metadata_location", each->metadata_location, "outcome", each->outcome,
                     "reason", each->reason, "message", each->message);
}

void item_skip(item *each, const char *why, const char *message) {
    each->outcome = OUTCOME_SKIPPED;
    each->reason = why;
    each->message = message;
}

static size_t count_of_kind(item_list all, item_kind kind, const char *outcome) {
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        const item *each = &all.items[i];
        count += each->kind == kind && each->outcome != NULL && text_equal(each->outcome, outcome);
    }
    return count;
}

const char *items_tally(arena *memory, item_list all, const char *outcome) {
    const char *parts[ITEM_VIEW + 1];
    for (item_kind kind = ITEM_NAMESPACE; kind <= ITEM_VIEW; kind++) {
        size_t count = count_of_kind(all, kind, outcome);
        parts[kind] =
            arena_printf(memory, "%zu %s%s", count, item_kind_word(kind), count == 1 ? "" : "s");
    }
    return TEXT_CONCAT(memory, parts[ITEM_NAMESPACE], ", ", parts[ITEM_TABLE], " and ",
                       parts[ITEM_VIEW]);
}

size_t items_print_skipped(arena *memory, item_list all) {
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        const item *each = &all.items[i];
        if (each->reason != NULL) {
            print_note("Skipped the %s %s: %s", item_kind_word(each->kind),
                       item_label(memory, each), each->message);
            count++;
        }
    }
    return count;
}

typedef struct {
    item_list all;
    const char *verb;
    item_work work;
    void *context;
    size_t total;

    pthread_mutex_t lock;
    arena *memory;
    progress *shown;
    size_t done;
} shift;

static const char *keep(arena *memory, const char *text) {
    return text == NULL ? NULL : arena_text(memory, text);
}

static status work_on_one(void *context, size_t index) {
    shift *self = context;
    item each = self->all.items[index];
    if (each.kind == ITEM_NAMESPACE) {
        return OK;
    }
    SCOPED(arena_release) arena scratch = {0};
    TRY(self->work(self->context, &scratch, &each));
    LOCK_SCOPE(&self->lock);
    each.metadata_location = keep(self->memory, each.metadata_location);
    each.message = keep(self->memory, each.message);
    self->all.items[index] = each;
    progress_show(self->shown, "%s %zu of %zu tables and views", self->verb, ++self->done,
                  self->total);
    return OK;
}

status items_work_on(arena *memory, item_list all, const char *verb, item_work work,
                     void *context) {
    SCOPED(progress_clear) progress shown = {0};
    shift self = {all, verb, work, context, .memory = memory, .shown = &shown};
    for (size_t i = 0; i < all.count; i++) {
        self.total += all.items[i].kind != ITEM_NAMESPACE;
    }
    return parallel_for_width(all.count, ITEMS_AT_ONCE, work_on_one, &self);
}

bool ends_the_run(status result) {
    return result.reason == REASON_SERVICE_UNAVAILABLE || result.reason == REASON_UNAUTHENTICATED ||
           result.reason == REASON_CATALOG_NOT_FOUND;
}

status transfer_open_catalog(const invocation *self, const char **out, const ApiCatalog **found) {
    ApiGetCatalogRequest in = API_GET_CATALOG_REQUEST__INIT;
    in.catalog = *out = TEXT_CONCAT(self->memory, self->metalake, ".", self->catalog);
    ApiGetCatalogResponse *reply = NULL;
    TRY(REMOTE_CALL(self, catalog, GetCatalog, &in, &reply));
    *found = reply->catalog;
    return OK;
}
