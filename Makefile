# Each target sets up $(VENV) as far as it needs, from nothing but Python 3.11 or newer.
PYTHON ?= python3
VENV ?= .venv

BIN = $(VENV)/bin
# Python compiles what it imports, which is a small part of torch and Ray.
INSTALL = "$(BIN)/python" -m pip install --quiet --no-compile --disable-pip-version-check -c constraints.txt
REQUIREMENTS = setup.cfg pyproject.toml constraints.txt

# Since pip compiles nothing, every process would otherwise compile torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint
.NOTPARALLEL:

demo: $(VENV)/.base
	"$(BIN)/python" -m spacy project run all .

test: $(VENV)/.dev
	"$(BIN)/python" -m pytest -n 2 --dist loadgroup --no-loadscope-reorder

lint: $(VENV)/.dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings

# The stamps are written last, so that an interrupted step runs again.
$(VENV)/.created:
	@"$(PYTHON)" -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Found Python %d.%d, but 3.11 or newer is needed. Name it, as in: make demo PYTHON=python3.12" % sys.version_info[:2])'
	"$(PYTHON)" -m venv "$(VENV)"
	@touch "$@"

$(VENV)/.base: $(REQUIREMENTS) | $(VENV)/.created
	$(INSTALL) -e .
	@touch "$@"

$(VENV)/.dev: $(REQUIREMENTS) | $(VENV)/.created
	$(INSTALL) -e ".[dev,evaluation,ray,pyldavis]"
	@touch "$(VENV)/.base" "$@"
