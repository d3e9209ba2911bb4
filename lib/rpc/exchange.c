/* One call on the server: accepted and received on the poller, then handled on a worker. */
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/rpc/server_private.h"

enum {
    UNARY_DEADLINE_MS = 30000,
    /* A stream keeps its worker, so streams must leave most of the pool to other calls. */
    STREAMS_MAX = 256,
    /* A stream may last for ever, so its messages must be too small to claim any budget. */
    STREAM_REQUEST_BYTES_MAX = 4096,
    TRANSFER_MS_MAX = 60000,
    /* What a message is taken to grow by when it is decoded. */
    DECODED_PER_BYTE = 8,
};
#define NO_DEADLINE_MS (INT64_MAX / 2)

typedef struct exchange {
    rpc_request request; /* First, so that a handler's request leads back here. */
    call call;
    arena memory;
    rpc_server *server;
    const route *route;
    const trace *traced;
    int64_t began_us;
    pool_job job;
    share decoded, unsent;
    _Atomic int64_t transfer_deadline_ms; /* 0 unless a message is on its way. */
    /* One for whoever is to send the status, and one for each of `on_closed` and `on_finished`. */
    atomic_int references;
    bool admitted; /* Guarded by the server's mutex, as is the link. */
    LIST_ENTRY(exchange) link;

    grpc_call *handle;
    grpc_call_details details;
    grpc_metadata_array metadata;
    grpc_byte_buffer *received;
    grpc_byte_buffer *reply;
    grpc_slice status_text;
    grpc_metadata trailers[2];
    int was_cancelled;
    bool sent_headers;
    status broken; /* Why rpc_receive could not take a message. */
    completion on_accepted, on_received, on_closed, on_finished, on_step;

    pthread_mutex_t mutex; /* Guards what follows: the operation that a stream's handler awaits. */
    pthread_cond_t stepped;
    enum { STEP_PENDING, STEP_DONE, STEP_FAILED } step;
} exchange;

static void release(exchange *self) {
    if (atomic_fetch_sub(&self->references, 1) > 1) {
        return;
    }
    rpc_server *server = self->server;
    budget_release(&server->replies, &self->unsent);
    /* With the lock, so that no sweep is cancelling the call as it is freed. */
    pthread_mutex_lock(&server->mutex);
    self->transfer_deadline_ms = 0;
    pthread_mutex_unlock(&server->mutex);
    grpc_byte_buffer_destroy(self->received);
    grpc_byte_buffer_destroy(self->reply);
    grpc_slice_unref(self->status_text);
    for (size_t i = 0; i < COUNT_OF(self->trailers); i++) {
        grpc_slice_unref(self->trailers[i].value);
    }
    grpc_call_details_destroy(&self->details);
    grpc_metadata_array_destroy(&self->metadata);
    if (self->handle != NULL) {
        grpc_call_unref(self->handle);
    }
    LOCK_SCOPE(&server->mutex);
    LIST_REMOVE(self, link);
    if (self->admitted) {
        server->admitted--;
        server->last_reply_ms = clock_steady_ms();
    }
    free(self);
    pthread_cond_signal(&server->changed);
}

static grpc_op status_operation(exchange *self, status result) {
    grpc_op operation = {.op = GRPC_OP_SEND_STATUS_FROM_SERVER};
    if (failed(result)) {
        self->status_text = core_slice(slice_of_text(result.message));
        self->trailers[0].key = grpc_slice_from_static_string(REASON_KEY);
        self->trailers[0].value = grpc_slice_from_static_string(reason_name(result.reason));
        self->trailers[1].key = grpc_slice_from_static_string("grpc-status-details-bin");
        self->trailers[1].value = core_slice(status_details(&self->memory, result));
        operation.data.send_status_from_server.status =
            (grpc_status_code)reason_code(result.reason);
        operation.data.send_status_from_server.status_details = &self->status_text;
        operation.data.send_status_from_server.trailing_metadata = self->trailers;
        operation.data.send_status_from_server.trailing_metadata_count = COUNT_OF(self->trailers);
    }
    return operation;
}

static void cancel_slow_client(void *argument) {
    exchange *self = argument;
    grpc_call_cancel_with_status(self->handle, GRPC_STATUS_RESOURCE_EXHAUSTED,
                                 "the client is too slow to send or to read", NULL);
}

