PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# Some images set this, and then each of the tests' processes compiles the same sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: book test node

book: node $(INSTALLED)
	$(BIN)/logitbook build

test: node $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2
	$(BIN)/python tests/chromium.py
	$(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder

node:
	@command -v npm >/dev/null || { echo "Node.js and npm are needed, to typeset formulas. Install them from https://nodejs.org, or with: apt install nodejs npm"; exit 1; }

# An old pip takes twice as long. Any pip would compile on one core, and much that is never run.
# As pip does, we pass over the few files that are written for another version of Python.
$(INSTALLED): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { echo "Python 3.11 or later is needed. Install it from https://www.python.org, then run: make PYTHON=python3.11"; exit 1; }
	@$(PYTHON) -m venv .venv || { echo "Python's venv module is needed. On Debian or Ubuntu: apt install python3-venv"; exit 1; }
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet --no-compile -r requirements.txt --editable ".[site,test]"
	@$(BIN)/python -m compileall -qq -j 0 -x '/tests/|/transformers/models/' .venv/lib || true
	@touch $@
