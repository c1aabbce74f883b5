import asyncio
import sys

from harness.scripted.server import main

asyncio.run(main(int(sys.argv[1])))
