#include "lib/http/server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/unit/harness.h"
#include "tests/unit/service/gate.h"

#define HEADERS " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
#define GET(target) "GET " target HEADERS "\r\n"

typedef struct {
    arena *memory;
    pool *workers;
    http_server *server;
    int port;
    atomic_bool unready;
    gate held;
} fixture;

static const char *or_none(const char *text) {
    return text == NULL ? "none" : text;
}

static void handle(void *context, const http_server_request *request, http_server_reply *reply) {
    fixture *self = context;
    if (text_equal(request->path, "/hold")) {
        SCOPED(status_release) status passed = gate_pass(&self->held, request->call);
        reply->body = slice_of_text(failed(passed) ? reason_name(passed.reason) : "released");
        return;
    }
    reply->code = 201;
    reply->content_type = "text/x-demo";
    http_server_add_header(request, reply, "ETag", "\"7\"");
    http_server_add_header(request, reply, "X-Query", properties_get(request->query, "echo"));
    reply->body =
        slice_of_text(arena_printf(request->memory, "%s %s q=%s h=%s %zu %.9s", request->method,
                                   request->path, or_none(properties_get(request->query, "q")),
                                   or_none(http_server_header(request, "x-demo")),
                                   request->body.size, (const char *)request->body.data));
}

static void render_refusal(UNUSED void *context, const http_server_request *request, status why,
                           http_server_reply *reply) {
    reply->body = slice_of_text(arena_printf(request->memory, "<%s>", why.message));
}

static status check_ready(void *context) {
    fixture *self = context;
    REQUIRE(!atomic_load(&self->unready), STORAGE_UNAVAILABLE, "the bucket is away");
    return OK;
}

static void stop(fixture *self, int64_t grace_ms) {
    http_server_stop(TAKE(self->server), call_deadline_in(grace_ms));
}

static void tear_down(void *argument) {
    fixture *self = argument;
    if (self->server != NULL) {
        stop(self, 0);
    }
    pool_free(self->workers);
}

static fixture *serve(arena *memory, int port, pool_limits limits) {
    fixture *self = ARENA_NEW(memory, fixture);
    self->memory = memory;
    self->workers = pool_new(limits);
    CHECK_OK(http_server_bind(port, &self->server));
    self->port = http_server_port(self->server);
    http_server_options options = {
        self->workers, {handle, render_refusal, self}, {check_ready, self}};
    CHECK_OK(http_server_serve(self->server, options));
    return arena_defer(memory, tear_down, self);
}

static void send_all(int connection, slice bytes) {
    CHECK_INT(send(connection, bytes.data, bytes.size, MSG_NOSIGNAL), bytes.size);
}

static int begin(const fixture *self, const char *request) {
    struct sockaddr_in address = {
        AF_INET, htons((uint16_t)self->port), {htonl(INADDR_LOOPBACK)}, {0}};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_INT(connect(connection, (struct sockaddr *)&address, sizeof address), 0);
    send_all(connection, slice_of_text(request));
    return connection;
}

/* Reads until the server closes the connection. */
static const char *check_reply(const fixture *self, int connection, int code, const char *part) {
    buffer bytes = {0};
    for (ssize_t count; (count = read(connection, buffer_reserve(&bytes, KIB), KIB)) > 0;) {
        bytes.size += (size_t)count;
    }
    close(connection);
    const char *reply = (const char *)arena_adopt(self->memory, &bytes).data;
    if (!text_starts_with(reply, arena_printf(self->memory, "HTTP/1.1 %d ", code)) ||
        strstr(reply, part) == NULL) {
        harness_fail(__FILE__, __LINE__, "got `%s`, not %d with `%s`", reply, code, part);
    }
    harness_pass();
    return reply;
}

static const char *check_request(const fixture *self, const char *request, int code,
                                 const char *part) {
    return check_reply(self, begin(self, request), code, part);
}

static int hold(fixture *self) {
    int connection = begin(self, GET("/hold"));
    CHECK_OK(gate_await(&self->held, 1));
    return connection;
}

TEST(a_handler_gets_the_raw_path_and_the_decoded_query) {
    fixture *demo = serve(memory, 0, POOL_LIMITS_DEFAULT);
    const char *reply = check_request(
        demo, "POST /a%2Fb%00?q=x%1F+y" HEADERS "X-Demo: yes\r\nContent-Length: 2\r\n\r\nhi", 201,
        "\r\n\r\nPOST /a%2Fb%00 q=x\x1f y h=yes 2 hi");
    CHECK(strstr(reply, "ETag: \"7\"\r\n") && strstr(reply, "Content-Type: text/x-demo\r\n"));
    CHECK(text_ends_with(check_request(demo, "HEAD /" HEADERS "\r\n", 201, ""), "\r\n\r\n"));
    check_request(demo, GET("/?q=%zz"), 400, "<`%zz` is not a percent-escape");
}

