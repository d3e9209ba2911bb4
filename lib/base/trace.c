/* https://www.w3.org/TR/trace-context/ */
#include "lib/base/trace.h"

#include <sodium.h>
#include <stdlib.h>
#include <strings.h>

/* In hex digits. */
enum { VERSION_SIZE = 2, ID_SIZE = 32, PARENT_ID_SIZE = 16, FLAGS_SIZE = 2 };
enum {
    ID_AT = VERSION_SIZE + 1,
    PARENT_ID_AT = ID_AT + ID_SIZE + 1,
    FLAGS_AT = PARENT_ID_AT + PARENT_ID_SIZE + 1,
    PARENT_SIZE = FLAGS_AT + FLAGS_SIZE,
};
enum { KNOWN_FLAGS = 0x03 }; /* Sampled, and random. */
enum { MEMBERS_MAX = 32, KEY_BYTES_MAX = 256, VALUE_BYTES_MAX = 256 };
enum { STATE_BYTES_MAX = 512, LONG_MEMBER_BYTES = 128 };

#define HEX_DIGITS "0123456789abcdef"
#define KEY_STARTS "0123456789abcdefghijklmnopqrstuvwxyz"

static _Thread_local const trace *current;

const trace *trace_current(void) {
    return current;
}

const trace *trace_swap(const trace *next) {
    const trace *previous = current;
    current = next;
    return previous;
}

static bool is_named(slice name, const char *wanted) {
    return name.size == strlen(wanted) &&
           strncasecmp((const char *)name.data, wanted, name.size) == 0;
}

void trace_note_header(arena *memory, trace_headers *seen, slice name, slice value) {
    text_list *values = is_named(name, TRACE_PARENT_HEADER)  ? &seen->parents
                        : is_named(name, TRACE_STATE_HEADER) ? &seen->states
                                                             : NULL;
    if (values != NULL) {
        ARENA_PUSH(memory, values->items, values->count, arena_text_from(memory, value));
    }
}

static bool is_hex_field(const char *at, size_t size) {
    return strspn(at, HEX_DIGITS) == size && (at[size] == '-' || at[size] == '\0');
}

static bool is_id(const char *at, size_t size) {
    return is_hex_field(at, size) && strspn(at, "0") < size;
}

/* A later version may have more fields. */
static bool is_valid_parent(const char *header) {
    size_t size = strlen(header);
    return (text_starts_with(header, "00") ? size == PARENT_SIZE : size >= PARENT_SIZE) &&
           is_hex_field(header, VERSION_SIZE) && !text_starts_with(header, "ff") &&
           is_id(header + ID_AT, ID_SIZE) && is_id(header + PARENT_ID_AT, PARENT_ID_SIZE) &&
           is_hex_field(header + FLAGS_AT, FLAGS_SIZE);
}

static bool is_valid_member(const char *member) {
    size_t key_size = strspn(member, KEY_STARTS "_-*/@");
    if (strspn(member, KEY_STARTS) == 0 || key_size > KEY_BYTES_MAX || member[key_size] != '=') {
        return false;
    }
    const char *value = member + key_size + 1;
    size_t size = 0;
    while (value[size] >= ' ' && value[size] <= '~' && value[size] != '=') {
        size++;
    }
    return value[size] == '\0' && size > 0 && size <= VALUE_BYTES_MAX;
}

/* Drops members longer than `kept_bytes_max`, the last first, until the list fits. */
static void shorten(text_list *members, size_t kept_bytes_max) {
    size_t size_with_commas = 0;
    for (size_t i = 0; i < members->count; i++) {
        size_with_commas += strlen(members->items[i]) + 1;
    }
    for (size_t i = members->count; i-- > 0 && size_with_commas > STATE_BYTES_MAX + 1;) {
        size_t size = strlen(members->items[i]);
        if (size > kept_bytes_max) {
            size_with_commas -= size + 1;
            members->count--;
            memmove(&members->items[i], &members->items[i + 1],
                    (members->count - i) * sizeof members->items[i]);
        }
    }
}

static const char *parse_state(arena *memory, text_list headers) {
    SCOPED(arena_release) arena scratch = {0};
    text_list members = text_split_list(&scratch, text_join(&scratch, headers, ","));
    for (size_t i = 0; i < members.count; i++) {
        if (i == MEMBERS_MAX || !is_valid_member(members.items[i])) {
            return NULL;
        }
    }
    shorten(&members, LONG_MEMBER_BYTES);
    shorten(&members, 0);
    return members.count == 0 ? NULL : text_join(memory, members, ",");
}

const trace *trace_parse(arena *memory, trace_headers seen) {
    const char *header = seen.parents.count == 1 ? text_trim(memory, seen.parents.items[0]) : NULL;
    if (header == NULL || !is_valid_parent(header)) {
        return NULL;
    }
    char *parent = arena_text_from(memory, slice_part(slice_of_text(header), 0, PARENT_SIZE));
    unsigned long flags = strtoul(parent + FLAGS_AT, NULL, 16) & KNOWN_FLAGS;
    parent[0] = parent[1] = parent[FLAGS_AT] = '0';
    parent[FLAGS_AT + 1] = HEX_DIGITS[flags];
    trace *parsed = ARENA_NEW(memory, trace);
    *parsed = (trace){arena_text_from(memory, slice_part(slice_of_text(parent), ID_AT, ID_SIZE)),
                      parent, seen.states.count == 0 ? NULL : parse_state(memory, seen.states)};
    return parsed;
}

static const char *random_id(arena *memory, size_t digits) {
    uint8_t bytes[ID_SIZE / 2];
    randombytes_buf(bytes, sizeof bytes);
    bytes[0] |= 1; /* All zeroes are invalid. */
    return text_hex(memory, (slice){bytes, digits / 2});
}

const trace *trace_start(arena *memory) {
    trace *started = ARENA_NEW(memory, trace);
    started->id = random_id(memory, ID_SIZE);
    started->parent =
        TEXT_CONCAT(memory, "00-", started->id, "-", random_id(memory, PARENT_ID_SIZE), "-00");
    return started;
}
