"""`python -m jobs.sandbox` tests the sandboxes now, and prints what a worker would publish."""

import json

from jobs.sandbox import detection
from webapp import runtime

if __name__ == "__main__":
    runtime.start()
    print(json.dumps(detection.state()._asdict()))
