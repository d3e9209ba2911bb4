#include "tests/simulation/scenario.h"

#include <sodium.h>

#include "lib/base/clock.h"
#include "lib/proto/proto.h"
#include "lib/store/layout.h"
#include "tests/simulation/cluster.h"
#include "tests/simulation/forwarding.h"
#include "tests/simulation/storage.h"
#include "tests/simulation/tally.h"
#include "tests/simulation/workload.h"

#define MINUTE_MS INT64_C(60000)
#define HOUR_MS (60 * MINUTE_MS)
enum { CLIENTS = 5, UPSETS = 24, RETRIES_MAX = 4, CALM_MS_MAX = 30000, CALM_COMMITS = 3 };

#define ONE_OF(type, ...) \
    ((type[]){__VA_ARGS__}[machine_pick(0, COUNT_OF(((type[]){__VA_ARGS__})) - 1)])

static struct {
    arena memory;
    storage_weather weather;
    int skips; /* Of the clock. */
    int64_t commits[CLIENTS];
    int clients_at_work;
    bool is_over;
} run;

static node *any_catalog(void) {
    return cluster_node((int)machine_pick(0, CATALOG_COUNT - 1));
}

/* Clients. */

typedef struct {
    attempt *sent;
    request_key key;
} order;

static status serve_transfer(node *server, const call *caller, void *argument) {
    const order *given = argument;
    return forwarding_transfer(server, caller, given->sent, given->key);
}

static status serve_read(node *server, const call *caller, UNUSED void *argument) {
    return workload_read(server->log, caller);
}

static request_key new_key(void) {
    request_key key = {.present = machine_chance(70), .fingerprint = 1};
    randombytes_buf(key.hash, sizeof key.hash);
    key.made_ms = machine_chance(80) ? clock_wall_ms() : 0;
    key_set_made_ms(key.hash, key.made_ms);
    return key;
}

static status send_transfer(transfer *wanted, request_key key) {
    order *given = ARENA_NEW(&run.memory, order);
    *given = (order){truth_new_attempt(wanted), key};
    return cluster_call(any_catalog(), ONE_OF(int64_t, 100, 1000, 3000, 100 * HOUR_MS),
                        serve_transfer, given);
}

typedef struct {
    transfer *wanted;
    request_key key;
} memory_of_transfer;

/* Returns whether it was acknowledged. */
static bool make_transfer(memory_of_transfer *old) {
    /* A client may resend what was answered long ago, if its key says when it was made. */
    if (old->wanted != NULL && machine_chance(15)) {
        status_release(send_transfer(old->wanted, old->key));
    }
    transfer *wanted = ARENA_NEW(&run.memory, transfer);
    /* Some accounts are seldom touched, so that their segments outlast folds. */
    int64_t accounts = machine_chance(90) ? 3 : ACCOUNTS;
    wanted->from = (int)machine_pick(0, accounts - 1);
    wanted->to = (int)((wanted->from + machine_pick(1, accounts - 1)) % accounts);
    wanted->amount = machine_pick(1, OPENING_BALANCE);
    request_key key = new_key();
    if (key.present && key.made_ms != 0 && (old->wanted == NULL || machine_chance(10))) {
        *old = (memory_of_transfer){wanted, key};
    }
    for (int retries = 0, skips = run.skips;; retries++) {
        SCOPED(status_release) status result = send_transfer(wanted, key);
        bool may_retry = key.present && (key.made_ms != 0 || skips == run.skips);
        if (!failed(result) || result.reason == REASON_REQUIREMENT_FAILED || !may_retry ||
            retries == RETRIES_MAX) {
            return !failed(result);
        }
    }
}

static void *be_client(void *commits) {
    memory_of_transfer old = {0};
    while (!run.is_over) {
        if (machine_chance(20)) {
            status_release(cluster_call(any_catalog(), 3000, serve_read, NULL));
        } else {
            *(int64_t *)commits += make_transfer(&old);
        }
        machine_sleep_ms(machine_pick(1, 300));
    }
    run.clients_at_work--;
    return NULL;
}

/* Upsets. */

/* Pads a checkpoint with a field that a later one overrides, so that the new generation is exactly
 * as long as the version that other replicas hold. */
static status serve_same_length(node *server, const call *caller, UNUSED void *argument) {
    SCOPED(arena_release) arena scratch = {0};
    TRY(journal_read(server->log, caller, 0, &scratch, &(const state *){NULL}));
    journal_snapshot seen = journal_take_snapshot(server->log, &scratch);
    slice folded;
    TRY(journal_prepare(server->log, caller, seen, COMPACT_AS_DUE, &scratch, &folded));
    size_t size = OBJECT_HEADER_BYTES + folded.size;
    SCOPED(buffer_release) buffer padded = {0};
    while (size + padded.size + 2 <= seen.bytes.size) {
        static const uint8_t odd_zero_position[] = {0x08, 0x80, 0x00};
        static const uint8_t zero_position[] = {0x08, 0x00};
        bool is_odd = (seen.bytes.size - size - padded.size) % 2 == 1;
        buffer_append(&padded, is_odd ? SLICE_OF(odd_zero_position) : SLICE_OF(zero_position));
    }
    buffer_append(&padded, folded);
    return journal_offer(server->log, caller, seen.version->checksum, buffer_slice(&padded));
}

static status serve_compact(node *server, const call *caller, UNUSED void *argument) {
    SCOPED(arena_release) arena scratch = {0};
    return compactor_compact(server->compactor, caller, "", &scratch, &(ApiRootStatus *){NULL});
}

