from harness.api import data
from harness.certificates import self_signed
from tests.models.fake_provider import chat


def test_a_worker_reaches_a_provider_over_https(new_hall, provider, tmp_path):
    """gevent replaces the ssl module in a worker, which no test in this process would notice."""
    site, certificate = self_signed(tmp_path, "IP:127.0.0.1")
    provider.socket = site.wrap_socket(provider.socket, server_side=True)
    hall = new_hall()
    hall.env["SSL_CERT_FILE"] = str(certificate)
    project = hall.start().set_up().main
    data(project.v1.post("/providers", json={"name": "secure", "baseUrl": provider.url.replace("http:", "https:")}))
    agent = project.agent(provider="secure")
    for answer in ("first", "on the same connection"):
        provider.replies.append(chat(answer))
        assert project.ask(agent.channel, "Hello") == answer
