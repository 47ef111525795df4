import shutil
from types import SimpleNamespace

import pytest
from support import numbered
from support.datasets import Footage, add_video, publish, settings
from support.site import serve

from motionscape.config.release import ReleaseSettings
from motionscape.core.layout import Layout
from motionscape.outputs.release.export import write_release
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.sources.source import Excerpt
from motionscape.stages.dataset.provenance import write_provenance


def tag_with_location(container, stream):
    container.metadata["location"] = "+47.3769+008.5417/"


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A run of two numbered flights and its release: `web` was downloaded, and `own` is a private file."""
    root = tmp_path_factory.mktemp("published")
    layout, pages, config = Layout(root / "run"), {}, settings(clip_model={"weights": str(root / "secret")})
    (root / "sources").mkdir()
    with serve(pages) as site:
        url = f"http://{site.host}/web.mp4"
        credit = {
            "url": url,
            "title": "A <b>|valley",
            "uploader": "Aerials",
            "licence": "CC BY 4.0",
            "pilot": "Confidential",
        }
        private = {"url": str(root / "secret" / "own.mp4"), "gps": "47.3769 8.5417", "place": "Alps"}
        footage = {
            "web": Footage(
                url,
                Flight(1, (256, 144), seconds=2.5, motion=Motion(yaw_dps=8)),
                13,
                bars=16,
                excerpts=[Excerpt(columns=credit)],
            ),
            "own": Footage(
                "secret/trip/own.mp4", Flight(2, (256, 144), seconds=1.5), 4, excerpts=[Excerpt(columns=private)]
            ),
        }
        images = {
            name: [numbered.burn(image, n) for n, image in enumerate(each.frames())] for name, each in footage.items()
        }
        paths = {name: root / "sources" / f"{name}.mp4" for name in footage}
        for name, path in paths.items():
            numbered.write(path, images[name], prepare=tag_with_location)
        publish(layout, [add_video(layout, footage[name], config, paths[name]) for name in footage], config)
        write_provenance(layout.provenance, config.model_dump(mode="json"), [])
        write_release(layout, None, ReleaseSettings())
        release = shutil.copytree(layout.exports / "release", root / "release")
        yield SimpleNamespace(
            root=root,
            layout=layout,
            release=release,
            pages=pages,
            site=site,
            footage=footage,
            images=images,
            paths=paths,
        )


@pytest.fixture
def exported(published, tmp_path):
    """Releases a copy of the run with other settings."""

    def export(expression=None, **values):
        layout = Layout(tmp_path / "run")
        if not layout.dataset.exists():
            shutil.copytree(published.layout.dataset, layout.dataset)
        write_release(layout, expression, ReleaseSettings(**values))
        return layout.exports / "release"

    return export
