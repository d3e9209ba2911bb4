#include "lib/rpc/server_private.h"
#include "tests/unit/rpc/fixture.h"

static const char *reply;

static status ask(arena *memory, rpc_channel *channel, const char *method, const char *request) {
    return demo_call(channel, &PATIENT_CALL, method, request, memory, &reply);
}

typedef struct {
    rpc_channel *channel;
    call call;
    pthread_t thread;
    status result;
} held_call;

static void *run_held_call(void *argument) {
    held_call *self = argument;
    SCOPED(arena_release) arena scratch = {0};
    self->result = demo_call(self->channel, &self->call, "Hold", "", &scratch, &(const char *){0});
    return NULL;
}

/* Returns once the handler is running. */
static held_call *hold(arena *memory, fixture *demo) {
    held_call *self = ARENA_NEW(memory, held_call);
    *self = (held_call){.channel = demo->channel, .call = PATIENT_CALL};
    self->thread = thread_start("held", run_held_call, self);
    CHECK_OK(gate_await(&demo->held, 1));
    return self;
}

static status outcome(held_call *self) {
    pthread_join(self->thread, NULL);
    return self->result;
}

TEST(a_call_carries_bytes_up_to_the_limit) {
    fixture *demo = fixture_new(memory);
    CHECK_OK(ask(memory, demo->channel, "Echo", ""));
    CHECK_TEXT(reply, "");
    char *large = ARENA_ARRAY(memory, char, RPC_REQUEST_BYTES_MAX + 2);
    memset(large, 'x', RPC_REQUEST_BYTES_MAX + 1);
    CHECK_FAILS(ask(memory, demo->channel, "Echo", large), LIMIT_EXCEEDED, "larger than");
    CHECK_OK(ask(memory, demo->channel, "Echo", large + 1));
    CHECK(text_equal(reply, large + 1));
}

TEST(a_failure_keeps_its_reason_and_message) {
    fixture *demo = fixture_new(memory);
    CHECK_FAILS(ask(memory, demo->channel, "Refuse", "100% ü\n"), TABLE_NOT_FOUND, "100% ü\n");
    CHECK_FAILS(ask(memory, demo->channel, "Nothing", ""), UNIMPLEMENTED, "/test.Demo/Nothing");
    buffer longest = {0};
    for (int i = 0; i < 2000; i++) {
        buffer_append_text(&longest, "表");
    }
    const char *text = (const char *)arena_adopt(memory, &longest).data;
    CHECK_FAILS(ask(memory, demo->channel, "Refuse", text), TABLE_NOT_FOUND, "表表");
}

static status ask_with_token(arena *memory, fixture *demo, const char *token, const char *method) {
    SCOPED(rpc_channel_free) rpc_channel *channel = rpc_channel_new(demo->address, token);
    return ask(memory, channel, method, "growler-service-token");
}

TEST(an_internal_method_needs_the_token) {
    fixture *demo = fixture_new(memory);
    CHECK_OK(ask_with_token(memory, demo, TOKEN, "Internal"));
    const char *wrong[] = {NULL, "the-toke", "the-tokeN", "the-tokens"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        CHECK_FAILS(ask_with_token(memory, demo, wrong[i], "Internal"), PERMISSION_DENIED, "token");
    }
    CHECK_FAILS(ask_with_token(memory, demo, "a\nb", "Echo"), MISCONFIGURED, "printable ASCII");
}

TEST(a_server_without_a_token_refuses_internal_methods) {
    fixture *demo = fixture_bind(memory, 0, POOL_LIMITS_DEFAULT);
    fixture_serve(demo, NULL);
    CHECK_FAILS(ask_with_token(memory, demo, NULL, "Internal"), PERMISSION_DENIED, "token");
    CHECK_FAILS(ask_with_token(memory, demo, TOKEN, "Internal"), PERMISSION_DENIED, "token");
}

