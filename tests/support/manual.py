"""The examples in the manual, so that tests can run them."""

import re

from webapp.core.runtime import ROOT


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
