/* What engines and clouds send. */
#include "tests/fuzz/requests.h"

void fuzz_input(arena *memory, slice input) {
    static const fuzz_parser parsers[] = {{'r', try_rest_body},
                                          {'c', try_grpc_commit},
                                          {'g', try_grpc_request},
                                          {'s', try_signing_request},
                                          {'x', try_cloud_reply}};
    fuzz_dispatch(memory, input, parsers, COUNT_OF(parsers));
}

void fuzz_make_seeds(arena *memory) {
    seed_commits(memory);
    seed_clouds();
}
