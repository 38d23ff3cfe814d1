"""The scan: its workload, what it keeps, and that no interruption changes its answer."""

import json
import pickle
import subprocess
import sys
from itertools import combinations
from math import comb

import numpy as np
import psutil
import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from curie_lib.selection.exhaustive import scan, workers
from curie_lib.selection.exhaustive import workload as chunking
from curie_lib.selection.exhaustive.checkpoint import load_checkpoint
from curie_lib.selection.exhaustive.findings import Findings, merge, score_chunk
from curie_lib.selection.exhaustive.scan import scan_subsets
from curie_lib.selection.exhaustive.workload import Workload
from curie_lib.selection.kernel_ridge import loo_r2, scale_columns
from curie_lib.selection.subsets.masks import membership, spell

GRID = {"gammas": [0.3, 3.0], "lambdas": [0.01]}


def make_workload(n_columns=11, n_rows=15, seed=0, **options):
    """Column 3 mirrors column 1, and chunks are tiny."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, n_columns))
    X[:, 3] = -X[:, 1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunking, "_CHUNK_WORK", 64 * 15**3)
        return Workload(scale_columns(X), X[:, 0] + X[:, 1], range(n_columns), **GRID | options)


def contents(findings):
    sizes = {
        size: (found.survivors.tolist(), found.histogram.tolist(), found.models, found.full_grid)
        for size, found in findings.sizes.items()
    }
    return findings.points, findings.done, sizes


@pytest.fixture(scope="module")
def workload():
    return make_workload()


@pytest.fixture(scope="module")
def whole(workload):
    return scan_subsets(workload, n_jobs=1)


@pytest.fixture
def scored(monkeypatch, whole):
    """The numbers of the chunks scored. The pilot is not run again."""
    numbers = []
    monkeypatch.setattr(Workload, "pilot", lambda *_: whole.points)
    monkeypatch.setattr(scan, "score_chunk", lambda *a: numbers.append(a[2]) or score_chunk(*a))
    return numbers


@pytest.mark.parametrize(("n_columns", "max_size"), [(4, None), (11, None), (11, 4), (62, 2)])
def test_chunks_hold_every_model_once(n_columns, max_size):
    workload = make_workload(n_columns, max_size=max_size)
    subsets = [
        sum(1 << j for j in c) for k in workload.counts for c in combinations(range(n_columns), k)
    ]
    models, spellings = np.unique(spell(np.array(subsets), workload.twins), return_counts=True)
    _, masks, weights = zip(*map(workload.chunk, range(workload.n_chunks)), strict=True)
    order = np.argsort(np.concatenate(masks))
    assert np.concatenate(masks)[order].tolist() == models.tolist()
    assert np.concatenate(weights)[order].tolist() == spellings.tolist()


def test_the_rare_sizes_of_28_columns_get_the_full_grid():
    workload = Workload(np.random.default_rng(0).random((108, 28)), np.arange(108.0), range(28))
    assert workload.total == 2**28 - 1
    assert workload.full_grid == {*range(1, 7), *range(22, 29)}


def test_survivors_and_histogram_match_a_plain_loop(workload, whole):
    assert {size: found.histogram.sum() for size, found in whole.sizes.items()} == {
        size: comb(11, size) for size in range(1, 12)
    }
    size = 5
    assert size not in workload.full_grid
    masks = np.array([mask for mask in range(2**11) if mask.bit_count() == size])
    point = workload.grid[whole.points[size]]
    r2 = np.array([loo_r2(workload.X[:, m], workload.y, *point) for m in membership(masks, 11)])
    expected = np.histogram(r2.clip(0), bins=1000, range=(0, 1))[0]
    assert np.abs((whole.sizes[size].histogram - expected).cumsum()).max() <= 2  # at bin edges
    survivors = whole.sizes[size].survivors["mask"]
    assert len(survivors) < len(masks) / 4
    for forbidden, required in workload.constraints:
        allowed = (masks & forbidden == 0) & (masks & required == required)
        assert spell(masks[allowed], workload.twins)[r2[allowed].argmax()] in survivors


def test_threads_do_not_change_the_answer(workload, whole):
    assert contents(scan_subsets(workload, n_jobs=3)) == contents(whole)


@given(st.permutations(range(12)), st.integers(0, 12), st.integers(0, 12), st.integers(0, 12))
def test_missing_chunks_are_those_not_merged(order, count, start, stop):
    findings = Findings({})
    for number in order[:count]:
        findings = merge(None, findings, Findings({}, ((number, number + 1),)))
    missing = [number for gap in findings.missing(range(start, stop)) for number in gap]
    assert missing == sorted(set(range(start, stop)) - set(order[:count]))


def test_a_run_killed_while_it_saves_resumes_to_the_same_answer(workload, whole, scored, tmp_path):
    (tmp_path / "workload").write_bytes(pickle.dumps(workload))
    script = """
import itertools, os, pathlib, pickle, psutil
from curie_lib.selection.exhaustive import scan
saves, scan.SAVE_SECONDS = itertools.count(), 0
os.fsync = lambda file: next(saves) == 20 and (os.ftruncate(file, 99), psutil.Process().kill())
scan.scan_subsets(pickle.loads(pathlib.Path("workload").read_bytes()), checkpoint="state.npz")
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode != 0
    assert contents(scan_subsets(workload, checkpoint=tmp_path / "state.npz")) == contents(whole)
    assert len(scored) == workload.n_chunks - 19


