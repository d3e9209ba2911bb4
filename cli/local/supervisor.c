#include "cli/local/supervisor.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/local/environment.h"
#include "cli/local/process.h"
#include "lib/base/clock.h"
#include "lib/base/descriptor.h"
#include "lib/base/log.h"

enum {
    STOP_GRACE_MS = 8000,
    BACKOFF_FIRST_MS = 100,
    BACKOFF_MAX_MS = 5000,
    STEADY_AFTER_MS = 5000, /* A service that lived this long is restarted at once. */
};

/* In the order of starting. The catalog takes its ports before it opens the store, and the vendor
 * writes nothing there, so a port that is in use leaves the store untouched. */
enum { VENDOR, CATALOG, COMPACTOR, SERVICE_COUNT };

typedef struct {
    const char *program;
    process running;
    service_ports ports;
    bool was_ready;
    int64_t started_at_ms;
    int64_t backoff_ms; /* The wait before the next restart. */
    int64_t restart_at_ms;
} child;

struct supervisor {
    arena memory;
    supervisor_settings settings;
    environments environment;
    sigset_t taken;
    int signal_fd;
    int stop_signal;
    pid_t job; /* Or 0. */
    child children[SERVICE_COUNT];
};

typedef struct {
    arena *memory;
    text_list words;
    const char *host; /* Of the listeners, or NULL. */
} command_line;

static void add_text(command_line *line, const char *name, const char *value) {
    ARENA_PUSH(line->memory, line->words.items, line->words.count, name);
    ARENA_PUSH(line->memory, line->words.items, line->words.count, value);
}

static void add_words(command_line *line, text_list words) {
    for (size_t i = 0; i < words.count; i++) {
        ARENA_PUSH(line->memory, line->words.items, line->words.count, words.items[i]);
    }
}

static void add_port(command_line *line, const char *name, int port) {
    add_text(line, name, arena_printf(line->memory, "%d", port));
}

static void add_address(command_line *line, const char *name, const child *service) {
    add_text(line, name, exposure_reached_at(line->memory, line->host, service->ports.grpc));
}

static void add_vendor_flags(const supervisor *self, command_line *line) {
    add_port(line, "--grpc-port", self->children[VENDOR].ports.grpc);
    if (self->children[CATALOG].ports.grpc != 0) {
        add_address(line, "--catalog-address", &self->children[CATALOG]);
    }
    add_words(line, self->settings.vendor_flags);
}

static void add_catalog_flags(const supervisor *self, command_line *line) {
    add_port(line, "--port", self->children[CATALOG].ports.http);
    add_port(line, "--grpc-port", self->children[CATALOG].ports.grpc);
    add_address(line, "--vendor-address", &self->children[VENDOR]);
    add_words(line, self->settings.catalog_flags);
}

static void add_compactor_flags(const supervisor *self, command_line *line) {
    add_port(line, "--grpc-port", 0); /* Nothing here calls it, so its port may change. */
    add_address(line, "--catalog-address", &self->children[CATALOG]);
    add_address(line, "--vendor-address", &self->children[VENDOR]);
    add_text(line, "--drain-ms", text_from_int64(line->memory, self->settings.drain_ms));
}

static const struct {
    const char *name;
    void (*add_flags)(const supervisor *self, command_line *line);
    bool sees_secrets;
} services[SERVICE_COUNT] = {
    [VENDOR] = {"vendor", add_vendor_flags, true},
    [CATALOG] = {"catalog", add_catalog_flags, false},
    [COMPACTOR] = {"compactor", add_compactor_flags, false},
};

static status launch(supervisor *self, size_t which) {
    child *service = &self->children[which];
    SCOPED(arena_release) arena scratch = {0};
    command_line line = {.memory = &scratch, .host = self->settings.exposed.address};
    ARENA_PUSH(&scratch, line.words.items, line.words.count, service->program);
    add_text(&line, "--store", self->settings.store_url);
    add_words(&line, flags_format(&scratch, exposure_flags(&scratch, &self->settings.exposed)));
    add_words(&line, self->settings.common_flags);
    services[which].add_flags(self, &line);
    service->started_at_ms = clock_steady_ms();
    char **environment =
        services[which].sees_secrets ? self->environment.whole : self->environment.confined;
    return process_start(line.words, environment, &service->running);
}

