#include "lib/rpc/client.h"

#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/sync.h"
#include "lib/base/trace.h"
#include "lib/rpc/core.h"

enum {
    BACKOFF_FIRST_MS = 100, /* The least that gRPC accepts. */
    BACKOFF_MAX_MS = 200,
    RECONNECT_WAIT_MS = 25,
    CANCELLATION_CHECK_MS = 50,
    RESTART_MS_MAX = 4000, /* A stopping server keeps its connections for up to three seconds. */
    REPEAT_PAUSE_MS = 50,
    /* Longer than most commits, since hundreds of them wait at once and each check wakes a thread.
     */
    PEER_CANCELLATION_CHECK_MS = 300,
};

/* A shared block. gRPC fixes a channel's certificate, so a renewal makes another, and the calls
 * that are under way keep theirs. */
typedef struct {
    grpc_channel *handle;
    size_t tls_version;
} connection;

struct rpc_channel {
    pthread_mutex_t mutex; /* Guards `current`. */
    const connection *current;
    char *address;
    char *peer_name; /* NULL unless it leads to another replica. */
    grpc_metadata token;
    size_t token_count;
    bool warns_of_doubt;
    bool outlasts_restarts;
    _Atomic int64_t away_since_ms; /* By clock_steady_ms(), or 0 if the last call was answered. */
};

/* One call, with a queue of its own on which the calling thread waits. */
typedef struct {
    rpc_channel *channel;
    const connection *connection;
    const call *caller;
    grpc_completion_queue *queue;
    grpc_call *handle;
    grpc_metadata sent[3]; /* The token, and the trace's two. */
    size_t sent_count;
    grpc_byte_buffer *request;
    grpc_byte_buffer *reply;
    grpc_metadata_array headers;
    grpc_metadata_array trailers;
    grpc_status_code code;
    grpc_slice message;
} outgoing;

static void destroy_connection(void *block) {
    grpc_channel_destroy(((connection *)block)->handle);
}

static grpc_channel_credentials *credentials_of(const tls_credentials *tls) {
    if (tls == NULL) {
        return grpc_insecure_credentials_create();
    }
    grpc_ssl_pem_key_cert_pair own = core_key_pair(tls);
    return grpc_ssl_credentials_create((const char *)tls->authorities.data,
                                       own.private_key == NULL ? NULL : &own, NULL, NULL);
}

static const connection *connection_new(const rpc_channel *channel, const tls_credentials *tls) {
    grpc_arg arguments[] = {
        INTEGER_ARGUMENT(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
        INTEGER_ARGUMENT(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1),
        INTEGER_ARGUMENT(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, BACKOFF_FIRST_MS),
        INTEGER_ARGUMENT(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, BACKOFF_MAX_MS),
        INTEGER_ARGUMENT(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, -1),
        INTEGER_ARGUMENT(GRPC_ARG_ENABLE_CHANNELZ, 0),
        {GRPC_ARG_STRING, (char *)GRPC_SSL_TARGET_NAME_OVERRIDE_ARG,
         .value.string = channel->peer_name},
    };
    size_t count = COUNT_OF(arguments) - (channel->peer_name == NULL);
    connection *made = shared_new(sizeof *made, destroy_connection);
    grpc_channel_credentials *credentials = credentials_of(tls);
    made->handle =
        grpc_channel_create(channel->address, credentials, &(grpc_channel_args){count, arguments});
    made->tls_version = tls == NULL ? 0 : tls->version;
    grpc_channel_credentials_release(credentials);
    return made;
}

/* A new reference. */
static const connection *connection_of(rpc_channel *channel) {
    LOCK_SCOPE(&channel->mutex);
    SCOPED(shared_release) const tls_credentials *tls = tls_current();
    if (tls != NULL && tls->version != channel->current->tls_version) {
        SHARED_REPLACE(channel->current, connection_new(channel, tls));
    }
    return shared_retain(channel->current);
}

static rpc_channel *channel_new(const char *address, const char *name, const char *service_token) {
    core_acquire();
    rpc_channel *channel = memory_new(sizeof *channel);
    SCOPED(shared_release) const tls_credentials *tls = tls_current();
    channel->address = memory_copy_text(address);
    channel->peer_name = name == NULL ? NULL : memory_copy_text(name);
    channel->current = connection_new(channel, tls);
    if (!text_is_empty(service_token)) {
        channel->token.key = grpc_slice_from_static_string(TOKEN_KEY);
        channel->token.value = core_slice(slice_of_text(service_token));
        channel->token_count = 1;
    }
    return channel;
}

rpc_channel *rpc_channel_new(const char *address, const char *service_token) {
    return channel_new(address, NULL, service_token);
}

rpc_channel *rpc_channel_new_to_peer(const char *address, const char *name,
                                     const char *service_token) {
    rpc_channel *channel = channel_new(address, name, service_token);
    rpc_channel_warn_of_doubt(channel);
    return channel;
}

void rpc_channel_authorize(rpc_channel *channel, const char *authorization) {
    ASSERT(channel->token_count == 0);
    channel->token.key = grpc_slice_from_static_string("authorization");
    channel->token.value = core_slice(slice_of_text(authorization));
    channel->token_count = 1;
}

void rpc_channel_warn_of_doubt(rpc_channel *channel) {
    channel->warns_of_doubt = true;
}

void rpc_channel_outlast_restarts(rpc_channel *channel) {
    channel->outlasts_restarts = true;
}

void rpc_channel_free(rpc_channel *channel) {
    shared_release(channel->current);
    grpc_slice_unref(channel->token.value);
    free(channel->address);
    free(channel->peer_name);
    free(channel);
    core_release();
}

static gpr_timespec time_in(int64_t duration_ms) {
    return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                        gpr_time_from_millis(duration_ms, GPR_TIMESPAN));
}

