PYTHON ?= python3
BIN := .venv/bin
# Through the environment, a name with spaces, quotes or a dollar sign arrives whole.
unexport VIDEOS OUTPUT
run add: export RUN_VIDEOS := $(value VIDEOS)
run add: export RUN_OUTPUT := $(value OUTPUT)

.PHONY: run add versions install test test-slow test-cluster conda-envs lint docs

## make run [VIDEOS=file, folder, URL or sheet] [OUTPUT=folder] [ARGS="for Snakemake"]
## make add VIDEOS=... adds videos to the last run's
run add: .venv/.installed
	@$(BIN)/motionscape $@ $${RUN_OUTPUT:+"--output=$$RUN_OUTPUT"} $${RUN_VIDEOS:+"--video=$$RUN_VIDEOS"} -- $(ARGS)

install: .venv/.installed

test: .venv/.installed-dev
	$(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile

test-slow: .venv/.installed-dev
	$(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile -m slow

test-cluster: .venv/.installed-dev
	$(BIN)/pytest -m cluster

conda-envs: .venv/.installed
	$(BIN)/snakemake all continuation --profile slurm --conda-create-envs-only --config output=.snakemake/scratch \
		'flow={backend: ptlflow}' 'experiments={continuation: {generators: cosmos}}'

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules examples
	$(BIN)/snakemake --lint --config output=.snakemake/scratch

docs: .venv/.installed-dev
	$(BIN)/python -m motionscape.outputs.reference docs

## make versions CHANGED="flow spans" or CHANGED=none: says whose results a change to the code has changed
versions: .venv/.installed-dev
	PYTHONPATH=tests $(BIN)/python -m support.versions $(CHANGED)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[dev]'
	@touch $@ .venv/.installed
