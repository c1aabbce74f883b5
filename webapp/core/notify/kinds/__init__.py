"""One module for each kind of channel. It says what to send and how to read the answer; workers do the sending."""

import functools

from webapp.core.notify.base import Kind
from webapp.infra.errors import Invalid
from webapp.infra.process.discovery import modules_in
from webapp.infra.text.i18n import _


@functools.cache
def available() -> dict[str, Kind]:
    return {module.__name__.rpartition(".")[2]: module.KIND for module in modules_in(__name__)}


def get(name: str) -> Kind:
    if kind := available().get(name):
        return kind
    raise Invalid(_("The type must be one of: %(types)s.", types=", ".join(available())), field="type")
