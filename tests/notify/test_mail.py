import base64
import contextlib
import email.policy
import socketserver
import ssl

import pytest

from harness.certificates import self_signed
from harness.receiver import serving
from jobs.net import client
from jobs.net.guard import Rules
from jobs.notify import sending
from webapp.core.notify import targets
from webapp.core.notify.base import Target
from webapp.infra.errors import Invalid

pytestmark = pytest.mark.sqlite_only


class Postbox(socketserver.BaseRequestHandler):
    """As much of SMTP as one message needs."""

    def handle(self):
        with contextlib.suppress(OSError):  # a client may refuse the certificate
            self.converse()

    def converse(self):
        self.use(self.request, encrypt=self.server.scheme == "smtps")
        self.say("220 ready")
        while words := self.file.readline().decode().split():
            verb, encrypted = words[0].upper(), isinstance(self.connection, ssl.SSLSocket)
            if verb in ("EHLO", "HELO") and "." not in words[1]:
                self.say("504 5.5.2 Helo command rejected: need fully-qualified hostname")
            elif verb == "EHLO":
                self.say("250-hello\r\n250 " + ("AUTH PLAIN" if encrypted else "STARTTLS"))
            elif verb == "STARTTLS":
                self.say("220 go on")
                self.use(self.connection, encrypt=True)
            elif verb == "AUTH":
                self.say("235 yes" if base64.b64decode(words[2]) == b"\0me@x.example\0right" else "535 wrong password")
            elif verb == "DATA":
                self.say("354 go on")
                text = b"".join(iter(self.file.readline, b".\r\n"))
                self.server.requests.append(email.message_from_bytes(text, policy=email.policy.default))
                self.say("250 kept")
            else:
                self.say(self.server.refusals.pop() if verb == "RCPT" and self.server.refusals else "250 fine")

    def use(self, connection, encrypt):
        self.connection = self.server.tls.wrap_socket(connection, server_side=True) if encrypt else connection
        self.file = self.connection.makefile("rb")

    def say(self, line):
        self.connection.sendall(line.encode() + b"\r\n")


@pytest.fixture(params=["smtp", "smtps"])
def postbox(request, core, tmp_path, monkeypatch):
    with serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Postbox)) as server:
        server.scheme, server.requests, server.refusals, server.daemon_threads = request.param, [], [], True
        server.tls, certificate = self_signed(tmp_path, "DNS:localhost")
        trusting = ssl.create_default_context(cafile=certificate)
        monkeypatch.setattr(client, "tls_context", lambda: trusting)
        yield server


def send(postbox, text, password="right", host="localhost"):
    url = f"{postbox.scheme}://{host}:{postbox.server_address[1]}"
    target = targets.validate(Target("email", url, password, "you@x.example", user="me@x.example"))
    return sending.send(Rules([host]), target, text, pauses=(0,))


def test_mail_goes_encrypted_after_a_passing_refusal_and_its_text_adds_no_header(postbox):
    postbox.refusals.append("451 try later")
    send(postbox, "# 天气 =?utf-8?q?=0A?=\rBcc: them@x.example\n\nSunny")
    (message,) = postbox.requests
    assert (message["Subject"], message["To"], message["Bcc"]) == ("天气 = ?utf-8?q?=0A?=", "you@x.example", None)
    assert message.get_content().strip().endswith("Sunny")


def test_a_wrong_password_or_certificate_is_named(postbox):
    with pytest.raises(Invalid, match="535 wrong password"):
        send(postbox, "Hello", password="mistaken")
    with pytest.raises(Invalid, match="certificate"):
        send(postbox, "Hello", host="127.0.0.1")
    assert not postbox.requests
