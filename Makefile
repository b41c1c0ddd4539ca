# Each target installs what it lacks, then hands over to CMake or to a script.

PYTHON := /usr/bin/python3
JOBS ?= $(shell nproc)
export CMAKE_GENERATOR ?= Ninja

# The tests run unoptimised, with assertions, under sanitizers.
CHECKED := -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-g1
CONFIGURE := cmake -S . --log-level=WARNING

.PHONY: build run deb test fuzz tsan bench docs lint format clean

# Recorded once, and again after `make clean`. With PROFILE= the build goes without, in half the time.
RECORDED := $(CURDIR)/build-profile/profile/recorded
PROFILE ?= $(RECORDED)

build: $(PROFILE) ## The optimised server, build/ebb-server
	@scripts/install-deps build
	$(CONFIGURE) -B build -DCMAKE_BUILD_TYPE=Release -DEBB_PROFILE=$(PROFILE:%/recorded=%)
	cmake --build build -j $(JOBS) --target ebb-server

$(RECORDED):
	@scripts/install-deps build
	$(CONFIGURE) -B build-profile -DCMAKE_BUILD_TYPE=Release -DEBB_PROFILE=generate
	cmake --build build-profile -j $(JOBS) --target ebb-server ebb-probe
	scripts/record-profile build-profile

# It uses the profile if there is one, but does not wait to record it.
run: ## Starts the server with the dashboard, whose address it logs; ARGS="--port 7000" adds flags
	@$(MAKE) --no-print-directory build PROFILE=$(wildcard $(PROFILE))
	build/ebb-server $(ARGS) $(if $(findstring --metrics-port,$(ARGS)),,--metrics-port 9379)

deb: build ## The Debian package, build/ebb_VERSION_ARCHITECTURE.deb
	cpack --config build/CPackConfig.cmake -B build

test: ## Unit tests, then tests over the wire
	@scripts/install-deps test
	$(CONFIGURE) -B build-test $(CHECKED) -DEBB_TESTS=ON -DEBB_SANITIZE=address,undefined
	cmake --build build-test -j $(JOBS)
	ctest --test-dir build-test -j $(JOBS) --output-on-failure --no-tests=error
	$(PYTHON) -m pytest --server build-test/ebb-server

fuzz: ## Each fuzzer for FUZZ_SECONDS
	@scripts/install-deps fuzz
	$(CONFIGURE) -B build-fuzz --toolchain cmake/Clang.cmake $(CHECKED) \
	  -DEBB_SANITIZE=address,undefined
	cmake --build build-fuzz -j $(JOBS) --target fuzzers
	scripts/fuzz build-fuzz $(or $(FUZZ_SECONDS),5)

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
	rm -rf build build-fuzz build-lint build-profile build-test build-tsan
