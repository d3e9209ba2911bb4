#include "cli/output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unictype.h>
#include <unistd.h>
#include <unistr.h>
#include <uniwidth.h>

#include "lib/base/clock.h"

enum { COLUMN_GAP = 2, REDRAW_MS = 100, PLAIN_PROGRESS_MS = 10000, TERMINAL_WIDTH = 80 };

#define ERASE_LINE "\r\x1b[K"

/* Persian, the scripts of India and emoji are spelt with the two joiners. */
static bool is_unsafe(ucs4_t character) {
    return character != 0x200C && character != 0x200D &&
           uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf |
                                                           UC_CATEGORY_MASK_Zl |
                                                           UC_CATEGORY_MASK_Zp);
}

/* As JSON has it. */
static void append_escape(buffer *out, ucs4_t character) {
    if (character == '\n' || character == '\r' || character == '\t') {
        buffer_printf(out, "\\%c", character == '\n' ? 'n' : character == '\r' ? 'r' : 't');
    } else if (character <= 0xFFFF) {
        buffer_printf(out, "\\u%04x", character);
    } else {
        buffer_printf(out, "\\u%04x\\u%04x", 0xD800 + ((character - 0x10000) >> 10),
                      0xDC00 + (character & 0x3FF));
    }
}

static void append_safe(buffer *out, const char *text, bool keeps_lines) {
    for (slice rest = slice_of_text(text); rest.size > 0;) {
        ucs4_t character = 0;
        int size = u8_mbtoucr(&character, rest.data, rest.size);
        if (size < 0) {
            buffer_printf(out, "\\x%02x", rest.data[0]);
        } else if (is_unsafe(character) && !(keeps_lines && character == '\n')) {
            append_escape(out, character);
        } else {
            buffer_append(out, slice_part(rest, 0, (size_t)size));
        }
        rest = slice_from(rest, (size_t)MAX(size, 1));
    }
}

const char *output_safe(arena *memory, const char *text) {
    SCOPED(buffer_release) buffer safe = {0};
    append_safe(&safe, text, false);
    return arena_text_from(memory, buffer_slice(&safe));
}

size_t output_width(const char *safe) {
    return (size_t)u8_strwidth((const uint8_t *)safe, "UTF-8");
}

static __attribute__((format(printf, 2, 0))) const char *
format_safely(arena *memory, const char *format, va_list arguments) {
    char *text = NULL;
    ASSERT(vasprintf(&text, format, arguments) >= 0);
    return output_safe(memory, arena_defer(memory, free, text));
}

void print_line(const char *format, ...) {
    SCOPED(arena_release) arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    puts(format_safely(&scratch, format, arguments));
    va_end(arguments);
}

void print_note(const char *format, ...) {
    SCOPED(arena_release) arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s\n", format_safely(&scratch, format, arguments));
    va_end(arguments);
}

void print_lines(text_list lines) {
    for (size_t i = 0; i < lines.count; i++) {
        print_line("%s", lines.items[i]);
    }
}

/* jansson leaves C1 controls and the marks as they are. They can only be within strings. */
static void dump(json_t *value, size_t style) {
    char *text = json_dumps(value, style | JSON_ENCODE_ANY);
    ASSERT(text != NULL);
    SCOPED(buffer_release) buffer safe = {0};
    append_safe(&safe, text, true);
    buffer_append_byte(&safe, '\n');
    fwrite(safe.data, 1, safe.size, stdout);
    free(text);
    json_decref(value);
}

void print_json(json_t *value) {
    dump(value, JSON_INDENT(2));
}

void print_json_line(json_t *value) {
    dump(value, JSON_COMPACT);
}

output_table output_table_new(arena *memory, text_list headings) {
    output_table table = {memory, headings.count, {0}};
    output_table_add(&table, headings);
    return table;
}

