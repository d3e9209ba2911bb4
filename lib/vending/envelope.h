/* A secret property as it is stored: `growler-sealed:1:<key id>:<base64url of a sealed box>`.
 * The box holds an envelope_binding and then the secret. Only the vendor can open it. */
#pragma once

#include "lib/base/uuid.h"
#include "lib/vending/account.h"

#define ENVELOPE_MARK "growler-sealed:"

/* The file of private keys, in hex. An editor may add white space and a byte order mark. */
enum { SEALING_KEYS_MAX = 32, SEALING_FILE_BYTES_MAX = 4096 };
#define SEALING_FILE_IGNORED " \t\r\n\xEF\xBB\xBF"

typedef struct {
    uint8_t bytes[32];
} sealing_public_key;

/* The start of a hash of the public key, in hex. */
typedef struct {
    char text[17];
} sealing_key_id;
sealing_key_id envelope_key_id(const sealing_public_key *key);

/* What a secret was given for. The vendor uses it only where all of this still holds, so whoever
 * can edit a catalog's properties cannot move a secret elsewhere or point it at another server. */
typedef struct {
    uuid catalog;
    uint8_t name_hash[32];
    uint8_t may_hand_out;
    uint8_t settings_hash[32]; /* Of its storage system's endpoints, region and role. */
} envelope_binding;

/* For one of an account's settings. With no such setting, for a property of no storage system. */
MUST_USE status envelope_bind(const cloud_account *account, const char *key, envelope_binding *out);

MUST_USE status envelope_seal(arena *memory, const sealing_public_key *key,
                              const envelope_binding *binding, const char *secret,
                              const char **out);

/* By its beginning alone. */
bool envelope_is_sealed(const char *value);

MUST_USE status envelope_parse(arena *memory, const char *value, sealing_key_id *key, slice *box);