static void await_reader(exchange *self, grpc_byte_buffer *message) {
    size_t size = message == NULL ? 0 : grpc_byte_buffer_length(message);
    if (size > SMALL_BYTES_MAX) {
        budget_overdraw(&self->server->replies, &self->unsent, size);
        budget_set_waiting(&self->server->replies, &self->unsent, true);
    }
    self->transfer_deadline_ms = call_deadline_in(TRANSFER_MS_MAX);
}

/* Fills in up to two operations: the headers unless they have gone, and the message if any. */
static size_t sending_operations(exchange *self, grpc_byte_buffer *message, grpc_op *out) {
    await_reader(self, message);
    size_t count = 0;
    if (!self->sent_headers) {
        self->sent_headers = true;
        out[count++] = (grpc_op){.op = GRPC_OP_SEND_INITIAL_METADATA};
    }
    if (message != NULL) {
        out[count++] = (grpc_op){GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = message};
    }
    return count;
}

/* Sends the reply, if there is one, with the status. Consumes the status and the caller's
 * reference. */
static void finish(exchange *self, status result) {
    measure_call(self->route, result.reason, self->began_us);
    grpc_op operations[3];
    size_t count = sending_operations(self, self->reply, operations);
    operations[count++] = status_operation(self, result);
    atomic_fetch_add(&self->references, 1);
    core_start_batch(self->handle, operations, count, &self->on_finished);
    status_release(result);
    arena_release(&self->memory);
    budget_release_decoded(&self->decoded);
    release(self);
}

static void note_finished(void *argument, UNUSED bool succeeded) {
    release(argument);
}

static void note_closed(void *argument, bool succeeded) {
    exchange *self = argument;
    if (!succeeded || self->was_cancelled) {
        atomic_store(&self->call.cancelled, true);
    }
    release(self);
}

static void note_step(void *argument, bool succeeded) {
    exchange *self = argument;
    LOCK_SCOPE(&self->mutex);
    self->step = succeeded ? STEP_DONE : STEP_FAILED;
    pthread_cond_signal(&self->stepped);
}

static bool await_step(exchange *self, bool while_call_lasts) {
    LOCK_SCOPE(&self->mutex);
    while (self->step == STEP_PENDING && !(while_call_lasts && call_is_over(&self->call))) {
        if (while_call_lasts) {
            call_wait(&self->call, &self->stepped, &self->mutex);
        } else {
            pthread_cond_wait(&self->stepped, &self->mutex);
        }
    }
    return self->step != STEP_PENDING;
}

/* Runs a batch for a stream's handler. A batch that fails cancels the call. */
static void run_step(exchange *self, const grpc_op *operations, size_t count) {
    self->step = STEP_PENDING;
    core_start_batch(self->handle, operations, count, &self->on_step);
    if (!await_step(self, true)) {
        if (atomic_load(&self->server->draining)) {
            grpc_call_cancel_with_status(self->handle, GRPC_STATUS_UNAVAILABLE, STOPPING_MESSAGE,
                                         NULL);
        }
        /* Otherwise the client has gone or its deadline has passed, and gRPC ends the batch. */
        await_step(self, false);
    }
    if (self->step == STEP_FAILED) {
        atomic_store(&self->call.cancelled, true);
    }
}

status rpc_send(rpc_request *request, slice message) {
    exchange *self = (exchange *)request;
    ASSERT(self->route->method.stream != NULL);
    TRY(call_check(&self->call));
    grpc_byte_buffer *copy = core_message(message);
    grpc_op operations[2];
    run_step(self, operations, sending_operations(self, copy, operations));
    self->transfer_deadline_ms = 0;
    budget_release(&self->server->replies, &self->unsent);
    grpc_byte_buffer_destroy(copy);
    return call_check(&self->call);
}

static grpc_op receiving_operation(exchange *self) {
    return (grpc_op){GRPC_OP_RECV_MESSAGE, .data.recv_message.recv_message = &self->received};
}

