"""One table's life under stock PyIceberg, with real data.

The data is Seattle's daily weather from 2012 to 2015: NOAA's, in the public domain, as the
vega-datasets package ships it.
"""

from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import distribution
from multiprocessing import get_context
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from pyiceberg.catalog import Catalog
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.table import Table
from pyiceberg.transforms import YearTransform
from pyiceberg.types import DateType, DoubleType, NestedField, StringType

NAME = "climate.seattle"
MEASURES = ("precipitation", "temp_max", "temp_min", "wind")
SCHEMA = Schema(
    NestedField(1, "date", DateType()),
    *(NestedField(id, name, DoubleType()) for id, name in enumerate(MEASURES, 2)),
    NestedField(6, "weather", StringType()),
)
BY_YEAR = PartitionSpec(PartitionField(1, 1000, YearTransform(), "year"))


def read_days() -> Any:
    path = distribution("vega-datasets").locate_file("vega_datasets/_data/seattle-weather.csv")
    options = csv.ConvertOptions(timestamp_parsers=["%Y/%m/%d"])
    days = csv.read_csv(str(path), convert_options=options)
    assert days.num_rows == 1461
    return days.set_column(0, "date", days["date"].cast(pa.date32()))


def rows(data: Any) -> list[dict[str, Any]]:
    return list(data.sort_by("date").to_pylist())


def write_history(catalog: Catalog) -> dict[int, list[dict[str, Any]]]:
    """Appends, evolves and overwrites. Returns the rows that each snapshot must have."""
    days = read_days()
    year = pc.year(pc.field("date"))
    history: dict[int, list[dict[str, Any]]] = {}

    def expect(*parts: Any) -> None:
        snapshot = table.current_snapshot()
        assert snapshot is not None
        history[snapshot.snapshot_id] = rows(pa.concat_tables(parts, promote_options="default"))

    catalog.create_namespace("climate")
    table = catalog.create_table(NAME, SCHEMA, partition_spec=BY_YEAR)
    early = days.filter(year < 2015)
    table.append(early)
    expect(early)

    with table.update_schema() as update:
        update.rename_column("weather", "sky")
        update.add_column("temp_range", DoubleType())
    early = early.rename_columns({"weather": "sky"})
    days = days.rename_columns({"weather": "sky"})
    days = days.append_column("temp_range", pc.subtract(days["temp_max"], days["temp_min"]))
    table.append(days.filter(year == 2015))
    expect(early, days.filter(year == 2015))

    wet = days.filter((year == 2012) & (pc.field("precipitation") > 0))
    table.overwrite(wet, overwrite_filter="date < '2013-01-01'")
    expect(early.filter(year > 2012), days.filter(year == 2015), wet)
    return history


def check_history(catalog: Catalog, history: dict[int, list[dict[str, Any]]]) -> Table:
    table = catalog.load_table(NAME)
    for snapshot_id, expected in history.items():
        assert rows(table.scan(snapshot_id=snapshot_id).to_arrow()) == expected
    assert rows(table.scan().to_arrow()) == list(history.values())[-1]
    assert len(list(table.scan().plan_files())) == 4
    assert len(list(table.scan("date >= '2015-01-01'").plan_files())) == 1
    return table


def _live(url: str) -> None:
    catalog = RestCatalog("growler", uri=url)
    check_history(catalog, write_history(catalog))


def live_in_another_process(url: str) -> None:
    """For a mock store: PyArrow holds the interpreter's lock while it waits for some answers."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(_live, url).result()
