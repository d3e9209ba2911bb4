"""Verifying, backing up and restoring a store on MinIO."""

from tests.support.client import Client, refused
from tests.support.manifests import SharedTable, pairs, scan
from tests.support.recovery import balances, open_accounts, recover, transfers
from tests.support.s3_proxy import S3Proxy


def test_a_bucket_is_backed_up_amid_commits_and_restored_through_faults(
    start_growler, minio, bucket
):
    store, backup = f"s3://{bucket}/lake", f"s3://{minio.new_bucket()}/monday"
    environment = minio.environment
    growler = start_growler(store, environment=environment)
    client = Client(growler)
    vending = {"credential-providers": "s3-token", "s3-role-arn": minio.role_arn}
    client.UpdateCatalog(properties={"set": vending})
    open_accounts(growler)
    table = SharedTable(growler)
    table.stock_append([1, 2])
    with transfers([growler]) as received:
        least = dict(received)
        recover("backup", store, backup, environment=environment)
    assert "is sound" in recover("verify", backup, "--skip-files", environment=environment)

    for key in minio.objects(bucket):
        if key.startswith("lake/catalogs/"):
            minio.client().delete_object(Bucket=bucket, Key=key)
    with refused("STORE_DAMAGED", "is missing"):
        client.namespaces()
    assert "root: it is missing" in recover("verify", store, environment=environment, exit_code=1)

    with S3Proxy(minio.port) as proxy:
        proxy.faults.extend(["throttle", "lose the request", "fail after writing"])
        through_proxy = {**environment, "AWS_ENDPOINT_URL": proxy.endpoint}
        recover("restore", backup, store, environment=through_proxy)
        assert len(proxy.writes) == 3
    found = balances(client)
    assert sum(found.values()) == 0 and all(found[name] >= least[name] for name in least)
    assert scan(table.load()) == pairs([1, 2])
    assert "is sound" in recover("verify", store, environment=environment)
