"""The examples in the manual, so that tests can run them."""

import os
import re
import subprocess

from webapp.infra.process import programs
from webapp.infra.process.config import ROOT


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def run_shell_example(page, hall, folder, **variables):
    """Run a page's shell example, and return the lines that it prints."""
    (example,) = examples(page, "sh")
    jq = programs.on_path("jq") or programs.from_conda_forge("jq", "jq")
    path = f"{os.environ['PATH']}{os.pathsep}{jq.parent}"
    environment = os.environ | {"CREWHALL": hall.url, "no_proxy": "*", "PATH": path} | variables
    command = ["bash", "-eo", "pipefail", "-c", example]
    return subprocess.check_output(command, env=environment, cwd=folder, text=True).splitlines()
