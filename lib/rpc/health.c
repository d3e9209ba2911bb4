/* grpc.health.v1.Health. Every service of a process is as healthy as the process. */
#include "lib/base/clock.h"
#include "lib/proto/proto.h"
#include "lib/rpc/server_private.h"
#include "protos/grpc/health/v1/health.pb-c.h"

typedef Grpc__Health__V1__HealthCheckResponse__ServingStatus health;
#define HEALTH(name) GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name

enum { WATCH_INTERVAL_MS = 100 };

static status read_service(rpc_request *request, const char **out) {
    Grpc__Health__V1__HealthCheckRequest *question = NULL;
    TRY(PROTO_UNPACK(request->memory, Grpc__Health__V1__HealthCheckRequest, PROTO_FROM_PEER,
                     request->bytes, &question));
    *out = question->service;
    return OK;
}

static health health_of(const rpc_server *server, const char *service) {
    bool known = text_is_empty(service);
    for (size_t i = 0; i < server->services.count && !known; i++) {
        known = text_equal(server->services.items[i], service);
    }
    if (!known) {
        return HEALTH(SERVICE_UNKNOWN);
    }
    SCOPED(status_release) status ready = readiness_check(server->options.ready);
    return failed(ready) || atomic_load(&server->draining) ? HEALTH(NOT_SERVING) : HEALTH(SERVING);
}

static slice encode(arena *memory, health state) {
    Grpc__Health__V1__HealthCheckResponse *answer =
        PROTO_NEW(memory, Grpc__Health__V1__HealthCheckResponse);
    answer->status = state;
    return proto_pack(memory, &answer->base);
}

static status check(void *context, rpc_request *request, slice *reply) {
    const char *service = NULL;
    TRY(read_service(request, &service));
    health state = health_of(context, service);
    REQUIRE(state != HEALTH(SERVICE_UNKNOWN), SERVICE_NOT_FOUND, "this server has no service `%s`",
            service);
    *reply = encode(request->memory, state);
    return OK;
}

static status watch(void *context, rpc_request *request) {
    const rpc_server *server = context;
    const char *service = NULL;
    TRY(read_service(request, &service));
    for (health sent = HEALTH(UNKNOWN);; clock_sleep_ms(WATCH_INTERVAL_MS)) {
        bool draining = atomic_load(&server->draining);
        health state = health_of(server, service);
        if (state != sent) {
            SCOPED(arena_release) arena scratch = {0};
            TRY(rpc_send(request, encode(&scratch, state)));
            sent = state;
        }
        REQUIRE(!draining, SERVICE_UNAVAILABLE, STOPPING_MESSAGE);
        TRY(call_check(request->call));
    }
}

void health_add(rpc_server *server) {
    static const rpc_method methods[] = {
        {"/grpc.health.v1.Health/Check", .unary = check, .flags = RPC_OUTLASTS_DRAIN},
        {"/grpc.health.v1.Health/Watch", .stream = watch, .flags = RPC_OUTLASTS_DRAIN},
    };
    rpc_server_add(server, methods, COUNT_OF(methods), server);
}
