"""What must stay true of the project as a whole."""

import re
import subprocess
import sys
import tomllib

import pytest
import yaml

from motionscape.core.hashing import PACKAGE, imported_files
from motionscape.outputs import reference
from motionscape.run.workflow import workflow_folder

ROOT = workflow_folder()
STAGES = "download ingest relevance shots segments captions trajectories flow spans clips dataset".split()  # noqa: SIM905


def test_the_environments_pin_the_versions_that_the_package_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = [*project["dependencies"], *project["optional-dependencies"]["dev"]]
    versions = {name.lower(): version for name, version in (pin.split(";")[0].split("==") for pin in pins)}
    held_back = {("ptlflow", "pandas"), ("ptlflow", "requests"), ("cosmos", "numpy")}
    for path in (ROOT / "envs").glob("*.yaml"):
        for name, version in (pin.split("==") for pin in yaml.safe_load(path.read_text())["dependencies"][-1]["pip"]):
            if (path.stem, name) not in held_back:
                assert version == versions.get(name.lower(), version), f"{name} in {path.name}"


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_no_other(stage):
    others = "|".join(set(STAGES) - {stage})
    for path in [*PACKAGE.glob(f"{stage}.py"), *PACKAGE.glob(f"{stage}/**/*.py")]:
        assert not re.findall(rf"(?:from|import) motionscape\.(?:{others})\b.*", path.read_text()), path


def test_the_library_knows_nothing_of_snakemake_and_its_base_imports_no_torch():
    assert not [path for path in PACKAGE.rglob("*.py") if re.search(r"(from|import) snakemake", path.read_text())]
    base = "cameras timeline records.proxy run.job cli stages.spans.stage stages.dataset.stage stages.clips.stage"
    imports = ", ".join(f"motionscape.{module}" for module in base.split())
    subprocess.run([sys.executable, "-c", f"import sys, {imports}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    "text", ["from motionscape import (\n    ledger,\n)", "def f():\n    import motionscape.records.ledger"]
)
def test_a_scripts_hash_follows_its_imports_however_they_are_written(text, tmp_path):
    (tmp_path / "script.py").write_text(text)
    assert {path.name for path in imported_files(tmp_path / "script.py")} >= {"ledger.py", "timeline.py", "arrays.py"}


def test_the_reference_pages_are_current():
    for name, text in reference.pages().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "run `make docs`"


def test_links_in_the_manual_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
