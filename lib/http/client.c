/* One thread drives libcurl's multi handle, which owns the connections. A caller prepares a
 * transfer on its own stack, queues it, and waits until that thread has let go of it. */
#include "lib/http/client.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    CONNECT_TIMEOUT_MS = 3000,
    SILENCE_SECONDS_MAX = 30,
    IDLE_SECONDS_MAX = 15,      /* Less than S3 allows, so that a kept connection is seldom dead. */
    IDLE_CONNECTIONS_MAX = 256, /* libcurl counts the busy ones too. */
    POLL_MS = 60000,
};

typedef struct transfer {
    LIST_ENTRY(transfer) link;
    CURL *handle;
    /* Guarded by the client's mutex. */
    bool started;
    bool abandoned;
    bool finished;
    pthread_cond_t changed;
    /* The driving thread's until `finished`. */
    CURLcode result;
    int sends;
    buffer body;
    size_t body_bytes_max;
    bool too_long;
    char error[CURL_ERROR_SIZE];
} transfer;

struct http_client {
    pthread_mutex_t mutex;
    CURLM *multi; /* NULL until the first request. */
    pthread_t thread;
    bool stopping;
    LIST_HEAD(, transfer) transfers;
};

static void finish(http_client *client, transfer *job, CURLcode result) {
    curl_multi_remove_handle(client->multi, job->handle);
    LIST_REMOVE(job, link);
    job->result = result;
    job->finished = true;
    pthread_cond_signal(&job->changed);
}

/* Hands back what is done and takes on what is waiting. False once the client is stopping. */
static bool exchange_transfers(http_client *client) {
    LOCK_SCOPE(&client->mutex);
    int left = 0;
    for (CURLMsg *done; (done = curl_multi_info_read(client->multi, &left)) != NULL;) {
        char *job = NULL;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &job);
        finish(client, (transfer *)job, done->data.result);
    }
    for (transfer *job = LIST_FIRST(&client->transfers), *next; job != NULL; job = next) {
        next = LIST_NEXT(job, link);
        if (job->abandoned) {
            finish(client, job, CURLE_ABORTED_BY_CALLBACK);
        } else if (!job->started) {
            job->started = true;
            ASSERT(curl_multi_add_handle(client->multi, job->handle) == CURLM_OK);
        }
    }
    return !client->stopping;
}

static void *drive(void *argument) {
    http_client *client = argument;
    while (exchange_transfers(client)) {
        int running = 0;
        curl_multi_poll(client->multi, NULL, 0, POLL_MS, NULL);
        curl_multi_perform(client->multi, &running);
    }
    return NULL;
}

static void start_once(http_client *client) {
    LOCK_SCOPE(&client->mutex);
    if (client->multi == NULL) {
        ASSERT(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
        client->multi = curl_multi_init();
        ASSERT(client->multi != NULL);
        curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS_MAX);
        client->thread = thread_start("http-client", drive, client);
    }
}

http_client *http_client_new(void) {
    return memory_new(sizeof(http_client));
}

void http_client_free(http_client *client) {
    if (client->multi != NULL) {
        {
            LOCK_SCOPE(&client->mutex);
            client->stopping = true;
        }
        curl_multi_wakeup(client->multi);
        pthread_join(client->thread, NULL);
        curl_multi_cleanup(client->multi);
        curl_global_cleanup();
    }
    free(client);
}

static size_t on_body(char *bytes, UNUSED size_t unit, size_t size, void *argument) {
    transfer *job = argument;
    job->too_long = job->body_bytes_max != 0 && size > job->body_bytes_max - job->body.size;
    if (job->too_long) {
        return 0;
    }
    buffer_append(&job->body, (slice){(const uint8_t *)bytes, size});
    return size;
}

/* libcurl calls this once it has a connection, before each copy of the request. */
static int on_send(void *argument, UNUSED char *peer, UNUSED char *local, UNUSED int peer_port,
                   UNUSED int local_port) {
    ((transfer *)argument)->sends++;
    return CURL_PREREQFUNC_OK;
}