static status take_request(exchange *self, arena *memory, slice *out) {
    bool is_compressed = self->received->data.raw.compression != GRPC_COMPRESS_NONE;
    size_t size = grpc_byte_buffer_length(self->received);
    size_t limit =
        self->route->method.stream != NULL ? STREAM_REQUEST_BYTES_MAX : RPC_REQUEST_BYTES_MAX;
    REQUIRE(size <= limit, LIMIT_EXCEEDED, "the request is larger than the limit of %zu bytes",
            limit);
    TRY(budget_claim_decoded(&self->decoded, size > SMALL_BYTES_MAX ? size : 0));
    *out = core_take_message(memory, &self->received);
    if (is_compressed) {
        TRY(inflate_request(memory, *out, limit, &self->decoded, out));
    }
    return budget_claim_decoded(&self->decoded,
                                out->size > SMALL_BYTES_MAX ? out->size * DECODED_PER_BYTE : 0);
}

bool rpc_receive(rpc_request *request, arena *memory, slice *out) {
    exchange *self = (exchange *)request;
    ASSERT(self->route->method.flags & RPC_BIDIRECTIONAL);
    if (call_is_over(&self->call) || failed(self->broken)) {
        return false;
    }
    run_step(self, (grpc_op[]){receiving_operation(self)}, 1);
    if (self->received == NULL) {
        return false;
    }
    self->broken = take_request(self, memory, out);
    return !failed(self->broken);
}

static status run_unary(exchange *self) {
    slice reply = {0};
    TRY(self->route->method.unary(self->route->context, &self->request, &reply));
    self->reply = core_message(reply);
    return OK;
}

/* Health and reflection need no identity, so their streams are counted apart. */
static bool is_open_to_all(const exchange *self) {
    return text_starts_with(self->route->method.path, "/grpc.");
}

static status run_stream(exchange *self) {
    atomic_size_t *streams =
        is_open_to_all(self) ? &self->server->open_streams : &self->server->streams;
    status result = atomic_fetch_add(streams, 1) < STREAMS_MAX
                        ? self->route->method.stream(self->route->context, &self->request)
                        : FAIL(OVERLOADED, "the server already has %d streams open", STREAMS_MAX);
    atomic_fetch_sub(streams, 1);
    /* A stream that was cut short must not look complete. */
    if (failed(self->broken)) {
        status_release(result);
        return self->broken;
    }
    return failed(result) ? result : call_check(&self->call);
}

static void count_handlers(rpc_server *server, int change) {
    LOCK_SCOPE(&server->mutex);
    server->handlers += change;
    pthread_cond_signal(&server->changed);
}

static void run_handler(void *argument) {
    exchange *self = argument;
    status result = call_check(&self->call);
    if (!failed(result) && self->received != NULL) {
        result = take_request(self, &self->memory, &self->request.bytes);
    }
    if (!failed(result)) {
        TRACE_SCOPE(self->traced);
        result = self->route->method.unary != NULL ? run_unary(self) : run_stream(self);
    }
    if (result.reason == REASON_CANCELLED && atomic_load(&self->server->draining)) {
        status_release(result);
        result = FAIL(SERVICE_UNAVAILABLE, STOPPING_MESSAGE);
    }
    count_handlers(self->server, -1);
    finish(self, result);
}

static void submit(exchange *self) {
    self->job = (pool_job){.run = run_handler, .argument = self};
    count_handlers(self->server, 1);
    status result = pool_submit(self->server->options.workers, &self->job);
    if (failed(result)) {
        count_handlers(self->server, -1);
        finish(self, result);
    }
}

static void note_received(void *argument, UNUSED bool succeeded) {
    exchange *self = argument;
    self->transfer_deadline_ms = 0;
    if (self->received == NULL) {
        finish(self, FAIL(INVALID_ARGUMENT, "the call has no request message"));
    } else {
        submit(self);
    }
}

static int64_t deadline_of(const exchange *self) {
    gpr_timespec deadline = gpr_convert_clock_type(self->details.deadline, GPR_CLOCK_MONOTONIC);
    if (gpr_time_cmp(deadline, gpr_inf_future(GPR_CLOCK_MONOTONIC)) == 0) {
        return self->route->method.unary != NULL ? call_deadline_in(UNARY_DEADLINE_MS)
                                                 : NO_DEADLINE_MS;
    }
    gpr_timespec left = gpr_time_sub(deadline, gpr_now(GPR_CLOCK_MONOTONIC));
    return call_deadline_in(left.tv_sec * GPR_MS_PER_SEC + left.tv_nsec / GPR_NS_PER_MS);
}

