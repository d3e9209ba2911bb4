#include "tests/simulation/storage.h"

#include <stdio.h>

#include "lib/base/tree.h"
#include "lib/format/framing.h"
#include "lib/store/backend.h"
#include "tests/simulation/machine.h"
#include "tests/simulation/tally.h"
#include "tests/simulation/truth.h"

enum { LATE_MS_MAX = 1500 };

/* A shared block. */
typedef struct {
    object_version version;
    size_t size;
    uint8_t bytes[];
} object;

static storage_weather weather;
static tree objects; /* By path. */
static uint64_t write_count;

slice storage_get(const char *path) {
    const object *found = tree_get(objects, slice_of_text(path));
    return found == NULL ? (slice){0} : (slice){found->bytes, found->size};
}

static object_version put(const char *path, slice kept, slice added) {
    SCOPED(shared_release) object *next = shared_new(sizeof *next + kept.size + added.size, NULL);
    next->size = kept.size + added.size;
    if (kept.size > 0) {
        memcpy(next->bytes, kept.data, kept.size);
    }
    memcpy(next->bytes + kept.size, added.data, added.size);
    (void)snprintf(next->version.text, sizeof next->version.text, "%" PRIx64,
                   weather.versions_are_hashes ? format_checksum((slice){next->bytes, next->size})
                                               : ++write_count);
    tree_put(&objects, slice_of_text(path), next);
    return next->version;
}

void storage_put(const char *url, slice bytes) {
    put(url + strlen("file://"), (slice){0}, bytes);
}

text_list storage_list(arena *memory, const char *folder_path) {
    slice prefix = slice_of_text(arena_printf(memory, "%s/", folder_path));
    text_list names = {0};
    for (tree_cursor at = tree_seek(objects, prefix);
         tree_next(&at) && slice_starts_with(at.key, prefix);) {
        ARENA_PUSH(memory, names.items, names.count,
                   arena_text_from(memory, slice_from(at.key, prefix.size)));
    }
    return names;
}

static void travel(void) {
    int factor = machine_chance(weather.fault_percent) ? 20 : 1;
    machine_sleep_ms(machine_pick(0, (int64_t)weather.latency_max_ms * factor));
}

static status send_request(void) {
    travel();
    if (!machine_chance(weather.fault_percent / 2)) {
        return OK;
    }
    if (machine_chance(50)) {
        return FAIL(STORAGE_UNAVAILABLE, "no connection");
    }
    TALLY(THROTTLED);
    return FAIL(STORAGE_THROTTLED, "slow down");
}

static status await_reply(const store_access *access) {
    travel();
    REQUIRE(!call_is_over(access->call), STORAGE_UNAVAILABLE, "timed out");
    return OK;
}

static status read_object(const store_access *access, location place, read_request request,
                          arena *memory, read_result *out) {
    TRY(send_request());
    const object *found = tree_get(objects, slice_of_text(place.path));
    if (found == NULL) {
        out->outcome = READ_MISSING;
        if (strstr(place.path, "/segments/") != NULL) {
            TALLY(SEGMENT_MISSED);
            machine_trace("misses %s", place.path);
        }
    } else if (text_equal(found->version.text, request.unless_version.text)) {
        out->outcome = READ_UNCHANGED;
    } else {
        slice bytes = slice_from(storage_get(place.path), MIN(request.offset, found->size));
        *out = (read_result){READ_FOUND, found->version, arena_copy(memory, bytes)};
    }
    return await_reply(access);
}

typedef struct {
    const char *path;
    write_request request;
    const process *writer;
} sent_write;

static bool condition_holds(const sent_write *sent) {
    const object *found = tree_get(objects, slice_of_text(sent->path));
    if (sent->request.kind == WRITE_CREATE) {
        return found == NULL;
    }
    return found != NULL && text_equal(found->version.text, sent->request.expected.text) &&
           (sent->request.kind == WRITE_REPLACE || found->size == sent->request.offset);
}

