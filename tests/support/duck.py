"""Stock DuckDB with its Iceberg extension."""

from importlib.resources import files
from typing import Any

import duckdb

from tests.support.growler import Growler


class Duck:
    """A new DuckDB, attached to a Growler's catalog."""

    def __init__(self, growler: Growler, warehouse: str = "main") -> None:
        # It downloads nothing, and loads only what has DuckDB's own signature.
        self.connection = duckdb.connect(
            config={"autoinstall_known_extensions": False, "allow_community_extensions": False}
        )
        for name in ("avro", "httpfs", "iceberg"):
            folder = files(f"duckdb_extension_{name}") / "extensions" / f"v{duckdb.__version__}"
            self.connection.load_extension(str(folder / f"{name}.duckdb_extension"))
        self.sql(
            f"ATTACH '{warehouse}' AS growler "
            f"(TYPE iceberg, ENDPOINT '{growler.iceberg_url}', AUTHORIZATION_TYPE 'none')"
        )

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        """Runs a statement, in which the catalog's name is `growler`, and gives its rows."""
        return list(self.connection.execute(statement).fetchall())