TEST(a_connection_carries_many_requests) {
    fixture *demo = serve(memory, 0, POOL_LIMITS_DEFAULT);
    const char *both = "GET /1 HTTP/1.1\r\nHost: localhost\r\n\r\n" GET("/2");
    CHECK(strstr(check_request(demo, both, 201, "GET /1"), "GET /2") != NULL);
}

TEST(a_header_value_cannot_start_another_header) {
    fixture *demo = serve(memory, 0, POOL_LIMITS_DEFAULT);
    CHECK(strstr(check_request(demo, GET("/?echo=a%0D%0AX-Extra:1"), 201, ""), "X-Extra") == NULL);
}

static int send_chunked(const fixture *demo, size_t size) {
    int connection = begin(
        demo, arena_printf(demo->memory,
                           "PUT /" HEADERS "Transfer-Encoding: chunked\r\n\r\n%zx\r\n", size));
    send_all(connection, (slice){ARENA_ARRAY(demo->memory, uint8_t, size), size});
    send_all(connection, slice_of_text("\r\n0\r\n\r\n"));
    return connection;
}

TEST(a_body_is_limited) {
    fixture *demo = serve(memory, 0, POOL_LIMITS_DEFAULT);
    check_request(demo, "PUT /" HEADERS "Content-Length: 33554433\r\n\r\n", 413, "32 MiB>");
    check_reply(demo, send_chunked(demo, HTTP_SERVER_BODY_BYTES_MAX + 1), 413, "32 MiB>");
    check_reply(demo, send_chunked(demo, HTTP_SERVER_BODY_BYTES_MAX), 201, " 33554432 ");
}

TEST(web_pages_are_refused) {
    static const struct {
        const char *headers;
        int code;
    } cases[] = {
        {"Host: LOCALHOST:8090", 201},
        {"Host: 127.0.0.1", 201},
        {"Host: [::1]:1", 201},
        {"Host: localhost:1\r\nOrigin: http://localhost:1", 201},
        {"Host: example.test", 403},
        {"Host: localhost.example.test", 403},
        {"Host: 127.0.0.1:1.example.test", 403},
        {"Host: localhost:1\r\nOrigin: http://example.test", 403},
        {"Host: localhost:1\r\nOrigin: http://localhost:2", 403},
        {"Host: localhost\r\nOrigin: null", 403},
    };
    fixture *demo = serve(memory, 0, POOL_LIMITS_DEFAULT);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *request = arena_printf(
            memory, "GET / HTTP/1.1\r\n%s\r\nConnection: close\r\n\r\n", cases[i].headers);
        check_request(demo, request, cases[i].code, cases[i].code == 403 ? "is refused" : "GET /");
    }
}

TEST(a_busy_server_refuses_work_and_still_answers_probes) {
    fixture *demo = serve(memory, 0, (pool_limits){.threads_max = 1});
    int held = hold(demo);
    check_request(demo, GET("/"), 503, "Retry-After: 1\r\n");
    check_request(demo, GET("/readyz"), 200, "ready\n");
    atomic_store(&demo->unready, true);
    check_request(demo, GET("/readyz/"), 503, "\r\n\r\nthe bucket is away\n");
    check_request(demo, GET("/healthz?verbose"), 200, "ok\n");
    gate_open(&demo->held);
    check_reply(demo, held, 200, "released");
}

TEST(stalled_clients_hold_no_worker_and_do_not_delay_a_stop) {
    fixture *demo = serve(memory, 0, (pool_limits){.threads_max = 1});
    int in_headers = begin(demo, "GET / HTTP/1.1\r\nHo");
    int in_body = begin(demo, "PUT /" HEADERS "Content-Length: 9\r\n\r\nhalf");
    check_request(demo, GET("/"), 201, "GET /");
    stop(demo, 3600000);
    close(in_headers);
    close(in_body);
}

TEST(a_drain_lets_a_request_finish_and_takes_no_more) {
    fixture *demo = serve(memory, 0, POOL_LIMITS_DEFAULT);
    int held = hold(demo);
    http_server_drain(demo->server);
    check_request(demo, GET("/"), 503, "<the server is stopping>");
    check_request(demo, GET("/readyz"), 503, "stopping");
    gate_open(&demo->held);
    stop(demo, 20000);
    check_reply(demo, held, 200, "released");
}

TEST(a_stop_cancels_what_outlasts_its_grace) {
    fixture *demo = serve(memory, 0, POOL_LIMITS_DEFAULT);
    int held = hold(demo);
    stop(demo, 0);
    check_reply(demo, held, 200, "CANCELLED");
}

TEST(a_port_is_taken_until_the_stop_and_free_at_once_after_it) {
    fixture *demo = serve(memory, 0, POOL_LIMITS_DEFAULT);
    check_request(demo, GET("/"), 201, "GET /");
    CHECK_FAILS(http_server_bind(demo->port, &(http_server *){0}), MISCONFIGURED,
                arena_printf(memory, "127.0.0.1:%d: the port is already in use", demo->port));
    stop(demo, 0);
    check_request(serve(memory, demo->port, POOL_LIMITS_DEFAULT), GET("/"), 201, "GET /");
}
