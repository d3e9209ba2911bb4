#include "lib/service/listener.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

status listener_open(const char *protocol, int port, listener *out) {
    REQUIRE(port >= 0 && port <= UINT16_MAX, MISCONFIGURED,
            "cannot serve %s on port %d: ports go from 0 to %d", protocol, port, UINT16_MAX);
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    socklen_t size = sizeof address;
    int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    REQUIRE(descriptor >= 0, MISCONFIGURED, "cannot open a socket for %s: %s", protocol,
            strerror(errno));
    if (setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(descriptor, (struct sockaddr *)&address, size) != 0 ||
        listen(descriptor, SOMAXCONN) != 0 ||
        getsockname(descriptor, (struct sockaddr *)&address, &size) != 0) {
        int cause = errno;
        close(descriptor);
        return FAIL(MISCONFIGURED, "cannot serve %s on 127.0.0.1:%d: %s", protocol, port,
                    cause == EADDRINUSE ? "the port is already in use" : strerror(cause));
    }
    *out = (listener){descriptor, ntohs(address.sin_port)};
    return OK;
}
