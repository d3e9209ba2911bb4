/* Hadoop's configuration files, and the name nodes that they describe. */
#pragma once

#include "lib/base/properties.h"

typedef struct {
    properties values;
    properties finals; /* Those that no later file may change. */
} hadoop_site;

/* Lays a file such as core-site.xml over what `site` has. Follows no `xi:include`. */
MUST_USE status hadoop_site_add(arena *memory, slice xml, hadoop_site *site);

/* Trimmed, with each `${other.key}` expanded. NULL if it is absent or blank. */
const char *hadoop_site_get(arena *memory, const hadoop_site *site, const char *key);

/* The WebHDFS endpoints of the cluster that a location's authority names: a name service, a name
 * node's RPC address, or "" for fs.defaultFS. A cluster that the files don't describe is refused.
 */
MUST_USE status hadoop_site_name_nodes(arena *memory, const hadoop_site *site,
                                       const char *authority, text_list *out);