static void plan_restart(supervisor *self, size_t which, const char *fate) {
    child *service = &self->children[which];
    int64_t now_ms = clock_steady_ms();
    int64_t wait_ms = now_ms - service->started_at_ms < STEADY_AFTER_MS ? service->backoff_ms : 0;
    log_warning("growler-%s %s; restarting it in %" PRId64 " ms", services[which].name, fate,
                wait_ms);
    service->restart_at_ms = now_ms + wait_ms;
    service->backoff_ms = MIN(MAX(2 * wait_ms, BACKOFF_FIRST_MS), BACKOFF_MAX_MS);
}

/* Notices that a service has died, and restarts it when its time has come. */
static status tend(supervisor *self, size_t which) {
    child *service = &self->children[which];
    SCOPED(arena_release) arena scratch = {0};
    const char *fate = process_reap(&scratch, &service->running);
    if (fate != NULL) {
        REQUIRE(service->was_ready, MISCONFIGURED, "growler-%s %s before it was ready",
                services[which].name, fate);
        plan_restart(self, which, fate);
    }
    if (service->was_ready && service->running.pid == 0 &&
        service->restart_at_ms <= clock_steady_ms()) {
        SCOPED(status_release) status launched = launch(self, which);
        if (failed(launched)) {
            plan_restart(self, which, arena_printf(&scratch, "is down: %s", launched.message));
        } else {
            process_let_go_on(&service->running);
        }
    }
    return OK;
}

/* For poll(): -1 if no restart is planned. */
static int wait_for_restart_ms(const supervisor *self) {
    int64_t soonest_ms = INT64_MAX;
    for (size_t i = 0; i < SERVICE_COUNT; i++) {
        if (self->children[i].was_ready && self->children[i].running.pid == 0) {
            soonest_ms = MIN(soonest_ms, self->children[i].restart_at_ms);
        }
    }
    int64_t wait_ms = soonest_ms - clock_steady_ms();
    return soonest_ms == INT64_MAX ? -1 : (int)MAX(wait_ms, 0);
}

/* A terminal sends its keys' signals to the whole group, so the job has them already. */
static bool is_from_keyboard(const struct signalfd_siginfo *received) {
    return received->ssi_code == SI_KERNEL &&
           (received->ssi_signo == SIGINT || received->ssi_signo == SIGQUIT);
}

static status check_signals(supervisor *self) {
    struct signalfd_siginfo received;
    while (read(self->signal_fd, &received, sizeof(received)) == sizeof(received)) {
        if (received.ssi_signo == SIGCHLD) {
            continue;
        }
        self->stop_signal = (int)received.ssi_signo;
        REQUIRE(self->job != 0, CANCELLED, "asked to stop");
        if (!is_from_keyboard(&received)) {
            kill(self->job, self->stop_signal);
        }
    }
    return OK;
}

/* Waits for something to happen, and deals with it. */
static status step(supervisor *self) {
    struct pollfd watched[SERVICE_COUNT + 1] = {[SERVICE_COUNT] = {self->signal_fd, POLLIN, 0}};
    for (size_t i = 0; i < SERVICE_COUNT; i++) {
        const process *running = &self->children[i].running;
        watched[i] = (struct pollfd){running->pid == 0 ? -1 : running->ready_fd, POLLIN, 0};
    }
    poll(watched, COUNT_OF(watched), wait_for_restart_ms(self));
    /* First, so that a signal sent to every process is not answered with a restart. */
    TRY(check_signals(self));
    for (size_t i = 0; i < SERVICE_COUNT; i++) {
        child *service = &self->children[i];
        if (watched[i].revents != 0 && process_read_ready(&service->running, &service->ports)) {
            service->was_ready = true;
        }
        TRY(tend(self, i));
    }
    return OK;
}

static status take_signals(supervisor *self) {
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    struct sigaction on_hangup;
    sigaction(SIGHUP, NULL, &on_hangup);
    if (on_hangup.sa_handler != SIG_IGN) { /* As it is under nohup. */
        sigaddset(&taken, SIGHUP);
    }
    signal(SIGCHLD, SIG_DFL); /* If it were ignored, children would vanish unreported. */
    signal(SIGPIPE, SIG_IGN); /* Whoever reads the output may leave. */
    sigprocmask(SIG_BLOCK, &taken, NULL);
    self->taken = taken;
    self->signal_fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    REQUIRE(self->signal_fd >= 0, OVERLOADED, "cannot wait for signals: %s", strerror(errno));
    return OK;
}

