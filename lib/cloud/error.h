/* What a cloud said was wrong with a request. */
#pragma once

#include "lib/http/client.h"

typedef struct {
    const char *code;    /* Such as "NoSuchKey". "" if the answer has none. */
    const char *summary; /* The HTTP status, the code and the server's words, for people. */
} cloud_error;

/* Keeps only the start of the message's first line: later ones may quote the request's token. */
cloud_error cloud_error_new(arena *memory, int http_code, const char *code, const char *message);

/* From `<Error><Code>` and `<Message>`. */
cloud_error cloud_error_from_xml(arena *memory, const http_answer *answer);
