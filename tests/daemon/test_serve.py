import csv
import json
import math
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import threading
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
import zmq

from rigd import Subscription
from rigd.bus.directory import find_daemon
from tests.helpers import DEMO_SITE, RIGD, jpeg_of, json_lines, rigd, wait_for
from tools.sim.logs import log_bytes
from tools.sim.ports import free_port

WALK = DEMO_SITE / "walk"
TRUTH = list(csv.DictReader((WALK / "truth.csv").read_text().splitlines()))


class Running:
    """A rigd process, with the lines that it has printed so far."""

    def __init__(self, process):
        self.process, self.out, self.err = process, [], []
        self.readers = [
            threading.Thread(target=lambda p=pipe, to=lines: [to.append(line) for line in p])
            for pipe, lines in ((process.stdout, self.out), (process.stderr, self.err))
        ]
        for reader in self.readers:
            reader.start()

    def next_fix(self, condition=lambda fix: fix["status"] != "none"):
        seen = len(self.out)
        return wait_for(lambda: next(filter(condition, map(json.loads, self.out[seen:])), None), 60)

    def wait_to_say(self, words):
        return wait_for(lambda: next((line for line in self.err if words in line), None), 60)

    def children(self, name=""):
        pid = self.process.pid
        pids = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return [int(p) for p in pids if name in Path(f"/proc/{p}/cmdline").read_text()]


