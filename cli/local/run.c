#include "cli/commands.h"

status command_run(UNUSED arena *memory, UNUSED int argc, UNUSED char **argv) {
    return FAIL(INTERNAL, "not built yet");
}
