/* A root in memory, and replicas of the real protocol that a test steps by hand. */
#pragma once

#include "lib/journal/protocol.h"
#include "tests/unit/harness.h"

typedef struct {
    arena *memory;
    slice bytes;
    uint64_t version;
    bool appends;
    int64_t append_count_max;
    int64_t write_interval_ms;
    moment now;
    size_t reads;
    size_t writes; /* That were applied. */
    segment_store segments;
    struct shelved *shelf; /* The latest segment first. */
    size_t segment_reads;
} rig;

/* A catalog with these settings and nothing in it. */
rig *rig_new(arena *memory, bool appends, properties settings);
/* Changes the object behind the replicas' backs. */
void rig_overwrite(rig *world, slice bytes);
read_result rig_read(rig *world, read_request request);
write_result rig_write(rig *world, write_request request);
/* The object, replayed from nothing. */
const root *rig_root(rig *world);
/* A checkpoint of that version. */
slice rig_fold(rig *world, const root *seen);
checkpoint *rig_open_offer(rig *world, const root *seen, slice bytes);
bool rig_has(rig *world, const char *namespace);

/* It lasts as long as the rig's memory. */
protocol *replica_new(rig *world, uint64_t writer_id);
/* The next storage request, or WORK_NONE. Waits pass on the rig's clock. */
protocol_work replica_next(rig *world, protocol *replica);
void replica_finish_read(rig *world, protocol *replica, read_result result);
void replica_do(rig *world, protocol *replica, protocol_work work);
void replica_run(rig *world, protocol *replica);
/* Runs up to the next write, and returns it undone. Its bytes outlast the replica's. */
write_request replica_run_to_write(rig *world, protocol *replica);
void replica_lose_reply(rig *world, protocol *replica);

/* A commit that creates the namespace, or is refused if that exists. `key` may be NULL. */
journal_request *submit_create(rig *world, protocol *replica, const char *name, const char *key);
journal_request *submit_read(rig *world, protocol *replica);
/* Offers a checkpoint that was folded from `seen`. */
journal_request *submit_offer(rig *world, protocol *replica, const root *seen);

/* The result of a request that must have been answered. */
status result_of(const journal_request *request);

/* Offers a checkpoint and waits for the answer. */
status install_now(rig *world, protocol *replica, const checkpoint *offer);

/* Commits a namespace and waits for the answer. */
status create_now(rig *world, protocol *replica, const char *name, const char *key);