static status header_lines(arena *memory, properties headers, struct curl_slist **out) {
    /* Without this line, libcurl spends a round trip on asking whether to send a large body. */
    struct curl_slist *first = ARENA_NEW(memory, struct curl_slist);
    first->data = arena_text(memory, "Expect:");
    for (size_t i = 0; i < headers.count; i++) {
        struct curl_slist *line = ARENA_NEW(memory, struct curl_slist);
        line->data = arena_printf(memory, "%s: %s", headers.items[i].key, headers.items[i].value);
        REQUIRE(!text_has_control(line->data), INVALID_ARGUMENT,
                "the header `%s` holds a control character", headers.items[i].key);
        line->next = first;
        first = line;
    }
    *out = first;
    return OK;
}

static void describe(transfer *job, const http_fetch *request, struct curl_slist *headers) {
    CURL *handle = job->handle;
    curl_easy_setopt(handle, CURLOPT_URL, request->url);
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(handle, CURLOPT_NOBODY, (long)text_equal(request->method, "HEAD"));
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "growler");
    if (text_equal(request->method, "PUT") || text_equal(request->method, "POST")) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS,
                         request->body.size == 0 ? "" : (const char *)request->body.data);
    }
    if (request->bypasses_proxy) {
        curl_easy_setopt(handle, CURLOPT_PROXY, "");
    }
    /* OpenSSL's variable for a private authority, which libcurl does not read by itself. */
    const char *authorities = getenv("SSL_CERT_FILE");
    if (!text_is_empty(authorities)) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, authorities);
    }
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    /* An abandoned name look-up must not hold up the thread that drives every transfer. */
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_SECONDS_MAX);
    curl_easy_setopt(handle, CURLOPT_MAXAGE_CONN, (long)IDLE_SECONDS_MAX);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, job);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, job->error);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, job);
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, on_send);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, job);
}

static void run(http_client *client, const call *caller, transfer *job) {
    LOCK_SCOPE(&client->mutex);
    LIST_INSERT_HEAD(&client->transfers, job, link);
    curl_multi_wakeup(client->multi);
    while (!job->finished && !call_is_over(caller)) {
        call_wait(caller, &job->changed, &client->mutex);
    }
    if (!job->finished) {
        job->abandoned = true;
        curl_multi_wakeup(client->multi);
    }
    while (!job->finished) {
        pthread_cond_wait(&job->changed, &client->mutex);
    }
}

static properties answer_headers(arena *memory, CURL *handle) {
    property *pairs = NULL;
    size_t count = 0;
    for (struct curl_header *header = NULL;
         (header = curl_easy_nextheader(handle, CURLH_HEADER, -1, header)) != NULL;) {
        char *name = arena_text(memory, header->name);
        for (char *at = name; *at != '\0'; at++) {
            *at = (char)tolower((uint8_t)*at);
        }
        ARENA_PUSH(memory, pairs, count, (property){name, arena_text(memory, header->value)});
    }
    return properties_from(memory, pairs, count);
}

DEFINE_SCOPED(CURL, curl_easy_cleanup)

status http_client_fetch(http_client *client, const call *caller, arena *memory,
                         const http_fetch *request, http_answer *out) {
    *out = (http_answer){0};
    TRY(call_check(caller));
    struct curl_slist *headers = NULL;
    TRY(header_lines(memory, request->headers, &headers));
    start_once(client);

    transfer job = {.body_bytes_max = request->answer_bytes_max};
    SCOPED(curl_easy_cleanup) CURL *handle = curl_easy_init();
    ASSERT(handle != NULL);
    job.handle = handle;
    describe(&job, request, headers);
    run(client, caller, &job);

    out->sends = job.sends;
    slice body = arena_adopt(memory, &job.body);
    if (job.result == CURLE_ABORTED_BY_CALLBACK) {
        TRY(call_check(caller));
    }
    REQUIRE(!job.too_long, LIMIT_EXCEEDED, "the answer is larger than the limit of %zu bytes",
            request->answer_bytes_max);
    REQUIRE(job.result == CURLE_OK, SERVICE_UNAVAILABLE, "%s",
            job.error[0] != '\0' ? job.error : curl_easy_strerror(job.result));
    long code = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &code);
    *out = (http_answer){job.sends, (int)code, answer_headers(memory, handle), body};
    return OK;
}
