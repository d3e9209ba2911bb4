/* The sockets of a gRPC server. gRPC accepts them itself and has no call that lists or closes one,
 * so they are found among the process's descriptors, by their port. */
#pragma once

#include "lib/base/base.h"

/* Stops listening and ends every connection, after the bytes that it has been given. It waits for
 * those to arrive until clock_steady_ms() reaches `until_ms`. gRPC can write nothing afterwards. */
void sockets_hang_up(int port, int64_t until_ms);

/* Closes the connections that have been silent longest, until at most `count_max` are left. */
void sockets_trim(int port, size_t count_max);

typedef struct {
    int descriptor; /* Negative if it was not found. */
    uint32_t queued;
    int port;
    int rounds_stuck;
    arena memory;    /* Its owner releases it. */
    uint64_t *known; /* The connections when one was last found to be new: their inodes, sorted. */
    size_t known_count;
} listener_watch;

listener_watch sockets_watch_listener(int port);
/* gRPC 1.51 never accepts again once accepting has failed, as it does with no descriptor left.
 * Called regularly, this tells so from a listener's queue that does not shrink while no new
 * connection appears. */
bool sockets_listener_is_deaf(listener_watch *watch);
