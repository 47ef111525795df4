import json
import zipfile

import mlcroissant
import pyarrow.parquet as pq
import pytest
import yaml
from support.releases import rows_by_name

from motionscape.config.release import ReleaseSettings
from motionscape.core.errors import RunError
from motionscape.outputs.release.export import _is_theirs
from motionscape.outputs.release.verify import verify


def everything_in(folder):
    """Each file's name and bytes, and the contents of those that are compressed."""
    for path in (path for path in folder.rglob("*") if path.is_file()):
        yield path.relative_to(folder).as_posix().encode() + path.read_bytes()
        if path.suffix == ".parquet":
            yield repr(pq.read_table(path).to_pylist()).encode()
        if path.suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                yield from map(archive.read, archive.namelist())


def test_no_local_path_location_or_private_column_gets_out(published, exported):
    private = [str(published.root), "secret", "trip/", "47.3769", "Confidential", "Alps"]
    before = b"".join(everything_in(published.layout.dataset))
    assert all(text.encode() in before for text in private)
    assert b"loci" in published.paths["own"].read_bytes()  # MP4's box for a location
    release = exported(publish="*")
    after = b"".join(everything_in(release))
    assert len(list(release.rglob("*.mp4"))) == 2
    assert [text for text in [*private, str(release.parents[2]), "loci"] if text.encode() in after] == []


def test_video_goes_only_with_the_sources_that_are_marked_and_leaves_with_the_mark(published, exported):
    assert not list(published.release.rglob("*.mp4"))
    release = exported(publish=["secret/*"])
    rows = rows_by_name(release)
    assert list(release.rglob("*.mp4")) == [release / rows["own"]["file_name"]]
    assert rows["web"]["file_name"] is None
    assert not verify(release).problems
    assert not list(exported().rglob("*.mp4"))


@pytest.mark.parametrize(
    ("cell", "names", "expected"),
    [(" Yes", [], True), ("no", ["*"], False), (None, ["flight 2.mp4"], True), (None, ["flight [2].mp4"], False)],
)
def test_what_marks_a_source(cell, names, expected):
    assert _is_theirs({"source": "flight 2.mp4", "publish": cell}, ReleaseSettings(publish=names)) is expected


def test_marking_a_url_lets_no_other_video_of_that_address_out():
    sources = ["https://example.org/get", "https://example.org/get#0123abcd"]
    for mark, expected in (f"{sources[0]}?asset={'b' * 20}", [False, False]), (sources[1], [False, True]):
        assert [_is_theirs({"source": source}, ReleaseSettings(publish=mark)) for source in sources] == expected


@pytest.mark.parametrize("mark", ["https://example.org/mine/a.mp4?sig=2", "https://example.org/mine/*"])
def test_a_url_is_marked_by_the_path_that_its_name_leaves_out(mark):
    row, settings = {"source": "https://example.org#0123456789ab"}, ReleaseSettings(publish=mark)
    assert _is_theirs(row, settings, "https://example.org/mine/a.mp4?sig=1")
    assert not _is_theirs(row, settings, "https://example.org/theirs/a.mp4")


def test_an_unclear_mark_is_an_error():
    with pytest.raises(RunError, match="Write yes or no"):
        _is_theirs({"source": "a.mp4", "publish": "ask first"}, ReleaseSettings())


def test_sheet_columns_are_included_on_request(exported):
    row = rows_by_name(exported(columns="Place"))["own"]
    assert row["place"] == "Alps" and "gps" not in row
    with pytest.raises(RunError, match="no sheet has palce"):
        exported(columns=["palce"])


def test_credit_and_identity_travel_with_each_clip(published):
    row = rows_by_name(published.release)["web"]
    assert (row["uploader"], row["license"], row["url"]) == ("Aerials", "CC BY 4.0", published.footage["web"].name)
    assert row["source_sha256"] == rows_by_name(published.layout.dataset)["web"]["source_sha256"]
    assert r"| A \<b\>\|valley | Aerials | CC BY 4.0 |" in (published.release / "README.md").read_text()


def test_the_filter_may_use_columns_that_stay_private(exported):
    release = exported('place == "Alps"')
    assert list(rows_by_name(release)) == ["own"]
    assert len(list(release.rglob("*.npz"))) == 1
    assert verify(exported("frames > 1000")).clips == 0


STATED = {
    "name": 'Alps: "above"',
    "creator": "A flying club",
    "url": "https://example.org/alps",
    "license": "CC-BY-4.0",
    "date": "2027-01-31",
    "citation": "@misc{alps,\n title={Alps}}",
    "publish": "*",
}


@pytest.mark.parametrize("values", [{}, STATED], ids=["defaults", "all stated"])
def test_mlcroissant_validates_and_reads_it(exported, values):
    release = exported(**values)
    dataset = mlcroissant.Dataset(release / "croissant.json")
    issues = dataset.metadata.ctx.issues
    assert not issues.errors and not (values and issues.warnings)
    assert [record["clips/frames"] for record in dataset.records("clips")] == [62, 41]
    header = yaml.safe_load((release / "README.md").read_text().split("---\n")[1])
    assert header["pretty_name"] == json.loads((release / "croissant.json").read_text())["name"]
    assert header["license"] == ("cc-by-4.0" if values else "unknown")


def test_the_same_dataset_gives_the_same_release(published, exported):
    assert (exported() / "SHA256SUMS").read_text() == (published.release / "SHA256SUMS").read_text()
