#include "lib/rpc/sockets.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/descriptor.h"

DEFINE_SCOPED(DIR, closedir)

typedef struct {
    int *items;
    size_t count;
} descriptor_list;

static int socket_option(int descriptor, int name) {
    int value = 0;
    getsockopt(descriptor, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

static bool is_on_port(int descriptor, int port) {
    struct sockaddr_in6 own = {0}; /* Its port is where IPv4's is. */
    return getsockname(descriptor, (struct sockaddr *)&own, &(socklen_t){sizeof own}) == 0 &&
           (own.sin6_family == AF_INET || own.sin6_family == AF_INET6) &&
           ntohs(own.sin6_port) == port && socket_option(descriptor, SO_TYPE) == SOCK_STREAM;
}

static descriptor_list find(arena *memory, int port, bool listening) {
    descriptor_list found = {0};
    SCOPED(closedir) DIR *all = opendir("/proc/self/fd");
    for (struct dirent *entry = NULL; all != NULL && (entry = readdir(all)) != NULL;) {
        int descriptor = entry->d_name[0] == '.' ? -1 : (int)strtol(entry->d_name, NULL, 10);
        if (is_on_port(descriptor, port) &&
            (socket_option(descriptor, SO_ACCEPTCONN) != 0) == listening) {
            ARENA_PUSH(memory, found.items, found.count, descriptor);
        }
    }
    return found;
}

/* Through a copy, as gRPC may close a descriptor at any time, and its number be used again. */
static void shut(int descriptor, int port, int how) {
    SCOPED(close) int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (is_on_port(copy, port)) {
        shutdown(copy, how);
    }
}

static struct tcp_info progress_of(int descriptor) {
    struct tcp_info progress = {0};
    getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &progress, &(socklen_t){sizeof progress});
    return progress;
}

static bool is_connected(int descriptor) {
    struct sockaddr_in6 other;
    return getpeername(descriptor, (struct sockaddr *)&other, &(socklen_t){sizeof other}) == 0;
}

static size_t bytes_in_flight(int descriptor) {
    int count = 0;
    return is_connected(descriptor) && ioctl(descriptor, SIOCOUTQ, &count) == 0 ? (size_t)count : 0;
}

/* For what has been written so far: a busy client is sent refusals without end. */
static void await_delivery(int descriptor, int port, int64_t until_ms) {
    SCOPED(close) int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (!is_on_port(copy, port)) {
        return;
    }
    uint64_t goal = bytes_in_flight(copy);
    goal += progress_of(copy).tcpi_bytes_acked;
    while (bytes_in_flight(copy) > 0 && progress_of(copy).tcpi_bytes_acked < goal &&
           clock_steady_ms() < until_ms) {
        clock_sleep_ms(1);
    }
}

void sockets_hang_up(int port, int64_t until_ms) {
    SCOPED(arena_release) arena scratch = {0};
    descriptor_list listeners = find(&scratch, port, true);
    for (size_t i = 0; i < listeners.count; i++) {
        shut(listeners.items[i], port, SHUT_RDWR);
    }
    descriptor_list open = find(&scratch, port, false);
    for (size_t i = 0; i < open.count; i++) {
        await_delivery(open.items[i], port, until_ms);
    }
    /* Afresh, for a connection that was being accepted as the listener shut. */
    open = find(&scratch, port, false);
    for (size_t i = 0; i < open.count; i++) {
        shut(open.items[i], port, SHUT_WR);
    }
}

typedef struct {
    int descriptor;
    uint32_t silent_ms;
} silence;

static int longest_first(const void *left, const void *right) {
    uint32_t first = ((const silence *)left)->silent_ms;
    uint32_t second = ((const silence *)right)->silent_ms;
    return (first < second) - (first > second);
}

void sockets_trim(int port, size_t count_max) {
    SCOPED(arena_release) arena scratch = {0};
    descriptor_list open = find(&scratch, port, false);
    if (open.count <= count_max) {
        return;
    }
    silence *ranked = ARENA_ARRAY(&scratch, silence, open.count);
    for (size_t i = 0; i < open.count; i++) {
        ranked[i] = (silence){open.items[i], progress_of(open.items[i]).tcpi_last_data_recv};
    }
    qsort(ranked, open.count, sizeof *ranked, longest_first);
    for (size_t i = 0; i < open.count - count_max; i++) {
        shut(ranked[i].descriptor, port, SHUT_RDWR);
    }
}

listener_watch sockets_watch_listener(int port) {
    SCOPED(arena_release) arena scratch = {0};
    descriptor_list listeners = find(&scratch, port, true);
    return (listener_watch){.descriptor = listeners.count == 0 ? -1 : listeners.items[0],
                            .port = port};
}

static int lowest_first(const void *left, const void *right) {
    uint64_t first = *(const uint64_t *)left;
    uint64_t second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

static bool is_known(const listener_watch *watch, uint64_t inode) {
    return watch->known_count > 0 &&
           bsearch(&inode, watch->known, watch->known_count, sizeof inode, lowest_first) != NULL;
}

/* By inode, as the numbers of descriptors are used again. */
static bool note_new_connections(listener_watch *watch) {
    SCOPED(arena_release) arena scratch = {0};
    descriptor_list open = find(&scratch, watch->port, false);
    uint64_t *inodes = ARENA_ARRAY(&scratch, uint64_t, open.count);
    size_t count = 0;
    bool has_new = false;
    for (size_t i = 0; i < open.count; i++) {
        struct stat about;
        if (fstat(open.items[i], &about) == 0) {
            inodes[count++] = about.st_ino;
            has_new = has_new || !is_known(watch, about.st_ino);
        }
    }
    if (has_new) {
        qsort(inodes, count, sizeof *inodes, lowest_first);
        arena_release(&watch->memory);
        watch->memory = scratch;
        scratch = (arena){0};
        watch->known = inodes;
        watch->known_count = count;
    }
    return has_new;
}

bool sockets_listener_is_deaf(listener_watch *watch) {
    enum { ROUNDS_STUCK_MAX = 10 };
    uint32_t queued = progress_of(watch->descriptor).tcpi_unacked;
    bool is_stuck = queued > 0 && queued >= watch->queued && !note_new_connections(watch);
    watch->rounds_stuck = is_stuck ? watch->rounds_stuck + 1 : 0;
    watch->queued = queued;
    return watch->rounds_stuck == ROUNDS_STUCK_MAX;
}