static write_result apply(const sent_write *sent) {
    if (!condition_holds(sent)) {
        return (write_result){.outcome = WRITE_REFUSED};
    }
    bool appends = sent->request.kind == WRITE_APPEND;
    EXPECT(!appends || weather.traits.appends, "the store has no appends");
    size_t old_size = storage_get(sent->path).size;
    object_version version =
        put(sent->path, appends ? storage_get(sent->path) : (slice){0}, sent->request.bytes);
    truth_see_write(sent->path, sent->writer, appends, old_size);
    return (write_result){.outcome = WRITE_APPLIED, .version = version};
}

static void *land_late(void *sent) {
    machine_sleep_ms(machine_pick(1, machine_chance(50) ? 50 : LATE_MS_MAX));
    if (apply(sent).outcome == WRITE_APPLIED) {
        TALLY(LANDED_LATE);
    }
    return NULL;
}

static void delay(sent_write sent) {
    static arena lasting;
    sent_write *copy = ARENA_NEW(&lasting, sent_write);
    *copy = sent;
    copy->path = arena_text(&lasting, sent.path);
    copy->request.bytes = arena_copy(&lasting, sent.request.bytes);
    machine_start(NULL, land_late, copy);
}

static void crash_in_mid_append(const sent_write *sent) {
    slice bytes = sent->request.bytes;
    put(sent->path, storage_get(sent->path),
        slice_part(bytes, 0, (size_t)machine_pick(1, (int64_t)bytes.size - 1)));
    TALLY(TORN);
    machine_trace("crashes in mid-append");
    machine_process()->has_crashed = true;
    machine_sleep_ms(0);
}

static write_result write_object(const store_access *access, location place,
                                 write_request request) {
    status unsent = send_request();
    if (failed(unsent)) {
        return (write_result){.outcome = WRITE_FAILED, .cause = unsent};
    }
    sent_write sent = {place.path, request, machine_process()};
    enum {
        NONE,
        REPLY_LOST,
        LATE,
        VANISHED,
        CONFLICT,
        TORN
    } fault = machine_chance(weather.fault_percent) ? machine_pick(REPLY_LOST, TORN) : NONE;
    write_result result = {.outcome = WRITE_REFUSED};
    if (fault == TORN && weather.traits.tears_tail && request.kind == WRITE_APPEND &&
        condition_holds(&sent)) {
        crash_in_mid_append(&sent);
    } else if (fault == LATE) {
        delay(sent);
    } else if (fault == CONFLICT) {
        TALLY(CONFLICT);
    } else if (fault != VANISHED) {
        result = apply(&sent);
    }
    status reply = await_reply(access);
    if (!failed(reply) && (fault == REPLY_LOST || fault == LATE || fault == VANISHED)) {
        reply = FAIL(STORAGE_UNAVAILABLE, "connection reset");
    }
    if (failed(reply) && result.outcome == WRITE_APPLIED) {
        TALLY(LOST_REPLY);
    }
    machine_trace("wrote %s: fault %d, outcome %d%s", strrchr(place.path, '/') + 1, fault,
                  result.outcome, failed(reply) ? ", unheard" : "");
    return failed(reply) ? (write_result){.outcome = WRITE_UNKNOWN, .cause = reply} : result;
}

static status remove_object(const store_access *access, location place) {
    TRY(send_request());
    truth_see_removal(place.path);
    tree_remove(&objects, slice_of_text(place.path));
    return await_reply(access);
}

static status list_objects(const store_access *access, location folder, size_t count_max,
                           arena *memory, text_list *out) {
    TRY(send_request());
    *out = storage_list(memory, folder.path);
    out->count = MIN(out->count, count_max);
    return await_reply(access);
}

store_backend simulated_backend __asm__("__wrap_folder_backend") = {
    .scheme = "file",
    .read = read_object,
    .write = write_object,
    .remove = remove_object,
    .list = list_objects,
};

void storage_set(storage_weather next) {
    weather = next;
    simulated_backend.traits = next.traits;
}
