"""Guide strands on the wire."""
import numpy as np
import pytest

from hair_reference import HairDecoder
from hair_rigs import SKULL, drive, hair, head_rig, ponytail_parts, shake, straight, wig
from physics_rigs import Puppet, script, violent

SKULL_COLLIDER = 'anim.collider "skull" { joint = "head", radius = 0.1 },'


def newest(client, decoder):
    messages, client.binary = client.binary, []
    return [decoder.decode(message) for message in messages][-1]


def worst_miss(head, strands):
    """Strands are matched by their roots, since the stream has its own order."""
    roots = np.array([strand[0] for strand in strands])
    return max(np.linalg.norm(sent - strands[np.linalg.norm(roots - sent[0], axis=1).argmin()],
                              axis=1).max() for sent in head.in_world())


@pytest.mark.parametrize("precision", [0.001, 0.00005])
def test_every_point_is_within_the_precision_in_every_frame(puppet, precision):
    ragged = [strand[:3 + number % 10] for number, strand in enumerate(wig(21))]
    p = puppet(head_rig(), SKULL_COLLIDER + hair(ragged, 'colliders = { "skull" }, detail = 0.5'))
    p.client.call("subscribe", format="hair", precision=precision)
    decoder, change = HairDecoder(), violent(1)
    for tick in range(40):
        drive(p, [tick], change if tick > 30 else shake)
        head = newest(p.client, decoder)["a", "p"]
        assert (head.joint, len(head.at), decoder.is_key) == ("head", 21, 0)
        assert worst_miss(head, p.call("actor.points", part="p")["strands"]) <= precision


def test_the_subscriber_picks_the_rate_and_an_even_share(puppet):
    strands = wig(400, points=4)
    p = puppet(head_rig(), hair(strands))
    p.client.call("subscribe", format="hair", share=0.1, rate=20)
    head = HairDecoder().decode(p.client.binary[0])["a", "p"]
    p.step(12)
    assert len(p.client.binary) == 1 + 4 and len(head.at) == 40
    sent = np.array(head.in_world())[:, [0, -1]].reshape(-1, 6)
    # The roots cover 0.039 square metres, so 40 of them are about 3 cm apart.
    assert np.linalg.norm(strands[:, None, 0] - sent[:, :3], axis=-1).min(1).max() < 0.04
    apart = np.linalg.norm(sent[:, None] - sent, axis=-1)
    chosen = np.take_along_axis(apart, np.array(head.neighbours), 1)
    assert chosen == pytest.approx(np.sort(apart)[:, 1:3], abs=0.003)


def test_a_late_subscriber_shares_the_stream_without_upsetting_it(puppet):
    p = puppet(head_rig(), hair(wig(10)))
    clients, decoders = [p.client, p.daemon.connect()], [HairDecoder(), HairDecoder()]
    for client in clients:
        client.call("subscribe", format="hair")
        drive(p, range(7), shake)
    for client, decoder in zip(clients, decoders):
        client.call("world.get")
        assert worst_miss(newest(client, decoder)["a", "p"], p.strands()) <= 0.001


def test_heads_come_and_go_with_their_actors_and_over_a_reload(puppet):
    parts = hair([straight((1, 0, 0))]) + hair(wig(3), "cosmetic = true", name="q")
    p = puppet(head_rig(), parts)
    p.client.call("subscribe", format="hair")
    decoder = HairDecoder()
    p.client.call("actor.spawn", character="rig", name="b")
    p.step(3)
    assert set(newest(p.client, decoder)) == {(actor, part) for actor in "ab" for part in "pq"}
    p.call("actor.despawn")
    p.call("actor.set", actor="b", position=[9, 0, 0], teleport=True)
    p.step()
    heads = newest(p.client, decoder)
    assert set(heads) == {("b", "p"), ("b", "q")} and heads["b", "q"].teleports == 1
    assert worst_miss(heads["b", "q"], p.strands(actor="b", part="q")) <= 0.001
    p.daemon.script.write_text(script(hair(wig(5))))
    p.client.call("world.reload")
    assert [len(head.at) for head in newest(p.client, decoder).values()] == [5]


def test_still_hair_takes_two_bits_a_strand(puppet):
    p = puppet(head_rig(), hair(wig(200, points=6), "settle = 3"))
    p.client.call("subscribe", format="hair")
    p.step(2)
    assert len(p.client.binary[-1]) == 24 + 1 + 36 + 200 // 4


def test_params_that_do_not_fit_hair_are_refused(puppet):
    client = puppet(head_rig(), "").client
    for name, value in [("share", 0), ("share", 1.5), ("clips", True), ("joints", [])]:
        assert f"'{name}'" in client.refusal("subscribe", format="hair", **{name: value}).message
    assert "'share'" in client.refusal("subscribe", share=0.5).message


def test_the_ponytail_takes_at_most_one_and_a_half_bytes_a_point(serve, assets, tmp_path):
    head_rig(SKULL).save(tmp_path / "rig.glb")
    p = Puppet(serve(script(ponytail_parts()), "--assets", assets / "hair"))
    p.client.call("subscribe", format="hair")
    drive(p, range(1, 61), shake)
    assert len(p.client.binary) == 61
    assert sum(map(len, p.client.binary)) / 61 / (4933 * 16) <= 1.5
