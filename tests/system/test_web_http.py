"""HTTP as browsers, proxies and tools speak it."""
import http.client
import os
import socket

import pytest

from test_access import make_certificate
from test_web import LISTEN, UPGRADE, fetch, link_to, model_url

H2C = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
MAX_HEAD = 32 << 10


@pytest.fixture
def daemon(serve, small_world):
    return serve(small_world, listen=LISTEN)


def ask(link, method, path, **headers):
    link.request(method, path, headers=headers)
    response = link.getresponse()
    response.body = response.read()
    return response


def exchange(daemon, *pieces):
    """All that comes back, until the daemon closes the connection."""
    host, port = daemon.addresses[1].removeprefix("http://").split(":")
    with socket.create_connection((host, int(port)), timeout=60) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for piece in pieces:
            link.sendall(piece)
        return b"".join(iter(lambda: link.recv(1 << 16), b""))


def test_head_gives_the_headers_of_get_and_no_body(daemon):
    for path in ("/", "/index.html", "/health", "/metrics", model_url(daemon), "/nothing"):
        whole = fetch(daemon, path)
        reply = exchange(daemon, f"HEAD {path} HTTP/1.1\r\nConnection: close\r\n\r\n".encode())
        head, body = reply.decode().split("\r\n\r\n")
        assert head.split()[1] == str(whole.status) and body == ""
        for name in ("content-type", "etag", *["content-length"] * (path != "/metrics")):
            assert whole.getheader(name) is None or f"{name}: {whole.getheader(name)}" in head
    assert fetch(daemon, "/", "POST").getheader("allow") == "GET, HEAD"


def test_a_connection_goes_on_after_responses_without_a_body(daemon):
    link, url = link_to(daemon), model_url(daemon)
    first = ask(link, "GET", url)
    opened = link.sock
    for path in (url, "/", "/health"):
        assert ask(link, "HEAD", path).status == 200
    assert ask(link, "GET", url, **{"If-None-Match": first.getheader("etag")}).status == 304
    assert ask(link, "GET", url).body == first.body and link.sock is opened
    link.close()


def test_conditional_requests(daemon, tmp_path):
    for path in ("/", model_url(daemon)):
        tag = fetch(daemon, path).getheader("etag")
        for name, value, status in [
                ("If-None-Match", tag, 304), ("If-None-Match", f'"a", W/{tag}', 304),
                ("If-None-Match", "*", 304), ("If-None-Match", '"a"', 200), ("If-Match", tag, 200),
                ("If-Match", f"W/{tag}", 412), ("If-Match", '"a"', 412)]:
            response = fetch(daemon, path, **{name: value})
            assert (response.status, response.getheader("etag")) == (status, tag), (name, value)
            assert bool(response.body) == (status == 200)
    os.utime(tmp_path / "figure.glb", (1, 1))
    assert fetch(daemon, path, **{"If-None-Match": tag}).status == 200


@pytest.mark.parametrize("offer", [H2C, {"Connection": "Upgrade", "Upgrade": "TLS/1.2, other/3"}])
def test_an_offer_of_another_protocol_is_ignored(daemon, tmp_path, offer):
    response = fetch(daemon, model_url(daemon), **offer)
    assert (response.status, response.body) == (200, (tmp_path / "figure.glb").read_bytes())


def test_the_limit_on_a_head_is_exact(daemon):
    def status(length, name="Cookie"):
        start, end = f"GET /health HTTP/1.1\r\nConnection: close\r\n{name}: ", "\r\n\r\n"
        head = start.ljust(length - len(end), "x") + end
        return int(exchange(daemon, head.encode()).split()[1])

    assert [status(MAX_HEAD), status(MAX_HEAD, "X-Trace")] == [200, 200]
    assert [status(MAX_HEAD + 1), status(1 << 20, "X-Trace")] == [431, 431]
    assert fetch(daemon, "/" + "x" * MAX_HEAD).status == 431
    assert fetch(daemon, "/", Cookie="x" * 30000, **UPGRADE).status == 101


def test_a_head_may_come_a_byte_at_a_time_or_with_the_next(daemon):
    last = b"GET /health HTTP/1.1\r\nUpgrade: other\r\nConnection: close\r\n\r\n"
    assert exchange(daemon, *(bytes([byte]) for byte in last)).endswith(b"ok\n")
    both = b"GET /health HTTP/1.1\r\n\r\nGET /health HTTP/1.1\r\nConnection: close\r\n\r\n"
    assert exchange(daemon, both).count(b"\r\n\r\nok\n") == 2


def test_later_requests_and_https_take_cookies_and_h2c_too(serve, small_world, tmp_path):
    trust = make_certificate(tmp_path, "tls")
    daemon = serve(small_world, "--tls-cert", tmp_path / "cert.pem", "--tls-key",
                   tmp_path / "key.pem", listen=(*LISTEN, "https://127.0.0.1:0"))
    secure = http.client.HTTPSConnection(daemon.addresses[2].removeprefix("https://"), timeout=60,
                                         context=trust)
    for link in (link_to(daemon), secure):
        for headers in ({}, H2C, {"Cookie": "x" * 30000}):
            assert ask(link, "GET", "/health", **headers).body == b"ok\n"
        assert ask(link, "GET", "/health", Cookie="x" * 40000).status == 431
        link.close()
