#include "lib/forwarding/forwarding.h"

#include "lib/proto/proto.h"

ApiForwardedCaller *forward_caller(arena *memory, peer from) {
    ApiForwardedCaller *caller = PROTO_NEW(memory, ApiForwardedCaller);
    caller->address = from.address;
    caller->authorization = from.authorization;
    caller->workload = from.workload;
    caller->request_id = from.request_id;
    caller->must_authenticate = exposure_of_process()->authenticates;
    return caller;
}

static const char *or_null(const char *text) {
    return text_is_empty(text) ? NULL : text;
}

peer forwarded_caller(const ApiForwardedCaller *caller) {
    return (peer){caller->address, or_null(caller->authorization), or_null(caller->workload),
                  .request_id = or_null(caller->request_id)};
}
