# Each target installs what it lacks, then hands over to CMake or to a script.

PYTHON := /usr/bin/python3
JOBS ?= $(shell nproc)
export CMAKE_GENERATOR ?= Ninja

# The tests run unoptimised, with assertions, under ASan and UBSan. The fuzzers share that build.
CHECKED := -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-gline-tables-only
CONFIGURE := cmake -S . --log-level=WARNING

.PHONY: build run deb test configure-test fuzz tsan bench docs lint format clean

# Recorded once, and again after `make clean`. With PROFILE= the build goes without, in half the time.
PROFILE ?= $(CURDIR)/build-profile/ebb.profdata

build: $(PROFILE) ## The optimised server, build/ebb-server
	@scripts/install-deps build
	$(CONFIGURE) -B build -DCMAKE_BUILD_TYPE=Release -DEBB_PROFILE=$(PROFILE)
	cmake --build build -j $(JOBS) --target ebb-server

$(CURDIR)/build-profile/ebb.profdata:
	@scripts/install-deps build
	$(CONFIGURE) -B build-profile -DCMAKE_BUILD_TYPE=Release -DEBB_PROFILE=generate
	cmake --build build-profile -j $(JOBS) --target ebb-server ebb-probe
	scripts/record-profile build-profile $@

run: build ## Starts it with the dashboard, whose address it logs; ARGS="--port 7000" adds flags
	build/ebb-server $(ARGS) $(if $(findstring --metrics-port,$(ARGS)),,--metrics-port 9379)

deb: build ## The Debian package, build/ebb_VERSION_ARCHITECTURE.deb
	cpack --config build/CPackConfig.cmake -B build

configure-test:
	@scripts/install-deps test
	$(CONFIGURE) -B build-test $(CHECKED) -DEBB_TESTS=ON -DEBB_FUZZ_COVERAGE=ON \
	  -DEBB_SANITIZE=address,undefined

test: configure-test ## Unit tests, then tests over the wire
	cmake --build build-test -j $(JOBS)
	ctest --test-dir build-test -j $(JOBS) --output-on-failure --no-tests=error
	$(PYTHON) -m pytest --server build-test/ebb-server

fuzz: configure-test ## Each fuzzer for FUZZ_SECONDS
	cmake --build build-test -j $(JOBS) --target fuzzers
	scripts/fuzz build-test $(or $(FUZZ_SECONDS),5)

# These are slow, and start no thread that the others do not.
SERIAL_TESTS := deploy examples formats recipes round_trips

tsan: ## The wire tests under TSan, with two reactors
	@scripts/install-deps test
	$(CONFIGURE) -B build-tsan $(CHECKED) -DEBB_SANITIZE=thread
	cmake --build build-tsan -j $(JOBS) --target ebb-server
	$(PYTHON) -m pytest --server build-tsan/ebb-server --server-flags '--io-threads 2' \
	  $(SERIAL_TESTS:%=--ignore tests/wire/test_%.py)

bench: build ## What the programs in bench/ need
	@scripts/install-deps bench
	cmake --build build -j $(JOBS) --target ebb-probe

docs: build ## Rewrites the reference pages from the tables
	build/ebb-server --help commands > docs/commands.md
	build/ebb-server --help settings > docs/settings.md

lint: ## Every linter; FILES="a.cc b.py" narrows it
	@scripts/install-deps lint
	scripts/lint $(FILES)

format: ## Rewrites C++ and Python in the project's style
	@scripts/install-deps lint
	scripts/lint --format $(FILES)

clean:
	rm -rf build build-lint build-profile build-test build-tsan