@contextmanager
def running(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([RIGD, *map(str, arguments), "--json"], **pipes, **options) as process:
        run = Running(process)
        try:
            yield run
        finally:
            process.terminate()
            for reader in run.readers:
                reader.join(20)
            process.kill()
    assert "Traceback" not in "".join(run.err)


def walking(model, *more, **options):
    return running("serve", "--model", model, "--replay", WALK, "--loop", *more, **options)


def replay(model, take, *more):
    done = rigd("serve", "--model", model, "--replay", take, "--speed", 0, "--json", *more)
    return json_lines(done.stdout)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_a_replay_at_speed_0_gives_every_frame_set_and_a_waiting_watcher_sees_them(model):
    with running("watch", "--model", model) as watch:
        watch.wait_to_say("waiting")
        fixes = replay(model, WALK)
        wait_for(lambda: len(watch.out) == len(fixes))
    assert json_lines("".join(watch.out)) == fixes and watch.process.returncode == 0
    assert [fix["frame"] for fix in fixes] == list(range(len(TRUTH)))
    for fix, truth in zip(fixes, TRUTH, strict=True):
        assert math.hypot(fix["x"] - float(truth["x"]), fix["y"] - float(truth["y"])) < 0.1


def test_faulty_sensors_are_named_left_out_and_taken_back(model, tmp_path):
    take = shutil.copytree(WALK, tmp_path / "take")
    for n in range(5, 12):
        (take / f"cam0_{n:03d}.jpg").unlink()
        shutil.copy(take / "cam1_014.jpg", take / f"cam1_{n + 10:03d}.jpg")
        (take / f"cam2_{n + 20:03d}.jpg").write_bytes(b"\xff\xd8 cut")
        (take / f"cam3_{n + 20:03d}.jpg").write_bytes(jpeg_of(np.zeros((480, 640))))
        for frame in take.glob(f"cam?_{n + 35:03d}.jpg"):
            frame.unlink()
    fixes = replay(model, take)
    by_frame = {fix["frame"]: fix for fix in fixes}
    for frame, warning in [(9, "cam0 lost"), (19, "cam1 frozen"), (25, "cam2 corrupt")]:
        assert warning in str(by_frame[frame]["warnings"])
        assert warning[:4] not in by_frame[frame]["sensors"]
    assert "cam3 black" in by_frame[25]["warnings"]
    assert (by_frame[None]["status"], by_frame[None]["sensors"]) == ("coarse", ["csi"])
    for frame in (13, 23, 33, 50):
        assert by_frame[frame]["status"] == "fine" and "cam" not in str(by_frame[frame]["warnings"])


def test_live_packets_give_fixes_and_silence_gives_none(model, tmp_path):
    os.mkfifo(fifo := tmp_path / "csi")
    with running("serve", "--model", model, "--csi", fifo) as daemon:
        daemon.next_fix(lambda fix: "tx1 silent" in fix["warnings"])
        seen = len(daemon.out)

        def positions():
            fifo.write_bytes(log_bytes(60, senders=3))
            return [fix for fix in map(json.loads, daemon.out[seen:]) if fix["x"] is not None]

        fix = wait_for(positions)[0]
        assert fix["sensors"] == ["csi"] and "tx4 silent" in fix["warnings"]
        assert daemon.next_fix(lambda fix: fix["status"] == "none")["x"] is None


@pytest.mark.parametrize("child", ["capture", "inference"])
def test_a_dead_or_hung_child_is_flagged_and_restarted(model, child):
    with walking(model) as daemon:
        for fault in (signal.SIGKILL, signal.SIGSTOP):
            daemon.next_fix()
            (pid,) = daemon.children(f"daemon.{child}")
            os.kill(pid, fault)
            down = daemon.next_fix(lambda fix: f"{child} down" in str(fix["warnings"]))
            assert (down["status"], down["x"]) == ("none", None)
            daemon.next_fix()
            assert not is_running(pid)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_daemon(model, stop):
    with walking(model) as daemon:
        daemon.next_fix()
        children, endpoint = daemon.children(), find_daemon([model])
        assert stat.S_IMODE(Path(endpoint[len("ipc://") :]).parent.stat().st_mode) == 0o700
        os.kill(children[0], signal.SIGSTOP)
        daemon.process.send_signal(stop)
        assert daemon.process.wait(20) == (-stop if stop == signal.SIGKILL else 0)
    assert len(children) == 2 and wait_for(lambda: not any(map(is_running, children)))
    assert find_daemon([model]) is None


def test_two_daemons_dont_collide_and_each_watcher_hears_its_own(model, tmp_path):
    other = shutil.copytree(model, tmp_path / "other")
    with (
        walking(model, "--method", "lc-dnn") as first,
        walking(other, "--method", "sc-afn") as second,
    ):
        first.next_fix(), second.next_fix()
        assert len(replay(model, DEMO_SITE / "surveys/between/102")) == 1
        for folder, has_radio in ((model, True), (other, False)):
            with Subscription(model=folder) as fixes:
                assert {"csi" in fixes.receive(30).sensors for _ in range(3)} == {has_radio}


def test_sighup_loads_a_new_model_and_a_bad_one_leaves_the_old(model, tmp_path):
    from rigd.pipeline.model_store import StoredModel, read_model

    stored = read_model(model)
    renamed = [mark.model_copy(update={"id": f"new {mark.id}"}) for mark in stored.manifest.marks]
    new = StoredModel(stored.manifest.model_copy(update={"marks": tuple(renamed)}), stored.files)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(30)
        with walking(model, env=os.environ | {"NOTIFY_SOCKET": str(tmp_path / "notify")}) as daemon:
            assert b"WATCHDOG=1" in set(iter(lambda: systemd.recv(99), b"READY=1"))
            (model / "sc_afn.tflite").write_bytes(b"damaged")
            daemon.process.send_signal(signal.SIGHUP)
            assert "sc_afn.tflite" in daemon.wait_to_say("old model stays")
            os.kill(*daemon.children("daemon.inference"), signal.SIGKILL)
            daemon.next_fix(lambda fix: fix["status"] == "none")
            assert daemon.next_fix()["point"].isdigit()
            for name, content in new.with_manifest().items():
                (model / name).write_bytes(content)
            daemon.process.send_signal(signal.SIGHUP)
            daemon.next_fix(lambda fix: str(fix["point"]).startswith("new "))
            assert len(daemon.children()) == 2


def test_malformed_messages_and_stalled_readers_hold_up_nothing(model):
    command = [RIGD, "serve", "--model", model, "--replay", WALK, "--loop", "--speed", "20"]
    with ExitStack() as stack:
        unread, stdout = os.pipe2(0)
        stack.callback(os.close, unread)
        stack.callback(os.close, stdout)
        daemon = stack.enter_context(
            subprocess.Popen([*command, "--method", "lc-dnn", "--json"], stdout=stdout)
        )
        stack.callback(daemon.terminate)
        endpoint = wait_for(lambda: find_daemon([model]))
        stack.enter_context(Subscription(model=model))
        junk = stack.enter_context(zmq.Context.instance().socket(zmq.PUSH))
        folder, _, name = endpoint.rpartition("/")
        junk.connect(f"{folder}/reports.{name.partition('.')[2]}")
        for message in ([b""], [b"report", b"{"], [b"report", b'{"version": 9}']):
            junk.send_multipart(message)
        fixes = stack.enter_context(Subscription(model=model))
        assert all(fixes.receive(30) for _ in range(600))  # more than pipe and queue hold
    assert daemon.returncode == 0


def test_beyond_this_machine_only_with_keys_and_only_for_their_holder(model, tmp_path):
    done = rigd("serve", "--model", model, "--replay", WALK, "--publish", "tcp://*:5556", code=1)
    assert "CurveZMQ" in done.stderr
    rigd("keys", tmp_path / "keys", "--client", "desk")
    rigd("keys", tmp_path / "other", "--client", "desk")
    assert not (tmp_path / "keys/server.key_secret").stat().st_mode & 0o077
    shutil.copy(tmp_path / "keys/server.key", tmp_path / "other/for-desk")
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    with (
        walking(model, "--publish", endpoint, "--keys", tmp_path / "keys"),
        Subscription(endpoint=endpoint) as keyless,
        Subscription(endpoint=endpoint, keys=tmp_path / "other/for-desk") as stranger,
        running("watch", "--connect", endpoint, "--keys", tmp_path / "keys/for-desk") as watch,
    ):
        wait_for(lambda: len(watch.out) > 4)
        assert keyless.receive(0) is None and stranger.receive(0) is None


def test_the_sockets_come_back_after_their_folder_was_removed(model, tmp_path_factory, monkeypatch):
    tmp_path = tmp_path_factory.mktemp("s")  # a socket's path must be short
    monkeypatch.setenv("RIGD_RUNTIME_DIR", str(folder := tmp_path / "run"))
    with walking(model, "--method", "lc-dnn") as daemon, Subscription(model=model) as early:
        assert early.receive(60)
        daemon.next_fix()
        for child in ("inference", "capture"):
            folder.rename(tmp_path / f"before {child}")
            os.kill(*daemon.children(f"daemon.{child}"), signal.SIGKILL)
            daemon.next_fix(lambda fix: fix["status"] == "none")
            newest = daemon.next_fix()
        with Subscription(model=model) as late:
            assert late.receive(30)
        assert any(fix.time > newest["time"] for fix in iter(lambda: early.receive(30), None))
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_it_serves_with_its_standard_streams_closed(model):
    command = [RIGD, "serve", "--model", model, "--replay", WALK, "--loop", "--method", "lc-dnn"]
    with subprocess.Popen(["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *command]) as daemon:
        with Subscription(model=model) as fixes:
            fix = fixes.receive(60)
        daemon.terminate()
    assert (fix.status, daemon.returncode) == ("coarse", 0)


def test_it_serves_on_a_python_that_was_built_for_an_old_libc(model):
    program = "import os, rigd.cli; vars(os).pop('memfd_create', None); rigd.cli.main()"
    serve = "serve", "--model", model, "--replay", WALK / "csi.dat", "--speed", "0"
    assert b"coarse" in subprocess.check_output(
        [sys.executable, "-c", program, *serve], timeout=300
    )


def test_the_web_api_gives_the_fix_of_standard_output(model):
    with walking(model, "--http", "127.0.0.1:0") as daemon:
        url = daemon.wait_to_say("live map").split()[-1]
        daemon.next_fix()
        with urllib.request.urlopen(f"{url.rstrip('/')}/api/fix") as response:
            fix = json.load(response)
        assert wait_for(lambda: fix in map(json.loads, daemon.out))


@pytest.mark.parametrize(("name", "cause"), [("gone", "No such file"), ("empty.dat", "empty")])
def test_a_replay_that_cant_be_played_is_one_message(model, tmp_path, name, cause):
    (tmp_path / "empty.dat").touch()
    done = rigd("serve", "--model", model, "--replay", tmp_path / name, code=1)
    assert done.stdout == "" and [
        name in line and cause in line for line in done.stderr.splitlines()
    ] == [True]


def test_a_short_log_on_standard_input_still_gives_a_fix(model):
    with (WALK / "csi.dat").open("rb") as log:
        done = rigd("serve", "--model", model, "--csi", "-", "--json", stdin=log)
    assert json_lines(done.stdout)[0]["sensors"] == ["csi"]


def test_fixes_that_cant_be_written_are_an_error(model):
    command = [RIGD, "serve", "--model", model, "--replay", DEMO_SITE / "surveys/between/102"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        "Error: standard output: No space left on device\n",
    )
