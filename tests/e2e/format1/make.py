"""Made store/, bucket/ and the files beside them: `python -m tests.e2e.format1.make`.

They stand for what users have stored, so once format 1 is released they are never made again.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

import grpc

from tests.e2e.format1 import tables
from tests.e2e.format1.reading import BUCKET, CATALOGS, read_everything
from tests.support.client import SCHEMA, Message, identifier, new_table, refused
from tests.support.governance import Governor, create_admin, named
from tests.support.growler import Growler
from tests.support.manifests import MODES, ON_LOAD
from tests.support.mocks.aws import Aws
from tests.support.mocks.objects import xml_error
from tests.support.recovery import fold, recover
from tests.support.roots import parse_root
from tests.support.system import isolate_environment, wait_for

HERE = Path(__file__).parent
FOR_EVER_MS = 2**62
YEAR_2200_MS = 7258118400000
TIMED_KEY = "01900000-0000-7000-8000-000000000000"
CODEC = "inline.tm.codec"


def keyed_change(namespace: str) -> Message:
    return {"create_table": new_table(f"{namespace}.keyed")}


def define_governance(root: Governor) -> None:
    root.UpdateMetalake(comment="All of it", properties={"set": {"tier": "gold"}})
    root.define("readers", role={})
    root.define("staff", group={"roles": ["readers"]})
    root.define("ann", user={"roles": ["readers"], "groups": ["staff"]})
    root.define("private", tag={})
    root.define("custom", policy={"disabled": True, "custom_json": '{"a":1}'})
    root.define("gate", policy={"tag_access": {"tag": "private", "roles": ["readers"]}})
    root.define("weekly", policy={"snapshot_retention": {"max_age_ms": 7, "min_snapshots": 2}})
    root.CreateApiKey(principal="ann", expire_time_ms=YEAR_2200_MS)


def forget_and_purge(client: Governor, aws: Aws) -> None:
    """Leaves a purge that finished after a run that didn't, and keys that were forgotten."""
    client.create_tables("purged", "t")
    client.keep_dropped_tables(0)
    aws.inject(xml_error(403, "AccessDenied"), when=lambda request: request.method == "DELETE")
    with contextlib.suppress(grpc.RpcError):
        client.drop("purged.t", purge=True)
    client.growler.compact(client.catalog)
    assert client.dropped() == [("purged.t", "PURGED")]
    client.configure({"committed.retention.ms": 0})
    client.CreateNamespace(namespace=["forgotten"], request_id="forgotten")
    fold(client.growler, client.catalog)


def add_assets(client: Governor, namespace: str) -> None:
    def name(last: str) -> Message:
        return identifier(f"{namespace}.{last}")

    version = {"representations": [{"type": "sql", "sql": "select 1", "dialect": "spark"}]}
    client.CreateView(view=name("view"), definition={"schema": SCHEMA, "version": version})
    outside = f"s3://{BUCKET}/outside/{client.catalog}/{namespace}"
    fileset = {"identifier": name("files"), "external": True, "locations": {"a": f"{outside}/a"}}
    client.CreateFileset(fileset=fileset)
    client.CreateModel(model={"identifier": name("model"), "comment": "Forecasts"})
    linked = {"model": name("model"), "aliases": ["best"], "uris": {"a": f"{outside}/model"}}
    client.CreateModelVersion(model_version=linked, request_id=f"version in {namespace}")


def govern(client: Governor, namespace: str) -> None:
    table = f"{client.catalog}.{namespace}.evolved"
    client.allow("readers", f"table:{table}", "SELECT_TABLE")
    client.deny("readers", f"table:{table}", "MODIFY_TABLE")
    client.SetOwner(object=named(f"table:{table}"), owner={"name": "staff", "is_group": True})
    client.UpdateAttachments(object=named(f"table:{table}"), add_policies=["custom"])
    client.UpdateAttachments(object=named(f"column:{table}.kind"), add_tags=["private"])