void output_table_add(output_table *table, text_list row) {
    ASSERT(row.count == table->column_count);
    for (size_t i = 0; i < row.count; i++) {
        ARENA_PUSH(table->memory, table->cells.items, table->cells.count,
                   text_is_empty(row.items[i]) ? "-" : output_safe(table->memory, row.items[i]));
    }
}

const char *output_table_text(const output_table *table) {
    size_t *widths = ARENA_ARRAY(table->memory, size_t, table->column_count);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t width = output_width(table->cells.items[i]);
        widths[i % table->column_count] = MAX(widths[i % table->column_count], width);
    }
    SCOPED(buffer_release) buffer text = {0};
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *cell = table->cells.items[i];
        size_t column = i % table->column_count;
        if (column + 1 == table->column_count) {
            buffer_printf(&text, "%s\n", cell);
        } else {
            buffer_printf(&text, "%s%*s", cell,
                          (int)(widths[column] - output_width(cell) + COLUMN_GAP), "");
        }
    }
    return arena_text_from(table->memory, buffer_slice(&text));
}

void print_table(const output_table *table) {
    fputs(output_table_text(table), stdout);
}

const char *output_time(arena *memory, int64_t wall_ms) {
    return arena_text(memory, clock_format_time(wall_ms, "%Y-%m-%dT%H:%M:%SZ").text);
}

const char *output_size(arena *memory, uint64_t bytes) {
    if (bytes < KIB) {
        return arena_printf(memory, "%" PRIu64 " B", bytes);
    }
    const char *unit = "KMGTPE";
    double amount = (double)bytes / KIB;
    for (; amount >= KIB - 0.5; unit++) {
        amount /= KIB;
    }
    return arena_printf(memory, "%.*f %ciB", amount < 99.95, amount, *unit);
}

const char *output_duration(arena *memory, int64_t duration_ms) {
    static const int64_t unit_ms[] = {86400000, 3600000, 60000, 1000};
    static const char letters[] = "dhms";
    for (size_t i = 0; i < COUNT_OF(unit_ms); i++) {
        if (duration_ms < unit_ms[i]) {
            continue;
        }
        const char *first =
            arena_printf(memory, "%" PRId64 "%c", duration_ms / unit_ms[i], letters[i]);
        int64_t rest = i + 1 < COUNT_OF(unit_ms) ? duration_ms % unit_ms[i] / unit_ms[i + 1] : 0;
        return rest == 0 ? first
                         : arena_printf(memory, "%s %" PRId64 "%c", first, rest, letters[i + 1]);
    }
    return arena_printf(memory, "%" PRId64 "ms", duration_ms);
}

/* A line that wrapped could not be redrawn. */
static int size_that_fits(const char *safe) {
    struct winsize window = {0};
    int room = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col
                                                                                   : TERMINAL_WIDTH;
    const uint8_t *end = (const uint8_t *)safe;
    ucs4_t character = 0;
    for (const uint8_t *next = NULL; (next = u8_next(&character, end)) != NULL; end = next) {
        room -= uc_width(character, "UTF-8");
        if (room < 1) {
            break;
        }
    }
    return (int)((const char *)end - safe);
}

void progress_show(progress *self, const char *format, ...) {
    int64_t now_ms = clock_steady_ms();
    if (now_ms < self->due_ms) {
        return;
    }
    bool is_first = self->due_ms == 0;
    bool redraws = isatty(STDERR_FILENO);
    self->due_ms = now_ms + (redraws ? REDRAW_MS : PLAIN_PROGRESS_MS);
    SCOPED(arena_release) arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *line = format_safely(&scratch, format, arguments);
    va_end(arguments);
    if (redraws) {
        fprintf(stderr, ERASE_LINE "%.*s", size_that_fits(line), line);
        self->is_drawn = true;
    } else if (!is_first) {
        fprintf(stderr, "%s\n", line);
    }
}

void progress_clear(progress *self) {
    if (self->is_drawn) {
        fputs(ERASE_LINE, stderr);
        *self = (progress){0};
    }
}
