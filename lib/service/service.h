/* The life of a service: flags, ports, serving, and a graceful stop on SIGINT or SIGTERM.
 *
 *     static status start(service *self) {
 *         vendor *core = NULL;
 *         TRY(vendor_new(&settings, &core));
 *         SERVICE_DEFER(self, vendor_free, core);
 *         rpc_server_add(self->grpc, methods, COUNT_OF(methods), core);
 *         rpc_server_describe(self->grpc, vendor_descriptors());
 *         return OK;
 *     }
 *
 *     int main(int argc, char **argv) {
 *         return service_main(&(service_definition){"vendor", "Vends credentials.",
 *                                                   FLAG_LIST(flags), &grpc_port, &port, start},
 *                             argc, argv);
 *     }
 *
 * Every service takes the flags of exposure.h, `--audit-log` and `--ready-fd N`.
 * Once it is serving, it writes the line
 * `ready grpc=<port> http=<port>` there (http=0 if it has none) and closes the descriptor. */
#pragma once

#include "lib/http/server.h"
#include "lib/rpc/server.h"
#include "lib/service/flags.h"

#define SERVICE_TOKEN_VARIABLE "GROWLER_SERVICE_TOKEN"

typedef struct {
    arena *memory;     /* Released after the last call has ended, or when `start` fails. */
    const char *token; /* From SERVICE_TOKEN_VARIABLE. NULL if that is unset or empty. */
    rpc_server *grpc;  /* Bound, and not yet serving. Health and reflection are built in. */
    int http_port;     /* As bound; 0 if there is none. */
    /* For `start` to fill. */
    http_routes http; /* Without them, the port has only the probes and the metrics. */
    readiness ready;
} service;

/* Calls `release(value)` when the service's memory is released, the latest first. */
#define SERVICE_DEFER(self, release, value) \
    ((void)sizeof((release(value), 0)),     \
     arena_defer((self)->memory, (void (*)(void *))(release), value))

enum { NO_PORT = -1 };
/* For a service that has no HTTP routes of its own. The variable starts as NO_PORT. */
#define MONITORING_PORT_FLAG(variable)                                                    \
    {                                                                                     \
        "port", "PORT", "Where to serve /metrics and the health probes. Off by default.", \
            .port = (variable)                                                            \
    }

typedef struct {
    const char *name; /* "catalog", for the program growler-catalog. */
    const char *summary;
    flag_list flags;
    /* Read once the flags are parsed. Port 0 picks a free one. */
    const int *grpc_port;
    const int *http_port; /* It may be NO_PORT. */
    /* Called once the ports are bound. A failure is printed, and the process exits with 1. */
    status (*start)(service *self);
} service_definition;

/* Call it before any thread starts. Returns the process's exit code. */
int service_main(const service_definition *definition, int argc, char **argv);
