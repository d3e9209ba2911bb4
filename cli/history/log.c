/* `growler log`: who committed what. */
#include "cli/commands.h"
#include "cli/history/event_printer.h"
#include "cli/names.h"
#include "cli/usage.h"
#include "lib/base/clock.h"
#include "protos/growler/v1/catalog.pb-c.h"

enum { LIMIT_DEFAULT = 20, RETRY_MS = 500 };
/* A stream is opened anew this often, as a connection that has died silently never ends one. */
enum { STREAM_MS = 60000 };

typedef struct {
    int64_t limit;
    bool follows;
} log_options;

typedef struct {
    invocation *remote;
    const char *catalog;
    text_list path;
    event_printer printer;
    uint64_t position; /* All up to here has been printed. */
    bool is_cut_off;
} reader;

/* The latest `limit`, the position that they lead to, and from where they are kept. */
static status list_latest(const reader *self, int64_t limit, ApiListEventsResponse *out) {
    ApiListEventsRequest in = API_LIST_EVENTS_REQUEST__INIT;
    in.catalog = self->catalog;
    PROTO_SET_TEXTS(&in, path, self->path);
    do {
        ApiListEventsResponse *page = NULL;
        in.page_size = (int32_t)MIN(MAX(limit - (int64_t)out->n_events, 1), INT32_MAX);
        TRY(REMOTE_CALL(self->remote, catalog, ListEvents, &in, &page));
        for (size_t i = 0; i < page->n_events && (int64_t)out->n_events < limit; i++) {
            PROTO_PUSH(self->remote->memory, out, events, page->events[i]);
        }
        out->position = text_is_empty(in.page_token) ? page->position : out->position;
        out->kept_after_position = page->kept_after_position;
        in.page_token = page->next_page_token;
    } while (!text_is_empty(in.page_token) && (int64_t)out->n_events < limit);
    return OK;
}

static status print_latest(reader *self, const log_options *options) {
    ApiListEventsResponse latest = API_LIST_EVENTS_RESPONSE__INIT;
    TRY(list_latest(self, options->limit, &latest));
    self->position = latest.position;
    if ((int64_t)latest.n_events < options->limit && latest.kept_after_position > 0) {
        print_note("Commits up to position %" PRIu64 " are no longer kept.",
                   latest.kept_after_position);
    }
    if (latest.n_events == 0 && options->limit > 0) {
        print_note("No commit to %s to show%s.",
                   self->path.count > 0 ? self->remote->operands.items[0] : self->catalog,
                   options->follows ? " yet" : "");
    }
    ApiEvent **in_order = ARENA_ARRAY(self->remote->memory, ApiEvent *, latest.n_events);
    for (size_t i = 0; i < latest.n_events; i++) {
        in_order[i] = latest.events[latest.n_events - 1 - i];
    }
    return print_events(&self->printer, in_order, latest.n_events);
}

static status receive(void *context, slice bytes) {
    reader *self = context;
    SCOPED(arena_release) arena scratch = {0};
    ApiWatchResponse *reply = NULL;
    TRY(PROTO_UNPACK(&scratch, ApiWatchResponse, PROTO_FROM_PEER, bytes, &reply));
    if (self->is_cut_off) {
        print_note("Following again, after position %" PRIu64 ".", self->position);
        self->is_cut_off = false;
    }
    self->position = reply->position;
    return print_events(&self->printer, reply->events, reply->n_events);
}

static status skip_to_kept(reader *self) {
    ApiListEventsResponse kept = API_LIST_EVENTS_RESPONSE__INIT;
    TRY(list_latest(self, 0, &kept));
    if (kept.kept_after_position > self->position) {
        print_note("Missed positions %" PRIu64 " to %" PRIu64
                   ", which are no longer kept, or which a restore skipped.",
                   self->position + 1, kept.kept_after_position);
        self->position = kept.kept_after_position;
    }
    return OK;
}

static status watch(reader *self) {
    SCOPED(arena_release) arena scratch = {0};
    ApiWatchRequest in = API_WATCH_REQUEST__INIT;
    in.catalog = self->catalog;
    PROTO_SET_TEXTS(&in, path, self->path);
    in.start_case = API_WATCH_REQUEST__START_AFTER_POSITION;
    in.after_position = self->position;
    SCOPED(status_release)
    status ended = rpc_call_stream(self->remote->channel, &CALL_WITHIN_MS(STREAM_MS),
                                   "/growler.v1.CatalogService/Watch",
                                   proto_pack(&scratch, &in.base), receive, self);
    return ended.reason == REASON_POSITION_TOO_OLD ? skip_to_kept(self) : TAKE(ended);
}

/* Ends only on a failure that waiting does not cure. */
static status follow(reader *self) {
    for (;; clock_sleep_ms(RETRY_MS)) {
        SCOPED(status_release) status ended = watch(self);
        if (!failed(ended) || ended.reason == REASON_DEADLINE_EXCEEDED) {
            continue;
        }
        if (reason_code(ended.reason) != CODE_UNAVAILABLE && ended.reason != REASON_CANCELLED) {
            return TAKE(ended);
        }
        if (!self->is_cut_off) {
            print_note("Lost %s (%s). Trying until it is back.", self->remote->address,
                       reason_name(ended.reason));
            self->is_cut_off = true;
        }
    }
}

static status show_log(invocation *remote) {
    const log_options *options = remote->options;
    if (options->limit < 0) {
        usage_exit(remote->command, "--limit cannot be negative");
    }
    const ApiObjectName *name = remote->operands.count > 0
                                    ? name_read_any(remote, remote->operands.items[0])
                                    : name_within(remote->memory, OBJECT_TYPE(CATALOG),
                                                  remote->catalog, (text_list){0}, NULL);
    reader self = {remote, name_catalog(remote, name), PROTO_TEXTS(name, path),
                   .printer = {remote->wants_json, .catalog = name->catalog}};
    TRY(print_latest(&self, options));
    return options->follows ? follow(&self) : OK;
}

status command_log(arena *memory, int argc, char **argv) {
    log_options options = {.limit = LIMIT_DEFAULT};
    const flag flags[] = {
        {"limit", "COUNT", "How many of the latest commits to show.", .integer = &options.limit},
        {"follow", NULL, "Goes on to show each new commit, until it is stopped.",
         .boolean = &options.follows},
    };
    static const action only[] = {
        {NULL, "[NAMESPACE | [CATALOG.]NAMESPACE.NAME]", 0, 1, "", show_log}};
    const remote_command command = {
        "Shows who committed what, with the latest last.",
        "A name keeps to one namespace, or to one table, view, fileset or model in it.\n"
        "With --json, each commit is one line. `--follow --limit 0` shows only new commits.\n\n"
        "Examples:\n"
        "  growler log\n"
        "  growler log sales.orders --limit 100\n"
        "  growler log sales:europe --json",
        {{only, COUNT_OF(only)}},
        FLAG_LIST(flags),
        .options = &options,
        .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
