from functools import partial

import pytest

from benchmarks import ROOT, vectors
from benchmarks.groups import ridge, rows_of
from benchmarks.measuring import Bench
from benchmarks.processes import isolated
from benchmarks.tables import END, START, limit, markdown, speedup, with_figures


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, quick=True)


def test_targets_are_judged_at_full_size_only(tmp_path, bench):
    full = Bench(tmp_path)
    rows = [speedup(full, "a|b", 0.5, "peer", 2, least) for least in (4, 6, 5)]
    rows += [speedup(full, "b", 0.5, "peer", 2, 9, floor) for floor in (3, 5)]
    rows += [limit(full, "c", 3, 1), limit(bench, "c", 3, 1)]
    assert [row.failed for row in rows] == [False, True, False, False, True, True, False]
    assert r"| a\|b | 500 ms | peer | 2 s | 4x | 5x | 3.75x | missed |" in markdown(rows)


def test_new_figures_replace_the_old_and_nothing_else():
    page = (ROOT / "docs" / "performance.md").read_text("utf-8")
    rewritten = with_figures(with_figures(page, "old"), "new")
    assert rewritten == f"{page.partition(START)[0]}{START}\n\nnew\n\n{page[page.index(END) :]}"


def test_a_peer_with_another_answer_fails_its_group(bench, monkeypatch):
    monkeypatch.setattr(vectors, "orl", lambda theta: vectors.blended(5, theta, 1, (8, 8)))
    assert [(row.table, row.failed) for row in rows_of("ridge", bench)] == [("Targets", False)]
    monkeypatch.setattr(ridge, "_ridge_costs", lambda problem: 0)
    assert [(row.table, row.failed) for row in rows_of("ridge", bench)] == [("Not measured", True)]


def test_an_absent_model_is_skipped_with_its_name(bench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CRC3D_DATA", raising=False)
    [row] = rows_of("views", bench)
    assert "sfm_shape_3448.bin" in str(row) and not row.failed


def test_isolated_work_returns_its_result(bench):
    assert isolated(bench, partial(pow, 2, 5))[0] == 32
