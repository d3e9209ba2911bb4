/* The sockets of a gRPC server. gRPC accepts them itself and has no call that lists or closes one,
 * so they are found among the process's descriptors, by their port. */
#pragma once

#include "lib/base/base.h"

/* Stops listening and ends every connection, after the bytes that it has been given. It waits for
 * those to arrive until clock_steady_ms() reaches `until_ms`. gRPC can write nothing afterwards. */
void sockets_hang_up(int port, int64_t until_ms);
