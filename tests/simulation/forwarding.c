#include "tests/simulation/forwarding.h"

#include "lib/base/clock.h"
#include "tests/simulation/tally.h"
#include "tests/simulation/workload.h"

enum { NETWORK_MS_MAX = 5, HELD_UP_MS_MAX = 10000, BREAK_MS_MAX = 2000 };

static struct {
    arena memory;
    bool has_peers;
    int fault_percent;
} network;

void forwarding_enable(bool has_peers) {
    network.has_peers = has_peers;
}

void forwarding_set_faults(int percent) {
    network.fault_percent = percent;
}

/* It leads to whichever process is at that index. */
typedef struct {
    peer_link link;
    int index;
} node_link;

static status tell_id(node *server, UNUSED const call *caller, void *replica_id) {
    *(uint64_t *)replica_id = server->replica_id;
    return OK;
}

static status identify(const peer_link *link, const call *caller, uint64_t *replica_id) {
    uint64_t *told = ARENA_NEW(&network.memory, uint64_t);
    TRY(cluster_call(cluster_node(((const node_link *)link)->index),
                     caller->deadline_ms - clock_steady_ms(), tell_id, told));
    *replica_id = *told;
    return OK;
}

relay *forwarding_new_relay(uint64_t replica_id) {
    relay *router = relay_new(replica_id);
    for (int i = 0; network.has_peers && i < CATALOG_COUNT; i++) {
        SCOPED(shared_release) node_link *made = shared_new(sizeof *made, NULL);
        *made = (node_link){{arena_printf(&network.memory, "catalog %d", i), identify}, i};
        relay_add_peer(router, &made->link);
    }
    return router;
}

/* A transfer on its way to a peer, and the answer on its way back. */
typedef struct {
    int index;
    relay_label label;
    attempt *sent;
    request_key key;
    int64_t time_left_ms; /* As with gRPC, it counts from the arrival. */
    int64_t travel_ms;
    bool loses_reply;
    bool is_abandoned; /* The peer never hears of that. */

    bool is_answered;
    status refusal; /* Nothing was run. */
    status result;
    relay_reply reply;
    commit_receipt receipt;
    pthread_mutex_t lock;
    pthread_cond_t answered;
} message;

static status run_at_peer(node *server, message *self) {
    REQUIRE(server->log != NULL, SERVICE_UNAVAILABLE, "it is starting");
    TRY(relay_check_label(server->router, &self->label));
    tallies[TALLY_LATE_COPY] += self->is_abandoned;
    transfer_run run = {.caller = &CALL_WITHIN_MS(self->time_left_ms), .sent = self->sent};
    run.route = (relay_order){server->log, &self->key, &run, workload_try_transfer,
                              .arrived_with = &self->label};
    self->result = relay_commit(server->router, run.caller, &run.route);
    workload_expect_no_damage(self->result);
    self->reply =
        (relay_reply){run.route.ending == RELAY_DECLINED, self->result.reason, run.route.latest};
    self->receipt = run.receipt;
    tallies[TALLY_DECLINED] += self->reply.is_declined;
    return OK;
}

static void *receive(void *argument) {
    message *self = argument;
    self->refusal = run_at_peer(cluster_node(self->index), self);
    machine_sleep_ms(machine_pick(0, NETWORK_MS_MAX));
    tallies[TALLY_FORWARD_REPLY_LOST] += self->loses_reply;
    self->is_answered = !self->loses_reply;
    pthread_cond_signal(&self->answered);
    return NULL;
}

static void *travel(void *argument) {
    message *self = argument;
    machine_sleep_ms(self->travel_ms);
    machine_start(&cluster_node(self->index)->self, receive, self);
    return NULL;
}

/* Returns when the sender's connection breaks, if it does. */
static int64_t dispatch(message *self) {
    enum { LOSES_REQUEST, LOSES_REPLY, HOLDS_UP, IS_SOUND };
    int64_t fate =
        machine_chance(network.fault_percent) ? machine_pick(LOSES_REQUEST, HOLDS_UP) : IS_SOUND;
    self->travel_ms = machine_pick(0, fate == HOLDS_UP ? HELD_UP_MS_MAX : NETWORK_MS_MAX);
    self->loses_reply = fate == LOSES_REPLY;
    if (fate == LOSES_REQUEST) {
        TALLY(FORWARD_LOST);
    } else {
        machine_start(NULL, travel, self);
    }
    return fate == IS_SOUND ? INT64_MAX : machine_now_ms() + machine_pick(0, BREAK_MS_MAX);
}

typedef struct {
    transfer_run run; /* First, as the two share a context. */
    request_key key;  /* As the client sent it. */
    const message *latest;
} sender;

static status send(void *context, const peer_link *link, const call *caller, relay_label label,
                   relay_reply *out) {
    sender *from = context;
    int index = ((const node_link *)link)->index;
    const process *target = &cluster_node(index)->self;
    REQUIRE(!target->has_crashed, SERVICE_UNAVAILABLE, "connection refused");
    machine_trace("forwards attempt %zu to %s", from->run.sent->number, link->address);
    from->run.sent->was_forwarded = true;
    message *self = ARENA_NEW(&network.memory, message);
    *self = (message){index, label, from->run.sent, from->key,
                      .time_left_ms = caller->deadline_ms - clock_steady_ms()};
    from->latest = self;
    int64_t break_ms = dispatch(self);
    LOCK_SCOPE(&self->lock);
    while (!self->is_answered && !target->has_crashed && machine_now_ms() < break_ms &&
           !call_is_over(caller)) {
        call_wait(caller, &self->answered, &self->lock);
    }
    self->is_abandoned = !self->is_answered;
    tallies[TALLY_PEER_DIED] += self->is_abandoned && target->has_crashed;
    REQUIRE(self->is_answered, COMMIT_STATE_UNKNOWN, "the peer did not answer");
    *out = self->reply;
    return self->refusal;
}

status forwarding_transfer(node *server, const call *caller, attempt *sent, request_key key) {
    sender self = {{.caller = caller, .sent = sent}, .key = key};
    self.run.route = (relay_order){server->log, &key, &self, workload_try_transfer,
                                   .send = network.has_peers ? send : NULL};
    status result = relay_commit(server->router, caller, &self.run.route);
    commit_receipt receipt = self.run.receipt;
    if (self.run.route.ending == RELAY_RAN_AT_PEER) {
        result = self.latest->result;
        receipt = self.latest->receipt;
        TALLY(FORWARDED);
    } else if (self.latest != NULL && self.latest->is_abandoned && !failed(result)) {
        TALLY(DOUBT_SETTLED);
    }
    workload_expect_no_damage(result);
    truth_check_commit(sent, result, receipt.position, receipt.replayed);
    return result;
}
