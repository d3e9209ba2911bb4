#pragma once

#include "services/catalog/gravitino_rest/exchange.h"

MUST_USE status gravitino_list_metalakes(gravitino *self);
MUST_USE status gravitino_create_metalake(gravitino *self);
MUST_USE status gravitino_load_metalake(gravitino *self);
MUST_USE status gravitino_alter_metalake(gravitino *self);
MUST_USE status gravitino_drop_metalake(gravitino *self);

MUST_USE status gravitino_list_catalogs(gravitino *self);
MUST_USE status gravitino_create_catalog(gravitino *self);
MUST_USE status gravitino_load_catalog(gravitino *self);
MUST_USE status gravitino_alter_catalog(gravitino *self);
MUST_USE status gravitino_drop_catalog(gravitino *self);
MUST_USE status gravitino_set_in_use(gravitino *self);

MUST_USE status gravitino_list_schemas(gravitino *self);
MUST_USE status gravitino_create_schema(gravitino *self);
MUST_USE status gravitino_load_schema(gravitino *self);
MUST_USE status gravitino_alter_schema(gravitino *self);
MUST_USE status gravitino_drop_schema(gravitino *self);

MUST_USE status gravitino_list_tables(gravitino *self);
MUST_USE status gravitino_load_table(gravitino *self);

MUST_USE status gravitino_list_filesets(gravitino *self);
MUST_USE status gravitino_create_fileset(gravitino *self);
MUST_USE status gravitino_load_fileset(gravitino *self);
MUST_USE status gravitino_alter_fileset(gravitino *self);
MUST_USE status gravitino_drop_fileset(gravitino *self);
MUST_USE status gravitino_locate_file(gravitino *self);

MUST_USE status gravitino_list_models(gravitino *self);
MUST_USE status gravitino_create_model(gravitino *self);
MUST_USE status gravitino_load_model(gravitino *self);
MUST_USE status gravitino_alter_model(gravitino *self);
MUST_USE status gravitino_drop_model(gravitino *self);

MUST_USE status gravitino_list_versions(gravitino *self);
MUST_USE status gravitino_link_version(gravitino *self);
MUST_USE status gravitino_load_version(gravitino *self);
MUST_USE status gravitino_alter_version(gravitino *self);
MUST_USE status gravitino_drop_version(gravitino *self);
MUST_USE status gravitino_locate_version(gravitino *self);

MUST_USE status gravitino_table_credentials(gravitino *self);
MUST_USE status gravitino_fileset_credentials(gravitino *self);
MUST_USE status gravitino_version_credentials(gravitino *self);
MUST_USE status gravitino_object_credentials(gravitino *self);

MUST_USE status gravitino_list_definitions(gravitino *self);
MUST_USE status gravitino_create_definition(gravitino *self);
MUST_USE status gravitino_load_definition(gravitino *self);
MUST_USE status gravitino_alter_definition(gravitino *self);
MUST_USE status gravitino_drop_definition(gravitino *self);
MUST_USE status gravitino_enable_policy(gravitino *self);
MUST_USE status gravitino_give_roles(gravitino *self);
MUST_USE status gravitino_give_privileges(gravitino *self);

MUST_USE status gravitino_load_owner(gravitino *self);
MUST_USE status gravitino_set_owner(gravitino *self);
MUST_USE status gravitino_list_object_roles(gravitino *self);
MUST_USE status gravitino_list_attached(gravitino *self);
MUST_USE status gravitino_load_attached(gravitino *self);
MUST_USE status gravitino_attach(gravitino *self);
MUST_USE status gravitino_find_objects(gravitino *self);
