"""Workers and a proxy by themselves, beside the web processes that tests.server starts."""

import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import trustme

from tests.server import ROOT
from tests.services import Service, free_port


@contextmanager
def worker(machine, cores=None):
    """`manage.py worker` with a Server's settings. Its output goes to worker.log in the data folder."""
    with (machine.data_dir / "worker.log").open("a") as log:
        process = subprocess.Popen(
            [*machine.command, "worker", "--supervised"],
            stdin=subprocess.PIPE,  # so that it cannot outlive this process
            env=machine.environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        if cores:
            os.sched_setaffinity(process.pid, cores)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


class Nginx(Service):
    """With the configuration that docs/scaling.md gives, and a certificate of its own."""

    name = "nginx"

    def __init__(self):
        self.web_port, self.authority = free_port(), trustme.CA()

    @property
    def url(self):
        return f"https://localhost:{self.port}"

    def prepare(self):
        self.authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(
            self.folder / "pem"
        )
        site = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/scaling.md").read_text(), re.S)[1]
        site = re.sub(r"/etc/ssl/\S+pem", "pem", site).replace("listen 443", f"listen 127.0.0.1:{self.port}")
        site = re.sub(r"127\.0\.0\.1:786\d", f"127.0.0.1:{self.web_port}", site)
        folders = [f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
        whole = f"daemon off; pid pid; events {{}} http {{ access_log off; {' '.join(folders)} {site} }}"
        (self.folder / "nginx.conf").write_text(whole)

    def arguments(self):
        return ["-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def ping(self):
        socket.create_connection(("127.0.0.1", self.port)).close()
