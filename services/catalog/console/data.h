/* What the page asks beyond Gravitino's routes. Names come in the query, because a browser rewrites
 * a path with a name such as `..`, and Gravitino's full names cannot hold every `.` or `:`. */
#pragma once

#include "lib/json/json.h"
#include "services/catalog/core/api.h"

typedef struct {
    core_request core;
    properties query;
    json_t *reply;  /* An object. */
    slice metadata; /* If not empty, the JSON of one more member, `metadata`. */
} question;

MUST_USE status answer_caller(question *self);
MUST_USE status answer_children(question *self);
MUST_USE status answer_object(question *self);
MUST_USE status answer_events(question *self);
MUST_USE status answer_root(question *self);
