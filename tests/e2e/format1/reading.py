"""All that the API shows of the stored catalogs, in a form that no later date changes."""

import hashlib
from typing import Any

from google.protobuf.json_format import MessageToDict

from tests.support.client import Client, Message
from tests.support.governance import named
from tests.support.growler import Growler
from tests.support.mocks.objects import Bucket

BUCKET = "bucket"
CATALOGS = ("main", "large")
NAMESPACES = ("folded", "logged")


def _shown(message: Any) -> Message:
    return dict(MessageToDict(message, preserving_proto_field_name=True))


def _digests(table: Any, bucket: Bucket) -> dict[str, str]:
    """The name of a derived file means one content, in every release."""
    metadata = table.metadata
    current = [s for s in metadata.snapshots if s.snapshot_id == metadata.current_snapshot_id]
    urls = [table.metadata_location, *(each.manifest_list for each in current)]
    return {
        url: hashlib.sha256(bucket[url.removeprefix(f"s3://{BUCKET}/")].data).hexdigest()
        for url in urls
    }


def _read_namespace(client: Client, namespace: str, bucket: Bucket) -> dict[str, Any]:
    place = f"{client.catalog}.{namespace}"
    found: dict[str, Any] = {f"schema {place}": _shown(client.GetNamespace(namespace=[namespace]))}
    for kind in ("table", "view", "fileset", "model"):
        for name in getattr(client, f"List{kind.title()}s")(namespace=[namespace]).names:
            wanted: Message = {kind: {"namespace": [namespace], "name": name}}
            if kind == "table":
                wanted["ensure_files"] = True
            reply = getattr(client, f"Get{kind.title()}")(**wanted)
            rules = client.GetGovernance(object=named(f"{kind}:{place}.{name}"))
            shown = found[f"{kind} {place}.{name}"] = _shown(reply) | _shown(rules)
            if kind == "table":
                shown["files"] = _digests(reply.table, bucket)
            if kind == "model":
                shown |= _shown(client.ListModelVersions(**wanted))
    return found


def read_everything(growler: Growler, bucket: Bucket) -> dict[str, Any]:
    client = Client(growler)
    found = {
        "metalake": _shown(client.GetMetalake()),
        "keys": _shown(client.ListApiKeys()),
        "administrators": _shown(client.UpdateAdministrators()),
        "tagged": _shown(client.FindObjects(name=named("tag:private"))),
    }
    for kind in ("user", "group", "role", "tag", "policy"):
        listed = client.ListDefinitions(type=f"OBJECT_TYPE_{kind.upper()}").definitions
        for each in listed:
            found[f"{kind} {each.name}"] = _shown(
                client.GetDefinition(name=named(f"{kind}:{each.name}"))
            )
    for catalog in CATALOGS:
        client = Client(growler, catalog)
        # In time the compactor forgets a table that was purged, which takes a position.
        own = found[f"catalog {catalog}"] = _shown(client.GetCatalog().catalog)
        del own["position"]
        own["namespaces"] = client.namespaces()
        dropped = map(_shown, client.ListDroppedTables().tables)
        own["dropped"] = [each for each in dropped if each["state"] != "DROPPED_STATE_PURGED"]
        for namespace in NAMESPACES:
            found |= _read_namespace(client, namespace, bucket)
    return found
