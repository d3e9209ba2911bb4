/* The flags that `growler up` and `growler run` share, and pass on to the services. */
#pragma once

#include "cli/local/supervisor.h"

/* Parses the command line, with these flags after the command's own, which may point into `out`.
 * `log_level` is the default. */
MUST_USE status service_settings_read(arena *memory, flags_command command, const char *log_level,
                                      int argc, char **argv, supervisor_settings *out,
                                      text_list *operands);
