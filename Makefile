PYTHON ?= $(shell command -v python3.11 || echo python3)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test slow quick lint style types compiled constraints

demo: $(READY)
	@$(BIN)/prereqflow demo

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

slow: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile -m slow

quick: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile tests/methods tests/simulate

lint: types style

style: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/sqlfluff lint sql

# mypy does not follow setuptools' package-dir, so it reads a copy laid out as the wheel is.
types: $(READY)
	@rm -rf build/types && mkdir -p build/types
	@cp -Rp prereqflow build/types/ && cp -Rp flows tasks sql expectations build/types/prereqflow/
	cd build/types && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache prereqflow

# Otherwise each process of the tests compiles Numba's loops for itself.
compiled: $(READY)
	$(BIN)/python -c "from prereqflow.cli.compiling import rehearse; rehearse('combined')"

$(READY): pyproject.toml deploy/constraints.txt
	@echo "Creating the environment in .venv (a few minutes, once)"
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --quiet --no-compile --constraint deploy/constraints.txt --editable ".[dev]"
	@$(BIN)/python -W ignore -m compileall -qq -j 0 -x /tests/ .venv/lib prereqflow flows tasks || true
	@touch $@

# Pins whatever a fresh environment resolves to today.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet ".[dev,benchmarks]"
	build/pins/bin/pip list --format freeze --exclude prereqflow --exclude pip > deploy/constraints.txt
