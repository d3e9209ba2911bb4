/* A request's lines are written and its commit is counted when it ends, and so have its outcome. */
#include "lib/base/uuid.h"
#include "lib/json/json.h"
#include "lib/metrics/metrics.h"
#include "services/catalog/core/requester.h"

static const metric commits = {"growler_commits_total",
                               "Requests to change something that ran here, by outcome.",
                               METRIC_COUNTER, .labels = {"outcome"}};

static const char *commit_outcome(reason why) {
    switch (reason_code(why)) {
    case CODE_OK:
        return "applied";
    case CODE_ABORTED:
        return "conflict";
    case CODE_UNKNOWN:
        return "unknown";
    case CODE_CANCELLED:
    case CODE_DEADLINE_EXCEEDED:
    case CODE_UNAVAILABLE:
    case CODE_DATA_LOSS:
    case CODE_INTERNAL:
        return "failed";
    default:
        return why == REASON_STORAGE_REFUSED ? "failed" : "refused";
    }
}

void measure_no_commits_yet(void) {
    for (reason why = REASON_NONE; why <= REASON_INTERNAL; why++) {
        metric_add(&commits, LABELS(commit_outcome(why)), 0);
    }
}

static void note(arena *memory, json_t **list, json_t *line) {
    *list = *list == NULL ? json_hold(memory, json_array()) : *list;
    json_array_append_new(*list, line);
}

void audit_change(core_request request, const char *action, json_t *details) {
    json_t *line = json_pack("{ss}", "action", action);
    json_object_update_new(line, details);
    note(request.memory, &request.who->changes, line);
}

void audit_credential(core_request request, const vending_scope *scope,
                      const vended_credential *credential) {
    if (log_audits() && credential->type != NULL) {
        note(request.memory, &request.who->credentials, vending_audit_fields(scope, credential));
    }
}

/* Takes over `details`. */
static void write_line(const requester *who, const char *event, json_t *details, status outcome) {
    json_t *line =
        json_pack("{ss ss? ss? ss ss ss ss*}", "event", event, "principal", who->name, "address",
                  who->from.address, "request_id", who->from.request_id, "operation",
                  who->operation, "outcome", failed(outcome) ? reason_name(outcome.reason) : "OK",
                  "message", outcome.message);
    json_object_update_new(line, details);
    log_audit(line);
}

status core_finish(core_request request, status outcome) {
    requester *who = request.who;
    note_forwarded_outcome(request, outcome);
    if (TAKE(who->tries_change)) {
        metric_add(&commits, LABELS(commit_outcome(outcome.reason)), 1);
    }
    if (!log_audits()) {
        return outcome;
    }
    if (who->from.request_id == NULL) {
        who->from.request_id = arena_text(request.memory, uuid_format(uuid_random()).text);
    }
    bool is_denial = outcome.reason == REASON_UNAUTHENTICATED ||
                     outcome.reason == REASON_PERMISSION_DENIED ||
                     (who->met_hidden && reason_code(outcome.reason) == CODE_NOT_FOUND);
    if (is_denial && who->changes == NULL) {
        write_line(who, "denial", json_object(), outcome);
    }
    for (size_t i = 0; i < json_array_size(who->changes); i++) {
        write_line(who, is_denial ? "denial" : "change",
                   json_incref(json_array_get(who->changes, i)), outcome);
    }
    for (size_t i = 0; !failed(outcome) && i < json_array_size(who->credentials); i++) {
        write_line(who, "credential", json_incref(json_array_get(who->credentials, i)), outcome);
    }
    who->changes = who->credentials = NULL;
    return outcome;
}