TEST(a_handler_sees_the_authorization) {
    fixture *demo = fixture_new(memory);
    CHECK_OK(ask(memory, demo->channel, "Authorization", ""));
    CHECK_TEXT(reply, "absent");
    SCOPED(rpc_channel_free) rpc_channel *channel = rpc_channel_new(demo->address, NULL);
    rpc_channel_authorize(channel, "Bearer shown");
    CHECK_OK(ask(memory, channel, "Authorization", ""));
    CHECK_TEXT(reply, "Bearer shown");
}

TEST(the_deadline_reaches_the_handler_and_ends_the_call) {
    fixture *demo = fixture_new(memory);
    CHECK_OK(
        demo_call(demo->channel, &CALL_WITHIN_MS(5 * 3600000), "HoursLeft", "", memory, &reply));
    CHECK_TEXT(reply, "5");
    CHECK_FAILS(demo_call(demo->channel, &CALL_WITHIN_MS(50), "Hold", "", memory, &reply),
                DEADLINE_EXCEEDED, "");
}

TEST(cancellation_reaches_the_handler) {
    fixture *demo = fixture_new(memory);
    held_call *held = hold(memory, demo);
    atomic_store(&held->call.cancelled, true);
    CHECK_FAILS(outcome(held), CANCELLED, "");
    CHECK_OK(gate_await(&demo->ended, 1));
    CHECK_INT(demo->ending, REASON_CANCELLED);
}

TEST(a_busy_server_refuses_at_once) {
    fixture *demo = fixture_bind(memory, 0, (pool_limits){.threads_max = 1});
    fixture_serve(demo, NULL);
    held_call *held = hold(memory, demo);
    CHECK_FAILS(ask(memory, demo->channel, "Echo", ""), OVERLOADED, "overloaded");
    gate_open(&demo->held);
    CHECK_OK(outcome(held));
}

TEST(a_port_in_use_is_named) {
    fixture *demo = fixture_bind(memory, 0, POOL_LIMITS_DEFAULT);
    CHECK_FAILS(rpc_server_bind(rpc_server_port(demo->server), &(rpc_server *){0}), MISCONFIGURED,
                arena_printf(memory, "%s: the port is already in use", demo->address));
}

TEST(a_drain_lets_a_call_finish_and_takes_no_more) {
    fixture *demo = fixture_new(memory);
    held_call *held = hold(memory, demo);
    rpc_server_drain(demo->server);
    CHECK_FAILS(ask(memory, demo->channel, "Echo", ""), SERVICE_UNAVAILABLE, "stopping");
    gate_open(&demo->held);
    fixture_stop(demo, 20000);
    CHECK_OK(outcome(held));
}

TEST(a_stop_cancels_what_outlasts_its_grace) {
    fixture *demo = fixture_new(memory);
    held_call *held = hold(memory, demo);
    fixture_stop(demo, 0);
    CHECK_INT(demo->ending, REASON_CANCELLED);
    CHECK_FAILS(outcome(held), SERVICE_UNAVAILABLE, "the server is stopping");
}

TEST(a_stop_admits_nothing_once_it_has_cancelled_every_call) {
    fixture *demo = fixture_new(memory);
    rpc_server_drain(demo->server);
    exchange_cancel(demo->server, false);
    CHECK_FAILS(rpc_call(demo->channel, &PATIENT_CALL, "/grpc.health.v1.Health/Check", (slice){0},
                         memory, &(slice){0}),
                SERVICE_UNAVAILABLE, "stopping");
}

TEST(a_user_is_told_of_doubt_only_if_the_call_may_have_arrived) {
    fixture *demo = fixture_new(memory);
    rpc_channel_warn_of_doubt(demo->channel);
    held_call *held = hold(memory, demo);
    sockets_trim(rpc_server_port(demo->server), 0);
    CHECK_FAILS(outcome(held), SERVICE_UNAVAILABLE, "may have been applied");
    fixture_stop(demo, 0);
    SCOPED(rpc_channel_free) rpc_channel *channel = rpc_channel_new(demo->address, NULL);
    rpc_channel_warn_of_doubt(channel);
    CHECK_FAILS(ask(memory, channel, "Echo", ""), SERVICE_UNAVAILABLE, "cannot reach");
}

