"""Finds the modules of a package, so that a new tool, table or page is one new file."""

import importlib
import pkgutil
from types import ModuleType


def modules_in(package_name: str) -> list[ModuleType]:
    package = importlib.import_module(package_name)
    names = (found.name for found in pkgutil.walk_packages(package.__path__, f"{package_name}."))
    return [importlib.import_module(name) for name in names if not name.endswith("__main__")]
