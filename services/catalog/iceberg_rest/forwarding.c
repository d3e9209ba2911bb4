/* The way of a REST commit to another replica, and of its reply back. */
#include "services/catalog/core/forwarding.h"

#include "services/catalog/iceberg_rest/exchange.h"

void exchange_allow_forwarding(const exchange *self) {
    /* Every header that the handler of a commit reads. */
    static const char *const names[] = {"Idempotency-Key", "X-Iceberg-Access-Delegation"};
    ApiForwardRequest *original = core_allow_forwarding(self->core);
    if (original == NULL) {
        return;
    }
    property headers[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        headers[i] = (property){names[i], http_server_header(self->request, names[i])};
    }
    original->http_method = self->request->method;
    original->path = self->request->path;
    original->body = proto_bytes(self->request->body);
    PROTO_SET_MAP(self->memory, original, query, self->request->query);
    PROTO_SET_MAP(self->memory, original, headers,
                  properties_without_nulls(
                      self->memory, properties_from(self->memory, headers, COUNT_OF(headers))));
}

bool exchange_show_peer_answer(const exchange *self) {
    const ApiForwardResponse *answer = core_peer_answer(self->core);
    if (answer == NULL) {
        return false;
    }
    *self->reply = (http_server_reply){
        .code = answer->http_code,
        .content_type = text_is_empty(answer->content_type) ? NULL : answer->content_type,
        .body = slice_of_proto(answer->body),
        .labels = {self->reply->labels.api, self->route, reason_from_name(answer->reason)}};
    for (size_t i = 0; i < answer->n_headers; i++) {
        http_server_add_header(self->request, self->reply, answer->headers[i]->key,
                               answer->headers[i]->value);
    }
    return true;
}
