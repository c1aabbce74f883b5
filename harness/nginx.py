"""A real nginx with the example configuration of `deploy/`, on a free port with a certificate of its own."""

import contextlib
import os
import re
import socket
import ssl

from harness.api import http_client
from harness.certificates import self_signed
from harness.servers import guard
from harness.waiting import free_port, until
from webapp.infra.process import programs
from webapp.infra.process.config import ROOT


@contextlib.contextmanager
def proxy(folder, upstream_port):
    """Yields a client of the proxy."""
    port = free_port()
    self_signed(folder, "IP:127.0.0.1")
    site = (ROOT / "deploy/nginx.conf").read_text()
    site = site.replace("127.0.0.1:8000", f"127.0.0.1:{upstream_port}").replace(
        "listen 443", f"listen 127.0.0.1:{port}"
    )
    site = re.sub("/etc/ssl/crewhall|/var/log/nginx", str(folder), site)
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main_config = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
    if os.geteuid() == 0:  # the default group of conda-forge's build does not exist on Debian
        main_config += " user root root;"
    (folder / "nginx.conf").write_text(f"{main_config} http {{ access_log off; {scratch}\n{site} }}")
    nginx = programs.on_path("nginx", "/usr/sbin/nginx") or programs.from_conda_forge("nginx", "nginx")
    process = guard.spawn([nginx, "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"])
    try:
        until(lambda: _is_listening(port))
        trust = ssl.create_default_context(cafile=folder / "fullchain.pem")
        with http_client(f"https://127.0.0.1:{port}", verify=trust) as client:
            yield client
    finally:
        guard.kill(process)


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
