/* Who is at the other end of a call. */
#include <grpc/support/alloc.h>
#include <sodium.h>

#include "lib/base/log.h"
#include "lib/rpc/server_private.h"

static const char *text_of(arena *memory, slice value) {
    return value.data != NULL && text_is_valid(value) ? arena_text_from(memory, value) : NULL;
}

/* gRPC writes `ipv4:127.0.0.1:80` or `ipv6:%5B::1%5D:80`. */
static const char *address_of(arena *memory, grpc_call *handle) {
    const char *uri = arena_defer(memory, gpr_free, grpc_call_get_peer(handle));
    bool is_ipv6 = text_starts_with(uri, "ipv6:%5B");
    if (!is_ipv6 && !text_starts_with(uri, "ipv4:")) {
        return uri;
    }
    const char *host = uri + strlen(is_ipv6 ? "ipv6:%5B" : "ipv4:");
    return arena_printf(memory, "%.*s", (int)strcspn(host, is_ipv6 ? "%" : ":"), host);
}

static const char *certified_id(arena *memory, grpc_call *handle) {
    if (exposure_of_process()->certificate == NULL) {
        return NULL;
    }
    grpc_auth_context *context = grpc_call_auth_context(handle);
    grpc_auth_property_iterator ids =
        grpc_auth_context_find_properties_by_name(context, GRPC_PEER_SPIFFE_ID_PROPERTY_NAME);
    const grpc_auth_property *id = grpc_auth_property_iterator_next(&ids);
    const char *text =
        id == NULL ? NULL : text_of(memory, (slice){(const uint8_t *)id->value, id->value_length});
    grpc_auth_context_release(context);
    return text;
}

peer caller_describe(arena *memory, grpc_call *handle, const grpc_metadata_array *metadata) {
    const char *address = address_of(memory, handle);
    slice header = core_find_last_metadata(metadata, exposure_of_process()->identity_header);
    const char *workload =
        exposure_workload(memory, address, certified_id(memory, handle), text_of(memory, header));
    return peer_from(memory, address, workload, core_find_metadata(metadata, "authorization"),
                     core_find_metadata(metadata, "x-request-id"));
}

const trace *caller_trace(arena *memory, const grpc_metadata_array *metadata) {
    trace_headers seen = {0};
    for (size_t i = 0; i < metadata->count; i++) {
        const grpc_metadata *header = &metadata->metadata[i];
        trace_note_header(memory, &seen, core_view(&header->key), core_view(&header->value));
    }
    return trace_parse(memory, seen);
}

bool caller_is_service(peer from, const grpc_metadata_array *metadata, const char *service_token) {
    slice shown = core_find_metadata(metadata, TOKEN_KEY);
    return exposure_is_service(from.workload) ||
           (!text_is_empty(service_token) && shown.size == strlen(service_token) &&
            sodium_memcmp(shown.data, service_token, shown.size) == 0);
}

status caller_refuse_internal(peer from, const char *path) {
    if (log_audits()) {
        log_audit(json_pack("{ss ss? ss ss? ss ss}", "event", "denial", "principal", from.workload,
                            "address", from.address, "request_id", from.request_id, "operation",
                            path, "outcome", reason_name(REASON_PERMISSION_DENIED)));
    }
    return FAIL(PERMISSION_DENIED,
                "%s is for Growler's own services, and the call lacks their token, or an id among "
                "--service-ids",
                path);
}