/* gRPC fails calls at once between attempts to connect, and makes progress on an attempt only while
 * some thread waits. This gives a peer that has come back the chance to take this very call. */
static void hasten_reconnect(outgoing *self) {
    grpc_channel *handle = self->connection->handle;
    if (grpc_channel_check_connectivity_state(handle, 0) == GRPC_CHANNEL_TRANSIENT_FAILURE) {
        grpc_channel_reset_connect_backoff(handle);
        grpc_channel_watch_connectivity_state(handle, GRPC_CHANNEL_TRANSIENT_FAILURE,
                                              time_in(RECONNECT_WAIT_MS), self->queue, self);
        grpc_completion_queue_pluck(self->queue, self, gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);
    }
}

static void add_header(outgoing *self, const char *key, const char *value) {
    if (value != NULL) {
        self->sent[self->sent_count++] = (grpc_metadata){.key = grpc_slice_from_static_string(key),
                                                         .value = core_slice(slice_of_text(value))};
    }
}

static void add_headers(outgoing *self) {
    if (self->channel->token_count > 0) {
        self->sent[self->sent_count++] = (grpc_metadata){
            .key = self->channel->token.key, .value = grpc_slice_ref(self->channel->token.value)};
    }
    const trace *traced = trace_current();
    if (traced != NULL) {
        add_header(self, TRACE_PARENT_HEADER, traced->parent);
        add_header(self, TRACE_STATE_HEADER, traced->state);
    }
}

static status outgoing_open(outgoing *self, const char *path, slice request) {
    TRY(call_check(self->caller));
    REQUIRE(self->channel->token_count == 0 ||
                grpc_header_nonbin_value_is_legal(self->channel->token.value),
            MISCONFIGURED, "the token must be printable ASCII");
    self->connection = connection_of(self->channel);
    self->queue = grpc_completion_queue_create_for_pluck(NULL);
    hasten_reconnect(self);
    grpc_slice method = core_slice(slice_of_text(path));
    self->handle = grpc_channel_create_call(
        self->connection->handle, NULL, GRPC_PROPAGATE_DEFAULTS, self->queue, method, NULL,
        time_in(self->caller->deadline_ms - clock_steady_ms()), NULL);
    grpc_slice_unref(method);
    add_headers(self);
    self->request = core_message(request);
    return OK;
}

static void outgoing_release_at(outgoing *self) {
    if (self->handle == NULL) {
        return;
    }
    for (size_t i = 0; i < self->sent_count; i++) {
        grpc_slice_unref(self->sent[i].value);
    }
    grpc_byte_buffer_destroy(self->request);
    grpc_byte_buffer_destroy(self->reply);
    grpc_metadata_array_destroy(&self->headers);
    grpc_metadata_array_destroy(&self->trailers);
    grpc_slice_unref(self->message);
    grpc_call_unref(self->handle);
    grpc_completion_queue_shutdown(self->queue);
    grpc_completion_queue_destroy(self->queue);
    shared_release(self->connection);
}

/* A call is these operations in order. A unary call runs them as one batch. */
enum { STEP_RECEIVE = 4, STEP_STATUS = 5, STEP_COUNT = 6 };

