#include "tests/unit/journal/rig.h"

#include <stdio.h>

#include "lib/proto/proto.h"

static const uuid owner = {{7}};

typedef struct shelved {
    const char *name;
    slice bytes;
    struct shelved *next;
} shelved;

static shelved **place_of(rig *world, const char *name) {
    shelved **place = &world->shelf;
    while (*place != NULL && !text_equal((*place)->name, name)) {
        place = &(*place)->next;
    }
    return place;
}

static status read_segment(void *context, const char *name, UNUSED arena *memory, slice *out) {
    rig *world = context;
    const shelved *found = *place_of(world, name);
    world->segment_reads++;
    REQUIRE(found != NULL, FILE_NOT_FOUND, "there is no segment %s", name);
    *out = found->bytes;
    return OK;
}

static status create_segment(void *context, const char *name, slice bytes) {
    rig *world = context;
    CHECK(*place_of(world, name) == NULL);
    shelved *made = ARENA_NEW(world->memory, shelved);
    *made =
        (shelved){arena_text(world->memory, name), arena_copy(world->memory, bytes), world->shelf};
    world->shelf = made;
    return OK;
}

static status list_segments(void *context, arena *memory, text_list *out) {
    *out = (text_list){0};
    for (const shelved *each = ((rig *)context)->shelf; each != NULL; each = each->next) {
        ARENA_PUSH(memory, out->items, out->count, each->name);
    }
    return OK;
}

static status remove_segment(void *context, const char *name) {
    shelved **place = place_of(context, name);
    CHECK(*place != NULL);
    *place = (*place)->next;
    return OK;
}

static status in_turn(size_t count, status (*work)(void *job, size_t index), void *job) {
    for (size_t i = 0; i < count; i++) {
        TRY(work(job, i));
    }
    return OK;
}

rig *rig_new(arena *memory, bool appends, properties settings) {
    StoredEntry *own = PROTO_NEW(memory, StoredEntry);
    own->id = CATALOG_ENTRY_ID;
    own->kind_case = STORED_ENTRY__KIND_CATALOG;
    own->catalog = PROTO_NEW(memory, StoredCatalogEntry);
    PROTO_SET_MAP(memory, own, properties, settings);
    rig *world = ARENA_NEW(memory, rig);
    *world = (rig){.memory = memory, .appends = appends, .now = {1700000000000, 1000}};
    world->segments = (segment_store){world,         read_segment,   create_segment,
                                      list_segments, remove_segment, in_turn};
    rig_overwrite(world, root_create(memory, OBJECT_ROOT, owner, (uuid){{9}}, own));
    return world;
}

void rig_overwrite(rig *world, slice bytes) {
    world->bytes = arena_copy(world->memory, bytes);
    world->version++;
}

static object_version version_of(const rig *world) {
    object_version version = {0};
    (void)snprintf(version.text, sizeof version.text, "%" PRIu64, world->version);
    return version;
}

read_result rig_read(rig *world, read_request request) {
    world->reads++;
    if (text_equal(request.unless_version.text, version_of(world).text)) {
        return (read_result){.outcome = READ_UNCHANGED};
    }
    return (read_result){READ_FOUND, version_of(world),
                         slice_from(world->bytes, MIN(request.offset, world->bytes.size))};
}

write_result rig_write(rig *world, write_request request) {
    CHECK(request.kind == WRITE_REPLACE || (request.kind == WRITE_APPEND && world->appends));
    if (!text_equal(request.expected.text, version_of(world).text)) {
        return (write_result){.outcome = WRITE_REFUSED};
    }
    SCOPED(buffer_release) buffer next = {0};
    if (request.kind == WRITE_APPEND) {
        CHECK_INT(request.offset, world->bytes.size);
        buffer_append(&next, world->bytes);
    }
    buffer_append(&next, request.bytes);
    rig_overwrite(world, buffer_slice(&next));
    world->writes++;
    return (write_result){.outcome = WRITE_APPLIED, .version = version_of(world)};
}

static void release_root(void *held) {
    root_release(held);
}

const root *rig_root(rig *world) {
    root *replayed = arena_defer(world->memory, release_root, ARENA_NEW(world->memory, root));
    CHECK_OK(root_open(world->bytes, &(root){0}, &world->segments, false, replayed));
    return replayed;
}

bool rig_has(rig *world, const char *namespace) {
    return directory_find(&rig_root(world)->contents.state.entries, CATALOG_ENTRY_ID,
                          GROUP_NAMESPACES, namespace) != NULL;
}

static void free_replica(void *replica) {
    protocol_free(replica);
}

protocol *replica_new(rig *world, uint64_t writer_id) {
    protocol_options options = {"the root",
                                OBJECT_ROOT,
                                owner,
                                writer_id,
                                world->appends,
                                world->appends,
                                world->append_count_max,
                                .store_write_interval_ms = world->write_interval_ms};
    return arena_defer(world->memory, free_replica, protocol_new(&options));
}

