"""What must stay true of the project as a whole."""

import re
import subprocess
import sys
import tomllib

import yaml
from support.imports import imported_files, imported_names, module_name

from motionscape.outputs import reference
from motionscape.run.workflow import PACKAGE, workflow_folder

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


def imports_by_module():
    modules = {module_name(path): path for path in PACKAGE.rglob("*.py")}
    assert len(modules) > 150
    return {name: {module_name(file) for file in imported_files(path)} for name, path in modules.items()}


def test_the_package_has_few_names_at_its_top_and_the_tests_mirror_them():
    names = {path.stem for path in PACKAGE.iterdir() if path.name != "__pycache__"}
    assert len(names) <= 22
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")}
    assert len(folders) > 20 and {str(folder) for folder in folders if not (PACKAGE / folder).is_dir()} == {"workflow"}


def test_no_stage_imports_another():
    def stage_of(module):
        return module.split(".")[1] if module.startswith("stages.") else None

    pairs = {(stage_of(name), stage_of(other)) for name, others in imports_by_module().items() for other in others}
    assert {stage for stage, _ in pairs} == {*STAGES, None} and ("captions", "captions") in pairs
    assert not {pair for pair in pairs if all(pair) and pair[0] != pair[1]}


def test_imports_point_down_the_layers():
    layers = {name.partition(".")[0] for name in imports_by_module()}
    pairs = {(a.partition(".")[0], b.partition(".")[0]) for a, others in imports_by_module().items() for b in others}
    assert {("stages", "records"), ("outputs", "stages"), ("poses", "core")} <= pairs
    assert {b for a, b in pairs if a == "core"} == {"core"}
    below = layers - {"stages", "outputs", "run", "cli"}
    assert not {(a, b) for a, b in pairs if (a in below and b not in below) or (a, b) == ("stages", "outputs")}


def test_the_library_knows_nothing_of_snakemake_and_only_model_code_imports_torch():
    libraries = {module_name(p): {name.partition(".")[0] for name in imported_names(p)} for p in PACKAGE.rglob("*.py")}
    assert not [name for name, imported in libraries.items() if "snakemake" in imported]
    users = {name for name, imported in libraries.items() if "torch" in imported}
    allowed = r"models\.|torch_dataset|stages\.(captions|flow)\.|poses\.backends\.droid|outputs\.experiments"
    assert "models.clip" in users and not [name for name in users if not re.match(allowed, name)]
    light = "api windows cli run.status run.execute stages.spans.stage stages.dataset.stage stages.clips.stage"
    imports = ", ".join(f"motionscape.{module}" for module in light.split())
    subprocess.run([sys.executable, "-c", f"import sys, {imports}; assert 'torch' not in sys.modules"], check=True)


def test_every_import_that_the_manual_shows_works():
    text = "".join(page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")])
    lines = set(re.findall(r"^from motionscape\S* import .*", text, re.MULTILINE))
    assert len(lines) >= 10
    exec("\n".join(lines), {})


def test_the_reference_pages_are_current():
    for name, text in reference.pages().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "run `make docs`"


def test_links_in_the_manual_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
