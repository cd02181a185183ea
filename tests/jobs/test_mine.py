import json
import os
import subprocess
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import aste
from aste.jobs.cluster import cluster
from aste.jobs.workspace import workspace
from tests.support import ASTE, examples, run, wait_until

pytestmark = pytest.mark.usefixtures("in_empty_folder")
SOUP = "Hello. 😍 Great soup, slow service."


def rows(folder):
    return pq.read_table(folder).to_pylist()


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
    assert summary["statuses"] == {"ok": 3, "empty": 1, "too_long": 1, "malformed": 1}
    assert (summary["format_version"], summary["reviews"], summary["triplets"]) == (1, 6, 4)
    assert sorted(os.listdir("out")) == ["reviews", "summary.json", "triplets"]

    assert aste.mine("in", "out", **options) == summary
    with pytest.raises(aste.AsteError, match="--overwrite"):
        aste.mine("in/a.csv", "out")
    assert len(rows("out/reviews")) == 6

    aste.mine("in/c.parquet", "out", overwrite=True)
    assert rows("out/reviews") == [{"review_id": "c.parquet:1", "status": "ok"}]
    assert rows("out/triplets") == []


def test_a_killed_run_resumes_to_the_extractors_result_with_other_workers(extractor):
    texts = [example.text for example in examples(100)] * 400
    Path("a.txt").write_text("\n".join(texts))

    def finished_parts():
        return {p.name: p.stat().st_ino for p in Path("out").glob("**/reviews/part-*")}

    with subprocess.Popen([*ASTE, "mine", "a.txt", "--out", "out", "--workers", "1"]) as job:
        wait_until(finished_parts, job)
        job.kill()
    before = finished_parts()
    assert not Path("out/reviews").exists()

    assert run("mine", "a.txt", "--out", "out", "--workers", os.cpu_count()).returncode == 0

    assert before.items() < finished_parts().items()
    assert len(rows("out/reviews")) == len(texts)
    assert [(r["review_id"], r["aspect"], r["confidence"]) for r in rows("out/triplets")] == [
        (f"a.txt:{number}", triplet.aspect, triplet.confidence)
        for number, triplets in enumerate(extractor.extract(texts), 1)
        for triplet in triplets
    ]


def test_ray_address_moves_the_job_to_that_cluster():
    Path("a.txt").write_text(SOUP)
    with cluster():
        import ray

        address = ray.get_runtime_context().gcs_address
        result = run("mine", "a.txt", "--out", "out", env=os.environ | {"RAY_ADDRESS": address})
        jobs = ray._private.state.jobs()

    assert result.stdout == "2 triplets from 1 reviews (1 ok) in out\n"
    assert len(jobs) == 2


def test_someone_elses_folder_is_never_written_to():
    Path("a.txt").write_text(SOUP)
    Path("out/reviews").mkdir(parents=True)

    with pytest.raises(aste.AsteError, match="holds other files"):
        aste.mine("a.txt", "out", overwrite=True)
    assert os.listdir("out") == ["reviews"]


def test_a_second_run_on_the_same_output_is_refused():
    Path("a.txt").write_text(SOUP)

    with workspace(Path("out/.unfinished"), Path("out")):
        assert "Another run is writing" in run("mine", "a.txt", "--out", "out").stderr


def test_a_repeated_id_is_refused():
    Path("a.csv").write_text("id,text\n1,a\n2,b\n2,c\n")

    with pytest.raises(aste.AsteError, match="id '2' stands on 2 rows"):
        aste.mine("a.csv", "out", id_column="id")
