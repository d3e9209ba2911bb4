/* lib/store for store.py: `driver VENDOR_ADDRESS SERVICE_TOKEN [CATALOG_PROPERTIES]`.
 * Each line of input is a JSON array of operations, which run at the same time, and is answered
 * with a line of their results. Bytes travel as hex. */
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/parallel.h"
#include "lib/json/json.h"
#include "lib/store/probe.h"
#include "lib/vending/vending.h"

#define CATALOG_UUID "00000000-0000-4000-8000-000000000001"

enum { TIMEOUT_MS = 50000 };

typedef struct {
    const store_access *access;
    arena *memory;
    const json_t *in;
    const char *url;
    json_t *out;
} operation;

static const char *text_of(const operation *job, const char *name) {
    const char *text = json_string_value(json_object_get(job->in, name));
    return text == NULL ? "" : text;
}

static uint64_t number_of(const operation *job, const char *name) {
    return (uint64_t)json_integer_value(json_object_get(job->in, name));
}

static object_version version_of(const operation *job) {
    object_version version = {0};
    (void)snprintf(version.text, sizeof version.text, "%s", text_of(job, "version"));
    return version;
}

static slice bytes_of(const operation *job) {
    const char *hex = text_of(job, "bytes");
    size_t size = strlen(hex) / 2;
    uint8_t *bytes = ARENA_ARRAY(job->memory, uint8_t, size + 1);
    ASSERT(sodium_hex2bin(bytes, size, hex, 2 * size, NULL, NULL, NULL) == 0);
    return (slice){bytes, size};
}

static status run_read(operation *job) {
    static const char *const outcomes[] = {"found", "unchanged", "missing"};
    read_request request = {number_of(job, "offset"), version_of(job), number_of(job, "limit")};
    read_result result;
    TRY(store_read(job->access, job->url, request, job->memory, &result));
    job->out = json_pack("{s:s, s:s, s:s}", "outcome", outcomes[result.outcome], "version",
                         result.version.text, "bytes", text_hex(job->memory, result.bytes));
    return OK;
}

static status run_write(operation *job) {
    static const char *const outcomes[] = {"unknown", "applied", "refused", "failed"};
    const char *kind = text_of(job, "do");
    write_request request = {text_equal(kind, "create")    ? WRITE_CREATE
                             : text_equal(kind, "replace") ? WRITE_REPLACE
                                                           : WRITE_APPEND,
                             version_of(job), number_of(job, "offset"), bytes_of(job),
                             json_is_true(json_object_get(job->in, "appendable"))};
    write_result result = store_write(job->access, job->url, request);
    job->out = json_pack("{s:s, s:s, s:s?, s:b}", "outcome", outcomes[result.outcome], "version",
                         result.version.text, "cause", result.cause.message, "needs_replace",
                         result.needs_replace);
    status_release(result.cause);
    return OK;
}

static status run_ensure(operation *job) {
    return store_ensure_file(job->access, job->url, bytes_of(job));
}

static status run_exists(operation *job) {
    bool exists = false;
    TRY(store_exists(job->access, job->url, &exists));
    job->out = json_pack("{s:b}", "exists", exists);
    return OK;
}

static status run_delete(operation *job) {
    return store_delete(job->access, job->url);
}

static status run_list(operation *job) {
    text_list names;
    TRY(store_list(job->access, job->url, number_of(job, "limit"), job->memory, &names));
    json_t *array = json_array();
    for (size_t i = 0; i < names.count; i++) {
        json_array_append_new(array, json_string(names.items[i]));
    }
    job->out = json_pack("{s:o}", "names", array);
    return OK;
}

static status run_probe(operation *job) {
    store_findings found;
    TRY(store_probe(job->access, job->url, job->memory, &found));
    job->out = json_pack("{s:b, s:I, s:I, s:s?}", "appends", found.traits.appends,
                         "append_count_max", (json_int_t)found.traits.append_count_max,
                         "write_interval_ms", (json_int_t)found.traits.write_interval_ms,
                         "why_no_appends", found.why_no_appends);
    return OK;
}

static const struct {
    const char *name;
    status (*run)(operation *job);
} verbs[] = {
    {"read", run_read},     {"create", run_write},  {"replace", run_write},
    {"append", run_write},  {"ensure", run_ensure}, {"exists", run_exists},
    {"delete", run_delete}, {"list", run_list},     {"probe", run_probe},
};

static status run_one(void *context, size_t index) {
    SCOPED(arena_release) arena scratch = {0};
    operation job = ((operation *)context)[index];
    job.memory = &scratch;
    job.url = text_of(&job, "url");
    size_t verb = 0;
    for (; !text_equal(verbs[verb].name, text_of(&job, "do")); verb++) {
        ASSERT(verb + 1 < COUNT_OF(verbs));
    }
    SCOPED(status_release) status result = verbs[verb].run(&job);
    ((operation *)context)[index].out =
        failed(result)
            ? json_pack("{s:s, s:s}", "reason", reason_name(result.reason), "error", result.message)
            : (job.out == NULL ? json_object() : job.out);
    return OK;
}

static status answer(store_access access, const char *line) {
    SCOPED(arena_release) arena scratch = {0};
    json_t *asked = NULL;
    TRY(json_parse_value(&scratch, slice_of_text(line), &asked));
    access.call = &CALL_WITHIN_MS(TIMEOUT_MS);
    size_t count = json_array_size(asked);
    operation *jobs = ARENA_ARRAY(&scratch, operation, count);
    for (size_t i = 0; i < count; i++) {
        jobs[i] = (operation){.access = &access, .in = json_array_get(asked, i)};
    }
    TRY(parallel_for(count, run_one, jobs));
    json_t *results = json_hold(&scratch, json_array());
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(results, jobs[i].out);
    }
    REQUIRE(puts(json_text_of(&scratch, results)) >= 0 && fflush(stdout) == 0, INTERNAL,
            "nobody reads the output");
    return OK;
}

static status join_catalog(arena *memory, const char *text, store_access *access) {
    json_t *given = NULL;
    properties clear;
    TRY(json_parse(memory, slice_of_text(arena_printf(memory, "{\"all\":%s}", text)), &given));
    TRY(json_required_properties(memory, given, "all", &clear));
    access->catalog_uuid = CATALOG_UUID;
    return vending_seal_properties(access->cloud, &CALL_WITHIN_MS(TIMEOUT_MS), memory, CATALOG_UUID,
                                   (properties){0}, clear, &access->catalog_properties);
}

int main(int argc, char **argv) {
    ASSERT(argc >= 3 && sodium_init() >= 0);
    SCOPED(arena_release) arena memory = {0};
    SCOPED(cloud_client_free) cloud_client *cloud = cloud_client_new(argv[1], argv[2]);
    store_access access = {.cloud = cloud};
    SCOPED(status_release) status result = argc > 3 ? join_catalog(&memory, argv[3], &access) : OK;
    char *line = NULL;
    for (size_t room = 0; !failed(result) && getline(&line, &room, stdin) > 0;) {
        result = answer(access, line);
    }
    free(line);
    if (failed(result)) {
        (void)fprintf(stderr, "driver: %s\n", result.message);
    }
    return failed(result) ? EXIT_FAILURE : EXIT_SUCCESS;
}
