"""Two web servers and three workers on one PostgreSQL, one Redis and one shared folder."""

import contextlib
import itertools
import json
from collections import Counter

import pytest

from harness import nginx, servers
from harness.api import FINAL, Project
from harness.hall import CREWHALL, Hall
from harness.model import call, script
from harness.seed import EMAIL, PASSWORD
from harness.streams import open_stream
from harness.waiting import unique, until
from webapp.core.admin import workers
from webapp.infra.db.columns import new_id


def worker_pids():
    return {worker.pid for worker in workers.list_alive()}


class Cluster:
    def __init__(self, webs):
        self.webs = webs
        self.workers = [self.new_worker() for _ in range(3)]

    def new_worker(self):
        return servers.guard.spawn([*CREWHALL, "worker"], env=self.webs[0].env)

    def wait_for_workers(self):
        until(lambda: self.webs[0].inside(worker_pids) == {worker.pid for worker in self.workers}, 90)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, model, postgres):
    with contextlib.ExitStack() as stack:
        shared = {"data": tmp_path_factory.mktemp("shared"), "database_url": postgres.new_database()}
        shared |= {"redis_url": stack.enter_context(servers.Redis()).url, "workers": 0, "trusted_proxies": 1}
        cluster = Cluster([stack.enter_context(Hall(tmp_path_factory.mktemp("web"), model, **shared)) for _ in "ab"])
        stack.callback(lambda: [servers.guard.kill(worker) for worker in cluster.workers])
        for web in cluster.webs:
            web.start()
        cluster.webs[0].set_up()
        cluster.wait_for_workers()
        yield cluster


def test_a_rolling_restart_drops_no_task_and_repeats_no_side_effect(cluster, model):
    first, batch, sent = cluster.webs[0].main, unique("batch"), []
    doors = [first, Project(cluster.webs[1], first.id, first.key)]
    first.allow("http", f"127.0.0.1:{model.port}")
    agent, numbers = first.agent("http_post"), itertools.count()

    def keep_busy(door):
        for note in (f"{batch}-{next(numbers)}" for _ in range(12)):
            post = call("http_post", url=f"{model.url}/sink", body=json.dumps(note)) | {"wait": 0.3}
            sent.append(door.send(agent.channel, script(post, {"say": "sent", "wait": 0.3}, note=note)))

    for position, leaving in enumerate(cluster.workers):
        keep_busy(doors[position % 2])
        leaving.terminate()
        assert leaving.wait(90) == 0
        cluster.workers[position] = cluster.new_worker()
    for position, web in enumerate(cluster.webs):
        keep_busy(doors[position])
        web.stop()
        keep_busy(doors[1 - position])
        web.start()
    cluster.wait_for_workers()
    assert {doors[1].finish(task)["result_summary"] for task in sent} == {"sent"}
    assert list(Counter(post["body"] for post in model.sink_posts(batch)).values()) == [1] * len(sent)


def test_words_stream_through_nginx_from_a_task_that_the_other_web_took(cluster, tmp_path):
    project, workspace = cluster.webs[0].main, new_id()
    agent = project.agent()
    query = {"channel": agent.channel, "workspace_id": workspace, "deltas": 1, "token": project.auth["token"]}
    with nginx.proxy(tmp_path, cluster.webs[1].port) as proxy:
        with open_stream(proxy, f"/openapi/projects/{project.id}/channels/stream", params=query) as stream:
            stream.read_until("connected")
            task = project.send(agent.channel, script({"words": 2, "gap": 600}), workspace)
            assert stream.read_until("delta")[-1].data["text"].strip() == "w0"
            project.api.post(f"/tasks/{task['task_id']}/cancel")
            assert stream.read_until(*FINAL)[-1].name == "cancelled"
        signed_in = proxy.post("/auth/login", json={"email": EMAIL, "password": PASSWORD})
        assert "Secure" in signed_in.headers["Set-Cookie"]
    assert project.auth["token"] not in (tmp_path / "crewhall.log").read_text() + cluster.webs[1].log()
