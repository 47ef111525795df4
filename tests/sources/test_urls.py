import re

import pytest

from motionscape.sources.listing import list_sources
from motionscape.sources.urls import public_url, with_public_urls, without_credentials


def listed(tmp_path, *entries, exclude=()):
    return list_sources(map(str, entries), exclude, tmp_path / "results")


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/a.mp4?pw=hunter2&code=481516",
        "https://example.org/?x=hunter2",
        "https://example.org/share/hunter2/a.mp4",
        "https://example.org/hunter2.mp4",
        "https://me:hunter2@example.org/a.mp4;session=hunter2#hunter2",
        "https://youtube.com.example.org/watch?v=hunter2",
    ],
)
def test_an_unknown_site_is_named_by_its_host_and_a_hash(url, tmp_path):
    (source,) = listed(tmp_path, url)
    assert re.fullmatch(r"https://[\w.]*example\.org#[0-9a-f]{12}", source.name) and "hunter2" not in source.id
    assert with_public_urls(f"See {url}.") == f"See {source.name}."
    assert public_url(source.name) == without_credentials(source.name) == source.name


@pytest.mark.parametrize(
    ("page", "private"),
    [
        ("https://www.youtube.com/watch?v=dQw4w9WgXcQ", "&si=Zq8u1X0aPb3Lw7Yt&pw=hunter2&x=1"),
        ("https://www.youtube.com/watch?v=dQw4w9WgXcQ&t=42s&ab_channel=Alps", ""),
        ("https://youtu.be/dQw4w9WgXcQ", "?si=Zq8u1X0aPb3Lw7Yt"),
        ("https://m.youtube.com/shorts/dQw4w9WgXcQ", ""),
        ("https://vimeo.com/76979871", "/8272103f6e"),
        ("https://player.vimeo.com/video/76979871", "?h=8272103f6e"),
        ("https://www.bilibili.com/video/BV1xx411c7mD/?p=2", ""),
        ("https://commons.wikimedia.org/wiki/File:Alps.webm", ""),
    ],
)
def test_a_page_of_a_known_site_keeps_its_name(page, private, tmp_path):
    assert [source.name for source in listed(tmp_path, page + private)] == [page]


def test_a_renewed_signature_keeps_the_name(tmp_path):
    first, second = (public_url(f"https://example.org/a.mp4?se=2027-01-0{n}T00:00&sig={n}&pw={n}") for n in (1, 2))
    assert first == second != public_url("https://example.org/b.mp4")


def test_only_what_stands_under_url_beside_the_video_is_cleared(tmp_path):
    (tmp_path / "v.csv").write_text(
        "video,url,licence,note\n"
        "https://example.org/a.mp4?sig=hunter2,https://example.org/a.mp4,https://example.org/terms,\n"
        "https://example.org/hunter2/b.mp4,https://example.org/b?id=7&pw=hunter2,,at https://example.org/hunter2\n"
        ",https://example.org/hunter2/c.mp4,,\n"
    )
    a, b, c = listed(tmp_path, tmp_path / "v.csv")
    assert a.name == a.excerpts[0].columns["url"] == "https://example.org/a.mp4"
    assert a.excerpts[0].columns["licence"] == "https://example.org/terms"
    assert b.excerpts[0].columns["url"] == "https://example.org/b?id=7"
    assert "hunter2" not in repr([(each.name, each.excerpts) for each in (a, b, c)])


@pytest.mark.parametrize(
    "entry", ["*_preview.mp4", "https://example.org/old/*", "https://example.org/old/a_preview.mp4"]
)
def test_exclude_sees_the_path_that_a_name_leaves_out(entry, tmp_path):
    urls = ["https://example.org/old/a_preview.mp4?sig=1", "https://example.org/b.mp4"]
    assert [source.url for source in listed(tmp_path, *urls, exclude=[entry])] == urls[1:]