static void run_steps(outgoing *self, size_t first, size_t end) {
    const grpc_op steps[STEP_COUNT] = {
        {GRPC_OP_SEND_INITIAL_METADATA,
         .data.send_initial_metadata = {.count = self->sent_count, .metadata = self->sent}},
        {GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = self->request},
        {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        {GRPC_OP_RECV_INITIAL_METADATA,
         .data.recv_initial_metadata.recv_initial_metadata = &self->headers},
        [STEP_RECEIVE] = {GRPC_OP_RECV_MESSAGE, .data.recv_message.recv_message = &self->reply},
        [STEP_STATUS] = {GRPC_OP_RECV_STATUS_ON_CLIENT,
                         .data.recv_status_on_client = {&self->trailers, &self->code,
                                                        &self->message, NULL}},
    };
    int64_t check_ms =
        self->channel->peer_name != NULL ? PEER_CANCELLATION_CHECK_MS : CANCELLATION_CHECK_MS;
    core_start_batch(self->handle, steps + first, end - first, self);
    while (grpc_completion_queue_pluck(self->queue, self, time_in(check_ms), NULL).type ==
           GRPC_QUEUE_TIMEOUT) {
        if (atomic_load(&self->caller->cancelled)) {
            grpc_call_cancel(self->handle, NULL);
        }
    }
}

/* For a failure that gRPC itself made, or a reason that this release doesn't know. */
static reason reason_of_code(const outgoing *self, const char *message) {
    switch (self->code) {
    case GRPC_STATUS_CANCELLED:
        return atomic_load(&self->caller->cancelled) ? REASON_CANCELLED
                                                     : REASON_SERVICE_UNAVAILABLE;
    case GRPC_STATUS_DEADLINE_EXCEEDED:
        return REASON_DEADLINE_EXCEEDED;
    case GRPC_STATUS_UNAVAILABLE:
        return REASON_SERVICE_UNAVAILABLE;
    case GRPC_STATUS_RESOURCE_EXHAUSTED:
        /* Otherwise the peer cut the call off, for want of memory or of patience. */
        return strstr(message, "message larger than max") != NULL ? REASON_LIMIT_EXCEEDED
                                                                  : REASON_SERVICE_UNAVAILABLE;
    case GRPC_STATUS_UNIMPLEMENTED:
        return REASON_UNIMPLEMENTED;
    default:
        return REASON_INTERNAL;
    }
}

/* Only gRPC's words tell. Any that are not known here leave the call in doubt. */
static bool never_connected(const char *message) {
    return text_starts_with(message, "failed to connect to all addresses") ||
           text_starts_with(message, "DNS resolution failed");
}

static status outcome(const outgoing *self) {
    if (self->code == GRPC_STATUS_OK) {
        return OK;
    }
    SCOPED(arena_release) arena scratch = {0};
    const char *message = arena_text_from(&scratch, core_view(&self->message));
    reason why = reason_from_name(
        arena_text_from(&scratch, core_find_metadata(&self->trailers, REASON_KEY)));
    if (why != REASON_NONE) {
        return (status){why, status_message("%s", message)};
    }
    why = reason_of_code(self, message);
    const char *what = why == REASON_SERVICE_UNAVAILABLE ? "cannot reach" : "calling";
    if (self->channel->warns_of_doubt && why != REASON_LIMIT_EXCEEDED &&
        why != REASON_UNIMPLEMENTED && !never_connected(message)) {
        what = RPC_DOUBT "calling";
        why = self->channel->peer_name != NULL ? REASON_COMMIT_STATE_UNKNOWN : why;
    }
    return (status){why, status_message("%s %s: %s", what, self->channel->address, message)};
}

/* A server that stays gives SERVICE_UNAVAILABLE only for what a prompt repeat would not mend. */
static bool is_server_away(const outgoing *self) {
    if (core_find_metadata(&self->trailers, REASON_KEY).size > 0) {
        return slice_equal(core_view(&self->message), slice_of_text(STOPPING_MESSAGE));
    }
    return self->code == GRPC_STATUS_UNAVAILABLE || self->code == GRPC_STATUS_CANCELLED;
}

static bool is_worth_repeating(const outgoing *self) {
    rpc_channel *channel = self->channel;
    if (!channel->outlasts_restarts || atomic_load(&self->caller->cancelled)) {
        return false;
    }
    if (!is_server_away(self)) {
        atomic_store(&channel->away_since_ms, 0);
        return false;
    }
    int64_t now_ms = clock_steady_ms();
    int64_t since_ms = 0;
    if (atomic_compare_exchange_strong(&channel->away_since_ms, &since_ms, now_ms)) {
        since_ms = now_ms;
    }
    /* With time to spare, so that the caller learns the cause and not just that it is late. */
    return now_ms + 2 * (int64_t)REPEAT_PAUSE_MS <
           MIN(since_ms + RESTART_MS_MAX, self->caller->deadline_ms);
}

status rpc_call(rpc_channel *channel, const call *caller, const char *path, slice request,
                arena *memory, slice *reply) {
    for (;; clock_sleep_ms(REPEAT_PAUSE_MS)) {
        SCOPED(outgoing_release) outgoing self = {.channel = channel, .caller = caller};
        TRY(outgoing_open(&self, path, request));
        run_steps(&self, 0, STEP_COUNT);
        if (!is_worth_repeating(&self)) {
            TRY(outcome(&self));
            REQUIRE(self.reply != NULL, INTERNAL, "%s sent no reply to %s", channel->address, path);
            *reply = core_take_message(memory, &self.reply);
            return OK;
        }
    }
}

status rpc_call_stream(rpc_channel *channel, const call *caller, const char *path, slice request,
                       status (*receive)(void *context, slice reply), void *context) {
    SCOPED(outgoing_release) outgoing self = {.channel = channel, .caller = caller};
    TRY(outgoing_open(&self, path, request));
    run_steps(&self, 0, STEP_STATUS);
    while (self.reply != NULL) {
        /* To return early releases the call, which cancels it. */
        SCOPED(arena_release) arena scratch = {0};
        TRY(receive(context, core_take_message(&scratch, &self.reply)));
        TRY(call_check(caller));
        run_steps(&self, STEP_RECEIVE, STEP_STATUS);
    }
    run_steps(&self, STEP_STATUS, STEP_COUNT);
    return outcome(&self);
}
