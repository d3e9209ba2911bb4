#include "lib/cloud/error.h"

#include "lib/cloud/xml.h"

enum { MESSAGE_BYTES_MAX = 300 };

cloud_error cloud_error_new(arena *memory, int http_code, const char *code, const char *message) {
    int shown = (int)MIN(strcspn(message, "\r\n"), MESSAGE_BYTES_MAX);
    return (cloud_error){
        .code = code,
        .summary = code[0] == '\0' ? arena_printf(memory, "HTTP %d", http_code)
                                   : arena_printf(memory, "HTTP %d %.64s (%.*s)", http_code, code,
                                                  shown, message),
    };
}

cloud_error cloud_error_from_xml(arena *memory, const http_answer *answer) {
    xml_document document;
    status_release(xml_parse(memory, answer->body, &document));
    return cloud_error_new(memory, answer->code, xml_text(document, "Code"),
                           xml_text(document, "Message"));
}
