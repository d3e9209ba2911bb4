#include "tests/simulation/cluster.h"

#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>

#include "lib/base/log.h"
#include "lib/proto/proto.h"
#include "lib/store/layout.h"
#include "protos/growler/v1/maintenance.pb-c.h"
#include "tests/simulation/forwarding.h"
#include "tests/simulation/storage.h"
#include "tests/simulation/workload.h"

/* Two clocks then differ by less than the five minutes that idempotency keys allow for. */
enum { CLOCK_SKEW_MS_MAX = 120000, NETWORK_MS_MAX = 5, OFFER_MS_MAX = 5000 };

static node *nodes[NODE_COUNT];
static arena lasting;

node *cluster_node(int index) {
    return nodes[index];
}

static void *start_service(void *argument) {
    node *self = argument;
    machine_trace("starts");
    store_traits traits;
    ASSERT(!failed(store_traits_of(STORE_URL, &traits)));
    if (self->self.is_catalog) {
        randombytes_buf(&self->replica_id, sizeof self->replica_id);
        self->router = forwarding_new_relay(self->replica_id);
        self->log =
            journal_new(NULL, layout_root(&lasting, STORE_URL, CATALOG_UUID), traits, OBJECT_ROOT,
                        CATALOG_UUID, (journal_options){.writer_id = self->replica_id});
    } else {
        ASSERT(!failed(compactor_new(NULL, NULL, STORE_URL, &self->compactor)));
    }
    return NULL;
}

void cluster_revive(int index) {
    if (nodes[index] != NULL && !nodes[index]->self.has_crashed) {
        return;
    }
    bool is_catalog = index < CATALOG_COUNT;
    nodes[index] = ARENA_NEW(&lasting, node);
    nodes[index]->self =
        (process){arena_printf(&lasting, "%s %d", is_catalog ? "catalog" : "compactor", index),
                  is_catalog, .clock_skew_ms = machine_pick(-CLOCK_SKEW_MS_MAX, CLOCK_SKEW_MS_MAX)};
    machine_start(&nodes[index]->self, start_service, nodes[index]);
}

typedef struct {
    node *server;
    call call;
    status (*serve)(node *server, const call *caller, void *argument);
    void *argument;
    status result;
    bool is_answered;
    pthread_mutex_t lock;
    pthread_cond_t answered;
} exchange;

static void *handle(void *argument) {
    exchange *self = argument;
    machine_sleep_ms(machine_pick(0, NETWORK_MS_MAX));
    self->result = self->server->log == NULL && self->server->compactor == NULL
                       ? FAIL(SERVICE_UNAVAILABLE, "it is starting")
                       : self->serve(self->server, &self->call, self->argument);
    self->is_answered = true;
    pthread_cond_signal(&self->answered);
    return NULL;
}

status cluster_call(node *server, int64_t within_ms,
                    status (*serve)(node *server, const call *caller, void *argument),
                    void *argument) {
    REQUIRE(!server->self.has_crashed, SERVICE_UNAVAILABLE, "connection refused");
    exchange *sent = ARENA_NEW(&lasting, exchange);
    *sent = (exchange){.server = server,
                       .call.deadline_ms = call_deadline_in(within_ms),
                       .serve = serve,
                       .argument = argument};
    machine_start(&server->self, handle, sent);
    LOCK_SCOPE(&sent->lock);
    while (!sent->is_answered && !server->self.has_crashed && !call_is_over(&sent->call)) {
        call_wait(&sent->call, &sent->answered, &sent->lock);
    }
    REQUIRE(sent->is_answered, COMMIT_STATE_UNKNOWN, "no answer");
    return sent->result;
}

static status install(node *server, const call *caller, void *argument) {
    const ApiOfferCheckpointRequest *offer = argument;
    return journal_offer(server->log, caller, offer->last_frame_checksum,
                         slice_of_proto(offer->checkpoint));
}

/* The compactor's calls to a catalog. With no policy or dropped table, it makes only one kind. */
REPLACEMENT(status, rpc_call_typed, UNUSED rpc_channel *channel, UNUSED const call *caller,
            UNUSED const ProtobufCServiceDescriptor *descriptor, const char *method,
            const ApiOfferCheckpointRequest *offer, UNUSED arena *memory, UNUSED void **out) {
    ASSERT(text_equal(method, "OfferCheckpoint"));
    status result = OK;
    /* A proxy may send it twice. */
    for (int copies = machine_chance(10) ? 2 : 1; copies > 0; copies--) {
        result = cluster_call(nodes[machine_pick(0, CATALOG_COUNT - 1)], OFFER_MS_MAX, install,
                              (void *)PROTO_COPY(&lasting, offer));
        machine_trace("offer: %s", failed(result) ? result.message : "installed");
    }
    return result;
}

REPLACEMENT(void, log_failure, const char *while_doing, status result) {
    EXPECT(!failed(result), "false damage: %s: %s", while_doing, result.message);
}

REPLACEMENT(void, log_info, UNUSED const char *format, ...) {}

PRINTF_LIKE(1) void simulated_log_warning(const char *format, ...) __asm__("__wrap_log_warning");
void simulated_log_warning(const char *format, ...) {
    char line[400];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    machine_trace("warning: %s", line);
    EXPECT(strstr(line, "damaged") == NULL && strstr(line, "unusable") == NULL &&
               strstr(line, "claims to") == NULL,
           "false damage: %s", line);
}
