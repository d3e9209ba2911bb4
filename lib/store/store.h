/* Objects by location, on any storage system. Thread-safe and blocking.
 *
 * Failures name the location and the cause: STORAGE_UNAVAILABLE and STORAGE_THROTTLED may pass,
 * and STORAGE_REFUSED (a wrong key, a missing bucket, no permission) needs an operator. */
#pragma once

#include "lib/base/call.h"
#include "lib/base/properties.h"
#include "lib/store/location.h"
#include "lib/store/object.h"

/* A process's way to the clouds: its connections, and the vendor that signs for it. */
typedef struct cloud_client cloud_client;

/* On whose behalf, and for how long, storage is reached. */
typedef struct {
    cloud_client *cloud; /* May be NULL where every location is local. */
    const call *call;
    /* For a table's files, the catalog that the table is in. Left zero for the state store. */
    const char *catalog_uuid;
    properties catalog_properties; /* With secrets sealed. */
} store_access;

/* What a store guarantees beyond create and replace. */
typedef struct {
    bool appends;    /* It has WRITE_APPEND. */
    bool tears_tail; /* A crash can leave part of an append behind. */
    /* How many appends may follow a create or a replace. 0 for any number. */
    int64_t append_count_max;
    /* The least time between two writes to one object. */
    int64_t write_interval_ms;
} store_traits;

/* What is known without asking the store: for the rest, see probe.h.
 * INVALID_ARGUMENT, naming the schemes that there are, if no store serves this location. */
MUST_USE status store_traits_of(const char *url, store_traits *out);

/* Whatever it returns is durable. */
MUST_USE status store_read(const store_access *access, const char *url, read_request request,
                           arena *memory, read_result *out);

MUST_USE status store_exists(const store_access *access, const char *url, bool *out);

/* One attempt. The caller decides about another. */
MUST_USE write_result store_write(const store_access *access, const char *url,
                                  write_request request);

/* A missing object is no error. */
MUST_USE status store_delete(const store_access *access, const char *url);

/* The objects below a folder, at any depth, as paths relative to it. Stops at `count_max`. */
MUST_USE status store_list(const store_access *access, const char *folder_url, size_t count_max,
                           arena *memory, text_list *out);

/* The same for the files that writes are staged in, which a crash can leave behind. Deleting one
 * that is in use only fails its write. */
MUST_USE status store_list_staging(const char *folder_url, arena *memory, text_list *out);

/* Makes a folder and its parents, in a store that has such things. */
MUST_USE status store_make_folder(const store_access *access, const char *folder_url);

/* Reads a whole immutable file. FILE_NOT_FOUND if there is none. */
MUST_USE status store_read_file(const store_access *access, const char *url, size_t bytes_max,
                                arena *memory, slice *out);

/* Writes an immutable file whose name means one content, so that finding it there is success.
 * Tries again a few times after a failure that may pass. */
MUST_USE status store_ensure_file(const store_access *access, const char *url, slice bytes);
