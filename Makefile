PYTHON ?= python3
VENV := .venv
INSTALLED := $(VENV)/installed
BUILD_INPUTS := pyproject.toml constraints.txt CMakeLists.txt \
	$(wildcard ns3-scenarios/plugin/*/*) $(wildcard ns3-scenarios/*.py)

.PHONY: setup demo test lint

setup: $(INSTALLED)

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

# ns-3 goes in first, so that the plugin builds against it and not against a second copy.
$(INSTALLED): $(BUILD_INPUTS) | $(VENV)/bin/python
	$(VENV)/bin/python -m pip install --quiet -c constraints.txt cmake ninja scikit-build-core \
		"ns3; sys_platform == 'linux' and platform_machine == 'x86_64' and python_version < '3.14'"
	PATH="$(CURDIR)/$(VENV)/bin:$$PATH" $(VENV)/bin/python -m pip install --quiet \
		-c constraints.txt --no-build-isolation --editable ".[dev]"
	touch $@

demo: setup
	$(VENV)/bin/netsel study two-cell --flows 90 --seeds 4 --tuning-seeds 2 --paper-horizon 10000 \
		--closed-loop-seeds 3 --closed-loop qrd-adaptive-quadratic --closed-loop kpi-thompson \
		--out results/demo --overwrite

test: setup
	$(VENV)/bin/pytest --numprocesses 2 --dist loadfile

lint: setup
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache --no-logo
