/* The commands of `growler`. Each has a file of its own, and a row in main.c's table.
 * argv[0] is the command's name. A failure is printed, and the process exits with 1. */
#pragma once

#include "lib/base/base.h"

MUST_USE status command_up(arena *memory, int argc, char **argv);
MUST_USE status command_catalog(arena *memory, int argc, char **argv);
MUST_USE status command_check_store(arena *memory, int argc, char **argv);