static void expect_harmless(status result) {
    EXPECT(result.reason != REASON_STORE_DAMAGED && result.reason != REASON_INVALID_ARGUMENT &&
               result.reason != REASON_INTERNAL,
           "false damage: %s", result.message);
    status_release(result);
}

static void *compact_now(void *server) {
    bool is_catalog = ((node *)server)->self.is_catalog;
    expect_harmless(
        cluster_call(server, 8 * HOUR_MS, is_catalog ? serve_same_length : serve_compact, NULL));
    return NULL;
}

static void pause_process(process *victim, int64_t skipped_ms) {
    machine_trace("pauses %s, and skips %" PRId64 " ms", victim->name, skipped_ms);
    tallies[skipped_ms >= HOUR_MS ? TALLY_LONG_PAUSE : TALLY_PAUSE]++;
    machine_skip_ms(skipped_ms);
    victim->paused_until_ms = machine_now_ms() + machine_pick(100, 4000);
    run.skips += skipped_ms > 0;
}

static void upset(void) {
    int index = (int)machine_pick(0, NODE_COUNT - 1);
    process *victim = &cluster_node(index)->self;
    int64_t choice = machine_pick(0, 19);
    if (choice < 3) {
        machine_trace("kills %s", victim->name);
        victim->has_crashed = true;
        TALLY(CRASH);
    } else if (choice < 6) {
        pause_process(victim, 0);
    } else if (choice < 8) {
        pause_process(victim, ONE_OF(int64_t, MINUTE_MS, HOUR_MS, 7 * HOUR_MS, 7 * HOUR_MS));
    } else if (choice < 16) {
        machine_start(NULL, compact_now, cluster_node(index));
    }
    for (int i = 0; i < NODE_COUNT; i++) {
        if (machine_chance(50)) {
            cluster_revive(i);
        }
    }
}

/* The run. */

static void choose_world(void) {
    bool appends = machine_chance(50);
    run.weather = (storage_weather){
        .traits = {.appends = appends,
                   .tears_tail = appends && machine_chance(40),
                   .append_count_max = appends ? ONE_OF(int, 0, 0, 5) : 0,
                   .write_interval_ms = appends ? 0 : ONE_OF(int, 0, 0, 100)},
        .versions_are_hashes = machine_chance(50),
        .latency_max_ms = ONE_OF(int, 1, 10, 30),
        .fault_percent = ONE_OF(int, 2, 10, 25),
    };
    storage_set(run.weather);
    forwarding_enable(machine_chance(50));
    forwarding_set_faults(ONE_OF(int, 2, 10, 25));
    workload_create_store(PROPERTIES(
        &run.memory,
        {"fileio.catalog.committed.retention.ms", ONE_OF(const char *, "600000", "21600000")},
        {"fileio.catalog.max.append.count", ONE_OF(const char *, "0", "4", "30", "10000")},
        {"fileio.catalog.throttle.retry.min-wait-ms", "20"},
        {"growler.root.max-bytes", ONE_OF(const char *, "1024", "1024", "2048", "8192", "65536")}));
}

static void await_commits(void) {
    int64_t goals[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        goals[i] = run.commits[i] + CALM_COMMITS;
    }
    int64_t until_ms = machine_now_ms() + CALM_MS_MAX;
    for (int i = 0; i < CLIENTS; i++) {
        while (run.commits[i] < goals[i]) {
            EXPECT(machine_now_ms() < until_ms, "progress: client %d is starved", i);
            machine_sleep_ms(100);
        }
    }
    run.is_over = true;
    while (run.clients_at_work > 0) {
        machine_sleep_ms(100);
    }
}

static void expect_answer(int index, status (*serve)(node *, const call *, void *)) {
    status result = cluster_call(cluster_node(index), CALM_MS_MAX, serve, NULL);
    EXPECT(!failed(result), "progress: %s says: %s", cluster_node(index)->self.name,
           result.message);
}

static void await_collection(void) {
    const char *folder =
        layout_segments(&run.memory, layout_root(&run.memory, "/store", CATALOG_UUID));
    int64_t until_ms = machine_now_ms() + CALM_MS_MAX;
    do {
        EXPECT(machine_now_ms() < until_ms, "progress: old segments are never collected");
        machine_sleep_ms(500);
        expect_answer(CATALOG_COUNT, serve_compact);
    } while (storage_list(&run.memory, folder).count > truth_segment_count());
}

void *scenario_run(UNUSED void *unused) {
    choose_world();
    for (int i = 0; i < NODE_COUNT; i++) {
        cluster_revive(i);
    }
    for (; run.clients_at_work < CLIENTS; run.clients_at_work++) {
        machine_start(NULL, be_client, &run.commits[run.clients_at_work]);
    }
    for (int i = 0; i < UPSETS; i++) {
        machine_sleep_ms(machine_pick(0, 1000));
        upset();
    }
    /* A pause is a fault until it ends, when the storage requests that it held up time out. */
    for (int i = 0; i < NODE_COUNT; i++) {
        machine_sleep_ms(MAX(0, cluster_node(i)->self.paused_until_ms - machine_now_ms()));
    }
    machine_trace("the faults end");
    forwarding_set_faults(0);
    run.weather.fault_percent = 0;
    storage_set(run.weather);
    for (int i = 0; i < NODE_COUNT; i++) {
        cluster_revive(i);
    }
    await_commits();
    await_collection();
    /* One replica starts from nothing but the store. */
    cluster_node(0)->self.has_crashed = true;
    cluster_revive(0);
    machine_sleep_ms(10);
    for (int i = 0; i < CATALOG_COUNT; i++) {
        expect_answer(i, serve_read);
    }
    return NULL;
}
