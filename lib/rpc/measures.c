/* The server's metrics. */
#include "lib/metrics/metrics.h"
#include "lib/rpc/server_private.h"
#include "lib/service/overload.h"

static const metric requests = {"growler_grpc_requests_total", "gRPC calls that have ended.",
                                METRIC_COUNTER, .labels = {"method", "code", "reason"}};
static const metric durations = {"growler_grpc_request_duration_seconds",
                                 "From a unary gRPC call's arrival until its reply is ready.",
                                 METRIC_OF_DURATIONS, .labels = {"method"}};

#define CODE_ROW(name, code) #code,
static const char *const code_names[] = {"OK", REASONS(CODE_ROW)};

void measure_call(const route *taken, reason outcome, int64_t began_us) {
    const char *method = taken == NULL ? "none" : taken->method.path + 1;
    metric_add(&requests, LABELS(method, code_names[outcome], reason_name(outcome)), 1);
    if (taken != NULL && taken->method.unary != NULL) {
        metric_observe_since(&durations, LABELS(method), began_us);
    }
    overload_note(outcome);
}
