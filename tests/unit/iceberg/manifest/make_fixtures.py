"""Writes the files in fixtures/ with PyIceberg. Needs `pyiceberg[pyarrow,snappy]`."""

from pathlib import Path
from typing import get_args

from pyiceberg.avro.codecs import AvroCompressionCodec
from pyiceberg.io import OutputFile
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestFile,
    PartitionFieldSummary,
    write_manifest,
    write_manifest_list,
)
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import IdentityTransform
from pyiceberg.typedef import Record, TableVersion
from pyiceberg.types import DoubleType, NestedField, StringType

SNAPSHOT_ID = 2**63 - 1
PARENT_ID = 41
SCHEMA = Schema(NestedField(1, "city", StringType()), NestedField(2, "height", DoubleType()))
SPEC = PartitionSpec(
    PartitionField(1, 1000, IdentityTransform(), "city"),
    PartitionField(2, 1001, IdentityTransform(), "height"),
)


def fixture(name: str) -> OutputFile:
    path = Path(__file__).resolve().parent / "fixtures" / f"{name}.avro"
    path.unlink(missing_ok=True)
    return PyArrowFileIO().new_output(str(path))


def list_entries(version: TableVersion) -> list[ManifestFile]:
    added = ManifestFile.from_args(
        manifest_path="s3://bucket/t/metadata/añadido.avro",
        manifest_length=5000,
        partition_spec_id=1,
        content=ManifestContent.DATA,
        sequence_number=-1,
        min_sequence_number=-1,
        added_snapshot_id=SNAPSHOT_ID,
        added_files_count=1,
        existing_files_count=2,
        deleted_files_count=3,
        added_rows_count=2**40,
        existing_rows_count=20,
        deleted_rows_count=30,
        partitions=[
            PartitionFieldSummary(False, False, b"", b"z\x00z"),
            PartitionFieldSummary(True, None, None, None),
        ],
    )
    count = None if version == 1 else 0
    carried = ManifestFile.from_args(
        manifest_path="s3://bucket/t/metadata/carried.avro",
        manifest_length=6000,
        partition_spec_id=0,
        content=ManifestContent.DATA if version == 1 else ManifestContent.DELETES,
        sequence_number=6,
        min_sequence_number=5,
        added_snapshot_id=PARENT_ID,
        added_files_count=count,
        existing_files_count=count,
        deleted_files_count=count,
        added_rows_count=count,
        existing_rows_count=count,
        deleted_rows_count=count,
        partitions=None if version == 1 else [],
        key_metadata=b"key",
    )
    return [added, carried]


def make_list(version: TableVersion, codec: AvroCompressionCodec) -> None:
    output = fixture(f"list-v{version}-{codec}")
    with write_manifest_list(version, output, SNAPSHOT_ID, PARENT_ID, 7, codec) as writer:
        writer.add_manifests(list_entries(version))


def manifest_entry(status: ManifestEntryStatus) -> ManifestEntry:
    data_file = DataFile.from_args(
        content=DataFileContent.DATA,
        file_path=f"s3://bucket/t/data/{status.name.lower()}.parquet",
        file_format=FileFormat.PARQUET,
        partition=Record("Oslo", 1.5),
        record_count=10,
        file_size_in_bytes=900,
        column_sizes={1: 40, 2: 80},
        lower_bounds={1: b"Oslo"},
        split_offsets=[4],
    )
    return ManifestEntry.from_args(
        status=status,
        snapshot_id=SNAPSHOT_ID,
        sequence_number=7,
        file_sequence_number=7,
        data_file=data_file,
    )


def make_manifest(version: TableVersion) -> None:
    output = fixture(f"manifest-v{version}")
    with write_manifest(version, SPEC, SCHEMA, output, SNAPSHOT_ID, "deflate") as writer:
        for status in ManifestEntryStatus:
            writer.add_entry(manifest_entry(status))


def main() -> None:
    make_list(1, "deflate")
    for codec in get_args(AvroCompressionCodec):
        make_list(2, codec)
    make_manifest(1)
    make_manifest(2)


if __name__ == "__main__":
    main()
