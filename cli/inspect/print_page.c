/* Fills in page/explorer.html. What comes from the object goes into one block of JSON, which
 * page/model.js reads, and nowhere else. */
#include <sodium.h>

#include "cli/inspect/explorer_html.h"
#include "cli/inspect/explorer_script.h"
#include "cli/inspect/explorer_style.h"
#include "cli/inspect/print.h"
#include "cli/output.h"
#include "lib/base/tree.h"
#include "lib/json/json.h"

#define BASE64 sodium_base64_VARIANT_ORIGINAL

typedef struct {
    FILE *out;
    size_t last_offset;
    size_t row_count;
    /* What many fields have in common is written once. */
    buffer labels;
    tree label_numbers;
} page_printer;

/* With no `<`, nothing can end the script element or open a comment in it. */
static void print_data(buffer *json, FILE *out) {
    SCOPED(arena_release) arena scratch = {0};
    const char *at = output_safe(&scratch, (const char *)arena_adopt(&scratch, json).data);
    for (const char *bracket; (bracket = strchr(at, '<')) != NULL; at = bracket + 1) {
        fwrite(at, 1, (size_t)(bracket - at), out);
        fputs("\\u003c", out);
    }
    fputs(at, out);
}

static size_t label_number(page_printer *self, const field *next) {
    static const char *const kinds[] = {[VALUE_NONE] = "none",
                                        [VALUE_LITERAL] = "literal",
                                        [VALUE_WORD] = "word",
                                        [VALUE_TEXT] = "text",
                                        [VALUE_JSON] = "json"};
    SCOPED(buffer_release) buffer label = {0};
    buffer_append_byte(&label, '{');
    json_append_text_member(&label, "name", next->name);
    json_append_text_member(&label, "type", next->type);
    json_append_text_member(&label, "kind", kinds[next->kind]);
    json_append_text_member(&label, "use", space_use_names[next->use].key);
    json_append_bool_member(&label, "hidden", next->is_secret);
    buffer_append_byte(&label, '}');
    const size_t *known = tree_get(self->label_numbers, buffer_slice(&label));
    if (known != NULL) {
        return *known;
    }
    SCOPED(shared_release) size_t *number = shared_new(sizeof *number, NULL);
    *number = self->label_numbers.count;
    tree_put(&self->label_numbers, buffer_slice(&label), number);
    json_append_separator(&self->labels);
    buffer_append(&self->labels, buffer_slice(&label));
    return *number;
}

static void print_row(void *context, const field *next) {
    page_printer *self = context;
    buffer json = {0};
    buffer_printf(&json, "%s%zu,%zu,%zu,%zu,%zu,%zu", self->row_count++ == 0 ? "" : ",",
                  label_number(self, next), next->depth, next->offset - self->last_offset,
                  next->size, next->lead, next->ordinal);
    self->last_offset = next->offset;
    const char *texts[] = {next->value, next->note, next->damage};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        buffer_append_byte(&json, ',');
        if (texts[i] == NULL) {
            buffer_append_byte(&json, '0');
        } else {
            json_append_text(&json, texts[i]);
        }
    }
    print_data(&json, self->out);
}

static const char *base64_of(arena *memory, slice bytes) {
    size_t size = sodium_base64_encoded_len(bytes.size, BASE64);
    return sodium_bin2base64(ARENA_ARRAY(memory, char, size), size, bytes.data, bytes.size, BASE64);
}

/* Zeros stand for secrets, and `hidden` lists where each run of them starts and ends. */
static void append_bytes(arena *memory, buffer *json, slice object, const uint8_t *secret) {
    uint8_t *shown = ARENA_ARRAY(memory, uint8_t, object.size);
    json_append_key(json, "hidden");
    buffer_append_byte(json, '[');
    bool was_secret = false;
    for (size_t i = 0; i <= object.size; i++) {
        bool is_secret = i < object.size && secret[i];
        if (is_secret != was_secret) {
            json_append_separator(json);
            json_append_int(json, (int64_t)i);
        }
        if (i < object.size && !is_secret) {
            shown[i] = object.data[i];
        }
        was_secret = is_secret;
    }
    buffer_append_byte(json, ']');
    json_append_text_member(json, "bytes", base64_of(memory, (slice){shown, object.size}));
}

static findings print_object(arena *memory, slice object, const char *title, FILE *out) {
    page_printer self = {.out = out};
    buffer_append_text(&self.labels, "],\"labels\":[");
    fputs("{\"rows\":[", out);
    findings found =
        decode_object(memory, object, 4 * PAGE_BYTES_MAX, (field_sink){print_row, &self});
    tree_release(&self.label_numbers);

    buffer json = TAKE(self.labels);
    buffer_append_byte(&json, ']');
    char *repaired = arena_text(memory, title);
    text_repair_utf8(repaired);
    json_append_text_member(&json, "title", repaired);
    json_append_key(&json, "use_titles");
    buffer_append_byte(&json, '{');
    for (space_use use = 0; use < USE_COUNT; use++) {
        json_append_text_member(&json, space_use_names[use].key, space_use_names[use].title);
    }
    buffer_append_byte(&json, '}');
    print_append_findings(&json, object, &found);
    append_bytes(memory, &json, object, found.secret);
    buffer_append_byte(&json, '}');
    print_data(&json, out);
    return found;
}

/* Prints the template up to the mark, and moves past that. */
static void print_until(slice *template, const char *mark, FILE *out) {
    const uint8_t *found = memmem(template->data, template->size, mark, strlen(mark));
    ASSERT(found != NULL);
    size_t size = (size_t)(found - template->data);
    fwrite(template->data, 1, size, out);
    *template = slice_from(*template, size + strlen(mark));
}

static void fill_in(slice *template, const char *mark, slice content, FILE *out) {
    print_until(template, mark, out);
    fwrite(content.data, 1, content.size, out);
}

/* As a Content-Security-Policy names what it allows. */
static slice digest_of(arena *memory, slice content) {
    uint8_t digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, content.data, content.size);
    return slice_of_text(base64_of(memory, SLICE_OF(digest)));
}

findings print_as_page(arena *memory, slice object, const char *title, FILE *out) {
    slice template = explorer_html();
    fill_in(&template, "{{style digest}}", digest_of(memory, explorer_style()), out);
    fill_in(&template, "{{script digest}}", digest_of(memory, explorer_script()), out);
    fill_in(&template, "{{style}}", explorer_style(), out);
    print_until(&template, "{{data}}", out);
    findings found = print_object(memory, object, title, out);
    fill_in(&template, "{{script}}", explorer_script(), out);
    fwrite(template.data, 1, template.size, out);
    return found;
}
