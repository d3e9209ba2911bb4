/* The commands of `growler`. Each has a row in menu.c's table.
 * argv[0] is the command's name. A failure is printed, and its reason picks the exit code. */
#pragma once

#include "lib/base/base.h"

#define DEFAULT_STORE "./growler-store"

MUST_USE status command_up(arena *memory, int argc, char **argv);
MUST_USE status command_run(arena *memory, int argc, char **argv);
MUST_USE status command_import(arena *memory, int argc, char **argv);
MUST_USE status command_export(arena *memory, int argc, char **argv);
MUST_USE status command_log(arena *memory, int argc, char **argv);
MUST_USE status command_inspect(arena *memory, int argc, char **argv);
MUST_USE status command_metalake(arena *memory, int argc, char **argv);
MUST_USE status command_catalog(arena *memory, int argc, char **argv);
MUST_USE status command_namespace(arena *memory, int argc, char **argv);
MUST_USE status command_table(arena *memory, int argc, char **argv);
MUST_USE status command_view(arena *memory, int argc, char **argv);
MUST_USE status command_fileset(arena *memory, int argc, char **argv);
MUST_USE status command_model(arena *memory, int argc, char **argv);
MUST_USE status command_model_version(arena *memory, int argc, char **argv);
MUST_USE status command_credentials(arena *memory, int argc, char **argv);
MUST_USE status command_undrop(arena *memory, int argc, char **argv);
MUST_USE status command_check_store(arena *memory, int argc, char **argv);
MUST_USE status command_verify(arena *memory, int argc, char **argv);
MUST_USE status command_backup(arena *memory, int argc, char **argv);
MUST_USE status command_restore(arena *memory, int argc, char **argv);
MUST_USE status command_create_admin(arena *memory, int argc, char **argv);
MUST_USE status command_admin(arena *memory, int argc, char **argv);
MUST_USE status command_key(arena *memory, int argc, char **argv);
MUST_USE status command_whoami(arena *memory, int argc, char **argv);
MUST_USE status command_user(arena *memory, int argc, char **argv);
MUST_USE status command_group(arena *memory, int argc, char **argv);
MUST_USE status command_role(arena *memory, int argc, char **argv);
MUST_USE status command_grant(arena *memory, int argc, char **argv);
MUST_USE status command_object(arena *memory, int argc, char **argv);
MUST_USE status command_tag(arena *memory, int argc, char **argv);
MUST_USE status command_policy(arena *memory, int argc, char **argv);
MUST_USE status command_keygen(arena *memory, int argc, char **argv);
MUST_USE status command_completion(arena *memory, int argc, char **argv);
