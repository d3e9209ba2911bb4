#include "lib/rpc/sockets.h"

#include <netinet/in.h>
#include <unistd.h>

#include "lib/base/descriptor.h"
#include "tests/unit/harness.h"

enum { ROUNDS = 30 };

/* The connection stays in the listener's queue after its client has gone. */
static void join_queue(const struct sockaddr_in *address) {
    SCOPED(close) int client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_INT(connect(client, (const struct sockaddr *)address, sizeof *address), 0);
}

TEST(a_listener_with_a_steady_queue_is_deaf_only_once_it_stops_accepting) {
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    SCOPED(close) int listening = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_INT(bind(listening, (struct sockaddr *)&address, sizeof address), 0);
    CHECK_INT(listen(listening, ROUNDS), 0);
    CHECK_INT(getsockname(listening, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    listener_watch watch = sockets_watch_listener(ntohs(address.sin_port));
    join_queue(&address);
    for (int i = 0; i < ROUNDS; i++) {
        join_queue(&address);
        SCOPED(close) int accepted = accept(listening, NULL, NULL);
        CHECK(accepted >= 0 && !sockets_listener_is_deaf(&watch));
    }
    bool is_deaf = false;
    for (int i = 0; i < ROUNDS && !is_deaf; i++) {
        is_deaf = sockets_listener_is_deaf(&watch);
    }
    arena_release(&watch.memory);
    CHECK(is_deaf);
}
