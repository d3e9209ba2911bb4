/* A catalog's properties for HDFS, under Apache Gravitino's names. It has no provider. */
#pragma once

#include "lib/vending/system.h"

#define HDFS_RESOURCES_KEY "config.resources"
#define HDFS_AUTHENTICATION_KEY "authentication.type"
#define HDFS_PRINCIPAL_KEY "authentication.kerberos.principal"
#define HDFS_KEYTAB_KEY "authentication.kerberos.keytab-uri"

extern const storage_system hdfs_system;