def populate(client: Governor, namespace: str, aws: Aws) -> None:
    client.CreateNamespace(namespace=[namespace], properties={"owner": "sales"})
    tables.evolve(client, namespace)
    tables.append_inline(client, namespace)
    tables.add_engine_snapshots(client.growler, client, namespace)
    tables.register_old(client, namespace, aws.buckets[BUCKET])
    add_assets(client, namespace)
    govern(client, namespace)

    client.commit(keyed_change(namespace), request_id=f"applied in {namespace}")
    with refused("ALREADY_EXISTS"):
        client.commit(keyed_change(namespace), request_id=f"refused in {namespace}")
    dropped = tables.Table(client, f"{namespace}.dropped")
    dropped.update({"set_location": dropped.folder.removesuffix("/metadata") + "-moved"})
    # With so little time left, the drop keeps the metadata rather than write its files.
    client.DropTable(table=identifier(dropped.path), purge=True, timeout=12)
    client.UpdateCatalog(properties={"set": MODES["pointer"]})
    client.CreateTable(**new_table(f"{namespace}.pointer"))
    client.UpdateCatalog(properties={"set": MODES["lists"]})


def fill(growler: Growler, aws: Aws, store: Path) -> None:
    define_governance(Governor(growler))
    main, large = (Governor(growler, name) for name in CATALOGS)
    for name in ("large", "gone"):
        main.CreateCatalog(name=name, type="relational", provider="lakehouse-iceberg")
    for client in (main, large):
        own = {"warehouse": f"s3://{BUCKET}/{client.catalog}", "credential-providers": "none"}
        client.UpdateCatalog(properties={"set": own | MODES["lists"] | ON_LOAD})
    forget_and_purge(main, aws)
    large.UpdateCatalog(properties={"set": {"growler.root.max-bytes": "4096"}})
    large.CreateNamespace(namespace=["timed"], request_id=TIMED_KEY)
    for client, codec in ((main, "structural"), (large, "gzip")):
        client.keep_dropped_tables(FOR_EVER_MS)
        client.configure({"committed.retention.ms": FOR_EVER_MS, CODEC: codec})
        populate(client, "folded", aws)
        fold(growler, client.catalog)
        client.configure({CODEC: "gzip" if client is main else "structural"})
        with growler.without("compactor"):
            populate(client, "logged", aws)
    path = store / "catalogs" / large.GetCatalog().catalog.uuid / "root"
    wait_for(
        lambda: any(s.HasField("log") for s in parse_root(path.read_bytes()).checkpoint.segments),
        "a log segment",
    )


def keep(growler: Growler, aws: Aws, store: Path) -> None:
    client, bucket = Governor(growler), aws.buckets[BUCKET]
    expected = read_everything(growler, bucket)
    lines = (f"{json.dumps(key)}: {json.dumps(expected[key], sort_keys=True)}" for key in expected)
    (HERE / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    for folder in ("store", "bucket"):
        shutil.rmtree(HERE / folder, ignore_errors=True)
    recover("backup", store, HERE / "store")
    # Apart, since a store that has it is not served.
    (HERE / "store/backup-inventory").replace(HERE / "backup-inventory")
    # As if the process that dropped it had died before it released the name.
    tombstone = Path("catalogs", client.GetCatalog(catalog="gone").catalog.uuid, "root")
    client.DropCatalog(catalog="gone")
    shutil.copy(store / tombstone, HERE / "store" / tombstone)
    # Every other file is derived, or is never opened.
    for key, stored in bucket.items():
        if ".pointer-" in key or ".view-" in key:
            (HERE / "bucket" / key).parent.mkdir(parents=True, exist_ok=True)
            (HERE / "bucket" / key).write_bytes(stored.data)


def main() -> None:
    isolate_environment()
    with tempfile.TemporaryDirectory() as folder, Aws() as aws:
        aws.buckets[BUCKET] = {}
        store = Path(folder, "store")
        key = create_admin(store)
        with Growler(store, Path(folder), flags=["--auth"], environment=aws.environment) as growler:
            growler.headers["authorization"] = f"Bearer {key}"
            fill(growler, aws, store)
            keep(growler, aws, store)


if __name__ == "__main__":
    main()
