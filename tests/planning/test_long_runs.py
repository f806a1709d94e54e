"""Seeds, workers, interruption and clusters."""

import io
import itertools
import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

import fourfold as ff
from fourfold import goals
from fourfold.cli import main
from fourfold.planning import workers

RULE = ff.stop.when(goals.bf_alternative(6), goals.bf_null(3), min_n=20, max_n=40, every=5)
STUDY = {"truth": {"d": 0.3}, "stopping": RULE, "precision": 0.0035}


@pytest.fixture(scope="module")
def alone():
    return ff.power(ff.mean, **STUDY, workers=1).to_dict()


def own_study(analysis, **more):
    return {
        "analysis": analysis,
        "simulate": lambda n, rng: rng.normal(0.3, 1, n),
        "goals": {"z": lambda z: z > 1},
        "n": 10,
    } | more


def z_score(values):
    return values.mean() * len(values) ** 0.5


def interrupted(at):
    calls = itertools.count(1)

    def analysis(values):
        if next(calls) == at:
            signal.raise_signal(signal.SIGINT)
        return z_score(values)

    return analysis


@pytest.fixture
def _ctrl_c():
    """A suite that runs in the background inherits an ignored SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_the_seed_alone_changes_the_answer(alone):
    assert alone["runs"] > 15_000
    with ThreadPoolExecutor(3) as threads:
        assert ff.power(ff.mean, **STUDY, executor=threads).to_dict() == alone
    assert ff.power(ff.mean, **STUDY, seed=2).probability != alone["probability"]


def test_a_long_job_moves_to_the_local_cores(alone, monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(workers, "_SECONDS_TO_START_A_POOL", 0)
    monkeypatch.setattr(workers, "_SECONDS_TO_JUDGE_BY", 0)
    assert ff.power(ff.mean, **STUDY, workers=1).to_dict() == alone
    here = os.getpid()
    wanted = {"z": lambda found: found[0] > 1, "elsewhere": lambda found: found[1] != here}
    study = own_study(lambda x: (x.mean() * len(x) ** 0.5, os.getpid()), goals=wanted, runs=200)
    pooled, single = ff.power(**study), ff.power(**study, workers=1)
    assert pooled.probability["z"] == single.probability["z"]
    assert (pooled.probability["elsewhere"], single.probability["elsewhere"]) == (0.8, 0)


@pytest.mark.usefixtures("_ctrl_c")
def test_ctrl_c_keeps_the_runs_finished():
    plan = ff.power(**own_study(interrupted(at=135), runs=1000))
    whole = ff.power(**own_study(z_score, runs=120))
    assert (plan.partial, plan.runs, plan.to_dict()["partial"]) == (True, 120, True)
    assert (plan.probability, plan.error) == (whole.probability, whole.error)
    assert str(plan).startswith("PARTIAL")
    assert "interrupted" in plan.text()
    assert not whole.partial


@pytest.mark.usefixtures("_ctrl_c")
def test_ctrl_c_with_nothing_finished_is_an_interruption():
    with pytest.raises(KeyboardInterrupt):
        ff.power(**own_study(interrupted(at=5)))


@pytest.mark.usefixtures("_ctrl_c")
def test_ctrl_c_in_a_search_gives_an_n_that_suffices():
    study = own_study(interrupted(at=1500), goal=lambda z: z > 2, runs=5000)
    del study["goals"], study["n"]
    found = ff.sample_size(**study)
    assert (found.partial, found.n_stable) == (True, None)
    assert found.probability >= 0.8
    assert "a smaller n may do" in found.text()


@pytest.mark.parametrize("terminal", [True, False])
def test_the_progress_bar_is_for_terminals(terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(workers, "_SECONDS_BEFORE_A_BAR", 0)
    ff.power(**own_study(z_score, runs=100))
    assert ("Ctrl-C" in stream.getvalue()) == terminal


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as started:
        yield started


def test_a_cluster_survives_the_end_of_a_worker(cluster, tmp_path):
    marker, here = tmp_path / "ended", os.getpid()

    def analysis(values):
        # About one study in a hundred, so that the first comes after some batches are done.
        if values[0] > 2.6 and os.getpid() != here and not marker.exists():
            marker.touch()
            os._exit(1)
        return values.mean() * len(values) ** 0.5

    study = own_study(analysis, runs=1000)
    with cluster.get_client() as client:
        plan = ff.power(**study, executor=client.get_executor())
    assert marker.exists()
    assert (plan.runs, plan.failed, plan.partial) == (1000, 0, False)
    assert plan.to_dict() == ff.power(**study, workers=1).to_dict()


def test_the_command_takes_a_schedulers_address(cluster, alone, capsys):
    rule = "when(bf_alternative(6), bf_null(3), min_n=20, max_n=40, every=5)"
    command = ["power", "mean", "--truth", "d=0.3", "--stopping", rule, "--precision", "0.0035"]
    before = cluster.scheduler.n_tasks
    assert main([*command, "--scheduler", cluster.scheduler_address, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == alone
    assert cluster.scheduler.n_tasks > before


def test_a_scheduler_that_does_not_answer(monkeypatch, capsys):
    pytest.importorskip("distributed")
    monkeypatch.setattr("fourfold.cli.planning._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        command = ["power", "mean", "--truth", "d=1", "--n", "9", "--goal", "p_below"]
        assert main([*command, "--scheduler", address]) == 2
    assert "did not answer" in capsys.readouterr().err
