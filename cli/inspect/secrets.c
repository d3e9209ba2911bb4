#include "cli/inspect/secrets.h"

#include <ctype.h>

#include "cli/inspect/wire.h"
#include "lib/json/json.h"
#include "lib/vending/envelope.h"
#include "lib/vending/settings.h"

enum { KEY_TAG = 0x0A, VALUE_TAG = 0x12, KEY_BYTES_MAX = 256 };

static bool is_key_material(const char *name) {
    return text_ends_with(name, "key_metadata") || text_ends_with(name, "key-metadata");
}

static bool is_secret_key(slice key) {
    SCOPED(arena_release) arena scratch = {0};
    return settings_role(&scratch, arena_text_from(&scratch, key)).flags &
           (SETTING_SECRET | SETTING_HIDDEN);
}

static bool is_sealed(slice bytes) {
    return slice_starts_with(bytes, slice_of_text(ENVELOPE_MARK));
}

/* Leaves the format and the key's id, which tell whether a rotation has reached it. */
static void hide_box(decoder *self, slice sealed) {
    size_t start = strlen(ENVELOPE_MARK "1:") + sizeof(sealing_key_id);
    decoder_hide(self, slice_from(sealed, MIN(start, sealed.size)));
}

static void hide_property(decoder *self, slice key, slice value) {
    if (is_sealed(value)) {
        hide_box(self, value);
    } else if (is_secret_key(key)) {
        decoder_hide(self, value);
    }
}

void secrets_hide_in_pair(decoder *self, const ProtobufCMessageDescriptor *type, slice message) {
    wire_field key;
    wire_field value;
    if (wire_find(message, type, "value", &value) && wire_find(message, type, "key", &key)) {
        hide_property(self, key.payload, value.payload);
    }
}

static bool is_json_with_secret(slice text) {
    SCOPED(arena_release) arena scratch = {0};
    json_t *document = NULL;
    SCOPED(status_release) status parsed = json_parse_value(&scratch, text, &document);
    return !failed(parsed) && secrets_remove_from_json(document);
}

void secrets_hide_in_value(decoder *self, const char *name, slice value) {
    if (is_sealed(value)) {
        hide_box(self, value);
    } else if (is_key_material(name) ||
               (text_ends_with(name, "_json") && is_json_with_secret(value))) {
        decoder_hide(self, value);
    }
}

static slice sealed_text_at(slice rest) {
    size_t size = 0;
    while (size < rest.size && (isalnum(rest.data[size]) || rest.data[size] == '-' ||
                                rest.data[size] == '_' || rest.data[size] == ':')) {
        size++;
    }
    return slice_part(rest, 0, size);
}

/* Tells a key from a message that holds one. */
static bool is_printable(slice bytes) {
    size_t size = 0;
    while (size < bytes.size && bytes.data[size] >= ' ') {
        size++;
    }
    return size == bytes.size;
}

/* Hides any secret that begins here, and returns how many bytes that settles. */
static size_t hide_at(decoder *self, slice rest) {
    wire_field first;
    wire_field second;
    if (rest.data[0] == ENVELOPE_MARK[0] && is_sealed(rest)) {
        slice sealed = sealed_text_at(rest);
        hide_box(self, sealed);
        return sealed.size;
    }
    slice after = rest;
    if ((rest.data[0] != KEY_TAG && rest.data[0] != VALUE_TAG) || !wire_next(&after, &first)) {
        return 1;
    }
    /* Compressed metadata may hold any property. */
    if (rest.data[0] == VALUE_TAG &&
        slice_starts_with(first.payload, slice_of_text("\x1F\x8B\x08"))) {
        decoder_hide(self, first.payload);
        return first.whole.size;
    }
    if (rest.data[0] == KEY_TAG && first.payload.size <= KEY_BYTES_MAX && after.size > 0 &&
        after.data[0] == VALUE_TAG && wire_next(&after, &second) && is_printable(first.payload) &&
        !is_sealed(second.payload) && is_secret_key(first.payload)) {
        decoder_hide(self, second.payload);
        return rest.size - after.size;
    }
    return 1;
}

void secrets_hide_by_look(decoder *self, slice bytes) {
    while (bytes.size > 0) {
        bytes = slice_from(bytes, hide_at(self, bytes));
    }
}

bool secrets_remove_from_json(json_t *value) {
    bool had_any = false;
    for (size_t i = 0; i < json_array_size(value); i++) {
        had_any |= secrets_remove_from_json(json_array_get(value, i));
    }
    for (void *at = json_object_iter(value); at != NULL; at = json_object_iter_next(value, at)) {
        const char *key = json_object_iter_key(at);
        json_t *member = json_object_iter_value(at);
        if (json_is_string(member) && (is_key_material(key) || is_secret_key(slice_of_text(key)) ||
                                       envelope_is_sealed(json_string_value(member)))) {
            json_string_set(member, "(hidden)");
            had_any = true;
        }
        had_any |= secrets_remove_from_json(member);
    }
    return had_any;
}
