#pragma once

#include "lib/base/status.h"

typedef struct {
    int descriptor; /* Non-blocking. The caller closes it. */
    int port;
} listener;

/* How many connections a server keeps: fewer where the process may open few descriptors. */
size_t listener_connections_max(void);

/* Listens on the process's address, on any free port for 0. A port that a stopped process has just
 * left is free. Fails with MISCONFIGURED, naming `protocol`, the port and the cause. */
MUST_USE status listener_open(const char *protocol, int port, listener *out);
