/* A catalog's `s3-*` properties, under Apache Gravitino's names. */
#pragma once

#include "lib/cloud/aws/s3_request.h"
#include "lib/vending/system.h"

#define S3_ROLE_KEY "s3-role-arn"
#define S3_SECRET_KEY "s3-secret-access-key"
#define S3_IDENTITY_FILE_KEY "s3-web-identity-token-file"
#define S3_ALLOW_UNSCOPED_KEY "s3-allow-unscoped-token"

#define S3_IRSA_PROVIDER "aws-irsa"
#define S3_SIGNING_PROVIDER "s3-remote-signing"

extern const storage_system s3_system;

/* What is absent is NULL. */
typedef struct {
    const char *access_key_id; /* If it is set, so is S3_SECRET_KEY. */
    const char *endpoint;
    const char *token_endpoint;
    const char *region;
    const char *role;
    const char *external_id;
    const char *kms_key;
    int64_t token_seconds;
    bool allows_unscoped_token;
    bool has_path_style;
    bool path_style;
} s3_settings;

MUST_USE status s3_settings_read(arena *memory, properties catalog, s3_settings *out);

/* The site that the settings name, with `endpoint` and `region` (or NULL) where they name none. */
s3_site s3_settings_site(arena *memory, const s3_settings *settings, const char *endpoint,
                         const char *region);
