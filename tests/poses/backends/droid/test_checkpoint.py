import io
from pathlib import Path

import pytest
import torch
from support.site import serve

from motionscape.core.errors import RunError
from motionscape.poses.backends.droid import checkpoint
from motionscape.poses.backends.droid.checkpoint import fetch_checkpoint, load_network


def saved(value, **options):
    torch.save(value, buffer := io.BytesIO(), **options)
    return buffer.getvalue()


@pytest.mark.parametrize("zipped", [True, False])
def test_the_published_layout_loads_unchanged(seeded_checkpoint, tmp_path, zipped):
    tensors = torch.load(seeded_checkpoint)
    published = {f"module.{name}": each for name, each in tensors.items()}
    published["module.update.agg.upmask.0.bias"] = torch.zeros(576)
    for name in tensors:
        if name.startswith(("update.delta.2", "update.weight.2")):
            published[f"module.{name}"] = torch.cat([tensors[name], tensors[name][:1] + 1])
    (tmp_path / "droid.pth").write_bytes(saved(published, _use_new_zipfile_serialization=zipped))
    torch.testing.assert_close(dict(load_network(tmp_path / "droid.pth").state_dict()), tensors, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda tensors: b"", "cut short"),
        (lambda tensors: saved(tensors)[:100_000], "cut short"),
        (lambda tensors: b"<html>Quota exceeded</html>", "other than named tensors"),
        (lambda tensors: saved(list(tensors.values())), "other than named tensors"),
        (lambda tensors: saved({"model": tensors}), "lacks the tensor fnet.conv1.weight"),
        (lambda tensors: saved(tensors | {"cnet.conv2.bias": torch.zeros(3)}), r"cnet.conv2.bias has the shape \(3,\)"),
        (lambda tensors: saved(tensors | {"cnet.conv2.bias": torch.full((256,), torch.nan)}), "not finite"),
    ],
)
def test_broken_weights_are_an_error_that_names_the_fault(seeded_checkpoint, tmp_path, spoil, words):
    (tmp_path / "w.pth").write_bytes(spoil(torch.load(seeded_checkpoint)))
    with pytest.raises(RunError, match=f"w.pth is not DROID-SLAM's checkpoint.*{words}"):
        fetch_checkpoint(tmp_path / "w.pth")


def test_missing_weights_are_an_error(tmp_path):
    with pytest.raises(RunError, match=r"pose\.weights: there is no file"):
        fetch_checkpoint(tmp_path / "nowhere.pth")


def test_pickled_code_is_not_run(seeded_checkpoint, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "w.pth").write_bytes(saved(torch.load(seeded_checkpoint) | {"extra": Touch()}))
    with pytest.raises(RunError, match="other than named tensors"):
        load_network(tmp_path / "w.pth")
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(checkpoint, "user_cache_path", lambda name: tmp_path / "cache")
    with serve(pages := {}) as site:
        site.pages, site.url = pages, f"http://{site.host}/droid.pth"
        yield site


def test_weights_are_downloaded_once(site, seeded_checkpoint):
    site.pages["/droid.pth"] = seeded_checkpoint.read_bytes()
    assert fetch_checkpoint(None, site.url).revision == fetch_checkpoint(seeded_checkpoint).revision
    assert fetch_checkpoint(None, site.url).path.read_bytes() == seeded_checkpoint.read_bytes()
    assert len(site.requests) == 1


@pytest.mark.parametrize(("page", "missing_bytes"), [(404, 0), (b"<html>Quota exceeded</html>", 0), (b"PK", 999)])
def test_a_failed_download_says_what_to_do_and_leaves_nothing(site, tmp_path, page, missing_bytes):
    site.pages["/droid.pth"], site.missing_bytes = page, missing_bytes
    with pytest.raises(RunError, match=f"Fetch droid.pth from {site.url} and set pose.weights"):
        fetch_checkpoint(None, site.url)
    assert not list((tmp_path / "cache").iterdir())