TEST(a_channel_names_a_dead_peer_and_finds_it_again) {
    fixture *demo = fixture_new(memory);
    int port = rpc_server_port(demo->server);
    CHECK_OK(ask(memory, demo->channel, "Echo", ""));
    fixture_stop(demo, 0);
    for (int i = 0; i < 3; i++) {
        CHECK_FAILS(ask(memory, demo->channel, "Echo", ""), SERVICE_UNAVAILABLE, demo->address);
    }
    fixture_serve(fixture_bind(memory, port, POOL_LIMITS_DEFAULT), NULL);
    call patience = PATIENT_CALL;
    status result = OK;
    do {
        status_release(result);
        result = demo_call(demo->channel, &patience, "Echo", "", memory, &reply);
    } while (result.reason == REASON_SERVICE_UNAVAILABLE);
    CHECK_OK(result);
}

TEST(a_call_that_outlasts_restarts_is_answered_by_the_next_server) {
    fixture *demo = fixture_new(memory);
    int port = rpc_server_port(demo->server);
    rpc_channel_outlast_restarts(demo->channel);
    held_call *held = hold(memory, demo);
    fixture_stop(demo, 0);
    fixture *next = fixture_bind(memory, port, POOL_LIMITS_DEFAULT);
    gate_open(&next->held);
    fixture_serve(next, NULL);
    CHECK_OK(outcome(held));
}

TEST(a_call_that_outlasts_restarts_names_a_server_that_stays_away) {
    fixture *demo = fixture_new(memory);
    rpc_channel_outlast_restarts(demo->channel);
    fixture_stop(demo, 0);
    CHECK_FAILS(ask(memory, demo->channel, "Echo", ""), SERVICE_UNAVAILABLE, demo->address);
}

static status collect(void *context, slice message) {
    buffer_append(context, message);
    buffer_append_byte(context, ',');
    return OK;
}

static status spell(arena *memory, fixture *demo, const char *word) {
    buffer letters = {0};
    status result = rpc_call_stream(demo->channel, &PATIENT_CALL, "/test.Demo/Spell",
                                    slice_of_text(word), collect, &letters);
    reply = (const char *)arena_adopt(memory, &letters).data;
    return result;
}

TEST(a_stream_gives_its_messages_and_then_its_status) {
    fixture *demo = fixture_new(memory);
    CHECK_OK(spell(memory, demo, "abc"));
    CHECK_TEXT(reply, "a,b,c,");
    CHECK_OK(spell(memory, demo, ""));
    CHECK_TEXT(reply, "");
    CHECK_FAILS(spell(memory, demo, "ab!c"), POSITION_TOO_OLD, "stopped at 2");
    CHECK_TEXT(reply, "a,b,");
}

static status walk_away(UNUSED void *context, UNUSED slice message) {
    return FAIL(INTERNAL, "enough");
}

TEST(a_stream_ends_when_its_client_goes) {
    fixture *demo = fixture_new(memory);
    CHECK_FAILS(rpc_call_stream(demo->channel, &PATIENT_CALL, "/test.Demo/Flood", (slice){0},
                                walk_away, NULL),
                INTERNAL, "enough");
    CHECK_OK(gate_await(&demo->ended, 1));
    CHECK_INT(demo->ending, REASON_CANCELLED);
}

/* Reads no more until the handler has returned, so that its sends block. */
static status drain_and_stall(void *context, UNUSED slice message) {
    fixture *demo = context;
    rpc_server_drain(demo->server);
    return gate_await(&demo->ended, 1);
}

TEST(a_drain_ends_a_stream_whose_client_has_stalled) {
    fixture *demo = fixture_new(memory);
    CHECK_FAILS(rpc_call_stream(demo->channel, &PATIENT_CALL, "/test.Demo/Flood", (slice){0},
                                drain_and_stall, demo),
                SERVICE_UNAVAILABLE, "");
    CHECK_INT(demo->ending, REASON_CANCELLED);
}