status supervisor_new(supervisor_settings settings, supervisor **out) {
    SCOPED(supervisor_free) supervisor *self = memory_new(sizeof(*self));
    self->settings = settings;
    self->children[VENDOR].ports.grpc = settings.ports.vendor;
    self->children[CATALOG].ports = (service_ports){settings.ports.grpc, settings.ports.http};
    TRY(take_signals(self));
    for (size_t i = 0; i < SERVICE_COUNT; i++) {
        TRY(process_find_program(&self->memory, services[i].name, &self->children[i].program));
    }
    self->environment = settings.elder != NULL
                            ? settings.elder->environment
                            : environment_split(&self->memory, settings.service_token);
    *out = TAKE(self);
    return OK;
}

/* The services are told each other's ports before any has started. While the socket is open the
 * system gives its port to nobody else, and since it doesn't listen, a service can take it. */
static status reserve_port(int reservation, int *port) {
    if (*port != 0) {
        return OK;
    }
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    REQUIRE(setsockopt(reservation, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                bind(reservation, (struct sockaddr *)&address, sizeof address) == 0 &&
                getsockname(reservation, (struct sockaddr *)&address,
                            &(socklen_t){sizeof address}) == 0,
            MISCONFIGURED, "cannot find a free port: %s", strerror(errno));
    *port = ntohs(address.sin_port);
    return OK;
}

static status start_and_wait(supervisor *self, size_t which) {
    process_let_go_on(&self->children[which].running);
    while (!self->children[which].was_ready) {
        TRY(step(self));
    }
    return OK;
}

status supervisor_start_vendor_alone(supervisor *self, int *port) {
    TRY(launch(self, VENDOR));
    TRY(start_and_wait(self, VENDOR));
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    *port = self->children[VENDOR].ports.grpc;
    return OK;
}

const char *supervisor_token(const supervisor *self) {
    return self->environment.service_token;
}

status supervisor_start(supervisor *self, supervisor_ports *out) {
    SCOPED(close) int for_vendor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    SCOPED(close) int for_catalog = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    TRY(reserve_port(for_vendor, &self->children[VENDOR].ports.grpc));
    TRY(reserve_port(for_catalog, &self->children[CATALOG].ports.grpc));
    /* Loading its libraries is most of a service's start, and needs none of the others. */
    for (size_t i = 0; i < SERVICE_COUNT; i++) {
        TRY(launch(self, i));
    }
    for (size_t i = 0; i < SERVICE_COUNT; i++) {
        TRY(start_and_wait(self, i));
    }
    *out = (supervisor_ports){.http = self->children[CATALOG].ports.http,
                              .grpc = self->children[CATALOG].ports.grpc,
                              .vendor = self->children[VENDOR].ports.grpc};
    return OK;
}

void supervisor_run(supervisor *self) {
    status result = OK;
    while (!failed(result)) {
        result = step(self);
    }
    ASSERT(result.reason == REASON_CANCELLED);
    status_release(result);
}

int supervisor_stop_signal(const supervisor *self) {
    return self->stop_signal;
}

void supervisor_take_signals(supervisor *self, sigset_t more) {
    sigorset(&self->taken, &self->taken, &more);
    sigprocmask(SIG_BLOCK, &self->taken, NULL);
    signalfd(self->signal_fd, &self->taken, 0);
}

int supervisor_run_beside(supervisor *self, pid_t job) {
    self->job = job;
    int how = 0;
    while (waitpid(job, &how, WNOHANG) == 0) {
        log_failure("tending the services", step(self));
    }
    self->job = 0;
    return how;
}

void supervisor_free(supervisor *self) {
    for (size_t i = SERVICE_COUNT; i > 0; i--) {
        int64_t drain_ms = i - 1 == COMPACTOR ? self->settings.drain_ms : 0;
        process_stop(&self->children[i - 1].running, STOP_GRACE_MS + drain_ms);
    }
    if (self->signal_fd >= 0) {
        close(self->signal_fd);
    }
    arena_release(&self->memory);
    free(self);
}
