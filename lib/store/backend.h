/* What a storage system implements. Each is one file, and one row of the table in store.c. */
#pragma once

#include "lib/store/store.h"

/* As the functions of store.h, which parse the location and put it before every message. */
typedef struct {
    const char *scheme;
    store_traits traits; /* With `appends` only if that needs no probe. */
    /* Why it cannot hold a catalog's state, to follow "because". NULL if it can. */
    const char *unfit_for_state;
    /* Whether a store here is worth probing for appends. Makes no request. NULL for never. */
    bool (*may_append)(location place);
    status (*read)(const store_access *access, location place, read_request request, arena *memory,
                   read_result *out);
    write_result (*write)(const store_access *access, location place, write_request request);
    status (*remove)(const store_access *access, location place);
    status (*list)(const store_access *access, location folder, size_t count_max, arena *memory,
                   text_list *out);
    /* NULL where a write leaves no other object. */
    status (*list_staging)(location folder, arena *memory, text_list *out);
    /* NULL where a file can be written without its folder. */
    status (*make_folder)(const store_access *access, location folder);
} store_backend;

MUST_USE status store_find_backend(arena *memory, const char *url, location *place,
                                   const store_backend **out);

extern const store_backend folder_backend;
extern const store_backend s3_backend;
extern const store_backend azure_backend;
extern const store_backend oss_backend;
extern const store_backend gcs_backend;
extern const store_backend hdfs_backend;
