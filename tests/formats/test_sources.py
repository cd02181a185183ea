import pytest

from aste import AsteError
from aste.formats.sources import find_sources
from aste.formats.storage import Place

FILES = [
    "2026/a.csv",
    "2026/deep/b.JSONL.gz",
    "2026/photo.png",
    "2026/.hidden/c.csv",
    "2027/a.csv",
    "copy [1].csv",
    "out/reviews/part-000000.parquet",
]


@pytest.fixture(params=["disk", "s3"])
def root(request, tmp_path):
    root = Place.of(request.getfixturevalue("s3") if request.param == "s3" else tmp_path)
    for name in FILES:
        (root / name).write(b"text\n")
    return root


def test_files_folders_and_globs_give_each_review_file_once(root):
    everything = ["2026/a.csv", "2026/deep/b.JSONL.gz", "2027/a.csv", "copy [1].csv"]
    for inputs, names in [
        (["", "2027/a.csv"], everything),
        (["**"], everything),
        (["202?"], everything[:3]),
        (["*/a.csv"], ["2026/a.csv", "2027/a.csv"]),
        (["2026/**/*.csv"], ["a.csv"]),
        (["2027/", "2026/a.csv"], ["2027/a.csv", "2026/a.csv"]),
        (["copy [1].csv"], ["copy [1].csv"]),
    ]:
        sources = find_sources([f"{root}/{name}" for name in inputs], without=root / "out")

        assert [source.name for source in sources] == names, inputs


def test_links_to_files_are_read_and_a_loop_of_folders_is_not_followed(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "a.csv").touch()
    for name, target in {"linked.csv": "../a.csv", "broken.csv": "gone", "loop": "."}.items():
        (tmp_path / "in" / name).symlink_to(target)

    sources = find_sources([tmp_path / "in"], without=Place.of(tmp_path / "out"))

    assert [source.name for source in sources] == ["linked.csv"]


def test_a_stamp_follows_the_content(root):
    stamps = []
    for content in (b"text\na", b"text\na", b"text\nb"):
        (root / "2027/a.csv").write(content)
        stamps += [source.stamp() for source in find_sources([f"{root}/2027"], root / "out")]

    assert stamps[0] == stamps[1] != stamps[2]


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone", "no file or folder"), ("*.tsv", "expected files"), ("2026/photo.png", "expected")],
)
def test_an_input_with_no_review_file_is_refused(root, name, message):
    with pytest.raises(AsteError, match=message):
        find_sources([f"{root}/{name}"], root / "out")


def test_another_kind_of_address_is_refused():
    with pytest.raises(AsteError, match="neither a local path nor an s3://"):
        Place.of("gs://bucket/reviews")
