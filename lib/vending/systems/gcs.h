/* A catalog's `gcs-*` properties. */
#pragma once

#include "lib/vending/system.h"

#define GCS_KEY_FILE_KEY "gcs-service-account-file"
#define GCS_IMPERSONATE_KEY "gcs-impersonate-service-account"

extern const storage_system gcs_system;
