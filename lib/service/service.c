#include "lib/service/service.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/log.h"
#include "lib/metrics/process.h"
#include "lib/service/overload.h"
#include "lib/service/version.h"

enum { STOP_GRACE_MS = 3000, MALLOC_ARENAS_MAX = 2 };
enum { FUTEX_HASH_OPTION = 78, FUTEX_HASH_SET_SLOTS = 1, FUTEX_SLOTS = 2048 };

typedef struct {
    service self;
    const char *program;
    int64_t ready_descriptor; /* Negative if nobody asked. */
    int64_t start_descriptor; /* Likewise. */
    exposure exposed;
    const char *audit_log;
    const char *log_level;
    sigset_t stop_signals;
    pool *workers;
    http_server *http;
} process;

static void parse_flags(process *running, const service_definition *definition, int argc,
                        char **argv) {
    arena *memory = running->self.memory;
    const flag own[] = {
        {"audit-log", "FILE",
         "Where to append audit lines. With --auth, standard error by default.",
         .text = &running->audit_log},
        {"log-level", "LEVEL", "The least that is logged: info, warning or error.",
         .text = &running->log_level},
        {"ready-fd", "N", "A descriptor to write the ports to, once serving.",
         .integer = &running->ready_descriptor},
        {"start-fd", "N", "A descriptor whose end of file to wait for, before starting.",
         .integer = &running->start_descriptor},
    };
    flag_list flags =
        flags_join(memory, definition->flags, exposure_flags(memory, &running->exposed));
    flags_command command = {running->program, definition->summary,
                             flags_join(memory, flags, (flag_list)FLAG_LIST(own)), NULL};
    flags_parse_or_exit(memory, &command, argc, argv);
}

/* It lets a supervisor load its services side by side, and still start them in order. */
static status await_start(int64_t descriptor) {
    if (descriptor < 0) {
        return OK;
    }
    ssize_t count = 0;
    do {
        count =
            descriptor > INT_MAX ? -1 : TEMP_FAILURE_RETRY(read((int)descriptor, &(char){0}, 1));
    } while (count > 0);
    REQUIRE(count == 0, MISCONFIGURED, "--start-fd %" PRId64 " is not open for reading",
            descriptor);
    close((int)descriptor);
    return OK;
}

static status prepare(process *running) {
    /* Where glibc allocates, it would keep eight heaps for each core, and each holds on to memory.
     */
    mallopt(M_ARENA_MAX, MALLOC_ARENAS_MAX);
    /* Linux 6.17 and later size a process's table of sleepers by its cores, and every wake then
     * searches among hundreds of waiting workers. An earlier one refuses, and needs nothing. */
    prctl(FUTEX_HASH_OPTION, FUTEX_HASH_SET_SLOTS, FUTEX_SLOTS, 0UL, 0UL);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ,
                 SIG_IGN); /* A write past `ulimit -f` fails, as one to a full disk does. */
    /* Every later thread inherits the mask, which leaves these signals to sigwait. */
    sigemptyset(&running->stop_signals);
    sigaddset(&running->stop_signals, SIGINT);
    sigaddset(&running->stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &running->stop_signals, NULL);

    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    /* Memory holds tokens, and in the vendor keys. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int64_t ready = running->ready_descriptor;
    REQUIRE(ready < 0 || (ready <= INT_MAX && fcntl((int)ready, F_GETFD) >= 0), MISCONFIGURED,
            "--ready-fd %" PRId64 " is not an open descriptor", ready);
    REQUIRE(sodium_init() >= 0, INTERNAL, "libsodium could not start");
    const char *token = getenv(SERVICE_TOKEN_VARIABLE);
    running->self.token = text_is_empty(token) ? NULL : arena_text(running->self.memory, token);
    TRY(log_set_level(running->log_level));
    TRY(exposure_adopt(running->self.memory, running->exposed));
    return running->audit_log != NULL || running->exposed.authenticates
               ? log_open_audit(running->audit_log)
               : OK;
}

static status announce(const process *running) {
    if (running->ready_descriptor < 0) {
        return OK;
    }
    int descriptor = (int)running->ready_descriptor;
    int written = dprintf(descriptor, "ready grpc=%d http=%d\n",
                          rpc_server_port(running->self.grpc), running->self.http_port);
    REQUIRE(written > 0, MISCONFIGURED, "cannot write to --ready-fd %d: %s", descriptor,
            strerror(errno));
    close(descriptor);
    return OK;
}

static atomic_bool is_deaf;

static void stop_as_deaf(void) {
    atomic_store(&is_deaf, true);
    tgkill(getpid(), getpid(), SIGTERM);
}

static status start(process *running, const service_definition *definition) {
    service *self = &running->self;
    TRY(await_start(running->start_descriptor));
    TRY(prepare(running));
    process_metrics_start(definition->name, GROWLER_VERSION);
    overload_note(REASON_NONE);
    if (*definition->http_port != NO_PORT) {
        TRY(http_server_bind(*definition->http_port, &running->http));
        self->http_port = http_server_port(running->http);
    }
    TRY(rpc_server_bind(*definition->grpc_port, &self->grpc));
    TRY(definition->start(self));
    if (running->http != NULL) {
        TRY(http_server_serve(running->http,
                              (http_server_options){running->workers, self->http, self->ready}));
    }
    rpc_server_serve(
        self->grpc, (rpc_server_options){running->workers, self->token, self->ready, stop_as_deaf});
    return announce(running);
}

static void stop(process *running) {
    int64_t until_ms = call_deadline_in(STOP_GRACE_MS);
    if (running->http != NULL) {
        http_server_drain(running->http);
    }
    if (running->self.grpc != NULL) {
        rpc_server_stop(running->self.grpc, until_ms);
    }
    if (running->http != NULL) {
        http_server_stop(running->http, until_ms);
    }
    pool_free(running->workers);
}

/* To a person at a terminal it is an answer, and to anything else a line of the log. */
static void print_failure(const char *program, status result) {
    if (!isatty(STDERR_FILENO)) {
        log_error("%s", result.message);
        return;
    }
    for (char *at = result.message; (at = strpbrk(at, "\r\n")) != NULL;) {
        *at = ' ';
    }
    (void)fprintf(stderr, "%s: %s\n", program, result.message);
}

int service_main(const service_definition *definition, int argc, char **argv) {
    SCOPED(arena_release) arena memory = {0};
    process running = {
        .self.memory = &memory,
        .program = arena_printf(&memory, "growler-%s", definition->name),
        .log_level = "info",
        .ready_descriptor = -1,
        .start_descriptor = -1,
    };
    parse_flags(&running, definition, argc, argv);
    log_set_service(definition->name);
    running.workers = pool_new(POOL_LIMITS_DEFAULT);

    SCOPED(status_release) status result = start(&running, definition);
    if (!failed(result)) {
        sigwait(&running.stop_signals, &(int){0});
    }
    if (atomic_load(&is_deaf)) {
        result = FAIL(OVERLOADED, "gRPC has stopped accepting connections, as it does once the "
                                  "limit on open files is reached; stopping, to be restarted");
    }
    if (failed(result)) {
        print_failure(running.program, result);
    }
    stop(&running);
    return failed(result) ? EXIT_FAILURE : EXIT_SUCCESS;
}
