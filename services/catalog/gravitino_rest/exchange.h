/* One Gravitino request and its reply, as the handlers see it. */
#pragma once

#include "lib/http/server.h"
#include "lib/json/json.h"
#include "lib/naming/naming.h"
#include "lib/proto/proto.h"
#include "services/catalog/core/api.h"

typedef struct {
    core_request core;
    arena *memory;
    const http_server_request *request;
    const char *request_id; /* "" for none. */
    const char *route;
    const char *subject; /* What the route acts on, as Gravitino's exceptions name it. */

    /* From the path, as far as the route has them. */
    const char *metalake;
    const char *catalog_name;
    const char *catalog; /* `METALAKE.CATALOG` */
    ApiIdentifier *name;
    const char *version;     /* A model version's number or alias. */
    const char *object_type; /* These two name any object. */
    const char *full_name;

    json_t *body;  /* Parsed for the methods that take one. */
    json_t *reply; /* An object. */
} gravitino;

/* Adds a member to the reply, and takes over the value. */
void reply_with(const gravitino *self, const char *member, json_t *value);
/* Lists names within the place that the path has led to. */
void reply_with_identifiers(const gravitino *self, text_list names);
/* Consumes the outcome of a drop. `missing` is the failure that means there was nothing to drop. */
MUST_USE status reply_dropped(const gravitino *self, reason missing, status outcome);

/* The members that every object has. An empty comment is null. */
json_t *object_to_json(const char *name, const char *comment, properties all,
                       const ApiAudit *audit);
#define OBJECT_TO_JSON(self, name, message)                                                  \
    object_to_json(name, (message)->comment, PROTO_MAP((self)->memory, message, properties), \
                   (message)->audit)

/* Reads the body's `comment` and `properties` into a message. */
#define READ_DESCRIPTION(self, message)                                                     \
    do {                                                                                    \
        properties given_ = {0};                                                            \
        TRY(json_optional_text((self)->body, "comment", &(message)->comment));              \
        TRY(json_optional_properties((self)->memory, (self)->body, "properties", &given_)); \
        PROTO_SET_MAP((self)->memory, message, properties, given_);                         \
    } while (0)

/* Reads the body's one text `single`, as the unnamed location, and its map `named`. */
MUST_USE status read_locations(const gravitino *self, const char *single, const char *named,
                               properties *out);

/* Reads the body's member as one of `words`, in any case. Leaves `*out` if it is absent. */
MUST_USE status read_word(const gravitino *self, const char *member, const char *words,
                          const char **out);

void name_schema(const gravitino *self, const char *joined);
const char *schema_name(const gravitino *self, text_list levels);
/* The version that the path names. */
ApiModelVersionName *version_name(const gravitino *self);

MUST_USE status gravitino_commit(const gravitino *self, ApiChange *change, change_result *out);
MUST_USE status gravitino_drop(const gravitino *self, reason missing, ApiChange *change);

/* Gives the reply the body of a failure, and its code unless that is set already.
 * `governs` is for a route that takes an object of any type, to read or set its rules. */
void gravitino_render_failure(const http_server_request *request, const char *subject, bool governs,
                              status why, http_server_reply *reply);
