#include "lib/base/reason.h"

#include "lib/base/text.h"

#define REASON_ROW(name, code) {#name, CODE_##code},
static const struct {
    const char *name;
    canonical_code code;
} reasons[] = {{"OK", CODE_OK}, REASONS(REASON_ROW)};

const char *reason_name(reason why) {
    return reasons[why].name;
}

reason reason_from_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (text_equal(reasons[i].name, name)) {
            return (reason)i;
        }
    }
    return REASON_NONE;
}

canonical_code reason_code(reason why) {
    return reasons[why].code;
}
