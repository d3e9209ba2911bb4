#include "services/catalog/core/peers.h"

#include <netdb.h>
#include <stdlib.h>

#include "lib/base/log.h"
#include "lib/base/ticker.h"
#include "lib/rpc/typed.h"

enum { LOOK_UP_PAUSE_MS = 2000 };

typedef struct {
    const char *name; /* HOST:PORT, as it was given. */
    const char *host;
    const char *port;
    bool is_unresolved;
    arena memory;
    text_list addresses; /* From the last look-up that succeeded. */
} peer_name;

struct peers {
    relay *router;
    const char *service_token;
    arena memory;
    peer_name *names;
    size_t name_count;
    ticker *resolver;
};

typedef struct {
    peer_link link;
    rpc_channel *channel;
} channel_link;

static void destroy_link(void *block) {
    channel_link *self = block;
    rpc_channel_free(self->channel);
    free((char *)self->link.address);
}

static status identify(const peer_link *link, const call *caller, uint64_t *replica_id) {
    SCOPED(arena_release) arena scratch = {0};
    ApiIdentifyReplicaResponse *out = NULL;
    TRY(RPC_CALL(((const channel_link *)link)->channel, caller,
                 &api_maintenance_service__descriptor, IdentifyReplica,
                 PROTO_NEW(&scratch, ApiIdentifyReplicaRequest), &scratch, &out));
    *replica_id = out->replica_id;
    return OK;
}

status peers_forward(const peer_link *link, const call *caller, const ApiForwardRequest *in,
                     arena *memory, ApiForwardResponse **out) {
    status result = RPC_CALL(((const channel_link *)link)->channel, caller,
                             &api_maintenance_service__descriptor, Forward, in, memory, out);
    /* That is how a reply that cannot be read shows. */
    return result.reason == REASON_INTERNAL ? status_as(REASON_COMMIT_STATE_UNKNOWN, result)
                                            : result;
}

static void add_link(const peers *self, const char *name, const char *address) {
    SCOPED(shared_release) channel_link *made = shared_new(sizeof *made, destroy_link);
    *made = (channel_link){{memory_copy_text(address), identify},
                           rpc_channel_new_to_peer(address, name, self->service_token)};
    relay_add_peer(self->router, &made->link);
}

static void look_up(peer_name *wanted) {
    struct addrinfo *found = NULL;
    int error = getaddrinfo(wanted->host, wanted->port,
                            &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (error != 0 && !wanted->is_unresolved) {
        log_warning("--peers: cannot look up %s for now: %s", wanted->host, gai_strerror(error));
    }
    wanted->is_unresolved = error != 0;
    if (error != 0) {
        return;
    }
    arena_release(&wanted->memory);
    wanted->addresses = (text_list){0};
    for (const struct addrinfo *each = found; each != NULL; each = each->ai_next) {
        char host[NI_MAXHOST];
        /* `localhost` is only a name, and a resolver may give any address for it. */
        if (getnameinfo(each->ai_addr, each->ai_addrlen, host, sizeof host, NULL, 0,
                        NI_NUMERICHOST) == 0 &&
            exposure_keeps_secrets_to(&wanted->memory, host)) {
            ARENA_PUSH(&wanted->memory, wanted->addresses.items, wanted->addresses.count,
                       arena_printf(&wanted->memory,
                                    each->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
                                    wanted->port));
        }
    }
    freeaddrinfo(found);
}

static void look_up_all(void *context, UNUSED const call *caller) {
    peers *self = context;
    SCOPED(arena_release) arena scratch = {0};
    text_list all = {0};
    for (peer_name *each = self->names; each < self->names + self->name_count; each++) {
        look_up(each);
        for (size_t i = 0; i < each->addresses.count; i++) {
            const char *address = each->addresses.items[i];
            ARENA_PUSH(&scratch, all.items, all.count, address);
            if (!relay_has_peer(self->router, address)) {
                add_link(self, each->name, address);
            }
        }
    }
    relay_keep_peers(self->router, all);
}

static status parse_name(arena *memory, const char *name, peer_name *out) {
    const char *colon = strrchr(name, ':');
    int64_t port = 0;
    REQUIRE(colon != NULL && colon > name && strchr(name, '/') == NULL &&
                text_to_int64(colon + 1, &port) && port >= 1 && port <= UINT16_MAX,
            MISCONFIGURED, "--peers: `%s` is not HOST:PORT, with the port of a catalog's gRPC",
            name);
    int brackets = name[0] == '[' && colon[-1] == ']';
    *out = (peer_name){
        name, arena_printf(memory, "%.*s", (int)(colon - name) - 2 * brackets, name + brackets),
        .port = arena_printf(memory, "%" PRId64, port)};
    REQUIRE(exposure_keeps_secrets_to(memory, out->host), MISCONFIGURED,
            "--peers %s needs --tls-cert, or in a mesh --trusted-proxies: tokens must not cross a "
            "network in plain text",
            name);
    return OK;
}

DEFINE_SCOPED(peers, peers_free)

status peers_new(relay *router, text_list names, const char *service_token, peers **out) {
    REQUIRE(
        service_token != NULL || exposure_of_process()->service_ids != NULL, MISCONFIGURED,
        "--peers needs GROWLER_SERVICE_TOKEN or --service-ids, by which replicas know each other");
    SCOPED(peers_free) peers *self = memory_new(sizeof *self);
    *self = (peers){router, service_token, .name_count = names.count};
    self->names = ARENA_ARRAY(&self->memory, peer_name, names.count);
    for (size_t i = 0; i < names.count; i++) {
        TRY(parse_name(&self->memory, names.items[i], &self->names[i]));
    }
    look_up_all(self, NULL);
    self->resolver =
        ticker_new("peer-names", LOOK_UP_PAUSE_MS, LOOK_UP_PAUSE_MS, look_up_all, self);
    *out = TAKE(self);
    return OK;
}

void peers_free(peers *self) {
    if (self->resolver != NULL) {
        ticker_free(self->resolver);
    }
    for (size_t i = 0; i < self->name_count; i++) {
        arena_release(&self->names[i].memory);
    }
    arena_release(&self->memory);
    free(self);
}
