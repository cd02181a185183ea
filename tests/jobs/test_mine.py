"""`mine` from end to end, on Ray and MLflow."""

import json
import os
import runpy
import sys
from dataclasses import asdict
from pathlib import Path

import mlflow
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import aste
from aste.extraction.locate import BUNDLED
from aste.formats.storage import Place
from aste.jobs.cluster import cluster
from aste.jobs.tracking import recording
from tests.jobs.mining.outputs import assert_holds, contents, rows
from tests.support import run

pytestmark = pytest.mark.usefixtures("in_empty_folder", "one_ray")
NIGHTLY = Path(__file__).parents[2] / "pipelines/nightly.py"
SOUP = "Hello. 😍 Great soup, slow service."
GERMAN = "Das Zimmer war leider sehr klein und die Straße vor dem Haus ist nachts viel zu laut."


@pytest.fixture(scope="module")
def one_ray():
    with cluster():
        yield


def recorded_runs():
    client = mlflow.MlflowClient(f"sqlite:///{Path('mlflow.db').absolute()}")
    experiment = client.get_experiment_by_name("aste").experiment_id
    return client.search_runs([experiment], order_by=["start_time"])


def test_every_row_of_every_format_ends_in_the_output(extractor):
    Path("in").mkdir()
    Path("in/a.csv").write_text(
        f'id,Review,status\n007,"{SOUP}",=SUM(A1)\n008,,x\n009,"{SOUP}",y\n'
    )
    huge = json.dumps({"id": 10, "text": "long " * 600_000, "status": 1})
    Path("in/b.jsonl").write_text(f'{huge}\n{{"id": 11, "te\n')
    pq.write_table(pa.table({"id": [12], "text": ["😍"], "status": [None]}), "in/c.parquet")
    options = {"id_column": "id", "keep": ["status"]}

    summary = aste.mine("in", "out", **options)

    assert [tuple(row.values()) for row in rows("out/reviews")] == [
        ("007", "ok", "=SUM(A1)"),
        ("008", "empty", "x"),
        ("009", "ok", "y"),
        ("10", "too_long", "1"),
        ("b.jsonl:2", "malformed", None),
        ("12", "ok", None),
    ]
    place = {"sentence": "Great soup, slow service.", "sentence_start": 9}
    assert rows("out/triplets") == [
        {"review_id": review_id, **place, **asdict(triplet), "input_status": kept}
        for review_id, kept in [("007", "=SUM(A1)"), ("009", "y")]
        for triplet in extractor.extract([SOUP])[0]
    ]
    assert summary == json.loads(Path("out/summary.json").read_text())
    statuses = {"ok": 3, "empty": 1, "too_long": 1, "malformed": 1, "other_language": 0}
    assert summary["statuses"] == summary["last_run"]["statuses"] == statuses
    assert (summary["format_version"], summary["reviews"], summary["triplets"]) == (2, 6, 4)
    written = [".ledger", "report.html", "reviews", "summary.json", "triplets"]
    assert sorted(os.listdir("out")) == written

    assert aste.mine("in", "out", **options) == summary
    first, second = recorded_runs()
    assert first.info.status == second.info.status == "FINISHED"
    assert first.data.params["fingerprint"] == summary["model"]["fingerprint"]
    assert (first.data.params["model"], first.data.params["engine"]) == ("bundled", "int8")
    counts = ("reviews", "malformed", "run_new", "run_malformed", "run_triplets")
    assert [first.data.metrics[name] for name in counts] == [6, 1, 6, 1, 4]
    assert [second.data.metrics[name] for name in counts] == [6, 1, 0, 0, 0]


def test_a_triplet_names_its_text_column_and_its_offsets_count_in_that_one():
    Path("a.csv").write_text("Title,Body,n\nGreat soup,The waiter was rude.,1\n,Awful tea.,2\n,,3")

    summary = aste.mine("a.csv", "out", text_column=["title", "body"])

    fields = ("review_id", "text_column", "aspect", "aspect_start")
    assert [tuple(row[name] for name in fields) for row in rows("out/triplets")] == [
        ("a.csv:1", "title", "soup", 6),
        ("a.csv:1", "body", "waiter", 4),
        ("a.csv:2", "body", "tea", 6),
    ]
    assert [row["status"] for row in rows("out/reviews")] == ["ok", "ok", "empty"]
    assert not summary["last_run"]["mostly_failed"]


