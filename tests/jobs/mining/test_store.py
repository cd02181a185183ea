"""A run may end at any write, on a disk or in S3, and the next one completes it."""

import itertools
import time

import pytest

import aste
from aste.formats.storage import Place
from aste.jobs.mining import lease
from aste.jobs.mining.store import holding
from tests.jobs.mining.outputs import assert_holds, assert_is_readable, rows, write_csv
from tests.support import examples

pytestmark = pytest.mark.usefixtures("in_empty_folder", "mined_texts", "small_shards")
TEXTS = [example.text for example in examples(60)]
OLD = {str(number): TEXTS[number] for number in range(6)}
NEW = OLD | {"1": TEXTS[10], "6": TEXTS[11]}


class Died(BaseException):
    pass


def dies_at(step, where, patch):
    """Make that change of a file the run's last."""
    steps = itertools.count()
    for name in ("take", "remove", *(["write"] if where == "s3" else [])):

        def change(place, *arguments, real=getattr(Place, name)):  # noqa: B008
            if not place.path.endswith("lock") and next(steps) >= step:
                raise Died
            real(place, *arguments)

        patch.setattr(Place, name, change)


@pytest.mark.parametrize(
    ("where", "kind"),
    [("disk", "first"), ("disk", "update"), ("disk", "overwrite"), ("s3", "update")],
)
def test_whichever_write_is_a_runs_last_the_next_run_completes_it(
    request, extractor, monkeypatch, where, kind
):
    root = request.getfixturevalue("s3") if where == "s3" else "."
    options = {"id_column": "id", "overwrite": kind == "overwrite"}
    for step in itertools.count(0, 3 if where == "s3" else 1):
        out = f"{root}/out-{step}"
        if kind != "first":
            write_csv("a.csv", OLD)
            aste.mine("a.csv", out, id_column="id")
        write_csv("a.csv", NEW)
        with monkeypatch.context() as patch:
            dies_at(step, where, patch)
            try:
                aste.mine("a.csv", out, **options)
                break
            except Died:
                pass
        assert_is_readable(out)
        if (Place.of(out) / "summary.json").is_file():
            assert len(rows(f"{out}/reviews")) in (len(OLD), len(NEW))

        aste.mine("a.csv", out, **options)

        assert_holds(out, NEW, extractor)
    assert step > 10


def test_finished_shards_are_kept_even_if_the_input_has_grown_since(
    extractor, mined_texts, monkeypatch
):
    reviews = {str(number): text for number, text in enumerate(TEXTS[1:])}
    write_csv("a.csv", reviews)
    with monkeypatch.context() as patch, pytest.raises(Died):
        patch.setattr("aste.jobs.mine.publish", lambda *_: (_ for _ in ()).throw(Died))
        aste.mine("a.csv", "out", id_column="id")
    write_csv("a.csv", reviews := {"early": TEXTS[0]} | reviews)
    mined_texts.clear()

    aste.mine("a.csv", "out", id_column="id")

    assert TEXTS[0] in mined_texts and len(mined_texts) < 15
    assert_holds("out", reviews, extractor)


@pytest.fixture
def short_lease(monkeypatch):
    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.1)
    monkeypatch.setattr(lease, "DEAD_SECONDS", 2)


@pytest.mark.parametrize("where", ["disk", "s3"])
def test_a_second_run_on_the_same_output_is_refused(request, short_lease, where):
    out = f"{request.getfixturevalue('s3')}/out" if where == "s3" else "out"
    write_csv("a.csv", OLD)

    with holding(Place.of(out)), pytest.raises(aste.AsteError, match="Another run is writing"):
        aste.mine("a.csv", out)
    assert aste.mine("a.csv", out)["reviews"] == len(OLD)


def test_a_dead_runs_lock_in_s3_does_not_block_the_next(s3, short_lease):
    write_csv("a.csv", OLD)
    Place.of(f"{s3}/out/.unfinished/lock").write(b"a dead run's")

    assert aste.mine("a.csv", f"{s3}/out")["reviews"] == len(OLD)


def test_a_run_that_was_taken_for_dead_changes_nothing_more(s3, short_lease):
    lock = Place.of(f"{s3}/out/.unfinished/lock")

    with (
        pytest.raises(aste.AsteError, match="another took over"),
        holding(Place.of(f"{s3}/out")) as store,
    ):
        store.stage("summary.json", b"{}")
        lock.write(b"the successor's")
        time.sleep(2 * lease.RENEW_SECONDS)
        store.commit(remove=[])
    assert Place.of(f"{s3}/out").names() == {".unfinished"}
    assert lock.read() == b"the successor's"


@pytest.mark.parametrize("where", ["disk", "s3"])
@pytest.mark.parametrize("name", ["reviews/part-000000.parquet", "summary.json"])
def test_someone_elses_folder_is_never_written_to(request, where, name):
    out = Place.of(f"{request.getfixturevalue('s3')}/out" if where == "s3" else "out")
    write_csv("a.csv", OLD)
    (out / name).write(b"{}")

    with pytest.raises(aste.AsteError, match="holds other files"):
        aste.mine("a.csv", str(out), overwrite=True)
    assert out.fs.find(out.path) == [(out / name).path]
