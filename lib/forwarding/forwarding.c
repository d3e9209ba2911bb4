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
