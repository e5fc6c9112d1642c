"""HTTP: the viewer, the models of loaded characters, and no other file."""
import http.client
import json
from urllib.parse import quote, urljoin

import pytest

from gltf_builder import small_character

LISTEN = ("tcp://127.0.0.1:0", "http://127.0.0.1:0")
UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13",
           "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ=="}


def link_to(daemon):
    return http.client.HTTPConnection(daemon.addresses[1].removeprefix("http://"), timeout=60)


def fetch(daemon, path, method="GET", **headers):
    link = link_to(daemon)
    try:
        link.request(method, path, headers=headers)
        response = link.getresponse()
        response.body = response.read()
        return response
    finally:
        link.close()


def model_url(daemon, character="figure", **params):
    return daemon.connect().call("character.describe", character=character, **params)["model_url"]


def write_model(path, images, buffer="data.bin"):
    """`images` are URIs, as the file has them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    gltf = small_character()
    gltf.json["images"] = [{"uri": uri} for uri in images]
    return gltf.save(path, external=buffer)


def characters(**models):
    return "".join(f'require("animd").character "{name}" {{ model = [[{path}]] }}\n'
                   for name, path in models.items())


@pytest.fixture
def daemon(serve, small_world):
    return serve(small_world, listen=LISTEN)


def test_the_viewer_and_a_model_come_over_one_connection(daemon, tmp_path):
    link, url = link_to(daemon), model_url(daemon)
    for path in ("/", url, "/index.html?world=main", url):
        link.request("GET", path)
        response = link.getresponse()
        kind, body = response.getheader("content-type"), response.read()
        assert response.status == 200
        if path == url:
            assert (kind, body) == ("model/gltf-binary", (tmp_path / "figure.glb").read_bytes())
        else:
            assert kind.startswith("text/html") and body.lower().startswith(b"<!doctype html")
    link.close()


def test_no_other_file_is_served(daemon, small_world):
    folder = model_url(daemon).rsplit("/", 1)[0]
    for path in ("/small.lua", "/figure.glb", "/models", f"{folder}/", f"{folder}/small.lua",
                 f"{folder}/../../../small.lua", f"{folder}/%2e%2e%2fsmall.lua", str(small_world),
                 f"{folder}/{small_world}", f"{folder}/figure.glb/x", f"{folder}/figure.gl"):
        assert fetch(daemon, path).status in (403, 404), path
    assert fetch(daemon, "/", "POST").status == 405


def test_a_model_is_served_while_its_world_lives_and_its_file_is_there(daemon, small_world):
    client = daemon.connect()
    client.call("world.create", world="other", script=small_world.name)
    url = model_url(daemon, world="other")
    assert fetch(daemon, url).status == 200
    client.call("world.destroy", world="other")
    assert fetch(daemon, url).status == 404
    small_world.with_name("figure.glb").unlink()
    assert fetch(daemon, model_url(daemon)).status == 404


def test_buffers_and_images_are_where_a_browser_looks_for_them(serve, tmp_path):
    files = {"skin.png": "skin.png", "./maps/../maps/a.jpg": "maps/a.jpg", "empty.png": "empty.png",
             "a+b.png": "a+b.png", "x%20y.png": "x y.png", "c+d%20e.png": "c+d e.png",
             "r&d;v=1.png": "r&d;v=1.png", quote("é 100%#?&.png"): "é 100%#?&.png"}
    contents = {name: b"" if name == "empty.png" else name.encode() * 50000
                for name in files.values()}
    (tmp_path / "maps").mkdir()
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    model = write_model(tmp_path / "odd name+#?%.gltf", files, buffer="my data.bin")
    daemon = serve(characters(figure=model), listen=LISTEN)
    url = model_url(daemon)
    document = json.loads(fetch(daemon, url).body)
    assert fetch(daemon, urljoin(url, document["buffers"][0]["uri"])).body == small_character().data
    for uri, name in files.items():
        response = fetch(daemon, urljoin(url, uri))
        assert response.status == 200 and response.body == contents[name], uri
        assert response.getheader("content-type").startswith("image/")


def test_references_that_climb_stay_with_their_character(serve, tmp_path):
    uris, models = ["../skin.png", "../../../up.png", "../notes.txt"], {}
    for name in ("ann", "bob"):
        models[name] = write_model(tmp_path / name / "a/b/c/model.gltf", uris)
        for uri in uris:
            (models[name].parent / uri).write_text(name + uri)
    daemon = serve(characters(**models), listen=LISTEN)
    for name in models:
        url = model_url(daemon, name)
        for uri in uris[:2]:
            assert fetch(daemon, urljoin(url, uri)).body.decode() == name + uri
        assert fetch(daemon, urljoin(url, "../notes.txt")).status == 404


def test_any_name_of_a_world_has_its_own_url(daemon, tmp_path):
    names = ["..", ".", "a/b", "a//b", "a~2Fb", "a b", "a+b", "é?#%&;=", "\\", "a\nb\x7f"]
    for number, name in enumerate(names):
        gltf = small_character()
        gltf.json["extras"] = name
        (tmp_path / str(number)).mkdir()
        model = gltf.save(tmp_path / str(number) / "model.gltf")
        model.with_name("world.lua").write_text(characters(figure=model))
        daemon.connect().call("world.create", world=name, script=f"{number}/world.lua")
    for name in names:
        response = fetch(daemon, urljoin("/", model_url(daemon, world=name)))
        assert (response.status, json.loads(response.body)["extras"]) == (200, name)


def test_pages_of_this_machine_are_let_in(daemon):
    own, url = daemon.addresses[1], model_url(daemon)
    for origin in (own, "http://localhost:5173", "https://127.0.0.1", "http://[::1]:8000"):
        response = fetch(daemon, url, Origin=origin)
        assert (response.status, response.getheader("access-control-allow-origin")) == (200, origin)
        assert fetch(daemon, "/", Origin=origin, **UPGRADE).status == 101
    assert fetch(daemon, "/", Host="localhost:9000").status == 200


def test_other_pages_and_names_pointed_here_are_forbidden(daemon):
    origins = ["http://site.example", "http://localhost.site.example", "http://127.0.0.1.example",
               "null", "http://192.0.2.1", "http://" + "a" * 400]
    for headers in [*[{"Origin": origin} for origin in origins], {"Host": "site.example"},
                    {"Host": "site.example:80", "Origin": "http://site.example:80"}]:
        assert fetch(daemon, model_url(daemon), **headers).status == 403, headers
        assert fetch(daemon, "/", **headers, **UPGRADE).status == 403, headers
