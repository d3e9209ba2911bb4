#pragma once

#include <jansson.h>
#include <protobuf-c/protobuf-c.h>

/* A new reference to the message under its fields' own names, for people and logs. Maps become
 * objects and enums their names. Bytes, and what is empty or zero, are left out. */
json_t *proto_to_json(const ProtobufCMessage *message);
