"""Every cloud's mock at once, and the ways in which each provider can be given its secret."""

import base64
import contextlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.growler import Growler
from tests.support.mocks import azure
from tests.support.mocks.aws import Aws
from tests.support.mocks.broker import Broker
from tests.support.mocks.gcs import Gcs
from tests.support.mocks.google_tokens import GoogleTokens
from tests.support.mocks.oss import Oss


@dataclass
class Setup:
    """One provider, and one way for its secret to reach the vendor."""

    provider: str
    warehouse: str
    secrets: list[bytes]
    environment: dict[str, str]
    settings: dict[str, str] = field(default_factory=dict)
    sealed: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    store: str | None = None  # In the same cloud, if the vendor's own identity can hold one.

    @property
    def properties(self) -> dict[str, str]:
        """Those that are no secret."""
        return {"credential-providers": self.provider, **self.settings}

    def apply(self, growler: Growler, catalog: str = "main") -> str:
        """Configures a catalog with the command, which seals. Returns what that printed."""
        words = [f"{key}={value}" for key, value in self.properties.items()]
        words += [f"{key}@-" for key in self.sealed]
        words += ["--json"]
        done = growler.catalog_command("set", catalog, *words, stdin="".join(self.sealed.values()))
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr


class Clouds:
    """The secrets are new in each test, where the mock allows that."""

    def __init__(self, folder: Path) -> None:
        self.secrets_dir = folder / "secrets"
        self.secrets_dir.mkdir()
        self.aws, self.azure, self.oss = Aws(), azure.Azure(), Oss()
        self.tokens, self.broker = GoogleTokens(), Broker()
        self.gcs = Gcs(self.tokens)
        self.aws.web_token, self.broker.token = secrets.token_urlsafe(), secrets.token_urlsafe()
        for storage in (self.aws, self.azure, self.oss):
            storage.buckets["lake"] = {}
        self.gcs.buckets["lake"] = {}

    @contextlib.contextmanager
    def running(self) -> Iterator["Clouds"]:
        with self.aws, self.azure, self.oss, self.tokens, self.gcs, self.broker:
            yield self

    def stored(self) -> Iterator[bytes]:
        for storage in (self.aws, self.azure, self.oss):
            for key, stored in list(storage.buckets["lake"].items()):
                yield from (key.encode(), stored.data)
        for key, blob in list(self.gcs.buckets["lake"].items()):
            yield from (key.encode(), blob.data)

    def wide_credentials(self) -> list[bytes]:
        """What the vendor has got for its secrets so far, and nothing has narrowed."""
        sessions = [key for key in self.aws.keys.values() if key.form and "Policy" not in key.form]
        texts = [key.secret for key in sessions] + list(self.azure.principals)
        texts += [text for text, token in self.tokens.issued.items() if token.boundary is None]
        return [text.encode() for text in texts]

    def setup(self, name: str) -> Setup:
        """`name` is one of SETUPS."""
        provider, _, source = name.partition("/")
        build = {
            "s3-token": self._s3_key,
            "s3-remote-signing": self._s3_key,
            "aws-irsa": self._irsa,
            "gcs-token": self._gcs,
            "adls-token": self._adls,
            "oss-token": self._oss,
            "webhook": self._webhook,
        }
        return build[provider](provider, source)

    def _s3_key(self, provider: str, source: str) -> Setup:
        key = self.aws.root
        setup = Setup(provider, "s3://lake/w", [key.secret.encode()], self.aws.site)
        setup.settings["s3-role-arn"] = Aws.role_arn
        if source == "sealed":
            setup.settings["s3-access-key-id"] = key.id
            setup.sealed["s3-secret-access-key"] = key.secret
        else:
            setup.environment, setup.store = self.aws.environment, "s3://lake/state"
        return setup

    def _irsa(self, provider: str, source: str) -> Setup:
        file = self.secrets_dir / "token"
        file.write_text(self.aws.web_token)
        setup = Setup(provider, "s3://lake/w", [self.aws.web_token.encode()], self.aws.site)
        if source == "named-file":
            setup.flags = [f"--secrets-dir={self.secrets_dir}"]
            setup.settings = {"s3-role-arn": Aws.role_arn, "s3-web-identity-token-file": file.name}
        else:
            setup.environment["AWS_ROLE_ARN"] = Aws.role_arn
            setup.environment["AWS_WEB_IDENTITY_TOKEN_FILE"] = str(file)
            setup.store = "s3://lake/state"
        return setup

    def _gcs(self, provider: str, source: str) -> Setup:
        file = self.tokens.key_file(self.secrets_dir / "gcs.json")
        # One line, as JSON and PEM end lines differently. This one is of the private exponent.
        line = base64.b64decode(json.loads(file.read_text())["private_key"].split("\n")[9])
        own = None if source == "named-file" else file
        setup = Setup(
            provider, "gs://lake/w", [line], self.tokens.environment(self.gcs.endpoint, own)
        )
        # The store stays a folder, since each commit to one on GCS waits a second.
        if own is None:
            setup.flags = [f"--secrets-dir={self.secrets_dir}"]
            setup.settings["gcs-service-account-file"] = file.name
        return setup

    def _adls(self, provider: str, source: str) -> Setup:
        planted = [azure.CLIENT_SECRET.encode(), base64.b64decode(azure.KEY)]
        setup = Setup(provider, azure.azure_url("lake", "w"), planted, self.azure.site)
        if source == "environment":
            setup.environment = self.azure.environment
            setup.store = azure.azure_url("lake", "state")
            return setup
        setup.settings["azure-storage-account-name"] = azure.ACCOUNT
        setup.settings["azure-storage-endpoint"] = self.azure.account_endpoint
        if source == "sealed-key":
            setup.sealed["azure-storage-account-key"] = azure.KEY
        else:
            setup.settings |= {"azure-tenant-id": azure.TENANT, "azure-client-id": azure.CLIENT}
            setup.settings["azure-authority-host"] = self.azure.endpoint
            setup.sealed["azure-client-secret"] = azure.CLIENT_SECRET
        return setup

    def _oss(self, provider: str, source: str) -> Setup:
        key = self.oss.root
        setup = Setup(provider, "oss://lake/w", [key.secret.encode()], self.oss.site)
        setup.settings["oss-role-arn"] = Oss.role_arn
        if source == "sealed":
            setup.settings["oss-access-key-id"] = key.id
            setup.sealed["oss-secret-access-key"] = key.secret
        else:
            setup.environment = self.oss.environment
        return setup

    def _webhook(self, provider: str, _: str) -> Setup:
        options = self.broker.options()
        planted = [self.broker.token.encode(), self.aws.root.secret.encode()]
        environment = {**self.aws.environment, **options["environment"]}
        return Setup(provider, "s3://lake/w", planted, environment, flags=options["flags"])


SETUPS = [
    *("s3-token/environment", "s3-token/sealed"),
    *("s3-remote-signing/environment", "s3-remote-signing/sealed"),
    *("aws-irsa/own-file", "aws-irsa/named-file"),
    *("gcs-token/own-file", "gcs-token/named-file"),
    *("adls-token/environment", "adls-token/sealed", "adls-token/sealed-key"),
    *("oss-token/environment", "oss-token/sealed"),
    "webhook/environment",
]
