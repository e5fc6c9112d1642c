"""What every command shares, and `serve`, `check` and `bench`."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from gltf_builder import run, run_json
from harness import TIMEOUT, Client
from small_world import SCRIPT

MANUAL = (Path(__file__).parents[2] / "docs/commands.md").read_text()
COMMANDS = re.findall(r"(?m)^## ([a-z]+)$", MANUAL)
ANY_PORT = ["--listen", "tcp://127.0.0.1:0"]
CROWD = ["--character", "figure", "--actors", 20, "--ticks", 10]
LOADERS = {"serve": ANY_PORT, "check": [], "bench": CROWD}


def complaint(result, status):
    assert (result.returncode, result.stdout) == (status, "")
    return result.stderr


def test_help_and_version_go_to_standard_output(animd):
    result = run(animd, "--help")
    assert (result.returncode, result.stderr) == (0, "")
    assert set(re.findall(r"^  (\w+) ", result.stdout, re.MULTILINE)) == set(COMMANDS)
    assert re.fullmatch(r"animd \d+\.\d+\.\d+\n", run(animd, "--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_every_option_is_in_the_manual(animd, command):
    result = run(animd, command, "--help")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith(f"Usage: animd {command} ")
    section = MANUAL.split(f"\n## {command}\n")[1].split("\n## ")[0]
    options = r"(?<![\w-])--[a-z][a-z-]*"
    assert set(re.findall(options, result.stdout)) <= set(re.findall(options, section))
    assert re.findall(r"(?m)^  \S.*?  +([a-z].*)", result.stdout) == []
    assert f"animd {command} --help" in complaint(run(animd, command, "--nonsense"), 2)


def test_wrong_usage_has_status_2(animd, small_world):
    for arguments, mention in [
        ([], "Usage"), (["sevre"], "'serve'"), (["serve"], "FILE"), (["check"], "SCRIPT"),
        (["call"], "METHOD"), (["check", small_world, "more"], "'more'"),
        (["bench", small_world, "--actors", 1, "--ticks", 1], "--character"),
        (["bench", small_world, *CROWD, "--actors", 0], "--actors"),
        *[(["serve", small_world, *ANY_PORT, *flags], mention) for flags, mention in [
            (["--threads"], "--threads"), (["--threads", 0], "--threads"),
            (["--threads", "2x"], "--threads"), (["--pased"], "'--paused'"),
            (["--paused=1"], "no value"), (["--listen", "7420"], "tcp://HOST:PORT"),
            (["--listen", "tcp://localhost"], "port"), (["--listen", "tcp://:0"], "host"),
            (["--listen", "tcp://localhost:65536"], "65535"), (["--listen", "unix:"], "path")]],
    ]:
        assert mention in complaint(run(animd, *arguments), 2), arguments


@pytest.mark.parametrize("command", LOADERS)
def test_a_script_that_does_not_load_gives_its_place_and_status_1(animd, small_world, command):
    for text, mention in [("\n\nlocal = 1", "small.lua:3:"), ("\nerror('no')", "small.lua:2: no"),
                          (SCRIPT.replace('clip "reach"', 'clip "raech"'), "small.lua:15:")]:
        small_world.write_text(text)
        assert mention in complaint(run(animd, command, small_world, *LOADERS[command]), 1)
    small_world.unlink()
    assert "small.lua" in complaint(run(animd, command, small_world, *LOADERS[command]), 1)


@pytest.mark.parametrize("command", LOADERS)
def test_an_unknown_kernel_set_is_refused(animd, small_world, command):
    result = run(animd, command, small_world, *LOADERS[command],
                 env={**os.environ, "ANIMD_SIMD": "mmx"})
    assert "ANIMD_SIMD" in complaint(result, 1)


def test_check_sums_up_a_good_script_and_fails_for_a_bad_start(animd, small_world):
    result = run(animd, "check", small_world)
    assert (result.returncode, result.stdout) == (
        0, f"{small_world}: ok, 1 character and 1 actor\n")
    small_world.write_text(SCRIPT.replace('spawn("figure"', 'spawn("figur"'))
    assert "small.lua:22:" in complaint(run(animd, "check", small_world), 1)


def test_files_are_looked_for_in_asset_folders(animd, serve, small_world, tmp_path):
    folder = tmp_path / "assets"
    folder.mkdir()
    (tmp_path / "figure.glb").rename(folder / "figure.glb")
    (folder / "more.lua").write_text(SCRIPT)
    assert "figure.glb" in complaint(run(animd, "check", small_world), 1)
    client = serve(small_world, "--assets", tmp_path / "none", "--assets", folder).connect()
    assert client.call("world.create", world="more", script="more.lua") == {"world": "more"}


def test_a_model_is_served_with_a_state_for_each_clip(serve, small_world):
    client = serve(small_world.with_name("figure.glb"), paused=False).connect()
    world = client.call("world.get")
    (actor,) = world["actors"]
    (layer,) = client.call("actor.get", actor=actor)["layers"].values()
    assert (world["paused"], layer["state"]) == (False, "reach")


def test_bench_does_the_same_work_on_any_number_of_threads(animd, small_world):
    one, three, longer = (run_json(animd, "bench", small_world, *CROWD, "--json", *flags)
                          for flags in ([], ["--threads", 3], ["--ticks", 11]))
    assert (one["actors"], one["ticks"], three["threads"]) == (21, 10, 3)
    assert one["pose_hash"] == three["pose_hash"] != longer["pose_hash"]
    assert sum(one["stages"].values()) == pytest.approx(one["ns_per_actor_tick"], rel=1e-6)
    spread = [run_json(animd, "bench", small_world, *CROWD, "--json", "--worlds", 3, *flags)
              for flags in (["--ticks", 11], ["--threads", 3, "--warm-up", 1],
                            ["--ticks", 11, "--unwatched"])]
    assert {(report["actors"], report["pose_hash"]) for report in spread} == {
        (23, spread[0]["pose_hash"])}
    assert "ns_per_actor_tick" in run(animd, "bench", small_world, *CROWD).stdout
    unknown = run(animd, "bench", small_world, *CROWD, "--character", "figur")
    assert "'figure'" in complaint(unknown, 1)


def test_a_daemon_can_stop_with_its_parent(animd, small_world, tmp_path):
    command = [animd, "serve", small_world, *ANY_PORT, "--stop-on-eof", "--state", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as own:
        client = Client(own.stderr.readline().split()[-1])
        own.stdin.write("What comes before the end is dropped.\n")
        own.stdin.flush()
        assert [client.call("world.list") for _ in range(3)] == [{"worlds": ["main"]}] * 3
        client.close()
        own.stdin.close()
        assert (own.wait(TIMEOUT), own.stderr.read()) == (
            0, "stopping, as standard input has ended\n")
    assert (tmp_path / "main.save").exists()
    assert "needs a pipe" in complaint(run(*command, stdin=subprocess.DEVNULL), 2)
