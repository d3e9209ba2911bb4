/* The parts of the target `requests`. */
#pragma once

#include "tests/fuzz/fuzz.h"

/* In these the first byte chooses the table, or the gRPC method. */
void try_rest_body(arena *memory, slice input);
void try_grpc_commit(arena *memory, slice input);
void try_grpc_request(arena *memory, slice input);
void seed_commits(arena *memory);

void try_signing_request(arena *memory, slice input);
void try_cloud_reply(arena *memory, slice input);
void seed_clouds(void);