protocol_work replica_next(rig *world, protocol *replica) {
    protocol_work work = protocol_next(replica, world->now);
    if (work.kind == WORK_WAIT) {
        world->now.steady_ms = work.until_ms;
        work = protocol_next(replica, world->now);
    }
    work.write.bytes = arena_copy(world->memory, work.write.bytes);
    return work;
}

void replica_finish_read(rig *world, protocol *replica, read_result result) {
    protocol_reading reading = {.result = result};
    protocol_interpret(replica, &world->segments, &reading);
    protocol_read_done(replica, world->now, reading);
}

void replica_do(rig *world, protocol *replica, protocol_work work) {
    if (work.kind == WORK_WRITE) {
        protocol_write_done(replica, world->now, rig_write(world, work.write));
    } else {
        CHECK_INT(work.kind, WORK_READ);
        replica_finish_read(world, replica, rig_read(world, work.read));
    }
}

void replica_run(rig *world, protocol *replica) {
    int steps = 0;
    for (protocol_work work; (work = replica_next(world, replica)).kind != WORK_NONE;) {
        CHECK(++steps < 100);
        replica_do(world, replica, work);
    }
}

write_request replica_run_to_write(rig *world, protocol *replica) {
    protocol_work work;
    while ((work = replica_next(world, replica)).kind != WORK_WRITE) {
        replica_do(world, replica, work);
    }
    return work.write;
}

void replica_lose_reply(rig *world, protocol *replica) {
    protocol_write_done(replica, world->now,
                        (write_result){.cause = FAIL(STORAGE_UNAVAILABLE, "timed out")});
}

static status build_create(void *name, const state *current, arena *memory, StoredRecord *record) {
    REQUIRE(directory_find(&current->entries, CATALOG_ENTRY_ID, GROUP_NAMESPACES, name) == NULL,
            ALREADY_EXISTS, "%s exists", (const char *)name);
    StoredDirectoryChange *change = PROTO_NEW(memory, StoredDirectoryChange);
    change->kind_case = STORED_DIRECTORY_CHANGE__KIND_PUT;
    change->put = PROTO_NEW(memory, StoredEntry);
    change->put->id = current->entries.next_id;
    change->put->parent_id = CATALOG_ENTRY_ID;
    change->put->name = name;
    change->put->kind_case = STORED_ENTRY__KIND_NAMESPACE;
    change->put->namespace_ = PROTO_NEW(memory, StoredNamespaceEntry);
    PROTO_PUSH(memory, record, directory, change);
    return OK;
}

static void release_request(void *held) {
    journal_request *request = held;
    status_release(request->result);
    state_release(&request->state);
}

static journal_request *submit(rig *world, protocol *replica, journal_request wanted) {
    journal_request *request =
        arena_defer(world->memory, release_request, ARENA_NEW(world->memory, journal_request));
    *request = wanted;
    protocol_submit(replica, request);
    return request;
}

journal_request *submit_create(rig *world, protocol *replica, const char *name, const char *key) {
    journal_request request = {.build = build_create, .context = arena_text(world->memory, name)};
    if (key != NULL) {
        request.key =
            (request_key){.present = true, .fingerprint = format_checksum(slice_of_text(name))};
        memcpy(request.key.hash, key, MIN(strlen(key), sizeof request.key.hash));
    }
    return submit(world, replica, request);
}

journal_request *submit_read(rig *world, protocol *replica) {
    return submit(world, replica, (journal_request){0});
}

slice rig_fold(rig *world, const root *seen) {
    slice bytes;
    CHECK_OK(contents_fold(world->memory, &seen->contents, NULL, world->now.wall_ms, &bytes));
    return bytes;
}

static void release_offer(void *held) {
    checkpoint_release(held);
}

checkpoint *rig_open_offer(rig *world, const root *seen, slice bytes) {
    checkpoint *offer =
        arena_defer(world->memory, release_offer, ARENA_NEW(world->memory, checkpoint));
    CHECK_OK(checkpoint_open(seen->checksum, bytes, NULL, &world->segments, offer));
    return offer;
}

journal_request *submit_offer(rig *world, protocol *replica, const root *seen) {
    const checkpoint *offer = rig_open_offer(world, seen, rig_fold(world, seen));
    return submit(world, replica, (journal_request){.offer = offer});
}

status install_now(rig *world, protocol *replica, const checkpoint *offer) {
    const journal_request *request = submit(world, replica, (journal_request){.offer = offer});
    replica_run(world, replica);
    return result_of(request);
}

status result_of(const journal_request *request) {
    CHECK(request->done);
    return status_copy(request->result);
}

status create_now(rig *world, protocol *replica, const char *name, const char *key) {
    const journal_request *request = submit_create(world, replica, name, key);
    replica_run(world, replica);
    return result_of(request);
}
