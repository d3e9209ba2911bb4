#include "cli/inspect/print.h"
#include "cli/output.h"

enum { INDENT = 2, PLACE_WIDTH = 18 };

/* So that a quote in a name can't pass for its end. */
static void append_quoted(buffer *line, const char *text) {
    buffer_append_byte(line, '"');
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\') {
            buffer_append_byte(line, '\\');
        }
        buffer_append_byte(line, (uint8_t)*text);
    }
    buffer_append_byte(line, '"');
}

static const char *describe(arena *memory, const field *next) {
    buffer line = {0};
    buffer_append_text(&line, next->name);
    if (next->ordinal > 0) {
        buffer_printf(&line, "[%zu]", next->ordinal - 1);
    }
    if (next->kind == VALUE_TEXT) {
        buffer_append_text(&line, ": ");
        append_quoted(&line, next->value);
    } else if (next->kind == VALUE_LITERAL || next->kind == VALUE_WORD) {
        buffer_printf(&line, ": %s", next->value);
    }
    if (next->is_secret) {
        buffer_append_text(&line, "  (hidden)");
    }
    if (next->note != NULL) {
        buffer_printf(&line, "  (%s)", next->note);
    }
    return (const char *)arena_adopt(memory, &line).data;
}

static void print_field(void *out, const field *next) {
    SCOPED(arena_release) arena scratch = {0};
    int indent = INDENT * (int)next->depth;
    fprintf(out, "%s%9zu %8zu  %*s%s\n", next->depth == 0 ? "\n" : "", next->offset, next->size,
            indent, "", output_safe(&scratch, describe(&scratch, next)));
    if (next->damage != NULL) {
        fprintf(out, "%*s  %*s%s\n", PLACE_WIDTH, "DAMAGE", indent + INDENT, "", next->damage);
    }
    text_list lines = text_split(&scratch, next->kind == VALUE_JSON ? next->value : "", '\n');
    for (size_t i = 0; i < lines.count; i++) {
        fprintf(out, "%*s  %*s%s\n", PLACE_WIDTH, "", indent + INDENT, "",
                output_safe(&scratch, lines.items[i]));
    }
}

static void print_findings(arena *memory, slice object, const findings *found, FILE *out) {
    output_table space = OUTPUT_TABLE(memory, "SPACE", "BYTES", "SHARE");
    for (space_use use = 0; use < USE_COUNT; use++) {
        size_t size = found->space[use];
        if (size > 0) {
            OUTPUT_ROW(&space, space_use_names[use].title, arena_printf(memory, "%zu", size),
                       arena_printf(memory, "%.1f%%", 100.0 * (double)size / (double)object.size));
        }
    }
    fprintf(out, "\n%s\n%s: %zu bytes, %zu frame%s, %zu record%s, %s\n", output_table_text(&space),
            found->kind, object.size, found->frame_count, found->frame_count == 1 ? "" : "s",
            found->record_count, found->record_count == 1 ? "" : "s",
            found->damage_count == 0 ? "no damage" : "damaged");
    for (size_t i = 0; i < found->listed_count; i++) {
        fprintf(out, "DAMAGE at offset %zu, in %s\n", found->damage[i].offset,
                found->damage[i].message);
    }
    if (found->damage_count > found->listed_count) {
        fprintf(out, "and %zu more\n", found->damage_count - found->listed_count);
    }
}

findings print_as_text(arena *memory, slice object, FILE *out) {
    fprintf(out, "%9s %8s  FIELD", "OFFSET", "SIZE");
    findings found =
        decode_object(memory, object, PRINTED_BYTES_MAX, (field_sink){print_field, out});
    print_findings(memory, object, &found, out);
    return found;
}
