"""A JSON body as a person saves or types it means the same as a clean one."""

import json

CLEAN = {
    "schema": {
        "type": "struct",
        "fields": [
            {"id": 1, "name": "beer", "required": False, "type": "string"},
            {"id": 2, "name": "price", "required": True, "type": "decimal(9,2)"},
            {
                "id": 3,
                "name": "hops",
                "required": False,
                "type": {
                    "type": "list",
                    "element-id": 4,
                    "element": "int",
                    "element-required": True,
                },
            },
        ],
    },
    "partition-spec": {"fields": [{"source-id": 1, "name": "b", "transform": "bucket[4]"}]},
    "write-order": {
        "order-id": 1,
        "fields": [
            {
                "source-id": 1,
                "transform": "identity",
                "direction": "asc",
                "null-order": "nulls-last",
            }
        ],
    },
}
ENUMS = ("struct", "string", "list", "int", "bucket[4]", "identity", "asc", "nulls-last")


def test_case_spaces_line_ends_and_a_byte_order_mark_change_nothing(server):
    server.rest("POST", "namespaces", json={"namespace": ["db"]}).raise_for_status()
    typed = json.dumps({"name": "typed", **CLEAN}, indent=2).replace("\n", "\r\n")
    typed = "\ufeff" + typed.replace("decimal(9,2)", "DECIMAL(9 , 2)")
    for word in ENUMS:
        typed = typed.replace(f'"{word}"', f'"{word.upper()}"')
    replies = [
        server.rest("POST", "namespaces/db/tables", json={"name": "clean", **CLEAN}),
        server.rest(
            "POST",
            "namespaces/db/tables/",
            data=typed.encode(),
            headers={"Content-Type": "application/json"},
        ),
    ]
    assert [reply.status_code for reply in replies] == [200, 200], replies[1].text
    for part in ("schemas", "partition-specs", "sort-orders"):
        assert replies[0].json()["metadata"][part] == replies[1].json()["metadata"][part]
