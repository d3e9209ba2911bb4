#include "lib/cloud/azure/azure_error.h"

#include "lib/cloud/xml.h"
#include "lib/json/json.h"

cloud_error azure_error(arena *memory, const http_answer *answer) {
    xml_document xml;
    status_release(xml_parse(memory, answer->body, &xml));
    const char *code = xml_text(xml, "Code");
    const char *message = xml_text(xml, "Message");
    json_t *json = NULL;
    status_release(json_parse(memory, answer->body, &json));
    status_release(json_optional_text(json_member(json, "error"), "message", &message));
    const char *header = properties_get(answer->headers, "x-ms-error-code");
    return cloud_error_new(memory, answer->code, header != NULL ? header : code, message);
}
