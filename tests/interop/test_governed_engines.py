"""Stock engines under one grant, on a table in MinIO and a table in a folder."""

import pyarrow as pa
import pytest
from botocore.exceptions import ClientError
from pyiceberg.exceptions import ForbiddenError, NoSuchTableError

from tests.support.governance import USE
from tests.support.minio import Minio
from tests.support.spark import Spark

ROWS = pa.table({"id": [1, 2, 3]})
TABLES = ("db.cloud", "db.folder")

pytestmark = pytest.mark.filterwarnings("ignore:.*OAuth2 server URI")


@pytest.fixture
def root(start_governed, minio, bucket):
    """The administrator of a catalog that has TABLES, with ROWS in each."""
    root = start_governed(environment=minio.environment)
    vending = {"credential-providers": "s3-token", "s3-role-arn": Minio.role_arn}
    root.UpdateCatalog(properties={"set": vending})
    catalog = root.growler.iceberg()
    catalog.create_namespace("db")
    catalog.create_table("db.cloud", ROWS.schema, f"s3://{bucket}/cloud").append(ROWS)
    catalog.create_table("db.folder", ROWS.schema).append(ROWS)
    assert catalog.load_table("db.folder").location().startswith("file:")
    return root


@pytest.fixture
def credential(root):
    """Of `ada`, who may use the catalog and none of its tables."""
    return "ada:" + root.new_user("ada", "catalog:main", *USE).growler.token


def row_counts(catalog):
    return [catalog.load_table(name).scan().to_arrow().num_rows for name in TABLES]


def test_one_grant_governs_an_s3_table_and_a_file_table_alike(root, credential):
    ada = root.growler.acting_as(None).iceberg(credential=credential)

    def check_hidden():
        assert ada.list_tables("db") == []
        for name in TABLES:
            with pytest.raises(NoSuchTableError):
                ada.load_table(name)

    check_hidden()
    root.allow("ada", "namespace:main.db", "SELECT_TABLE")
    assert row_counts(ada) == [3, 3]
    for name in TABLES:
        with pytest.raises(ForbiddenError):
            ada.load_table(name).transaction().set_properties(by="ada").commit_transaction()
    # The bucket stops the first at its data file. Nothing guards a folder but the commit.
    with pytest.raises(OSError, match="ACCESS_DENIED"):
        ada.load_table("db.cloud").append(ROWS)
    with pytest.raises(ForbiddenError):
        ada.load_table("db.folder").append(ROWS)
    assert row_counts(ada) == [3, 3]

    root.allow("ada", "namespace:main.db", "MODIFY_TABLE")
    for name in TABLES:
        ada.load_table(name).append(ROWS)
    assert row_counts(ada) == [6, 6]

    root.allow("ada", "namespace:main.db", "SELECT_TABLE", "MODIFY_TABLE", revoke=True)
    check_hidden()


def test_a_readers_vended_credential_cannot_write(root, credential, minio, bucket):
    ada = root.growler.acting_as(None).iceberg(credential=credential)

    def vended(catalog):
        config = catalog.load_table("db.cloud").io.properties
        names = ("access-key-id", "secret-access-key", "session-token")
        return minio.client(*(config[f"s3.{name}"] for name in names))

    # She writes first, so that the vendor's cache holds a wider credential of hers.
    root.allow("ada", "namespace:main.db", "SELECT_TABLE", "MODIFY_TABLE")
    vended(ada).put_object(Bucket=bucket, Key="cloud/data/a", Body=b"mine")
    root.allow("ada", "namespace:main.db", "MODIFY_TABLE", revoke=True)
    reader, before = vended(ada), minio.objects(bucket)
    assert reader.get_object(Bucket=bucket, Key="cloud/data/a")["Body"].read() == b"mine"
    for call in (reader.put_object, reader.delete_object):
        for key in ("cloud/data/a", "cloud/data/b"):
            with pytest.raises(ClientError, match="AccessDenied"):
                call(Bucket=bucket, Key=key)
    assert minio.objects(bucket) == before


def test_spark_with_a_credential_is_held_to_the_same_grant(root, credential):
    root.allow("ada", "namespace:main.db", "SELECT_TABLE", "MODIFY_TABLE")
    vended = {"header.X-Iceberg-Access-Delegation": "vended-credentials"}
    spark = Spark(root.growler, {"credential": credential, **vended})
    for name in TABLES:
        spark.sql(f"INSERT INTO {name} VALUES (4)")
    root.allow("ada", "namespace:main.db", "MODIFY_TABLE", revoke=True)
    for name in TABLES:
        assert spark.sql(f"SELECT sum(id) FROM {name}") == [(10,)]
        with pytest.raises(Exception, match="Forbidden"):
            spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ('by' = 'ada')")
