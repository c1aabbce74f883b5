"""Finds a program on PATH, or installs conda-forge's build of it once into a cache folder."""

import fcntl
import shutil
from pathlib import Path

import platformdirs


def on_path(*names: str) -> Path | None:
    return next((Path(found) for name in names if (found := shutil.which(name))), None)


def from_conda_forge(package: str, program: str, cache: Path | None = None) -> Path:
    """Return the program's path, installing the package if needed. Errors from py-rattler propagate."""
    cache = cache or platformdirs.user_cache_path("crewhall")
    prefix = cache / package
    finished = prefix / ".installed"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / f"{package}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _install(package, prefix, cache / "downloads")
            finished.touch()
    return prefix / "bin" / program


def _install(package: str, prefix: Path, downloads: Path) -> None:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        gateway = rattler.Gateway(cache_dir=downloads / "index")
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [package], gateway=gateway, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)

    asyncio.run(solve_and_install())
    shutil.rmtree(downloads / "index", ignore_errors=True)
