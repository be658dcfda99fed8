PYTHON ?= python3
JOBS ?= $(shell nproc)
VENV := .venv
BIN := $(VENV)/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

# Python compiles the few modules that it uses, as it imports them. It must be free to keep them,
# or each of the tests' many commands takes four times as long to start.
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile
unexport PYTHONDONTWRITEBYTECODE
# Words from pyproject.toml, which is p; x has its extras.
listed = $$($(BIN)/python -c 'import tomllib; p = tomllib.load(open("pyproject.toml", "rb")); x = p["project"]["optional-dependencies"]; print($(1))')

SOURCES := pyproject.toml CMakeLists.txt \
	$(shell find analysis configs src workloads -type f -not -name '*.pyc')
C_CODE := $(shell find analysis examples src tests workloads -name '*.cc' -o -name '*.hh' -o -name '*.[ch]')

# With SANITIZE=1, the C++ tests run under ASan and UBSan.
CPP_TESTS := build/$(if $(SANITIZE),sanitize,tests)
CPP_FLAGS := -O1 $(if $(SANITIZE),-g1 -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)

.PHONY: reproduce test test-cpp test-python docs lint format clean

reproduce: $(VENV)/installed
	$(BIN)/cryptoguard reproduce --out out

test: test-cpp test-python

test-python: $(VENV)/installed $(VENV)/tools
	$(BIN)/pytest --numprocesses=$(JOBS)

test-cpp: $(VENV)/tools
	$(BIN)/cmake -S . -B $(CPP_TESTS) -G Ninja --log-level=WARNING -DCRYPTOGUARD_TESTS=ON \
		-DPython_EXECUTABLE="$(CURDIR)/$(BIN)/python" -DCMAKE_CXX_FLAGS="$(CPP_FLAGS)"
	$(BIN)/cmake --build $(CPP_TESTS) --parallel $(JOBS)
	$(CPP_TESTS)/tests/cpp/core_tests --gtest_brief=1

docs: $(VENV)/installed $(VENV)/tools
	$(BIN)/python docs/generate.py
	$(BIN)/sphinx-build --quiet --fail-on-warning --keep-going --jobs $(JOBS) docs build/site

lint: $(VENV)/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@$(BIN)/clang-format --dry-run --Werror $(C_CODE)
	$(BIN)/mypy
	PYTHONPATH=analysis $(BIN)/lint-imports --no-cache
	.ci/tidy $(JOBS)

format: $(VENV)/tools
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(C_CODE)

clean:
	rm -rf $(VENV) build

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit("CryptoGuard needs Python 3.11 or later; set PYTHON" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/libraries: pyproject.toml | $(BIN)/pip
	$(INSTALL) cmake ninja $(call listed,*p["build-system"]["requires"] + p["project"]["dependencies"])
	touch $@

$(VENV)/tools: $(VENV)/libraries
	$(INSTALL) $(call listed,*x["dev"] + x["cluster"] + x["docs"] + x["studies"])
	touch $@

# With its tools in a lasting place, the build compiles again only what has changed.
$(VENV)/installed: $(SOURCES) $(VENV)/libraries
	$(INSTALL) --no-deps --no-build-isolation --config-settings=build-dir=build/package .
	touch $@