@pytest.mark.filterwarnings("error")
def test_ctrl_c_keeps_the_finished_chunks(workload, whole, scored, tmp_path, monkeypatch):
    def interrupted(workload, findings, found):
        if sum(stop - start for start, stop in findings.done) == 7:
            raise KeyboardInterrupt
        return merge(workload, findings, found)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(scan, "merge", interrupted)
        scan_subsets(workload, checkpoint=tmp_path / "state.npz")
    scored.clear()
    assert contents(scan_subsets(workload, checkpoint=tmp_path / "state.npz")) == contents(whole)
    assert len(scored) == workload.n_chunks - 7


def test_shards_merge_and_a_missing_one_is_made_up(workload, whole, scored, tmp_path):
    a, b, c = paths = [tmp_path / f"{part}.npz" for part in "abc"]
    for part, path in enumerate(paths, start=1):
        scan_subsets(workload, checkpoint=path, shard=(part, 3))
    assert contents(scan_subsets(workload, shards=[c, a, b, a])) == contents(whole)
    assert sorted(scored) == list(range(workload.n_chunks))
    assert contents(scan_subsets(workload, shards=[c, a])) == contents(whole)
    scan_subsets(workload, checkpoint=tmp_path / "half.npz", shard=(1, 2))
    with pytest.raises(ValueError, match="counted twice"):
        scan_subsets(workload, shards=[a, tmp_path / "half.npz"])
    with pytest.raises(ValueError, match="no shard 4 of 3"):
        scan_subsets(workload, shard=(4, 3))
    with pytest.raises(ValueError, match="different grid points"):
        merge(workload, whole, Findings({}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "table"),
        ({"lambdas": [0.02]}, "grid"),
        ({"max_size": 5}, "largest size"),
        ({"without": [[0, 1]]}, "excluded groups"),
    ],
)
def test_a_checkpoint_of_another_search_is_refused_and_kept(
    workload, scored, tmp_path, change, message
):
    path = tmp_path / "state.npz"
    scan_subsets(workload, checkpoint=path, shard=(1, 9))
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"another search: it differs in its {message}"):
        scan_subsets(make_workload(**change), checkpoint=path)
    assert path.read_bytes() == before


def test_damaged_foreign_and_future_checkpoints_are_refused(workload, scored, tmp_path):
    path = tmp_path / "state.npz"
    good = contents(scan_subsets(workload, checkpoint=path, shard=(1, 9)))
    content = path.read_bytes()
    for damaged in b"", b"formula,tc\n", content[: len(content) // 2]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged or is not a checkpoint"):
            scan_subsets(workload, checkpoint=path)
    for at in [*range(0, len(content), 499), *range(len(content) - 500, len(content))]:
        path.write_bytes(content[:at] + bytes([content[at] ^ 0x41]) + content[at + 1 :])
        try:
            assert contents(load_checkpoint(path, workload)) == good  # a byte that nothing reads
        except ValueError as error:
            assert "damaged" in str(error)
    np.savez(path, header=json.dumps({"format": "curie subsets checkpoint 2"}))
    with pytest.raises(ValueError, match="has the format"):
        scan_subsets(workload, checkpoint=path)


def test_a_checkpoint_in_use_or_unwritable_stops_the_search_at_once(workload, scored, tmp_path):
    with FileLock(tmp_path / "state.npz.lock"), pytest.raises(ValueError, match="Another search"):
        scan_subsets(workload, checkpoint=tmp_path / "state.npz")
    (tmp_path / "file").touch()
    with pytest.raises(OSError):
        scan_subsets(workload, checkpoint=tmp_path / "file" / "state.npz")
    assert not scored


def test_a_search_of_days_says_so_before_any_work_and_gets_a_checkpoint(monkeypatch, capsys):
    monkeypatch.setattr(Workload, "pilot", lambda *_: sys.exit())
    with pytest.warns(UserWarning, match=r"roughly [\d,]+ days"), pytest.raises(SystemExit):
        scan_subsets(make_workload(44, n_rows=100), n_jobs=2)
    assert "resumes from" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_columns": 63, "max_size": 1}, "at most 62 columns"),
        ({"n_columns": 50}, "the limit is"),
        ({"without": [[0, 99]]}, "No column is named 99"),
    ],
)
def test_impossible_plans_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        make_workload(**options)


def test_dask_waits_aloud_uses_a_late_worker_and_survives_a_lost_one(
    workload, whole, monkeypatch, tmp_path, capsys
):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=0,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path,
    )
    wait, lost = distributed.Client.wait_for_workers, []

    def start_a_worker(client, count):
        assert "has no workers" in capsys.readouterr().err
        cluster.scale(len(lost) + 1)
        wait(client, count)

    def merge_and_kill(workload, findings, found):
        if not lost:
            lost.append(psutil.Process(cluster.workers[0].pid))
            cluster.workers[0].status = distributed.Status.closing_gracefully  # so no restart
            lost[0].kill()
        return merge(workload, findings, found)

    monkeypatch.setattr(distributed.Client, "wait_for_workers", start_a_worker)
    monkeypatch.setattr(scan, "merge", merge_and_kill)
    monkeypatch.setattr(workers, "POLL_SECONDS", 0.1)
    with cluster:
        found = scan_subsets(workload, dask=cluster.scheduler_address)
        assert [worker.name for worker in cluster.scheduler.workers.values()] == [1]
    assert contents(found) == contents(whole)
