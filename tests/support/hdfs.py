"""A Kerberized HDFS on loopback: MIT's KDC, and Hadoop's minicluster."""

import contextlib
import os
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.support.java import QUICK_START, JavaProject
from tests.support.system import REPOSITORY, find_program, free_port, wait_for

REALM = "GROWLER.TEST"
_KEYTABS = {"hdfs": ["hdfs/localhost", "HTTP/localhost"], "lake": ["lake"], "guest": ["guest"]}
_KERBEROS = """
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1
[realms]
{realm} = {{
kdc = 127.0.0.1:{port}
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
database_name = {folder}/principals
key_stash_file = {folder}/stash
}}
"""


@dataclass(frozen=True)
class Hdfs:
    folder: Path  # Holds core-site.xml, krb5.conf, and a keytab each for `lake` and `guest`.
    url: str = ""

    @property
    def kerberos_environment(self) -> dict[str, str]:
        files = dict.fromkeys(["KRB5_CONFIG", "KRB5_KDC_PROFILE"], str(self.folder / "krb5.conf"))
        return {**files, "KRB5CCNAME": str(self.folder / "tickets")}

    def java(self, main_class: str, *arguments: str) -> list[str]:
        options = [*QUICK_START, f"-Djava.security.krb5.conf={self.folder / 'krb5.conf'}"]
        options.append("--add-opens=java.base/java.lang=ALL-UNNAMED")  # For WebHDFS.
        project = JavaProject(REPOSITORY / "tests/interop/hdfs_java")
        return project.command(main_class, *arguments, str(self.folder), options=options)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def kerberized_hdfs(folder: Path) -> Iterator[Hdfs]:
    port, place = free_port(), Hdfs(folder)
    (folder / "krb5.conf").write_text(_KERBEROS.format(realm=REALM, port=port, folder=folder))
    environment = {**os.environ, **place.kerberos_environment}

    def run(program: str, *arguments: str) -> None:
        command = [find_program(program), *arguments]
        subprocess.run(command, env=environment, check=True, capture_output=True)

    run("kdb5_util", "create", "-s", "-P", "a master password")
    for keytab, principals in _KEYTABS.items():
        for principal in principals:
            run("kadmin.local", "addprinc", "-randkey", principal)
            run("kadmin.local", "ktadd", "-k", f"{folder}/{keytab}.keytab", principal)
    with contextlib.ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))

        def start(command: list[str]) -> "subprocess.Popen[str]":
            pipe = subprocess.PIPE
            process = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=log, text=True
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start([find_program("krb5kdc"), "-n"])
        wait_for(lambda: _is_listening(port), "the KDC")
        url = next(iter(start(place.java("Cluster")).stdout or ()), "").strip()
        if not url.startswith("hdfs://"):
            raise RuntimeError(f"HDFS did not start:\n{(folder / 'log').read_text()[-4000:]}")
        yield Hdfs(folder, url)
