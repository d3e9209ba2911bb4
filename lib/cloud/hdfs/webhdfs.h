/* The wire format of WebHDFS. */
#pragma once

#include "lib/cloud/error.h"

/* In a request to the vendor: which of the cluster's name nodes to address, counting round. */
#define WEBHDFS_NODE_PARAMETER "name-node"

/* Parameters that are NULL are left out. */
const char *webhdfs_url(arena *memory, const char *endpoint, const char *path, properties query);

/* The code is the name of the Java exception. */
cloud_error webhdfs_error(arena *memory, const http_answer *answer);

/* Whether another name node is the active one. */
bool webhdfs_is_standby(cloud_error error);

#define HDFS_UNFIT_FOR_STATE "it cannot replace a file on the condition that it is unchanged"