def test_a_bucket_is_mined_into_a_bucket(s3, extractor):
    (Place.of(s3) / "in/a.txt").write(SOUP.encode())
    aste.mine(f"{s3}/in", f"{s3}/out")
    (Place.of(s3) / "in/b.csv").write(b"text\nAwful tea.\n")

    assert aste.mine(f"{s3}/in", f"{s3}/out")["last_run"]["new"] == 1
    before = contents(f"{s3}/out")
    aste.mine(f"{s3}/in", f"{s3}/out")

    assert contents(f"{s3}/out") == before
    assert_holds(f"{s3}/out", {"a.txt:1": SOUP, "b.csv:1": "Awful tea."}, extractor)


def test_on_ray_address_a_run_of_mostly_foreign_reviews_exits_with_3():
    import ray

    Path("a.txt").write_text(f"{GERMAN}\n{SOUP}\n{GERMAN}")
    environment = os.environ | {"RAY_ADDRESS": ray.get_runtime_context().gcs_address}
    jobs = len(ray._private.state.jobs())

    result = run("mine", "a.txt", "--out", "out", env=environment)

    assert result.returncode == 3
    assert result.stdout == "2 triplets from 3 reviews (1 ok, 2 other_language) in out\n"
    assert "most of the latest reviews failed" in result.stderr
    assert "Warning" not in result.stderr
    assert {row["review_id"] for row in rows("out/triplets")} == {"a.txt:2"}
    assert len(ray._private.state.jobs()) == jobs + 1
    assert recorded_runs()[0].info.status == "FAILED"


def test_results_do_not_wait_for_mlflow(monkeypatch, capsys):
    Path("a.txt").write_text(GERMAN)
    Path("damaged.db").write_text("This is no database. " * 100)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///damaged.db")

    assert aste.mine("a.txt", "out", language="de")["statuses"]["ok"] == 1
    assert "not recorded in MLflow" in capsys.readouterr().err


def test_the_cuda_engine_is_refused_without_a_gpu(monkeypatch):
    Path("a.txt").write_text(SOUP)
    monkeypatch.setattr("aste.jobs.mining.pool.usable_gpus", lambda: 0)

    with pytest.raises(aste.AsteError, match="no GPU"):
        aste.mine("a.txt", "out", engine="cuda")
    assert recorded_runs()[0].info.status == "FAILED"


def test_the_nightly_job_follows_the_alias_and_keeps_each_versions_results(monkeypatch):
    def nightly():
        monkeypatch.setattr(sys, "argv", ["nightly.py", "a.txt", "--out", "mined"])
        runpy.run_path(str(NIGHTLY), run_name="__main__")
        return Path("mined/current").read_text().strip()

    Path("a.txt").write_text(SOUP)
    with recording("models", {}) as recorder:
        assert recorder.register(BUNDLED, "aste") == "models:/aste/1"
    client = recorder.client
    client.copy_model_version("models:/aste/1", "aste")
    with pytest.raises(SystemExit, match="champion"):
        nightly()

    for version in ("1", "2", "1"):
        client.set_registered_model_alias("aste", "champion", version)
        assert nightly() == f"aste-{version}"
        if not Path("mined/aste-2").exists():
            Path("synonyms.csv").write_text("starter, soup")
            aste.report("mined/aste-1", synonyms="synonyms.csv")

    assert rows("mined/aste-1/triplets") == rows("mined/aste-2/triplets") != []
    assert "starter" in Path("mined/aste-2/.report.json").read_text()
    assert [(r.data.params["model"], r.data.metrics["run_new"]) for r in recorded_runs()[1:]] == [
        ("models:/aste/1", 1),
        ("models:/aste/2", 1),
        ("models:/aste/1", 0),
    ]
