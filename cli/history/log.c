#include "cli/commands.h"

status command_log(UNUSED arena *memory, UNUSED int argc, UNUSED char **argv) {
    return FAIL(INTERNAL, "not built yet");
}
