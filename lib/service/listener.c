#include "lib/service/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/service/exposure.h"

typedef struct addrinfo address_list;
DEFINE_SCOPED(address_list, freeaddrinfo)

size_t listener_connections_max(void) {
    enum { CONNECTIONS_MAX = 4096, DESCRIPTORS_PER_CONNECTION = 4 };
    struct rlimit descriptors = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return MIN(descriptors.rlim_cur / DESCRIPTORS_PER_CONNECTION, CONNECTIONS_MAX);
}

status listener_open(const char *protocol, int port, listener *out) {
    REQUIRE(port >= 0 && port <= UINT16_MAX, MISCONFIGURED,
            "cannot serve %s on port %d: ports go from 0 to %d", protocol, port, UINT16_MAX);
    SCOPED(arena_release) arena scratch = {0};
    const char *host = exposure_of_process()->address;
    SCOPED(freeaddrinfo) address_list *wanted = NULL;
    ASSERT(getaddrinfo(host, arena_printf(&scratch, "%d", port),
                       &(address_list){.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM},
                       &wanted) == 0);
    int descriptor = socket(wanted->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    REQUIRE(descriptor >= 0, MISCONFIGURED, "cannot open a socket for %s: %s", protocol,
            strerror(errno));
    struct sockaddr_in6 bound = {0}; /* Its port is where IPv4's is. */
    if (setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(descriptor, wanted->ai_addr, wanted->ai_addrlen) != 0 ||
        listen(descriptor, SOMAXCONN) != 0 ||
        getsockname(descriptor, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) != 0) {
        int cause = errno;
        close(descriptor);
        return FAIL(MISCONFIGURED, "cannot serve %s on %s: %s", protocol,
                    exposure_bound_at(&scratch, host, port),
                    cause == EADDRINUSE ? "the port is already in use" : strerror(cause));
    }
    *out = (listener){descriptor, ntohs(bound.sin6_port)};
    return OK;
}
