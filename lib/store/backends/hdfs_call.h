/* One operation of WebHDFS, on whichever name node is active. No message shows a URL, since the
 * delegation token is in it. */
#pragma once

#include "lib/cloud/error.h"
#include "lib/json/json.h"
#include "lib/store/store.h"

typedef struct {
    const char *method;
    location place;
    properties query;
    bool moves_data; /* The name node sends it on to a data node. */
    slice body;
    size_t answer_bytes_max; /* For a data node's. 0 if it is short. */

    bool reached_data_node;
    const char *server;
    http_answer answer;
    cloud_error error; /* For an answer from 400 up. */
} hdfs_call;

/* Succeeds if an active name node, or its data node, answered. */
MUST_USE status hdfs_send(const store_access *access, arena *memory, hdfs_call *next);

bool hdfs_threw(const hdfs_call *done, const char *exception);
/* OK for a 2xx. */
MUST_USE status hdfs_check(const hdfs_call *done);
/* The object that a successful answer has under this name. */
MUST_USE status hdfs_result(arena *memory, const hdfs_call *done, const char *name, json_t **out);
