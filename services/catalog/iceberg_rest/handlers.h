#pragma once

#include "services/catalog/iceberg_rest/exchange.h"

/* Appends `["GET /v1/{prefix}/namespaces", ...]`. */
void append_endpoints(buffer *out);
/* Whether a route with no prefix begins with this segment. */
bool is_route_word(const char *segment);

MUST_USE status rest_config(exchange *self);
MUST_USE status rest_issue_token(exchange *self);

MUST_USE status rest_list_namespaces(exchange *self);
MUST_USE status rest_create_namespace(exchange *self);
MUST_USE status rest_load_namespace(exchange *self);
MUST_USE status rest_namespace_exists(exchange *self);
MUST_USE status rest_drop_namespace(exchange *self);
MUST_USE status rest_update_namespace(exchange *self);

/* For tables and views alike, by the exchange's kind. */
MUST_USE status rest_list_relations(exchange *self);
MUST_USE status rest_relation_exists(exchange *self);
MUST_USE status rest_rename_relation(exchange *self);
MUST_USE status register_from_json(exchange *self, ApiRegisterRelation **out);

MUST_USE status rest_create_table(exchange *self);
MUST_USE status rest_load_table(exchange *self);
MUST_USE status rest_update_table(exchange *self);
MUST_USE status rest_drop_table(exchange *self);
MUST_USE status rest_register_table(exchange *self);
MUST_USE status rest_unregister_table(exchange *self);
MUST_USE status rest_report_metrics(exchange *self);
MUST_USE status rest_load_credentials(exchange *self);
MUST_USE status rest_sign_request(exchange *self);
MUST_USE status rest_commit_transaction(exchange *self);

MUST_USE status rest_create_view(exchange *self);
MUST_USE status rest_load_view(exchange *self);
MUST_USE status rest_update_view(exchange *self);
MUST_USE status rest_drop_view(exchange *self);
MUST_USE status rest_register_view(exchange *self);
