"""`python -m jobs.sandbox` tests the sandboxes now, and prints what a worker would publish."""

from gevent import monkey

if __name__ == "__main__":
    monkey.patch_all()

    import json

    from jobs.sandbox import choice
    from webapp.core import runtime

    runtime.start()
    print(json.dumps(choice.state()._asdict()))
