"""`python -m jobs` is a worker."""

from gevent import monkey

monkey.patch_all()

import sys  # noqa: E402

from jobs import worker  # noqa: E402
from webapp.infra.errors import Problem  # noqa: E402

try:
    worker.main(sys.argv[1:])
except Problem as problem:
    sys.exit(f"Error: {problem.message}")
