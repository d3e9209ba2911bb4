#include "lib/iceberg/metadata_file.h"

#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, GZIP_MEMORY_LEVEL = 8, OTHER_DEPTH_MAX = 100 };
#define STEP_BYTES (64 * KIB)

/* zlib counts in 32 bits, so both sides are fed in steps. */
static int run_step(z_stream *stream, int (*run)(z_stream *, int), slice *input, buffer *out) {
    size_t offered = MIN(input->size, STEP_BYTES);
    stream->next_in = input->data;
    stream->avail_in = (uInt)offered;
    stream->next_out = buffer_reserve(out, STEP_BYTES);
    stream->avail_out = STEP_BYTES;
    int result = run(stream, run == deflate && offered == input->size ? Z_FINISH : Z_NO_FLUSH);
    *input = slice_from(*input, offered - stream->avail_in);
    out->size += STEP_BYTES - stream->avail_out;
    return result;
}

static bool is_gzip(slice file) {
    return slice_starts_with(file, slice_of_text("\x1F\x8B"));
}

static status gunzip(slice file, size_t bytes_max, buffer *out) {
    z_stream stream = {0};
    ASSERT(inflateInit2(&stream, GZIP_WINDOW_BITS) == Z_OK);
    int result = Z_OK;
    while (result == Z_OK && out->size <= bytes_max) {
        result = run_step(&stream, inflate, &file, out);
        if (result == Z_STREAM_END && is_gzip(file)) {
            result = inflateReset(&stream); /* A file may be several members, end to end. */
        }
    }
    inflateEnd(&stream);
    REQUIRE(result == Z_STREAM_END || out->size > bytes_max, INVALID_ARGUMENT,
            "The gzipped metadata is damaged or cut short");
    return OK;
}

status metadata_file_read(arena *memory, slice file, size_t bytes_max, json_t **out) {
    SCOPED(buffer_release) buffer inflated = {0};
    if (is_gzip(file)) {
        TRY(gunzip(file, bytes_max, &inflated));
        file = buffer_slice(&inflated);
    }
    REQUIRE(file.size <= bytes_max, LIMIT_EXCEEDED,
            "The metadata's JSON is longer than the limit of %zu bytes", bytes_max);
    return json_parse(memory, file, out);
}

slice metadata_file_gzip(arena *memory, slice json) {
    z_stream stream = {0};
    ASSERT(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                        GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
    buffer out = {0};
    int result = Z_OK;
    while (result == Z_OK) {
        result = run_step(&stream, deflate, &json, &out);
    }
    ASSERT(result == Z_STREAM_END);
    deflateEnd(&stream);
    return arena_adopt(memory, &out);
}

/* A value nested nearly as deep as parsers allow would make the file around it unreadable. */
static bool is_too_deep(const char *json) {
    size_t depth = 0;
    bool in_string = false;
    for (; *json != '\0' && depth <= OTHER_DEPTH_MAX; json++) {
        if (*json == '\\') {
            json++;
        } else if (*json == '"') {
            in_string = !in_string;
        } else if (!in_string) {
            depth += *json == '{' || *json == '[';
            depth -= *json == '}' || *json == ']';
        }
    }
    return depth > OTHER_DEPTH_MAX;
}

static bool is_among(const char *name, const char *const *known) {
    while (*known != NULL && !text_equal(*known, name)) {
        known++;
    }
    return *known != NULL;
}

status metadata_other_members(arena *memory, const json_t *object, const char *const *known,
                              const char **out) {
    SCOPED(buffer_release) buffer text = {0};
    json_t *members = (json_t *)object; /* jansson has no const iterator. */
    buffer_append_byte(&text, '{');
    for (void *at = json_object_iter(members); at != NULL;
         at = json_object_iter_next(members, at)) {
        if (!is_among(json_object_iter_key(at), known)) {
            json_append_key(&text, json_object_iter_key(at));
            json_append_value(&text, json_object_iter_value(at));
        }
    }
    buffer_append_byte(&text, '}');
    *out = text.size > strlen("{}") ? arena_text_from(memory, buffer_slice(&text)) : "";
    REQUIRE(!is_too_deep(*out), LIMIT_EXCEEDED,
            "An unknown field is nested deeper than the limit of %d levels", OTHER_DEPTH_MAX);
    return OK;
}

void metadata_append_other_members(buffer *out, const char *other_json) {
    slice text = slice_of_text(other_json);
    if (text.size > strlen("{}")) {
        json_append_separator(out);
        buffer_append(out, slice_part(text, 1, text.size - 2));
    }
}

status metadata_check_other_members(const char *other_json) {
    if (text_is_empty(other_json)) {
        return OK;
    }
    SCOPED(arena_release) arena scratch = {0};
    SCOPED(status_release)
    status parsed = json_parse(&scratch, slice_of_text(other_json), &(json_t *){NULL});
    REQUIRE(!failed(parsed) && other_json[0] == '{' && other_json[strlen(other_json) - 1] == '}',
            STORE_DAMAGED, "its unknown fields are not a JSON object");
    return OK;
}
