#include "tests/unit/rpc/fixture.h"

#include "lib/base/clock.h"

static status echo(UNUSED void *context, rpc_request *request, slice *reply) {
    *reply = request->bytes;
    return OK;
}

static status refuse(UNUSED void *context, rpc_request *request, UNUSED slice *reply) {
    return FAIL(TABLE_NOT_FOUND, "%s", arena_text_from(request->memory, request->bytes));
}

static status tell_authorization(UNUSED void *context, rpc_request *request, slice *reply) {
    const char *shown = request->from.authorization;
    *reply = slice_of_text(shown == NULL ? "absent" : shown);
    return OK;
}

static status hours_left(UNUSED void *context, rpc_request *request, slice *reply) {
    int64_t minutes = (request->call->deadline_ms - clock_steady_ms()) / 60000;
    *reply = slice_of_text(arena_printf(request->memory, "%" PRId64, (minutes + 30) / 60));
    return OK;
}

static status end_with(fixture *self, status result) {
    self->ending = result.reason;
    status_release(gate_pass(&self->ended, &PATIENT_CALL));
    return result;
}

static status hold(void *context, rpc_request *request, slice *reply) {
    fixture *self = context;
    *reply = slice_of_text("released");
    return end_with(self, gate_pass(&self->held, request->call));
}

/* A message for each byte of the request. It fails at a `!`. */
static status spell(UNUSED void *context, rpc_request *request) {
    for (size_t i = 0; i < request->bytes.size; i++) {
        REQUIRE(request->bytes.data[i] != '!', POSITION_TOO_OLD, "stopped at %zu", i);
        TRY(rpc_send(request, slice_part(request->bytes, i, 1)));
    }
    return OK;
}

static status flood(void *context, rpc_request *request) {
    slice message = {ARENA_ARRAY(request->memory, uint8_t, MIB), MIB};
    status result = OK;
    while (!failed(result)) {
        result = rpc_send(request, message);
    }
    return end_with(context, result);
}

static const rpc_method methods[] = {
    {"/test.Demo/Echo", .unary = echo},
    {"/test.Demo/Internal", .unary = echo, .flags = RPC_INTERNAL},
    {"/test.Demo/Refuse", .unary = refuse},
    {"/test.Demo/Authorization", .unary = tell_authorization},
    {"/test.Demo/HoursLeft", .unary = hours_left},
    {"/test.Demo/Hold", .unary = hold},
    {"/test.Demo/Spell", .stream = spell},
    {"/test.Demo/Flood", .stream = flood},
};

static status check_ready(void *context) {
    fixture *self = context;
    REQUIRE(!atomic_load(&self->unready), STORAGE_UNAVAILABLE, "not yet");
    return OK;
}

void fixture_stop(fixture *self, int64_t grace_ms) {
    rpc_server_stop(TAKE(self->server), call_deadline_in(grace_ms));
}

static void tear_down(void *argument) {
    fixture *self = argument;
    if (self->server != NULL) {
        fixture_stop(self, 0);
    }
    pool_free(self->workers);
    rpc_channel_free(self->channel);
}

fixture *fixture_bind(arena *memory, int port, pool_limits limits) {
    fixture *self = ARENA_NEW(memory, fixture);
    CHECK_OK(rpc_server_bind(port, &self->server));
    rpc_server_add(self->server, methods, COUNT_OF(methods), self);
    self->ended.open = true;
    self->workers = pool_new(limits);
    self->address = arena_printf(memory, "127.0.0.1:%d", rpc_server_port(self->server));
    self->channel = rpc_channel_new(self->address, NULL);
    return arena_defer(memory, tear_down, self);
}

void fixture_serve(fixture *self, const char *token) {
    rpc_server_serve(self->server,
                     (rpc_server_options){self->workers, token, {check_ready, self}, NULL});
}

fixture *fixture_new(arena *memory) {
    fixture *self = fixture_bind(memory, 0, POOL_LIMITS_DEFAULT);
    fixture_serve(self, TOKEN);
    return self;
}

status demo_call(rpc_channel *channel, const call *caller, const char *method, const char *request,
                 arena *memory, const char **reply) {
    slice bytes = {0};
    TRY(rpc_call(channel, caller, arena_printf(memory, "/test.Demo/%s", method),
                 slice_of_text(request), memory, &bytes));
    *reply = arena_text_from(memory, bytes);
    return OK;
}
