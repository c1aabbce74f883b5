"""TLS for servers that a test makes."""

import ssl
import subprocess


def self_signed(folder, name):
    """A server's context, and the file that a client must trust. `name` is like DNS:localhost or IP:127.0.0.1."""
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=test -addext"
    subprocess.run([*make.split(), f"subjectAltName={name}"], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "fullchain.pem", folder / "privkey.pem")
    return context, folder / "fullchain.pem"
