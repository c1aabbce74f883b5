"""Starts the scripted model server: `python -m harness.scripted PORT`."""

import asyncio
import sys

from harness.scripted.server import main

asyncio.run(main(int(sys.argv[1])))
