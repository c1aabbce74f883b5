import asyncio
import sys

from tests.support.scripted.server import main

asyncio.run(main(int(sys.argv[1])))
