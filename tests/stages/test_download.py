import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.site import serve

from motionscape.config.machines import DownloadSettings
from motionscape.core.errors import RunError
from motionscape.stages.download import canonical_page, download, lasting_fault

VIDEO = b"\0\0\0\x18ftypmp42" + bytes(5000)


@pytest.fixture
def settings(tmp_path):
    return DownloadSettings(folder=tmp_path, pause_seconds=0)


def test_a_page_gives_its_video_and_credits_and_is_fetched_once(settings):
    pages = {"/a.mp4": VIDEO}
    with serve(pages) as site:
        described = {"@context": "https://schema.org", "@type": "VideoObject", "name": "Gorge", "author": "A club"}
        described |= {"contentUrl": f"http://{site.host}/a.mp4", "license": "CC BY 4.0"}
        pages["/a.html"] = f'<html><script type="application/ld+json">{json.dumps(described)}</script></html>'.encode()
        fetched = download(f"http://me:hunter2@{site.host}/a.html?token=first", settings)
        requests = len(site.requests)
        assert download(f"http://{site.host}/a.html?token=first", settings) == fetched
    assert len(site.requests) == requests and site.requests[0].headers["Authorization"]
    assert fetched.path.read_bytes() == VIDEO
    assert fetched.details.items() >= {"title": "Gorge", "uploader": "A club", "url": None}.items()


@pytest.mark.parametrize(("path", "is_same_video"), [("/a.mp4", True), ("/get", False)])
def test_a_new_key_fetches_again_unless_the_path_names_the_video(path, is_same_video, settings):
    with serve(pages := {path: VIDEO}) as site:
        download(f"http://{site.host}{path}?key=1", settings)
        pages[path] = VIDEO + b"another"
        fetched = download(f"http://{site.host}{path}?key=2", settings)
    assert fetched.path.read_bytes() == (VIDEO if is_same_video else pages[path])


@pytest.mark.parametrize(
    ("page", "fault"), [(404, "removed"), (410, "removed"), (401, "private"), (b"<html>Hello</html>", "no video")]
)
def test_a_video_that_is_gone_is_a_result(page, fault, settings):
    with serve({"/a.html": page}) as site:
        assert fault in download(f"http://{site.host}/a.html", settings).fault


@pytest.mark.parametrize("status", [403, 429, 500, 503])
def test_what_may_pass_is_a_fault_of_the_run_that_quotes_no_password(status, settings, capfd):
    with serve({"/a.mp4": status}) as site, pytest.raises(RunError, match=str(status)) as caught:
        download(f"http://me:hunter2@{site.host}/a.mp4?token=hunter2", settings)
    assert "hunter2" not in str(caught.value) + str(capfd.readouterr())


def test_a_transfer_that_breaks_off_is_not_kept(settings):
    with serve({"/a.mp4": VIDEO}) as site:
        site.missing_bytes = 100
        with pytest.raises(RunError):
            download(f"http://{site.host}/a.mp4", settings)
        site.missing_bytes = 0
        assert download(f"http://{site.host}/a.mp4", settings).path.read_bytes() == VIDEO


@pytest.mark.parametrize(
    ("message", "fault"),
    [
        ("Video unavailable. This content isn't available, try again later.", None),
        ("Video unavailable. The current session has been rate-limited by YouTube for up to an hour.", None),
        ("Sign in to confirm you’re not a bot. Use --cookies-from-browser", None),
        ("Unable to download webpage: [Errno 111] Connection refused", None),
        ("unable to download video data: HTTP Error 404: Not Found", None),
        ("Video unavailable. This video has been removed by the uploader", "the video was removed"),
        ("Private video. Sign in if you've been granted access to this video", "the video is private"),
        ("Video unavailable", "the video is unavailable"),
    ],
)
def test_throttling_is_told_from_removal(message, fault):
    assert lasting_fault(message) == fault


def test_parallel_downloads_from_one_site_take_turns(tmp_path):
    settings = DownloadSettings(folder=tmp_path, pause_seconds=0.4)
    with serve({f"/{name}.mp4": VIDEO for name in "abc"}) as site, ThreadPoolExecutor(3) as pool:
        start = time.monotonic()
        list(pool.map(lambda name: download(f"http://{site.host}/{name}.mp4", settings), "abc"))
    first_requests = sorted(min(each.time for each in site.requests if each.path == f"/{name}.mp4") for name in "abc")
    assert all(at - start >= 0.39 * turn for turn, at in enumerate(first_requests))


def test_cookies_are_sent_and_their_file_is_left_alone(tmp_path):
    text = "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tyes\n"
    (tmp_path / "cookies.txt").write_text(text)
    with serve({"/a.mp4": VIDEO}) as site:
        download(f"http://{site.host}/a.mp4", DownloadSettings(folder=tmp_path, cookies=tmp_path / "cookies.txt"))
    assert site.requests[0].headers["Cookie"] == "login=yes" and (tmp_path / "cookies.txt").read_text() == text


@pytest.mark.parametrize("text", ['[{"name": "login", "value": "hunter2"}]', "login=hunter2"])
def test_cookies_in_another_format_are_an_error_that_quotes_none(text, tmp_path, capfd):
    (tmp_path / "cookies.txt").write_text(text)
    with serve({"/a.mp4": VIDEO}) as site, pytest.raises(RunError, match=r"download\.cookies.*Netscape") as caught:
        download(f"http://{site.host}/a.mp4", DownloadSettings(folder=tmp_path, cookies=tmp_path / "cookies.txt"))
    assert "hunter2" not in str(caught.value) + str(capfd.readouterr())


@pytest.mark.parametrize("page", [VIDEO, 404, 403], ids=["there", "gone", "refused"])
def test_no_part_of_a_private_address_is_reported(page, settings):
    with serve({"/hunter2/hunter2.mp4": page}) as site:
        try:
            reported = repr(download(f"http://{site.host}/hunter2/hunter2.mp4?pw=hunter2&x=481516", settings))
        except RunError as error:
            reported = str(error)
    assert "hunter2" not in reported and "481516" not in reported and ("HTTP Error 403" in reported) == (page == 403)


def test_a_download_that_an_earlier_version_recorded_loses_its_path(settings):
    with serve({"/hunter2.mp4": VIDEO}) as site:
        fetched = download(url := f"http://{site.host}/hunter2.mp4", settings)
        record = {"path": str(fetched.path), "size": fetched.size, "details": {"url": url, "title": "hunter2"}}
        fetched.path.with_name("download.json").write_text(json.dumps(record))
        assert download(url, settings).details == {"url": None, "title": None}


@pytest.mark.parametrize(
    ("extractor", "given", "published"),
    [
        ("Youtube", "https://www.youtube.com/watch?v=dQw4w9WgXcQ", "https://www.youtube.com/watch?v=dQw4w9WgXcQ"),
        ("Niconico", "https://www.nicovideo.jp/watch/sm9?pw=hunter2", "https://www.nicovideo.jp/watch/sm9"),
        ("Vimeo", "https://vimeo.com/76979871/8272103f6e", "https://vimeo.com/76979871"),
        ("Dropbox", "https://www.dropbox.com/s/hunter2/a.mp4", None),
        ("Generic", "https://example.org/hunter2", None),
        ("HTML5MediaEmbed", "https://example.org/hunter2", None),
        ("Youtube", "https://example.org/hunter2/embeds-a-video", None),
    ],
)
def test_only_an_extractor_that_knows_the_site_gives_a_page(extractor, given, published):
    assert canonical_page({"extractor_key": extractor, "webpage_url": given, "id": "sm9"}) == published
