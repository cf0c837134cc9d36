"""Windows, shared computers, clusters and GPUs, as far as they can be stood in for."""

import os
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster, Status
from test_cli import run

from growfields.batch import engine, workers
from growfields.batch.cluster import Cluster
from growfields.batch.slurm import job_script
from growfields.batch.workers import connect, share
from growfields.core import GrowField
from growfields.io.atomic import staged
from growfields.learning import devices
from growfields.model.prior import shipped_prior
from growfields.scans import GrowFieldsError

DATA = Path(__file__).parent / "data"


def python(script, *arguments, **options):
    return subprocess.run([sys.executable, "-c", script, *map(str, arguments)], **options)


def test_a_locked_file_is_named_and_the_last_results_stay_whole(tmp_path, monkeypatch):
    def write(text, *names):
        with staged(tmp_path, [tmp_path / "old.csv"] * (text == "new")) as scratch:
            for name in names:
                (scratch / name).write_text(text)

    def locked(source, target, replace=os.replace):
        if Path(target).name == "traits.csv":
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    write("old", "model.growfield", "old.csv", "traits.csv")
    monkeypatch.setattr(os, "replace", locked)
    with pytest.raises(GrowFieldsError, match="traits.csv: it is open in another program"):
        write("new", "added.csv", "model.growfield", "traits.csv")
    left = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert left == dict.fromkeys(["model.growfield", "old.csv", "traits.csv"], "old")


def test_the_next_run_clears_what_a_killed_one_left(tmp_path):
    script = "import os, sys\nfrom growfields.io.atomic import staged\n"
    python(script + "with staged(sys.argv[1]): os._exit(9)", tmp_path)
    (left,) = tmp_path.iterdir()
    with staged(tmp_path) as live, staged(tmp_path):
        assert live.is_dir() and not left.exists()
    assert not list(tmp_path.iterdir())


def test_output_that_is_redirected_as_on_windows(tmp_path):
    script = "from growfields.cli.main import main; main()"
    arguments = "evaluate", "--table", 7, "--no-run", "-o", tmp_path
    legacy = {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONUTF8": "0"}
    legacy |= {"PYTHONCOERCECLOCALE": "0"}
    done = python(script, *arguments, env=os.environ | legacy, capture_output=True)
    assert done.returncode == 0 and b"Table 7" in done.stdout, done.stderr


def test_benchmarks_need_no_unix_module(monkeypatch):
    from growfields.benchmarks.usage import peak_gb

    windows = type("Memory", (), {"peak_wset": 2e9})
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "resource", None)
        patch.setattr(psutil.Process, "memory_info", lambda _: windows)
        patch.setattr(sys, "platform", "win32")
        assert peak_gb() == 2
    package = Path(engine.__file__).parents[1]
    users = [f.name for f in package.rglob("*.py") if "import resource" in f.read_text("utf-8")]
    assert users == ["usage.py"]


@pytest.mark.parametrize("path", sorted(DATA.glob("format_*.growfield")), ids=lambda p: p.stem)
def test_a_new_prior_changes_no_saved_forecast_or_interval(path, monkeypatch):
    before = GrowField.load(path)
    points, traits = before.at(6).points, before.traits([3, 6])
    for key, weights in shipped_prior().items():
        monkeypatch.setitem(shipped_prior(), key, 2 * weights)
    after = GrowField.load(path)
    assert (after.at(6).points == points).all() and after.traits([3, 6]).equals(traits)


def test_a_named_card_gets_one_worker_and_slurm_asks_for_one(monkeypatch, tmp_path):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 3)
    monkeypatch.setattr(devices, "_fault", lambda card: "too old" * (card == 0))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    named, device = Cluster().for_device("cuda:2")
    (worker,) = share(named, 100, 32, 1e12, workers._cards(named))
    assert (worker["CUDA_VISIBLE_DEVICES"], device) == ("2", "cuda")
    with pytest.warns(UserWarning, match="cuda:0 is not used"):
        assert workers._cards(Cluster()) == ["1", "2"]
    assert "--gres=gpu:1" in job_script(Cluster(2, slurm=True).for_device("cuda:0")[0])

    asked = []
    monkeypatch.setattr("growfields.evaluation.runs.make_runs", lambda *a: asked.extend(a) or [])
    options = "--table 1 --slurm --workers 2 --device cuda:0".split()
    assert run("evaluate", "-o", tmp_path, *options)[0] == 0
    assert asked[2].gpu and asked[3] == "cuda"


def test_our_dask_ports_need_the_key():
    with connect(Cluster(1, 1, gpu=False), 1) as (client, _):
        client.wait_for_workers(1)
        keyless = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        keyless.check_hostname, keyless.verify_mode = False, ssl.CERT_NONE
        for address in [client.scheduler.address, *client.nthreads()]:
            port = int(address.rpartition(":")[2])
            with socket.create_connection(("127.0.0.1", port), 20) as plain:
                try:
                    greeting = keyless.wrap_socket(plain).recv(1)
                except (ssl.SSLError, ConnectionError):
                    greeting = b""
            assert greeting == b""  # Dask greets a client that it accepts

        def settings():
            import dask

            worker = dask.config.get("distributed.worker")
            return worker["memory"]["pause"], worker["http"]["routes"]

        assert list(client.run(settings).values()) == [(False, [])]
    assert "MEMORY__PAUSE=False" in job_script(Cluster(1, slurm=True))


def test_a_paused_worker_does_not_stall_the_run(monkeypatch):
    def pause(dask_worker):
        dask_worker.status = Status.paused

    monkeypatch.setattr(engine, "_PATIENCE", 1)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with (
        LocalCluster(n_workers=2, processes=False, memory_limit=0, **options) as theirs,
        Client(theirs, set_as_default=False) as client,
    ):
        running = Cluster(scheduler=theirs.scheduler_address)
        monkeypatch.setattr(
            engine, "_on_worker", lambda *a: engine.pickle.dumps(engine._attempt(*a))
        )
        client.run(pause, workers=[min(client.nthreads())])
        assert sorted(done.result for done in engine.run_tasks(abs, [-1, -2], running)) == [1, 2]
        client.run(pause)
        with pytest.raises(GrowFieldsError, match="paused every worker"):
            list(engine.run_tasks(abs, [-1], running))
