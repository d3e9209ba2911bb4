#include "lib/store/race.h"

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/parallel.h"
#include "lib/store/probe.h"

/* Big enough for the writes to overlap at the server. */
#define ENTRY_BYTES (16 * KIB)

typedef struct {
    const store_access *access;
    const char *url;
    write_request request; /* All but its bytes. */
    slice before;          /* What the object holds. */
    slice entries[RACE_WRITERS];
    write_result results[RACE_WRITERS];
} race;

static status write_entry(void *context, size_t writer) {
    race *self = context;
    write_request request = self->request;
    request.bytes = self->entries[writer];
    self->results[writer] = store_write(self->access, self->url, request);
    return OK;
}

static bool holds_entry(const race *self, slice content, size_t writer) {
    size_t kept = self->request.kind == WRITE_APPEND ? self->before.size : 0;
    return content.size >= kept &&
           slice_equal(slice_part(content, 0, kept), slice_part(self->before, 0, kept)) &&
           slice_equal(slice_from(content, kept), self->entries[writer]);
}

static status judge(const race *self, const read_result *found) {
    size_t accepted = 0;
    for (size_t i = 0; i < RACE_WRITERS; i++) {
        accepted += self->results[i].outcome == WRITE_APPLIED;
    }
    REQUIRE(accepted <= 1, STORAGE_REFUSED,
            "it accepted %zu of %d writes that had the same condition, so it would lose commits",
            accepted, RACE_WRITERS);
    /* With no write accepted, one whose answer was lost may have won. */
    write_outcome winning = accepted == 1 ? WRITE_APPLIED : WRITE_UNKNOWN;
    for (size_t i = 0; i < RACE_WRITERS; i++) {
        if (self->results[i].outcome == winning && holds_entry(self, found->bytes, i)) {
            return OK;
        }
    }
    REQUIRE(accepted == 0, STORAGE_REFUSED, "the object does not hold the write that it accepted");
    for (size_t i = 0; i < RACE_WRITERS; i++) {
        TRY(status_copy(self->results[i].cause));
    }
    return FAIL(STORAGE_REFUSED, "it refused every write, though their condition held");
}

static status run_round(race *self, arena *memory, int round) {
    for (size_t i = 0; i < RACE_WRITERS; i++) {
        self->entries[i] = slice_of_text(
            arena_printf(memory, "round %d, writer %zu%*s", round, i, (int)ENTRY_BYTES, ""));
    }
    TRY(parallel_for(RACE_WRITERS, write_entry, self));
    read_result found = {0};
    status result = store_read(self->access, self->url, (read_request){0}, memory, &found);
    result = failed(result) ? result : judge(self, &found);
    for (size_t i = 0; i < RACE_WRITERS; i++) {
        status_release(self->results[i].cause);
    }
    self->before = found.bytes;
    self->request.expected = found.version;
    self->request.offset = found.bytes.size;
    return result;
}

static status race_on_one_object(race *self, arena *memory, store_traits traits, int write_kind,
                                 int rounds) {
    self->request = (write_request){.kind = WRITE_CREATE, .appendable = traits.appends};
    TRY(run_round(self, memory, 0));
    self->request.kind = write_kind;
    self->request.appendable = traits.appends && write_kind != WRITE_APPEND;
    for (int round = 1; round <= rounds; round++) {
        clock_sleep_ms(traits.write_interval_ms);
        TRY(run_round(self, memory, round));
    }
    return OK;
}

status store_race(const store_access *access, const char *store_url, store_traits traits,
                  int write_kind, int rounds) {
    SCOPED(arena_release) arena scratch = {0};
    bool creates = write_kind == WRITE_CREATE;
    for (int object = 0; object < (creates ? rounds : 1); object++) {
        race self = {.access = access, .url = store_scratch_url(&scratch, store_url)};
        status result =
            race_on_one_object(&self, &scratch, traits, write_kind, creates ? 0 : rounds);
        log_failure("removing a scratch object", store_delete(access, self.url));
        TRY(result);
    }
    return OK;
}
