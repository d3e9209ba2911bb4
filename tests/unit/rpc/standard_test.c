/* Health, reflection, and the typed layer. */
#include "protos/grpc/health/v1/health.pb-c.h"
#include "protos/grpc/outline/v1/outline.pb-c.h"
#include "protos/grpc/reflection/v1/reflection.pb-c.h"
#include "tests/unit/rpc/fixture.h"

/* The names that the typed macros derive from a method called Check. */
typedef Grpc__Health__V1__HealthCheckRequest ApiCheckRequest;
typedef Grpc__Health__V1__HealthCheckResponse ApiCheckResponse;
typedef ApiCheckRequest ApiWatchRequest;
#define HEALTH(name) GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name

static ApiCheckResponse *health;

static status check_health(arena *memory, fixture *demo, const ProtobufCServiceDescriptor *at,
                           const char *service) {
    ApiCheckRequest *in = PROTO_NEW(memory, Grpc__Health__V1__HealthCheckRequest);
    in->service = service;
    return RPC_CALL(demo->channel, &PATIENT_CALL, at, Check, in, memory, &health);
}

TEST(health_follows_readiness) {
    const ProtobufCServiceDescriptor *at = &grpc__health__v1__health__descriptor;
    fixture *demo = fixture_new(memory);
    CHECK_OK(check_health(memory, demo, at, ""));
    CHECK_INT(health->status, HEALTH(SERVING));
    atomic_store(&demo->unready, true);
    CHECK_OK(check_health(memory, demo, at, "test.Demo"));
    CHECK_INT(health->status, HEALTH(NOT_SERVING));
    CHECK_FAILS(check_health(memory, demo, at, "test.Other"), SERVICE_NOT_FOUND, "test.Other");
    atomic_store(&demo->unready, false);
    rpc_server_drain(demo->server);
    CHECK_OK(check_health(memory, demo, at, ""));
    CHECK_INT(health->status, HEALTH(NOT_SERVING));
}

typedef struct {
    fixture *demo;
    arena *memory;
    int seen[4];
    size_t count;
} watching;

/* Makes the server ready after the first message, and drains it after the second. */
static status observe(void *context, slice message) {
    watching *self = context;
    TRY(PROTO_UNPACK(self->memory, Grpc__Health__V1__HealthCheckResponse, PROTO_FROM_PEER, message,
                     &health));
    REQUIRE(self->count < COUNT_OF(self->seen), INTERNAL, "too many messages");
    self->seen[self->count++] = (int)health->status;
    if (self->count == 1) {
        atomic_store(&self->demo->unready, false);
    } else {
        rpc_server_drain(self->demo->server);
    }
    return OK;
}

TEST(a_health_watch_sees_each_change) {
    watching watch = {.demo = fixture_new(memory), .memory = memory};
    atomic_store(&watch.demo->unready, true);
    CHECK_FAILS(rpc_call_stream(watch.demo->channel, &PATIENT_CALL, "/grpc.health.v1.Health/Watch",
                                (slice){0}, observe, &watch),
                SERVICE_UNAVAILABLE, "stopping");
    CHECK_INT(watch.count, 3);
    CHECK_INT(watch.seen[0], HEALTH(NOT_SERVING));
    CHECK_INT(watch.seen[1], HEALTH(SERVING));
    CHECK_INT(watch.seen[2], HEALTH(NOT_SERVING));
}

static status typed_check(UNUSED void *context, UNUSED rpc_request *request,
                          const ApiCheckRequest *in, ApiCheckResponse *out) {
    REQUIRE(text_equal(in->service, "known"), VIEW_NOT_FOUND, "no %s", in->service);
    out->status = HEALTH(NOT_SERVING);
    return OK;
}

static status typed_watch(UNUSED void *context, rpc_request *request, const ApiWatchRequest *in) {
    return rpc_send_message(request, &in->base);
}

static status keep(void *context, slice message) {
    buffer_append(context, message);
    return OK;
}

