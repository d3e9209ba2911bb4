/* A request's lines are written when it ends, and so have its outcome. */
#include "lib/base/uuid.h"
#include "lib/json/json.h"
#include "services/catalog/core/requester.h"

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
