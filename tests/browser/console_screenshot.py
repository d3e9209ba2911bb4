"""Remakes docs/console.png: `python -m tests.browser.console_screenshot`."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
from playwright.sync_api import expect, sync_playwright
from pyiceberg.schema import Schema
from pyiceberg.types import DoubleType, LongType, NestedField, StringType, TimestamptzType

from tests.support.access.world import new_view
from tests.support.chromium import launch_chromium
from tests.support.client import identifier
from tests.support.console import Console
from tests.support.governance import USE, Governor, create_admin, named
from tests.support.growler import Growler
from tests.support.system import isolate_environment

PICTURE = Path(__file__).parents[2] / "docs" / "console.png"
ORDERS = Schema(
    NestedField(1, "id", LongType(), required=True),
    NestedField(2, "placed_at", TimestamptzType(), required=True),
    NestedField(3, "email", StringType(), doc="Where the receipt goes"),
    NestedField(4, "total", DoubleType(), doc="In euros, with tax"),
    identifier_field_ids=[1],
)


def orders(first: int, count: int) -> pa.Table:
    rows = [
        {"id": n, "placed_at": datetime.now(UTC), "email": f"{n}@example.org", "total": n / 7}
        for n in range(first, first + count)
    ]
    return pa.Table.from_pylist(rows, ORDERS.as_arrow())


def fill_lake(admin: Governor) -> None:
    admin.CreateCatalog(name="staging")
    admin.create_tables("sales", "customers", "refunds")
    admin.create_tables("sales.europe", "shops", "vat")
    admin.create_tables("web", "clicks", "sessions")
    admin.CreateView(**new_view("sales.daily_revenue"))
    admin.commit(
        {"create_fileset": {"identifier": identifier("sales.invoices")}},
        {"create_model": {"identifier": identifier("sales.churn")}},
    )
    ana = admin.new_user("ana", "catalog:main", *USE, "CREATE_TABLE")
    ingest = admin.new_user("ingest", "catalog:main", *USE, "MODIFY_TABLE")
    comment = {"comment": "One row for each order, from the shops and the web."}
    ana.growler.iceberg().create_table("sales.orders", ORDERS, properties=comment)

    for tag in ("finance", "gold", "pii"):
        admin.define(tag, tag={})
    admin.define("keep-30-days", policy={"snapshot_retention": {"max_age_ms": 30 * 86_400_000}})
    admin.UpdateAttachments(object=named("namespace:main.sales"), add_tags=["finance"])
    admin.UpdateAttachments(
        object=named("table:main.sales.orders"), add_tags=["gold"], add_policies=["keep-30-days"]
    )
    admin.UpdateAttachments(object=named("column:main.sales.orders.email"), add_tags=["pii"])

    table = ingest.growler.iceberg().load_table("sales.orders")
    for first, count in (0, 48_210), (48_210, 12_875), (61_085, 9_340):
        table.append(orders(first, count))
    ana.growler.iceberg().load_table("sales.orders").delete("id < 120")


def main() -> None:
    isolate_environment()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        store = Path(folder) / "lake"
        key = create_admin(store, "admin")
        with Growler(store, Path(folder), flags=["--auth"]) as growler:
            fill_lake(Governor(growler.acting_as(key)))
            # Text smoothed in grey makes a smaller file.
            browser = launch_chromium(driver, "--disable-lcd-text")
            page = browser.new_page(viewport={"width": 1440, "height": 684})
            Console(page).open(growler.acting_as(key), "default/main/sales/table:orders")
            expect(page.locator("#tree [aria-current]")).to_have_text("orders")
            page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
