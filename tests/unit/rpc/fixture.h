/* A server on loopback with the service test.Demo, and a channel to it. */
#pragma once

#include "lib/rpc/typed.h"
#include "tests/unit/harness.h"
#include "tests/unit/service/gate.h"

#define TOKEN "the-token"

typedef struct {
    pool *workers;
    rpc_server *server;
    const char *address;
    rpc_channel *channel; /* Without the token. */
    atomic_bool unready;
    gate held;     /* Where Hold waits. */
    gate ended;    /* Open. Hold and Flood pass it as they return. */
    reason ending; /* Why they returned. */
} fixture;

/* Torn down with the arena. fixture_new binds and serves. */
fixture *fixture_new(arena *memory);
fixture *fixture_bind(arena *memory, int port, pool_limits limits);
void fixture_serve(fixture *self, const char *token);
void fixture_stop(fixture *self, int64_t grace_ms);

/* Calls a method of test.Demo. */
MUST_USE status demo_call(rpc_channel *channel, const call *caller, const char *method,
                          const char *request, arena *memory, const char **reply);
