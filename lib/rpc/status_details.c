#include "lib/proto/proto.h"
#include "lib/rpc/server_private.h"
#include "protos/google/rpc/error_details.pb-c.h"
#include "protos/google/rpc/status.pb-c.h"

slice status_details(arena *memory, status failure) {
    Google__Rpc__ErrorInfo *info = PROTO_NEW(memory, Google__Rpc__ErrorInfo);
    info->reason = reason_name(failure.reason);
    info->domain = "growler";
    Google__Rpc__Status__Detail *detail = PROTO_NEW(memory, Google__Rpc__Status__Detail);
    detail->type_url = "type.googleapis.com/google.rpc.ErrorInfo";
    detail->value = proto_bytes(proto_pack(memory, &info->base));
    Google__Rpc__Status *details = PROTO_NEW(memory, Google__Rpc__Status);
    details->code = (int32_t)reason_code(failure.reason);
    details->message = failure.message;
    PROTO_PUSH(memory, details, details, detail);
    return proto_pack(memory, &details->base);
}
