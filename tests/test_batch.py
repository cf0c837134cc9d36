"""Whole experiments: in this process, on real Dask workers, and on a stand-in for SLURM."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import dask
import numpy as np
import psutil
import pytest
import torch
from distributed import Client
from test_cli import run

from growfields import job
from growfields.batch import experiment as batch
from growfields.batch.cluster import WORKER_OPTIONS, Cluster
from growfields.batch.engine import run_tasks
from growfields.batch.tables import TABLES, Experiment
from growfields.datasets import synthetic_plant
from growfields.model.settings import PRESETS, preset_settings
from growfields.scans import GrowFieldsError
from growfields.traits.files import write_csv

ODD, DRY = '=../<img src=x onerror="window.ran=1"> é', "-<b>dry</b>"
POTS = {"001": "wet", "NA": "wet", ODD: DRY, "damaged": DRY}
QUICK = {"preset": "draft", "steps": 3, "dense_points": 0, "progress": False}
SERIAL = Cluster(workers=0)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


def addresses(processes):
    "Both ends of every network socket that they hold."
    sockets = [socket for process in processes for socket in process.net_connections()]
    return {end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end}


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("trial"), ["file,day,plant,genotype,treatment"]
    for seed, (name, treatment) in enumerate(POTS.items()):
        for scan in synthetic_plant(days=2, leaves=2, points=400, seed=seed):
            file, quoted = folder / f"{seed}_{scan.day:g}.txt", name.replace('"', '""')
            np.savetxt(file, np.c_[scan.points, scan.organs], "%g")
            rows.append(f'{file.name},{scan.day},"{quoted}",B73,{treatment}')
    file.write_text(file.read_text() + "1 2 nan 0\n")
    (folder / "plants.csv").write_text("\n".join(rows), "utf-8")
    return folder


@pytest.fixture(scope="module")
def serial(scans, tmp_path_factory):
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as a worker has, so that sums are rounded alike
    yield batch.run_batch(scans, tmp_path_factory.mktemp("serial"), SERIAL, **QUICK)
    torch.set_num_threads(threads)


@pytest.fixture
def again(scans, serial, tmp_path):
    "Reruns on a copy of the scans and of the serial run. It gives the plants' statuses."
    shutil.copytree(scans, tmp_path / "scans")
    shutil.copytree(serial.folder, tmp_path / "out")

    def rerun(**options):
        done = batch.run_batch(tmp_path / "scans", tmp_path / "out", SERIAL, **QUICK | options)
        return done.plants.status.tolist()

    return rerun


def test_a_bad_plant_is_named_and_the_rest_finish(serial):
    assert serial.plants.plant.tolist() == list(POTS)
    assert list(serial.failures) == ["damaged"]
    assert "3_1.txt, line 401" in serial.failures["damaged"]
    for table in TABLES:
        assert set(serial.table(table).plant) == {"001", "NA", ODD}
    assert len(list(serial.folder.glob("plants/*/model.growfield"))) == 3

    last = serial.curves("height_mm").query("day == 1").set_index("treatment")
    assert last.plants.to_dict() == {"wet": 2, DRY: 1}
    assert last["mean"]["wet"] == pytest.approx(serial.plants.height_mm[:2].mean())


def test_each_treatment_may_have_its_own_temperatures(tmp_path):
    (tmp_path / "weather").mkdir()
    for seed, (treatment, celsius) in enumerate([("cool", 20), ("warm", 30)]):
        (tmp_path / f"weather/{treatment}.csv").write_text(f"day,mean\n0,{celsius}\n1,{celsius}\n")
        (pot := tmp_path / f"trial/{treatment}/pot{seed}").mkdir(parents=True)
        for scan in synthetic_plant(days=2, leaves=2, points=400, seed=seed):
            np.savetxt(pot / f"day{scan.day:g}.txt", np.c_[scan.points, scan.organs], "%g")
    options = "--measure --workers 0 --base-temperature 10 --time thermal_time_cd".split()
    options += ["-o", tmp_path / "out", "--temperatures", tmp_path / "weather"]
    status, printed = run("batch", tmp_path / "trial", *options, "--control", "cold")
    assert (
        status == 1 and "There are cool, warm" in printed and not (tmp_path / "out/plants").exists()
    )
    status, printed = run("batch", tmp_path / "trial", *options, "--control", "warm")
    assert status == 0 and "cool against warm" in printed and "Leaf area at 10 °Cd" in printed

    done = Experiment(tmp_path / "out")
    warm = done.table("traits_plant.csv").query("treatment == 'warm'").set_index("day").height_mm
    row = done.effects.query("main and trait == 'height_mm'").iloc[0]
    assert row.control_mean == pytest.approx(warm[0.5]) and np.isnan(row.day)
    assert done.compare(control="cool").effects.query("main").day.max() == 1


def test_plants_without_leaves_are_compared_by_height(serial, tmp_path):
    for name in ("traits.csv", "traits_leaves.csv"):
        write_csv(serial.table(name).query("organ == 0"), tmp_path / name)
    write_csv(
        serial.table("traits_plant.csv").assign(leaf_area_mm2=0), tmp_path / "traits_plant.csv"
    )
    comparison = Experiment(tmp_path).compare()
    assert "Height on day 1 was" in str(comparison) and comparison.effects["rank"].isna().all()


def test_a_failed_control_costs_only_the_comparison(again, tmp_path):
    for scan in ("0_0.txt", "1_0.txt"):
        (tmp_path / "scans" / scan).write_text("")
    assert again(design={"control": "wet"}) == ["failed", "failed", "unchanged", "failed"]
    assert Experiment(tmp_path / "out").effects.empty
    assert "No comparison. There is no group 'wet'" in (tmp_path / "out/answer.txt").read_text()


def test_a_rerun_fits_only_what_changed(again, tmp_path, monkeypatch):
    assert again() == ["unchanged"] * 3 + ["failed"]
    with (tmp_path / "scans/0_1.txt").open("a") as scan:
        scan.write("0 0 1 0\n")
    (tmp_path / "out/plants/NA/traits.csv").write_text("plant,da")
    assert again() == ["fitted", "fitted", "unchanged", "failed"]

    due = []
    monkeypatch.setattr(batch, "_fit_plant", lambda job: due.append(job.plant.name))
    again(seed=1, reading={"plant": "001"})
    monkeypatch.setattr(batch, "__version__", "99")
    again(reading={"plant": "NA"})
    assert due == ["001", "NA"]


def test_a_full_disk_spoils_nothing(again, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder = tmp_path / "out/plants/001"
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with monkeypatch.context() as patch:
        patch.setattr(job, "write_report", full)
        assert again(seed=1, reading={"plant": "001"}) == ["failed"]
    assert "No space left" in Experiment(tmp_path / "out").failures["001"]
    assert Experiment(tmp_path / "out").table("traits.csv").empty
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    assert again()[0] == "unchanged"


@pytest.fixture
def dask_cluster(tmp_path):
    "The address of a `dask scheduler`, and its process followed by those of two `dask worker`s."
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *WORKER_OPTIONS]
            quiet = {"stderr": subprocess.DEVNULL, "env": os.environ | {"OMP_NUM_THREADS": "1"}}
            process = stack.enter_context(psutil.Popen(command, **quiet))
            stack.callback(lambda: process.poll() is None and process.kill())
            return process

        file = tmp_path / "scheduler.json"
        processes = [start("scheduler", "--port", "0", "--scheduler-file", file)]
        text = wait_for(
            lambda: file.exists() and file.read_text().endswith("}") and file.read_text()
        )
        address = json.loads(text)["address"]
        processes += [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes


def test_a_killed_worker_changes_no_result(scans, serial, dask_cluster, tmp_path, monkeypatch):
    (address, processes), out, attempts = dask_cluster, tmp_path / "out", []

    def watched(*arguments):
        for outcome in run_tasks(*arguments):
            attempts.append(outcome.attempts)
            yield outcome

    monkeypatch.setattr(batch, "run_tasks", watched)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(batch.run_batch, scans, out, Cluster(scheduler=address), **QUICK)
        wait_for(lambda: running.done() or any(out.glob("plants/*/.partial-*")))
        processes[1].kill()
        assert addresses(processes[::2]) == {"127.0.0.1"}
        assert running.result().failures == serial.failures

    assert sorted(attempts) == [1, 1, 1, 2] and not list(out.rglob(".partial-*"))
    for table in [*TABLES, "curves.csv", "summary.csv", "effects.csv"]:
        assert (out / table).read_bytes() == (serial.folder / table).read_bytes()
    assert processes[0].poll() is None  # somebody else's scheduler is left running


def test_ctrl_c_keeps_finished_plants_and_stops_the_workers(scans, tmp_path, monkeypatch):
    script = "from growfields.model.settings import *; from growfields.cli.main import main\n"
    script += "PRESETS['draft'] = preset_settings('draft', steps=3, dense_points=0); main()"
    arguments = ["batch", scans, "-o", tmp_path, "--preset", "draft"]
    command = [sys.executable, "-c", script, *arguments, "--workers", "1", "--threads", "1"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: process.poll() is not None or any(tmp_path.glob("plants/NA/.partial-*")))
        (worker,) = process.children()
        assert addresses([process, worker]) == {"127.0.0.1"}
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert process.returncode == 130 and "are kept" in said and "Traceback" not in said
    assert not worker.is_running() and not list(tmp_path.rglob(".partial-*"))
    assert not (tmp_path / "summary.csv").exists()

    monkeypatch.setitem(PRESETS, "draft", preset_settings("draft", steps=3, dense_points=0))
    monkeypatch.setitem(sys.modules, "distributed", None)  # as without the extra
    status, printed = run(*arguments)
    assert status == 1 and "1 plant(s) failed.\n  damaged: " in printed
    assert 'pip install "growfields[cluster]"' in printed
    statuses = Experiment(tmp_path).plants.status.tolist()
    assert (statuses[0], statuses[2]) == ("unchanged", "fitted")


STAND_INS = {
    "sbatch": """
