"""Hands a message to an SMTP server, over a socket that the guard has checked."""

import contextlib
import ipaddress
import smtplib
import socket
import ssl
from urllib.parse import urlsplit

import gevent

from jobs.net import client
from jobs.net.guard import Rules
from webapp.core.accounts import installation
from webapp.core.notify.base import Fault, Mail, Target
from webapp.infra import hosts
from webapp.infra.text.i18n import _


class _Session(smtplib.SMTP):
    def __init__(self, opened: socket.socket, host: str) -> None:
        self.opened = opened
        super().__init__(host, local_hostname=_own_name(opened))

    def _get_socket(self, _host: str, _port: int, _timeout: float) -> socket.socket:
        return self.opened


def _own_name(opened: socket.socket) -> str:
    """For EHLO. Strict servers want a full domain name or an address in brackets, and refuse `localhost`."""
    host = urlsplit(installation.public_url()).hostname or ""
    if "." in host and not (hosts.parse_ip(host) or hosts.is_this_machine(host)):
        return host
    address = opened.getsockname()[0]
    return f"[IPv6:{address}]" if ":" in address else f"[{address}]"


def send(rules: Rules, target: Target, mail: Mail, seconds: float) -> Fault | None:
    server = urlsplit(target.url)
    host = str(server.hostname)
    try:
        with gevent.Timeout(seconds, TimeoutError("timed out")), contextlib.ExitStack() as stack:
            opened = stack.enter_context(rules.connect(host, server.port or 0, seconds))
            is_loopback = ipaddress.ip_address(opened.getpeername()[0]).is_loopback
            if server.scheme == "smtps":
                opened = stack.enter_context(client.tls_context().wrap_socket(opened, server_hostname=host))
            return _deliver(stack.enter_context(contextlib.closing(_Session(opened, host))), target, mail, is_loopback)
    except smtplib.SMTPRecipientsRefused as error:
        return _smtp_fault(*next(iter(error.recipients.values())))
    except smtplib.SMTPResponseException as error:
        return _smtp_fault(error.smtp_code, error.smtp_error)
    except (smtplib.SMTPNotSupportedError, ssl.SSLError) as error:
        return Fault(str(error))
    except OSError as error:
        return Fault(str(error), transient=True)


def _deliver(session: _Session, target: Target, mail: Mail, is_loopback: bool) -> Fault | None:
    session.ehlo_or_helo_if_needed()
    if not isinstance(session.sock, ssl.SSLSocket) and session.has_extn("starttls"):
        session.starttls(context=client.tls_context())
    if target.secret:
        if not is_loopback and not isinstance(session.sock, ssl.SSLSocket):
            return Fault(_("This mail server offers no encryption, so the password was not sent. Try port 465."))
        session.login(target.user or target.sender, target.secret)
    refused = session.send_message(mail.message)
    with contextlib.suppress(OSError):
        session.quit()
    if refused:  # not transient, since another attempt would reach the others twice
        return Fault(_("Everyone got it except %(addresses)s.", addresses=", ".join(refused)))
    return None


def _smtp_fault(code: int, text: bytes | str) -> Fault:
    return Fault(f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}", transient=code < 500)
