# Both targets need only Python 3.11 or later. Set PYTHON if yours is not `python3`.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
OLDEST = $(VENV)/oldest
ENGINES = $(abspath $(VENV))/engines
KERNEL_TESTS = tests/learn/test_grower.py tests/model/test_tree.py tests/learn/test_ensembles.py \
	tests/rules/test_compact.py tests/database/test_counting.py tests/database/test_same_tree.py \
	-k 'compiled_interpreted or (equals_the_plain and error) or every_input or sums_of_the_trees \
	or planted or many_categories or beats_its_bound or are_raised'
CORE_TESTS = tests/data tests/learn/test_books.py tests/model/test_format_saved.py tests/api/test_model.py \
	tests/cli/test_predict.py tests/render/test_charts.py tests/test_examples.py tests/test_compiling.py \
	tests/importers/written/test_typed_rules.py tests/importers/written/test_sql_case.py \
	tests/reports/test_word.py -k 'not example_audit and not raw_tex and not libreoffice'

.PHONY: demo test test-bounds test-oldest test-engines examples lint keywords

demo: $(VENV)/installed
	$(BIN)/ruletree audit examples/titanic.csv --target Survived -o out

test: $(VENV)/installed-test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

# Kernels read past the end of an array in silence, unless numba is told to check.
test-bounds: $(VENV)/installed-test
	NUMBA_BOUNDSCHECK=1 RULETREE_COMPILE=always $(BIN)/python -m pytest $(KERNEL_TESTS)

# The lowest version of each dependency that pyproject.toml allows. The test tools are current.
test-oldest: $(VENV)/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	RULETREE_COMPILE=never $(BIN)/uv pip install --quiet --python $(OLDEST) --resolution lowest-direct --editable '.[duckdb,postgres,mysql,sklearn,stats]'
	$(BIN)/uv pip install --quiet --python $(OLDEST) pytest hypothesis openpyxl
	RULETREE_COMPILE=never $(OLDEST)/bin/python -m pytest $(CORE_TESTS)

# MySQL 8, Trino and BigQuery's reference engine, which are too heavy for every run. Needs micromamba.
test-engines: $(VENV)/installed-dev
	test -d $(ENGINES)/mysql || micromamba create --yes --quiet --prefix $(ENGINES)/mysql -c conda-forge mysql-server=8 mysql-client=8
	test -d $(ENGINES)/trino || micromamba create --yes --quiet --prefix $(ENGINES)/trino -c conda-forge trino-server
	$(BIN)/python -m pip install --quiet --disable-pip-version-check trino zetasql
	RULETREE_ENGINE_FOLDER=$(ENGINES) RULETREE_ENGINES=mysql8,trino $(BIN)/python -m pytest \
		tests/sql tests/export tests/verification tests/sql/on_zetasql.py -k 'mysql8 or trino or zetasql'

# Rewrites the finished examples, and the output that the docs show.
examples: $(VENV)/installed-test
	RULETREE_REFRESH=1 $(BIN)/python -m pytest --quiet tests/test_examples.py tests/test_docs.py -k 'is_current or shows_output'

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

keywords: $(VENV)/installed-test
	$(BIN)/python scripts/generate_keywords.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ruletree needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --editable '.[$*]'
	touch $@ $(VENV)/installed-test  # each extra holds the tests'
