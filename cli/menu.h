/* The table of commands, and the help that lists them. */
#pragma once

#include "lib/base/base.h"

typedef struct {
    const char *name;
    const char *summary;
    status (*run)(arena *memory, int argc, char **argv);
} menu_item;

/* Exits with a usage error if there is none of that name. */
const menu_item *menu_find(arena *memory, const char *name);
/* By the first argument. Exits after answering --help, --version or a mistake. */
const menu_item *menu_choose(arena *memory, int argc, char **argv);

/* What `growler --help` prints. */
const char *menu_help(arena *memory);
/* Prints what `growler COMMAND --help` does, and exits. */
_Noreturn void menu_exit_with_help(arena *memory, const menu_item *item);