TEST(typed_handlers_get_checked_messages) {
    static const rpc_typed_method methods[] = {RPC_METHOD(Check, typed_check),
                                               RPC_STREAM(Watch, typed_watch)};
    ProtobufCServiceDescriptor renamed = grpc__health__v1__health__descriptor;
    renamed.name = "test.Typed";
    fixture *demo = fixture_bind(memory, 0, POOL_LIMITS_DEFAULT);
    rpc_server_add_typed(demo->server, &renamed, methods, COUNT_OF(methods), NULL);
    fixture_serve(demo, NULL);

    CHECK_OK(check_health(memory, demo, &renamed, "known"));
    CHECK_INT(health->status, HEALTH(NOT_SERVING));
    CHECK_FAILS(check_health(memory, demo, &renamed, "other"), VIEW_NOT_FOUND, "no other");
    CHECK_FAILS(check_health(memory, demo, &renamed, "\xff"), INVALID_ARGUMENT, "not UTF-8");

    SCOPED(buffer_release) buffer echoed = {0};
    slice message = slice_of_text("\n\1x");
    CHECK_OK(
        rpc_call_stream(demo->channel, &PATIENT_CALL, "/test.Typed/Watch", message, keep, &echoed));
    CHECK(slice_equal(buffer_slice(&echoed), message));
}

typedef Grpc__Reflection__V1__ServerReflectionResponse answer;
enum { BY_FILENAME = 3, BY_SYMBOL = 4, EXTENSIONS_OF = 6, LIST_SERVICES = 7 };
enum { GIVES_FILES = 4, GIVES_ERROR = 7 };

static answer *reflect(arena *memory, fixture *demo, const char *version, int asks,
                       const char *name) {
    Grpc__Reflection__V1__ServerReflectionRequest *question =
        PROTO_NEW(memory, Grpc__Reflection__V1__ServerReflectionRequest);
    question->message_request_case = asks;
    question->file_by_filename = name; /* The texts of a oneof share their place. */
    const char *path =
        arena_printf(memory, "/grpc.reflection.%s.ServerReflection/ServerReflectionInfo", version);
    slice bytes = {0};
    CHECK_OK(rpc_call(demo->channel, &PATIENT_CALL, path, proto_pack(memory, &question->base),
                      memory, &bytes));
    answer *out = NULL;
    CHECK_OK(PROTO_UNPACK(memory, Grpc__Reflection__V1__ServerReflectionResponse, PROTO_FROM_PEER,
                          bytes, &out));
    return out;
}

static const char *files_in(arena *memory, const answer *given) {
    CHECK_INT(given->message_response_case, GIVES_FILES);
    text_list names = {0};
    for (size_t i = 0; i < given->file_descriptor_response->n_file_descriptor_proto; i++) {
        Grpc__Outline__V1__File *file = NULL;
        slice bytes = slice_of_proto(given->file_descriptor_response->file_descriptor_proto[i]);
        CHECK_OK(PROTO_UNPACK(memory, Grpc__Outline__V1__File, PROTO_FROM_PEER, bytes, &file));
        ARENA_PUSH(memory, names.items, names.count, file->name);
    }
    return text_join(memory, names, " ");
}

TEST(reflection_lists_services_and_finds_files_with_their_imports) {
    fixture *demo = fixture_new(memory);
    const answer *listed = reflect(memory, demo, "v1alpha", LIST_SERVICES, "");
    CHECK_INT(listed->list_services_response->n_service, 4);
    CHECK_TEXT(listed->list_services_response->service[0]->name, "test.Demo");

    const char *health_file = "grpc/health/v1/health.proto";
    CHECK_TEXT(files_in(memory, reflect(memory, demo, "v1", BY_FILENAME, health_file)),
               health_file);
    CHECK_TEXT(
        files_in(memory, reflect(memory, demo, "v1", BY_SYMBOL, "grpc.health.v1.Health.Check")),
        health_file);
    CHECK_TEXT(files_in(memory, reflect(memory, demo, "v1", BY_SYMBOL,
                                        "grpc.reflection.v1alpha.ServerReflection")),
               "grpc/reflection/v1alpha/reflection.proto grpc/reflection/v1/reflection.proto");
}

TEST(reflection_says_what_it_does_not_know) {
    fixture *demo = fixture_new(memory);
    const char *unknown[] = {"", "grpc.health.v1", "grpc.health.v1.", "grpc.health.v1.Healthy"};
    const int kinds[] = {BY_FILENAME, BY_SYMBOL, EXTENSIONS_OF};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        for (size_t j = 0; j < COUNT_OF(kinds); j++) {
            const answer *given = reflect(memory, demo, "v1", kinds[j], unknown[i]);
            CHECK_INT(given->message_response_case, GIVES_ERROR);
            CHECK_INT(given->error_response->error_code, CODE_NOT_FOUND);
        }
    }
}
