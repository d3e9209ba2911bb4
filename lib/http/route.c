#include "lib/http/route.h"

text_list route_segments(arena *memory, const char *path) {
    text_list segments = text_split(memory, path, '/');
    if (segments.count > 0 && text_is_empty(segments.items[segments.count - 1])) {
        segments.count--;
    }
    return segments;
}

/* Returns the pattern's next segment, and moves past it. */
static slice take(const char **pattern) {
    slice next = {(const uint8_t *)*pattern, strcspn(*pattern, "/")};
    *pattern += next.size + ((*pattern)[next.size] == '/');
    return next;
}

static bool accepts(slice wanted, const char *segment) {
    return wanted.size > 0 &&
           (wanted.data[0] == '{' || slice_equal(wanted, slice_of_text(segment)));
}

bool route_matches(const char *pattern, text_list segments) {
    for (size_t i = 0; i < segments.count; i++) {
        if (!accepts(take(&pattern), segments.items[i])) {
            return false;
        }
    }
    return *pattern == '\0';
}

bool route_begins_with(const char *pattern, const char *segment) {
    return accepts(take(&pattern), segment);
}

const char *route_capture(const char *pattern, text_list segments, const char *placeholder) {
    for (size_t i = 0; i < segments.count; i++) {
        if (slice_equal(take(&pattern), slice_of_text(placeholder))) {
            return segments.items[i];
        }
    }
    return NULL;
}
