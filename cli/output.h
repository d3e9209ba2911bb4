/* What commands print: tables for people, JSON for scripts, and progress on long work.
 * Everything here that takes a text makes it safe for a terminal, so pass names as they are. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "lib/base/base.h"

/* One line that a terminal shows and does not obey. Control characters, line breaks and marks that
 * reorder or hide text become \n, \t, \r or \u202e, and a byte that is not UTF-8 becomes \xff. */
const char *output_safe(arena *memory, const char *text);
/* The columns that a safe text takes on a terminal. */
size_t output_width(const char *safe);

/* One safe line, on standard output and on standard error. */
PRINTF_LIKE(1) void print_line(const char *format, ...);
PRINTF_LIKE(1) void print_note(const char *format, ...);
void print_lines(text_list lines);

/* Both take over the value. The first indents it, and the second keeps it on one line. */
void print_json(json_t *value);
void print_json_line(json_t *value);

/*     output_table shown = OUTPUT_TABLE(memory, "NAME", "SIZE");
 *     OUTPUT_ROW(&shown, name, output_size(memory, bytes));
 *     print_table(&shown);
 *
 * A NULL or empty cell is shown as `-`. The widest cell sets a column's width. */
typedef struct {
    arena *memory;
    size_t column_count;
    text_list cells;
} output_table;

#define OUTPUT_CELLS(...) \
    ((text_list){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})
#define OUTPUT_TABLE(memory, ...) output_table_new(memory, OUTPUT_CELLS(__VA_ARGS__))
#define OUTPUT_ROW(table, ...) output_table_add(table, OUTPUT_CELLS(__VA_ARGS__))
/* A table of names and values, with no headings. */
#define OUTPUT_FIELDS(memory) ((output_table){memory, 2, {0}})

output_table output_table_new(arena *memory, text_list headings);
void output_table_add(output_table *table, text_list row);
const char *output_table_text(const output_table *table);
void print_table(const output_table *table);

/* 2030-01-31T12:00:00Z */
const char *output_time(arena *memory, int64_t wall_ms);
/* 512 B, 1.5 KiB, 120 MiB */
const char *output_size(arena *memory, uint64_t bytes);
/* 250ms, 45s, 3m 20s, 2h 5m, 7d */
const char *output_duration(arena *memory, int64_t duration_ms);

/* A line on standard error. A terminal has it redrawn in place; a log gets a plain line every ten
 * seconds, so short work leaves nothing there. For one thread at a time.
 *
 *     SCOPED(progress_clear) progress shown = {0};
 *     progress_show(&shown, "Imported %zu of %zu tables", done, total);
 */
typedef struct {
    int64_t due_ms;
    bool is_drawn;
} progress;

PRINTF_LIKE(2) void progress_show(progress *self, const char *format, ...);
/* Takes the line off the terminal. Call it before printing anything else. */
void progress_clear(progress *self);
#define progress_clear_at progress_clear
