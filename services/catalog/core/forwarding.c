#include "services/catalog/core/forwarding.h"

#include "lib/forwarding/forwarding.h"
#include "services/catalog/core/core.h"

/* Well within what a peer accepts, along with the rest of the message. */
#define FORWARDED_BYTES_MAX (16 * MIB)

typedef struct forwarded_call {
    relay_label label;
    ApiForwardResponse *reply;
} forwarded_call;

static last_write last_write_from(const ApiLastWrite *in) {
    return in == NULL ? (last_write){0} : (last_write){in->writer_id, in->position};
}

static ApiLastWrite *show_last_write(arena *memory, last_write latest) {
    ApiLastWrite *out = PROTO_NEW(memory, ApiLastWrite);
    out->writer_id = latest.writer_id;
    out->position = latest.position;
    return out;
}

ApiForwardRequest *core_allow_forwarding(core_request request) {
    if (request.core->peers != NULL && request.who->from.forwarded == NULL) {
        request.who->original = PROTO_NEW(request.memory, ApiForwardRequest);
    }
    return request.who->original;
}

const ApiForwardResponse *core_peer_answer(core_request request) {
    return request.who->peer_answer;
}

typedef struct {
    core_request request;
    status (*write_here)(void *context, commit_receipt *out);
    void *context;
    ApiForwardResponse *reply;
} dispatch;

static status write_here(void *context, commit_receipt *out) {
    const dispatch *self = context;
    return self->write_here(self->context, out);
}

static status send_original(void *context, const peer_link *link, const call *caller,
                            relay_label label, relay_reply *out) {
    dispatch *self = context;
    core_request request = self->request;
    ApiForwardRequest *in = request.who->original;
    in->replica_id = label.replica_id;
    in->latest = show_last_write(request.memory, label.latest);
    in->key_made_ms = label.key_made_ms;
    in->registry_position = journal_position(journals_registry(request.core->journals));
    in->caller = forward_caller(request.memory, request.who->from);
    TRY(peers_forward(link, caller, in, request.memory, &self->reply));
    const ApiForwardResponse *reply = self->reply;
    reason outcome = reason_from_name(reply->reason);
    REQUIRE(outcome != REASON_NONE || text_is_empty(reply->reason), COMMIT_STATE_UNKNOWN,
            "%s answered %s: %s", link->address, reply->reason, reply->message);
    *out = (relay_reply){reply->declined, reply->applied ? REASON_NONE : outcome,
                         last_write_from(reply->latest)};
    return OK;
}

status commit_anywhere(core_request request, relay_order *order) {
    requester *who = request.who;
    forwarded_call *arrival = who->from.forwarded;
    dispatch self = {request, order->write_here, order->context, NULL};
    order->context = &self;
    order->write_here = write_here;
    order->arrived_with = arrival == NULL ? NULL : &arrival->label;
    if (who->original != NULL && who->original->body.len <= FORWARDED_BYTES_MAX) {
        order->send = send_original;
    }
    status result = relay_commit(request.core->router, request.call, order);
    if (arrival != NULL) {
        arrival->reply->latest = show_last_write(request.memory, order->latest);
        arrival->reply->declined = order->ending == RELAY_DECLINED;
        arrival->reply->applied = order->ending == RELAY_RAN_HERE && !failed(result);
    }
    if (order->ending == RELAY_RAN_HERE) {
        return result;
    }
    who->peer_answer = order->ending == RELAY_RAN_AT_PEER ? self.reply : NULL;
    who->changes = NULL; /* Whoever runs it audits it, and counts it. */
    who->tries_change = false;
    return FAIL(CONTENDED, "the commit is another replica's to answer");
}

void note_forwarded_outcome(core_request request, status outcome) {
    forwarded_call *arrival = request.who->from.forwarded;
    if (arrival != NULL && failed(outcome)) {
        arrival->reply->reason = reason_name(outcome.reason);
        arrival->reply->message = arena_text(request.memory, outcome.message);
    }
}

uint64_t core_replica_id(const core *self) {
    return self->replica_id;
}

status core_serve_forwarded(core *self, const call *caller, arena *memory,
                            const ApiForwardRequest *in, forwarded_server serve, void *context,
                            ApiForwardResponse *out) {
    forwarded_call arrival = {{in->replica_id, last_write_from(in->latest), in->key_made_ms}, out};
    TRY(relay_check_label(self->router, &arrival.label));
    REQUIRE(in->caller != NULL &&
                (bool)in->caller->must_authenticate == exposure_of_process()->authenticates,
            MISCONFIGURED, "only one of the two replicas runs with --auth");
    /* What the caller was granted or denied through the sender holds here too. */
    journal *registry = journals_registry(self->journals);
    if (journal_position(registry) < in->registry_position) {
        TRY(journal_read(registry, caller, 0, memory, &(const state *){NULL}));
    }
    peer from = forwarded_caller(in->caller);
    from.forwarded = &arrival;
    serve(context, from);
    return OK;
}
