#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/store/store.h"
#include "tests/unit/harness.h"

static const call patient = {.deadline_ms = INT64_MAX};
static const store_access local = {.call = &patient};

static write_result put(const char *url, write_request request, const char *text) {
    request.bytes = slice_of_text(text);
    write_result result = store_write(&local, url, request);
    CHECK_OK(result.cause);
    return result;
}

static read_result get(arena *memory, const char *url, read_request request) {
    read_result result;
    CHECK_OK(store_read(&local, url, request, memory, &result));
    return result;
}

TEST(writes_are_conditional) {
    const char *url = location_join(memory, harness_folder(memory), "a/b/root");
    CHECK_INT(get(memory, url, (read_request){0}).outcome, READ_MISSING);
    CHECK_INT(put(url, (write_request){.kind = WRITE_REPLACE}, "x").outcome, WRITE_REFUSED);
    object_version first = put(url, (write_request){.kind = WRITE_CREATE}, "one").version;
    CHECK_INT(put(url, (write_request){.kind = WRITE_CREATE}, "two").outcome, WRITE_REFUSED);
    CHECK_INT(get(memory, url, (read_request){.unless_version = first}).outcome, READ_UNCHANGED);

    CHECK_INT(put(url, (write_request){WRITE_APPEND, first, .offset = 2}, "!").outcome,
              WRITE_REFUSED);
    object_version second =
        put(url, (write_request){.kind = WRITE_REPLACE, .expected = first}, "two").version;
    CHECK_INT(put(url, (write_request){WRITE_APPEND, first, .offset = 3}, "!").outcome,
              WRITE_REFUSED);
    CHECK_INT(put(url, (write_request){WRITE_APPEND, second, .offset = 3}, "!").outcome,
              WRITE_APPLIED);
    CHECK_TEXT((const char *)get(memory, url, (read_request){2, second, 0}).bytes.data, "o!");
    CHECK_INT(get(memory, url, (read_request){.offset = 9}).bytes.size, 0);
}

TEST(racing_processes_lose_no_increment) {
    enum { PROCESSES = 4, INCREMENTS = 25 };
    const char *url = location_join(memory, harness_folder(memory), "counter");
    put(url, (write_request){.kind = WRITE_CREATE}, "0000");
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() == 0) {
            for (int done = 0; done < INCREMENTS;) {
                read_result seen = get(memory, url, (read_request){0});
                const char *next = arena_printf(
                    memory, "%04ld", strtol((const char *)seen.bytes.data, NULL, 10) + 1);
                done +=
                    put(url, (write_request){.kind = WRITE_REPLACE, .expected = seen.version}, next)
                        .outcome == WRITE_APPLIED;
            }
            _exit(0);
        }
    }
    for (int i = 0; i < PROCESSES; i++) {
        CHECK(wait(NULL) > 0);
    }
    CHECK_TEXT((const char *)get(memory, url, (read_request){0}).bytes.data, "0100");
}

TEST(files_are_listed_bounded_and_deleted) {
    const char *folder = harness_folder(memory);
    const char *url = location_join(memory, folder, "x/file");
    CHECK_OK(store_ensure_file(&local, url, slice_of_text("12345")));
    CHECK_OK(store_ensure_file(&local, url, slice_of_text("12345")));
    text_list found;
    CHECK_OK(store_list(&local, folder, 10, memory, &found));
    CHECK_TEXT(text_join(memory, found, ","), "x/file");
    CHECK_FAILS(store_read_file(&local, url, 4, memory, &(slice){0}), LIMIT_EXCEEDED, "4 bytes");
    CHECK_FAILS(store_ensure_file(&local, location_join(memory, url, "below"), (slice){0}),
                STORAGE_REFUSED, "Not a directory");
    CHECK_OK(store_delete(&local, url));
    CHECK_FAILS(store_read_file(&local, url, 0, memory, &(slice){0}), FILE_NOT_FOUND, url);
    CHECK_OK(store_list(&local, location_join(memory, folder, "absent"), 10, memory, &found));
    CHECK_INT(found.count, 0);
}
