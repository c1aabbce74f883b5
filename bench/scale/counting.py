"""The same web application in a second process, where each response says how many statements it took.

Usage: python -m bench.scale.counting PORT. Counting costs time, so the timed server does none.
"""

from gevent import monkey

monkey.patch_all()

import sys  # noqa: E402
from typing import Any  # noqa: E402

import psycopg  # noqa: E402
from gevent.pywsgi import WSGIServer  # noqa: E402
from sqlalchemy import event  # noqa: E402

from webapp.app import create_app  # noqa: E402
from webapp.infra.db import database  # noqa: E402

statements: list[str] = []


class _RecordingCursor(psycopg.Cursor):
    def execute(self, query: Any, *values: Any, **options: Any) -> Any:
        statements.append(str(query))
        return super().execute(query, *values, **options)


def _trace_statements(connection: Any, *_more: Any) -> None:
    if database.is_sqlite():
        connection.set_trace_callback(statements.append)
    else:
        connection.cursor_factory = _RecordingCursor


def _add_query_count(response: Any) -> Any:
    counted = [sql for sql in statements if sql.startswith(("SELECT", "WITH", "INSERT", "UPDATE", "DELETE"))]
    response.headers["X-Queries"] = str(len(counted))
    return response


if __name__ == "__main__":
    app = create_app()
    event.listen(database.engine(), "checkout", _trace_statements)
    app.before_request_funcs[None].insert(0, statements.clear)
    app.after_request(_add_query_count)
    WSGIServer(("127.0.0.1", int(sys.argv[1])), app, log=None).serve_forever()
