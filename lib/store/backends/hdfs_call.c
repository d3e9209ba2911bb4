#include "lib/store/backends/hdfs_call.h"

#include "lib/cloud/endpoint.h"
#include "lib/cloud/hdfs/webhdfs.h"
#include "lib/vending/cloud.h"

enum { NAME_NODE_TIMEOUT_MS = 5000, NAME_NODES_MAX = 16, CLUSTER_SLOTS = 64 };
#define ANSWER_BYTES_MAX (16 * MIB)

/* Only a hint, so clusters may share a slot: a wrong one costs a request. */
static atomic_uint *last_active_node(const char *authority) {
    static atomic_uint slots[CLUSTER_SLOTS];
    unsigned hash = 0;
    for (const char *at = authority; *at != '\0'; at++) {
        hash = (hash * 31) + (uint8_t)*at;
    }
    return &slots[hash % CLUSTER_SLOTS];
}

static status address(const store_access *access, arena *memory, const hdfs_call *next,
                      unsigned node, signed_request *out) {
    storage_request request = {
        next->method,
        next->place,
        properties_merge(
            memory, next->query,
            PROPERTIES(memory, {WEBHDFS_NODE_PARAMETER, arena_printf(memory, "%u", node)})),
        /* Any value passes a cluster's filter against cross-site requests. */
        PROPERTIES(memory, {"content-type", "application/octet-stream"}, {"x-xsrf-header", "1"}),
        .payload_sha256 = "",
    };
    status asked = cloud_sign(access->cloud, access->call, memory, access->catalog_uuid,
                              access->catalog_properties, &request, out);
    if (asked.reason == REASON_MISCONFIGURED) {
        return status_as(REASON_STORAGE_REFUSED, asked);
    }
    bool may_pass = reason_code(asked.reason) == CODE_UNAVAILABLE;
    return may_pass ? status_as(REASON_STORAGE_UNAVAILABLE, asked) : asked;
}

static status fetch(const store_access *access, arena *memory, const http_fetch *request,
                    hdfs_call *next) {
    next->server = endpoint_server(memory, request->url);
    next->error = (cloud_error){0};
    status fetched = http_client_fetch(cloud_http(access->cloud, access->catalog_uuid),
                                       access->call, memory, request, &next->answer);
    if (fetched.reason == REASON_SERVICE_UNAVAILABLE) {
        return status_as(REASON_STORAGE_UNAVAILABLE,
                         status_wrap(fetched, "no answer from %s", next->server));
    }
    TRY(fetched);
    if (next->answer.code >= 400) {
        next->error = webhdfs_error(memory, &next->answer);
    }
    return OK;
}

static status go_to_data_node(const store_access *access, arena *memory, http_fetch request,
                              hdfs_call *next) {
    const char *url = properties_get(next->answer.headers, "location");
    REQUIRE(next->answer.code == 307 && url != NULL, STORAGE_UNAVAILABLE,
            "%s answered HTTP %d, and named no data node", next->server, next->answer.code);
    REQUIRE(text_starts_with(url, "https:") || text_starts_with(request.url, "http:"),
            STORAGE_REFUSED, "%s named a data node without TLS", next->server);
    request.url = url;
    request.body = next->body;
    request.answer_bytes_max = MAX(next->answer_bytes_max, ANSWER_BYTES_MAX);
    request.timeout_ms = 0;
    next->reached_data_node = true;
    return fetch(access, memory, &request, next);
}

status hdfs_send(const store_access *access, arena *memory, hdfs_call *next) {
    atomic_uint *hint = last_active_node(next->place.authority);
    unsigned start = *hint;
    const char *first = NULL;
    text_list faults = {0};
    for (unsigned node = start; node - start < NAME_NODES_MAX; node++) {
        signed_request ready = {0};
        TRY(address(access, memory, next, node, &ready));
        if (first != NULL && text_equal(endpoint_server(memory, ready.url), first)) {
            break;
        }
        http_fetch request = {next->method, ready.url, ready.headers,
                              .answer_bytes_max = ANSWER_BYTES_MAX,
                              .timeout_ms = NAME_NODE_TIMEOUT_MS};
        SCOPED(status_release) status result = fetch(access, memory, &request, next);
        first = first != NULL ? first : next->server;
        if (!failed(result) && next->error.code != NULL && webhdfs_is_standby(next->error)) {
            result = FAIL(STORAGE_UNAVAILABLE, "%s is a standby", next->server);
        }
        if (!failed(result)) {
            *hint = node;
            bool goes_on = next->moves_data && next->answer.code < 400;
            return goes_on ? go_to_data_node(access, memory, request, next) : OK;
        }
        if (result.reason != REASON_STORAGE_UNAVAILABLE) {
            return TAKE(result);
        }
        ARENA_PUSH(memory, faults.items, faults.count, arena_text(memory, result.message));
    }
    return FAIL(STORAGE_UNAVAILABLE, "no name node is active: %s", text_join(memory, faults, "; "));
}

bool hdfs_threw(const hdfs_call *done, const char *exception) {
    return done->error.code != NULL && text_equal(done->error.code, exception);
}

status hdfs_check(const hdfs_call *done) {
    int code = done->answer.code;
    if (code / 100 == 2) {
        return OK;
    }
    REQUIRE(code >= 400, STORAGE_UNAVAILABLE, "%s answered with an unexpected HTTP %d",
            done->server, code);
    REQUIRE(code != 401, STORAGE_REFUSED,
            "%s answered %s; if it uses Kerberos, set the catalog's `authentication.type`",
            done->server, done->error.summary);
    /* HDFS answers 403 for every IOException, also for those that pass. */
    bool may_pass = code >= 500 || hdfs_threw(done, "RetriableException") ||
                    hdfs_threw(done, "SafeModeException") || hdfs_threw(done, "IOException");
    REQUIRE(!may_pass, STORAGE_UNAVAILABLE, "%s answered %s", done->server, done->error.summary);
    return FAIL(STORAGE_REFUSED, "%s answered %s", done->server, done->error.summary);
}

status hdfs_result(arena *memory, const hdfs_call *done, const char *name, json_t **out) {
    TRY(hdfs_check(done));
    json_t *reply = NULL;
    status_release(json_parse(memory, done->answer.body, &reply));
    *out = json_member(reply, name);
    REQUIRE(json_is_object(*out), STORAGE_UNAVAILABLE,
            "%s answered without a `%s`: check that it speaks WebHDFS", done->server, name);
    return OK;
}