static status admit(exchange *self) {
    slice path = core_view(&self->details.method);
    self->route = server_find_route(self->server, path);
    REQUIRE(self->route != NULL, UNIMPLEMENTED, "this server has no method %.*s", (int)path.size,
            (const char *)path.data);
    const rpc_method *method = &self->route->method;
    self->request.path = method->path;
    self->request.from = caller_describe(&self->memory, self->handle, &self->metadata);
    self->request.from_service =
        caller_is_service(self->request.from, &self->metadata, self->server->options.service_token);
    self->traced = caller_trace(&self->memory, &self->metadata);
    if (!self->request.from_service && (method->flags & RPC_INTERNAL)) {
        TRACE_SCOPE(self->traced);
        return caller_refuse_internal(self->request.from, method->path);
    }
    self->call.deadline_ms = deadline_of(self);
    LOCK_SCOPE(&self->server->mutex);
    bool is_refused = method->flags & RPC_OUTLASTS_DRAIN ? self->server->cancelled_all
                                                         : atomic_load(&self->server->draining);
    REQUIRE(!is_refused, SERVICE_UNAVAILABLE, STOPPING_MESSAGE);
    self->admitted = true;
    self->server->admitted++;
    return OK;
}

static void note_accepted(void *argument, bool succeeded) {
    exchange *self = argument;
    if (!succeeded) {
        release(self);
        return;
    }
    self->began_us = clock_steady_us();
    exchange_accept(self->server);
    grpc_op closing = {GRPC_OP_RECV_CLOSE_ON_SERVER,
                       .data.recv_close_on_server.cancelled = &self->was_cancelled};
    atomic_fetch_add(&self->references, 1);
    core_start_batch(self->handle, &closing, 1, &self->on_closed);

    status admitted = admit(self);
    if (failed(admitted)) {
        finish(self, admitted);
    } else if (self->route->method.flags & RPC_BIDIRECTIONAL) {
        submit(self);
    } else {
        self->transfer_deadline_ms = call_deadline_in(TRANSFER_MS_MAX);
        core_start_batch(self->handle, (grpc_op[]){receiving_operation(self)}, 1,
                         &self->on_received);
    }
}

void exchange_accept(rpc_server *server) {
    exchange *self = memory_new(sizeof *self);
    self->request = (rpc_request){.memory = &self->memory, .call = &self->call};
    self->server = server;
    self->references = 1;
    self->unsent = (share){.evict = cancel_slow_client, .argument = self};
    self->on_accepted = (completion){note_accepted, self};
    self->on_received = (completion){note_received, self};
    self->on_closed = (completion){note_closed, self};
    self->on_finished = (completion){note_finished, self};
    self->on_step = (completion){note_step, self};
    grpc_call_details_init(&self->details);
    grpc_metadata_array_init(&self->metadata);
    pthread_mutex_lock(&server->mutex);
    LIST_INSERT_HEAD(&server->exchanges, self, link);
    pthread_mutex_unlock(&server->mutex);
    TAG_SENT(&self->on_accepted);
    ASSERT(grpc_server_request_call(server->handle, &self->handle, &self->details, &self->metadata,
                                    server->queue, server->queue,
                                    &self->on_accepted) == GRPC_CALL_OK);
}

void exchange_cancel(rpc_server *server, bool streams_only) {
    LOCK_SCOPE(&server->mutex);
    server->cancelled_all = server->cancelled_all || !streams_only;
    for (exchange *each = LIST_FIRST(&server->exchanges); each != NULL;
         each = LIST_NEXT(each, link)) {
        if (each->admitted &&
            (!streams_only || (each->route->method.stream != NULL &&
                               !(each->route->method.flags & RPC_OUTLASTS_DRAIN)))) {
            atomic_store(&each->call.cancelled, true);
        }
    }
}

void exchange_cancel_stalled(rpc_server *server) {
    int64_t now_ms = clock_steady_ms();
    LOCK_SCOPE(&server->mutex);
    for (exchange *each = LIST_FIRST(&server->exchanges); each != NULL;
         each = LIST_NEXT(each, link)) {
        int64_t deadline_ms = each->transfer_deadline_ms;
        if (deadline_ms != 0 && deadline_ms <= now_ms) {
            cancel_slow_client(each);
        }
    }
}
