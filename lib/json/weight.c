#include "lib/json/json.h"

/* What jansson and malloc take, on a 64-bit machine. */
enum { OBJECT_BYTES = 224, ARRAY_BYTES = 128, STRING_BYTES = 80, ITEM_BYTES = 40 };

size_t json_decoded_bytes(slice text) {
    size_t bytes = text.size;
    bool in_string = false;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t next = text.data[i];
        if (next == '"') {
            in_string = !in_string;
            bytes += in_string ? STRING_BYTES : 0;
        } else if (in_string) {
            i += next == '\\' ? 1 : 0;
        } else {
            bytes += next == '{' ? OBJECT_BYTES : 0;
            bytes += next == '[' ? ARRAY_BYTES : 0;
            bytes += next == ',' ? ITEM_BYTES : 0;
        }
    }
    return bytes;
}
