import os


def pytest_configure():
    """A developer's own installation must never be what the tests write to."""
    for name in ("CREWHALL_DATA", "CREWHALL_DATABASE_URL", "CREWHALL_REDIS_URL", "CREWHALL_PUBLIC_URL"):
        os.environ.pop(name, None)
