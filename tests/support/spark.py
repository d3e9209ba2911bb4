"""Stock Spark with Iceberg's runtime jar. All tests share one JVM, which takes seconds to start."""

import atexit
import functools
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import SparkSession

from tests.support.growler import Growler
from tests.support.system import TIMEOUT_S

_SETTINGS = {
    "spark.master": "local[2]",
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # The rest suit a short life and tiny tables.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.shuffle.partitions": "2",
}
_catalog_numbers = itertools.count()


def _stop(session: Any, jvm: subprocess.Popen[bytes], folder: str) -> None:
    session.stop()
    jvm.terminate()
    jvm.wait(TIMEOUT_S)
    shutil.rmtree(folder)


@functools.cache
def _session() -> Any:
    folder = tempfile.mkdtemp(prefix="growler-spark-")
    os.environ.update(
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_CONF_DIR=folder,
        SPARK_LOCAL_IP="127.0.0.1",
        PYSPARK_PYTHON=sys.executable,
    )
    places = {"spark.local.dir": folder, "spark.sql.warehouse.dir": f"{folder}/warehouse"}
    session: Any = SparkSession.builder.config(map={**_SETTINGS, **places}).getOrCreate()
    atexit.register(_stop, session, session.sparkContext._gateway.proc, folder)
    return session


class Spark:
    """Spark, attached to a Growler as a new catalog. `properties` add to that catalog's."""

    def __init__(self, growler: Growler, properties: dict[str, str] | None = None) -> None:
        self.session = _session()
        self.catalog = f"growler{next(_catalog_numbers)}"
        prefix = f"spark.sql.catalog.{self.catalog}"
        self.session.conf.set(prefix, "org.apache.iceberg.spark.SparkCatalog")
        # Spark's cache would hide other writers' commits for half a minute.
        usual = {"type": "rest", "uri": growler.iceberg_url, "cache-enabled": "false"}
        for key, value in {**usual, **(properties or {})}.items():
            self.session.conf.set(f"{prefix}.{key}", value)

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        """Runs a statement in which names are relative to this catalog, and gives its rows."""
        self.session.catalog.setCurrentCatalog(self.catalog)
        return [tuple(row) for row in self.session.sql(statement).collect()]
