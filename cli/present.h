/* An action's result is built once, as JSON, and what people see is drawn from it.
 *
 * The end of a key picks its form for people: `_time_ms` is a time, `_ms` a duration and `_bytes`
 * a size. An absent number, time or id is null. Each function takes over the
 * value. */
#pragma once

#include "cli/remote.h"
#include "lib/json/json.h"
#include "protos/growler/v1/objects.pb-c.h"

#define KEYS OUTPUT_CELLS

/* A line for each member, and then a table for each array of objects. */
void present_object(const invocation *self, json_t *object);
/* People get the columns that `keys` name. */
void present_list(const invocation *self, json_t *array, text_list keys);
/* For a change. People get the sentence. */
PRINTF_LIKE(3) void present_done(const invocation *self, json_t *value, const char *format, ...);

/* Each returns `object`, with more members. */
json_t *with_members(json_t *object, json_t *more);
json_t *with_audit(json_t *object, const ApiAudit *audit);

/* Null for 0. */
json_t *time_to_json(int64_t wall_ms);
#define MAP_TO_JSON(memory, message, field) json_from_properties(PROTO_MAP(memory, message, field))
