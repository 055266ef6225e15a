PYTHON ?= python3
NEWEST_PYTHON ?= python3.15
OLDEST_PYTHON ?= python3.11
JOBS ?= 2
RUN := runs/ppo-$(shell date +%Y%m%d-%H%M%S)
BIN := $(CURDIR)/.venv/bin
INTEGRATIONS := .venv-integrations/bin/python
NEW_GYMNAX := 1.1.0
SMALL_MODEL := HuggingFaceTB/SmolLM2-135M-Instruct
END_TESTS := env agents/solvers agents/jobs agents/players/test_factory_processes.py scripts/test_whole_commands.py
WHEEL_SITE := $(CURDIR)/build/integrations/site-packages

.PHONY: run test test-integrations test-ends lint ladder references positions

run: .venv/installed
	"$(BIN)/golf" train ppo --minutes 2 --out $(RUN)
	"$(BIN)/golf" benchmark random greedy chain $(RUN)

test: .venv/installed
	"$(BIN)/python" -m pytest -q -n auto --maxprocesses 4 --dist loadfile

# These run on the built wheel, because Inspect gives other names to what it finds in a folder called site-packages.
test-integrations: .venv-integrations/installed
	rm -rf build/integrations build/lib
	$(INTEGRATIONS) -m pip install -q --disable-pip-version-check --no-deps --target "$(WHEEL_SITE)" .
	$(INTEGRATIONS) -m pytest -q tests/env
	.venv-integrations/bin/hf download $(SMALL_MODEL) --include '*.json' --include '*.safetensors' --include '*.txt'
	PYTHONPATH="$(WHEEL_SITE)" $(INTEGRATIONS) tests/integrations/offline.py $(INTEGRATIONS) -P -m pytest -q tests/integrations
	GYMNAX_VERSION=$(NEW_GYMNAX) PYTHONPATH="$(CURDIR)/.venv-integrations/new-gymnax" \
		$(INTEGRATIONS) tests/integrations/offline.py $(INTEGRATIONS) -m pytest -q tests/integrations/test_gymnax.py

# The wheel, without torch, at both ends of what it supports: the newest of everything, and the lower bounds.
test-ends: .venv/installed
	rm -rf build/ends build/lib
	"$(BIN)/python" -m build -q --wheel --outdir build/ends
	"$(BIN)/python" requirements/lower_bounds.py > build/ends/lowest.txt
	$(call test_wheel,$(NEWEST_PYTHON),newest,)
	$(call test_wheel,$(OLDEST_PYTHON),lowest,-c build/ends/lowest.txt)

define test_wheel
$(1) -m venv build/ends/$(2)
build/ends/$(2)/bin/python -m pip install -q $(3) "$$(ls build/ends/*.whl)[play,frames]" pytest pytest-xdist hypothesis
cd build/ends && $(2)/bin/pytest -q -n auto --maxprocesses 4 --dist loadfile $(addprefix ../../tests/,$(END_TESTS))
endef

# mypy and import-linter cannot follow an editable install's renaming of folders, so links give it the installed names.
lint: .venv/installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	mkdir -p build/typed
	cd build/typed && ln -sfn ../../golf_env golf_env && ln -sfn ../../agents golf_agents && ln -sfn ../../scripts golf_scripts
	cd build/typed && "$(BIN)/mypy" --config-file ../../pyproject.toml -p golf_env -p golf_agents -p golf_scripts
	cd build/typed && "$(BIN)/lint-imports" ../../pyproject.toml --no-cache --no-logo

ladder: .venv/installed
	"$(BIN)/golf" benchmark --deals 1-2000 --ladder docs/ladder.png

# Hours of CPU. It skips the runs that already ship, so delete those in agents/data/references to make them again.
# Some of the learners need JAX, which only .venv-integrations has.
references: .venv-integrations/installed
	OMP_NUM_THREADS=1 $(INTEGRATIONS) references/make.py --jobs $(JOBS)
	$(INTEGRATIONS) -m golf_scripts skills ppo-mlp ppo-graph td-graph --size small --out docs/skills.png
	$(INTEGRATIONS) -m golf_scripts curves --size small --references --out docs/references.png
	$(INTEGRATIONS) -m golf_scripts curves --size medium --references ppo-graph-blind ppo-graph-gru ppo-graph --out docs/memory.png

# Half an hour of CPU, which resumes. It fails if what it makes is not what ships.
positions: .venv/installed
	"$(BIN)/python" references/make_positions.py --jobs $(JOBS)

.venv/installed: requirements/dev.txt pyproject.toml
	$(PYTHON) requirements/check_python.py
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install -q --disable-pip-version-check -r $< -e '.[train,play]'
	touch $@

.venv-integrations/installed: requirements/integrations.txt pyproject.toml
	$(PYTHON) -m venv .venv-integrations
	$(INTEGRATIONS) -m pip install -q --disable-pip-version-check -r $< -e '.[all]'
	$(INTEGRATIONS) -m pip install -q --disable-pip-version-check --no-deps --upgrade --target .venv-integrations/new-gymnax gymnax==$(NEW_GYMNAX)
	touch $@
