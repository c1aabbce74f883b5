"""Takes Flask test clients to the OpenID Connect provider and back, as a browser would go."""

import html
from urllib.parse import urlsplit

from harness.forms import OpenForm

SETTINGS = "/admin/sign-on"


def path_of(url):
    """Test clients keep their cookies under one host name, whatever the public address is."""
    return urlsplit(url)._replace(scheme="", netloc="").geturl()


def text_of(response):
    return html.unescape(response.text)


def is_signed_in(client):
    return client.get("/account").status_code == 200


class SingleSignOn:
    def __init__(self, provider, admin_client):
        self.provider, self.admin_client, self.add_person = provider, admin_client, provider.add_person

    def configure(self, **fields):
        return OpenForm(self.admin_client, SETTINGS, "issuer").submit(**fields)

    def leave(self, client, start="/auth/oidc"):
        """The address at the provider that the browser is sent to."""
        return client.post(start).headers["Refresh"].removeprefix("0; url=")

    def callback(self, client, subject, start="/auth/oidc"):
        return path_of(self.provider.answer(self.leave(client, start), sub=subject))

    def sign_in(self, client, subject, start="/auth/oidc"):
        """The text of the page that the person ends on."""
        return text_of(client.get(self.callback(client, subject, start), follow_redirects=True))

    def link(self, client, subject):
        return self.sign_in(client, subject, "/auth/oidc/link")

    def follow(self, client, subject, link):
        """Open an invitation or a sign-in link, and press its button for the provider."""
        return self.sign_in(client, subject, OpenForm(client, path_of(link), "csrf_token").element.get("action"))