import subprocess, sys
script = open(sys.argv[1]).read()
if "-p closed" in script:
    sys.exit("sbatch: error: invalid partition specified")
quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
job = subprocess.Popen(["bash", "-c", script], **quiet).pid
print(job, file=open(sys.argv[0] + ".jobs", "a"))
print("Submitted batch job", job)
""",
    "scancel": """
import os, signal, sys
os.killpg(int(sys.argv[1]), signal.SIGKILL)
""",
    # On one computer, the tunnel back to the worker has nothing to do.
    "ssh": """
import os, socket, sys, threading
near, near_port, far, far_port = sys.argv[sys.argv.index("-L") + 1].split(":")
assert near == far == "127.0.0.1"
server = socket.create_server((near, int(near_port)))
def pipe(source, sink):
    while data := source.recv(65536):
        sink.sendall(data)
    sink.shutdown(socket.SHUT_WR)
if os.fork() == 0:
    while True:
        ends = server.accept()[0], socket.create_connection((far, int(far_port)))
        for pair in (ends, ends[::-1]):
            threading.Thread(target=pipe, args=pair).start()
""",
}


def test_slurm_jobs_join_are_replaced_and_are_cancelled(tmp_path, monkeypatch):
    for name, source in STAND_INS.items():
        (tmp_path / name).write_text(f"#!{sys.executable}{source}")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "bash").symlink_to(shutil.which("bash"))
    monkeypatch.setenv("PATH", str(tmp_path))  # so that no real cluster can be reached

    def work(mark):
        if not Path(mark).exists():
            Path(mark).touch()
            os._exit(1)  # as at the job's time limit
        return {socket.laddr.ip for socket in psutil.Process().net_connections()}

    with dask.config.set({"distributed.deploy.lost-worker-timeout": "100ms"}):
        (outcome,) = run_tasks(work, [tmp_path / "mark"], Cluster(5, threads=1, slurm=True))
    assert (outcome.result, outcome.attempts) == ({"127.0.0.1"}, 2)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler  # Ctrl-C is no success
    jobs = list(map(int, (tmp_path / "sbatch.jobs").read_text().split()))
    assert len(jobs) == 2  # one task needs one job at a time
    wait_for(lambda: not any(map(is_alive, jobs)))

    with pytest.raises(GrowFieldsError, match="(?s)SLURM refused.*invalid partition"):
        list(run_tasks(abs, [1], Cluster(1, slurm=True, partition="closed")))


def test_a_dry_run_lists_the_plants_and_the_job_script(scans, tmp_path):
    options = "--dry-run --slurm --workers 4 --account lab --walltime 1:00:00".split()
    status, printed = run("batch", scans, "-o", tmp_path / "out", *options)
    assert status == 0 and not (tmp_path / "out").exists()
    assert "001: genotype B73, treatment wet; 2 scan(s), day 0 to 1" in printed
    assert "#SBATCH -A lab\n" in printed and "#SBATCH -t 1:00:00\n" in printed


def test_the_report_opens_offline_and_links_to_each_plant(browser, serial):
    page, errors = browser.new_page(offline=True, viewport={"width": 390, "height": 900}), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto((serial.folder / "report.html").as_uri())
    page.select_option("#trait", "Height")
    page.wait_for_selector("#curves >> text=Height (mm)")
    assert page.locator("#curves .legendtext").all_text_contents() == [DRY, "wet"]
    assert page.inner_text("#effects tbody th") == f"wet against {DRY}"
    page.select_option("#trait", "Length, leaf by leaf")
    page.select_option("#rank", "2")
    page.wait_for_selector("#curves >> text=Length of leaf 2 (mm)")
    assert "too few plants" in page.inner_text(".verdicts")
    assert "plants a group" in page.inner_text("#answer")
    assert page.locator("main img").count() == 0 and page.evaluate("window.ran") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 390 and errors == []
    assert "3_1.txt, line 401" in page.inner_text("main")

    assert page.locator("#plants a").all_text_contents() == ["001", "NA", ODD]
    address = page.locator("#plants a").last.evaluate("link => decodeURI(link.pathname)")
    assert Path(address).is_file() and Path(address).parents[1] == serial.folder / "plants"
    assert Path(address).stat().st_size < 1e6 < (serial.folder / "plotly.min.js").stat().st_size


@pytest.mark.parametrize("days", [[3], [3, 5]])
def test_frames_alone_compare_plants_of_one_scan_or_many(browser, tmp_path, days):
    for seed, pot in enumerate(["dry/potA", "dry/potB", "wet/potC"]):
        (tmp_path / pot).mkdir(parents=True)
        for scan in synthetic_plant(days=days, leaves=2, points=600, seed=seed):
            np.savetxt(tmp_path / pot / f"day{scan.day:g}.txt", np.c_[scan.points, scan.organs])
    done = batch.run_batch(tmp_path, tmp_path / "out", SERIAL, preset="frames", progress=False)
    assert done.plants.scans.tolist() == [len(days)] * 3 and done.plants.chamfer_mm2.isna().all()
    assert done.plants.relative_rate_per_day.notna().all() == (len(days) > 1)

    page, errors = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto((done.folder / "report.html").as_uri())
    assert page.inner_text("#limits").startswith("Frames alone.") and errors == []
    assert "Fit error" not in page.inner_text("#plants")
    page.wait_for_selector("#effects tbody tr")
    assert page.inner_text("#moment") == f"day {days[-1]}"
    assert page.locator("#plants td", has_text="given").count() == 3
