"""The compactor, left to itself."""

from tests.support.client import Client
from tests.support.system import wait_for


def test_it_finds_every_catalog_and_reports_on_each(growler, client, store):
    client.CreateMetalake(name="lake")
    # Half of the limit is the compactor's cue, and a catalog process waits for all of it.
    settings = {"fileio.catalog.max.append.count": "10"}
    for metalake, name in (("default", "second"), ("lake", "third")):
        client.CreateCatalog(metalake=metalake, name=name, properties=settings)
        for number in range(6):
            Client(growler, f"{metalake}.{name}").CreateNamespace(namespace=[f"n{number}"])

    def generations():
        return {each.catalog: each.generation for each in growler.roots()}

    expected = {"": 0, "default.main": 0, "default.second": 1, "lake.third": 1}
    wait_for(lambda: generations() == expected, "both logs to be folded")

    uuid = Client(growler, "second").GetCatalog().catalog.uuid
    (store / "catalogs" / uuid / "root").unlink()
    failures = {each.catalog: each.error for each in growler.roots() if each.error}
    assert list(failures) == ["default.second"]
    assert "is missing" in failures["default.second"]
