"""A body past the limit is refused at once, and stalls nobody."""

import contextlib
import random
import re
import socket
import threading

import pytest

from harness.api import data
from harness.waiting import until

SIZE = 2**30


def test_other_requests_are_served_while_a_refused_upload_keeps_coming(hall):
    web, sent = {process.pid for process in hall.processes("wsgi:app")}, []

    def upload():
        with contextlib.suppress(OSError):
            for _block in range(SIZE // 2**20):
                client.sendall(bytes(2**20))
                sent.append(1)

    with socket.create_connection(("127.0.0.1", hall.port), 30) as client:
        head = (
            f"POST /auth/login HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {SIZE}"
        )
        client.sendall(f"{head}\r\n\r\n".encode())
        (sender := threading.Thread(target=upload)).start()
        answer = b"".join(iter(lambda: client.recv(65_536), b"")).decode()
        assert answer.startswith("HTTP/1.1 413") and "MB at most" in answer and "Connection: close" in answer
        until(lambda: len(sent) > 20)
        assert hall.http.get("/api/v1/health").status_code == 200 and sender.is_alive()
        client.shutdown(socket.SHUT_RDWR)
        sender.join()
    assert {process.pid for process in hall.processes("wsgi:app")} == web


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_large_body_below_the_limit_arrives_whole(hall, project, is_chunked):
    browser, content = hall.sign_in(), random.Random(13).randbytes(11 * 2**20)
    files = project.url(f"files/workspace-{data(project.api.post('/workspaces', json={}))['id']}")
    token = re.search(r'data-csrf="([^"]+)"', browser.get(files).text)[1]
    upload = browser.build_request("POST", files, files={"files": ("big.bin", content)}, data={"csrf_token": token})
    body, headers = upload.read(), {"Content-Type": upload.headers["Content-Type"]}

    assert browser.post(files, content=iter([body]) if is_chunked else body, headers=headers).status_code == 303
    assert browser.get(f"{files}/content?path=big.bin").content == content
