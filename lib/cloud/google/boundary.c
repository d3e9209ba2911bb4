#include "lib/cloud/google/boundary.h"

#include "lib/json/json.h"

/* A string of the Common Expression Language. A location holds no control character. */
static const char *quoted(arena *memory, const char *text) {
    buffer out = {0};
    buffer_append_byte(&out, '\'');
    for (const char *at = text; *at != '\0'; at++) {
        if (strchr("'\"\\", *at) != NULL) {
            buffer_append_byte(&out, '\\');
        }
        buffer_append_byte(&out, (uint8_t)*at);
    }
    buffer_append_byte(&out, '\'');
    return (const char *)arena_adopt(memory, &out).data;
}

static const char *condition_for(arena *memory, location place, bool is_object) {
    const char *path = arena_printf(memory, "%s%s", place.path, is_object ? "" : "/");
    const char *name = quoted(
        memory, arena_printf(memory, "projects/_/buckets/%s/objects%s", place.authority, path));
    if (is_object) {
        return arena_printf(memory, "resource.name == %s", name);
    }
    /* A listing's resource is the bucket, so its prefix needs a term of its own. */
    return arena_printf(memory,
                        "resource.name.startsWith(%s) || api.getAttribute("
                        "'storage.googleapis.com/objectListPrefix', '').startsWith(%s)",
                        name, quoted(memory, path + 1));
}

/* Nothing, if an earlier place is in the same bucket. */
static void append_rule(arena *memory, const gcs_reach *reach, size_t first, buffer *out) {
    const char *bucket = reach->places[first].authority;
    text_list conditions = {0};
    for (size_t i = 0; i < reach->count; i++) {
        if (!text_equal(reach->places[i].authority, bucket)) {
            continue;
        }
        if (i < first) {
            return;
        }
        ARENA_PUSH(memory, conditions.items, conditions.count,
                   condition_for(memory, reach->places[i], reach->are_objects));
    }
    json_append_separator(out);
    buffer_printf(out,
                  "{\"availableResource\":\"//storage.googleapis.com/projects/_/buckets/%s\","
                  "\"availablePermissions\":[\"inRole:roles/storage.%s\"],"
                  "\"availabilityCondition\":{",
                  bucket, reach->may_write ? "objectUser" : "objectViewer");
    json_append_text_member(out, "expression", text_join(memory, conditions, " || "));
    buffer_append_text(out, "}}");
}

const char *gcs_boundary(arena *memory, const gcs_reach *reach) {
    buffer out = {0};
    buffer_append_text(&out, "{\"accessBoundary\":{\"accessBoundaryRules\":[");
    for (size_t i = 0; i < reach->count; i++) {
        append_rule(memory, reach, i, &out);
    }
    buffer_append_text(&out, "]}}");
    return (const char *)arena_adopt(memory, &out).data;
}
