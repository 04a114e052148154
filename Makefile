# The commands that people type; `make help` lists them. CMakeLists.txt does the building.

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/libmxnet

ifneq ($(words $(CURDIR)),1)
$(error The checkout's path '$(CURDIR)' has a space, which make cannot handle: move the checkout)
endif
ifneq ($(words $(CACHE)),1)
$(error The cache's path '$(CACHE)' has a space, which make cannot handle: set XDG_CACHE_HOME)
endif

# An environment's folder is named after its file's contents, so that checkouts share it.
prefix_of = $(abspath $(CACHE))/$1-$(shell sha256sum ci/$1.yml | cut -c1-12)
ENVIRONMENT := $(call prefix_of,environment)
EXTRAS := $(call prefix_of,extras)
ARM := $(call prefix_of,arm)
LINT := $(call prefix_of,lint)
ORACLE := $(call prefix_of,oracle)
PYTORCH := $(call prefix_of,pytorch)
RUNTIMES := $(call prefix_of,runtimes)
DEBIAN := $(abspath $(CACHE))/debian

# The other environments must not import this checkout, even when make runs in an activated shell.
unexport PYTHONPATH PYTHONHOME
export PYTHONNOUSERSITE := 1
ACTIVATED := . build/activate &&

JOBS ?= $(shell nproc)
CONFIGURE := cmake --fresh -S . -G Ninja -DMXNET_WERROR=ON -DCMAKE_PREFIX_PATH=$(ENVIRONMENT) \
	-DCMAKE_C_COMPILER=$(ENVIRONMENT)/bin/gcc -DCMAKE_CXX_COMPILER=$(ENVIRONMENT)/bin/g++
CTEST = ctest --output-on-failure --no-tests=error --parallel $(JOBS)
C_FILES = $(shell find $(wildcard src bindings tests examples) -name '*.[ch]' -o -name '*.cc' \
	-o -name '*.cu' -o -name '*.cuh' | sort)

.DELETE_ON_ERROR:
.PHONY: build test test-cuda lint lint-style lint-types lint-tidy format sanitize static test-static \
	test-install test-bindings lint-bindings bench-bindings demo gpu-kit parity bench environment \
	static-small test-neon bench-static clean help FORCE

build: build/.configured ## Build the libraries, the mxnet command and the Python package (the default)
	@$(ACTIVATED) cmake --build build
	@# As an installer would, since Python cannot when PYTHONDONTWRITEBYTECODE is set.
	@$(ACTIVATED) python -m compileall -q bindings/python/mxnet build/python

test: build build/extras ## Run the C tests, then the Python tests
	$(ACTIVATED) $(CTEST) --test-dir build
	$(ACTIVATED) pytest -n 2 tests/python

SIMULATED := LD_LIBRARY_PATH=$(CURDIR)/build/simulator MXNET_KERNEL_CACHE=$(CURDIR)/build/simulator/kernels
# Without the pool, a kernel that strays past an array leaves its block, which the simulator sees.
test-cuda: build ## Compile the GPU's kernels with NVRTC, and test them on simulated GPUs
	@if [ ! -d build/simulator ]; then echo "This build has no CUDA support to test."; exit; fi; \
		$(ACTIVATED) cmake --build build --target simulator compile_maps && \
		build/tests/compile_maps && $(SIMULATED) pytest -n 2 tests/cuda && \
		$(SIMULATED) MXNET_GPU_MEM_POOL_TYPE=Unpooled pytest -n 2 tests/cuda

lint: lint-style lint-types lint-tidy ## Check the C and Python: format, layers, types and static analysis

lint-bindings: ## Run the linters of Scala, Perl, R and Julia

lint-style: $(LINT)/.complete
	$(LINT)/bin/ruff check .
	$(LINT)/bin/ruff format --check .
	@echo clang-format; $(LINT)/bin/clang-format --dry-run --Werror $(C_FILES)
	$(LINT)/bin/python ci/check_layers.py src

lint-types: build $(LINT)/.complete
	$(LINT)/bin/mypy --python-executable $(ENVIRONMENT)/bin/python

# The compile commands are gcc's, so clang must be told where that compiler keeps the C library.
# Without the CUDA toolkit, the files that need its headers are left out. So is the C of the
# bindings other than Python's, which lint-bindings checks.
lint-tidy: build $(LINT)/.complete
	@echo clang-tidy; printf '%s\n' $(filter-out $(addsuffix /%,$(addprefix bindings/,$(LANGUAGES))),$(filter %.c %.cc,$(C_FILES))) | \
		if [ -d build/simulator ]; then cat; else grep -Ev '/cu(da|blas|dnn)/'; fi | xargs -n 1 -P $(JOBS) \
		$(LINT)/bin/clang-tidy -p build --quiet \
		--header-filter='^$(CURDIR)/(src|bindings|tests)/' \
		--extra-arg=--sysroot=$$($(ENVIRONMENT)/bin/gcc -print-sysroot) \
		--extra-arg=-idirafter$(ENVIRONMENT)/include

format: $(LINT)/.complete ## Format all C and Python, and sort imports
	@echo clang-format; $(LINT)/bin/clang-format -i $(C_FILES)
	$(LINT)/bin/ruff check --select I --fix .
	$(LINT)/bin/ruff format .

# On some processors the OpenMP runtime leaks 104 bytes as it maps the cores, unless told not to.
sanitize: export KMP_TOPOLOGY_METHOD = flat
sanitize: build build/sanitize/.configured ## Run the C tests and the command's under ASan and UBSan
	@$(ACTIVATED) cmake --build build/sanitize
	$(ACTIVATED) UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 $(CTEST) --test-dir build/sanitize
	$(ACTIVATED) ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1 UBSAN_OPTIONS=exitcode=99 \
		MXNET_COMMAND=$(CURDIR)/build/sanitize/bin/mxnet pytest -n 2 tests/python/tool

static: build/static/.configured ## Build build/static/mxnet, which needs no other file to run
	@$(ACTIVATED) cmake --build build/static --target command

static-small: build/static-small/.configured ## Build build/static-small/mxnet: the same without OpenBLAS
	@$(ACTIVATED) cmake --build build/static-small --target command

test-neon: build/neon/.configured ## Compile for 64-bit Arm, and run the kernels' tests in an emulator
	@$(ACTIVATED) cmake --build build/neon --target test_kernels test_scalar
	$(ACTIVATED) $(CTEST) --test-dir build/neon --tests-regex '^test_(kernels|scalar)$$'

test-static: build static ## Run the C tests and the command's tests in the static build
	@$(ACTIVATED) cmake --build build/static
	$(ACTIVATED) $(CTEST) --test-dir build/static
	$(ACTIVATED) MXNET_COMMAND=$(CURDIR)/build/static/mxnet pytest -n 2 tests/python/tool

test-install: build ## Install into a temporary folder, and build and run examples/c against that
	$(ACTIVATED) pytest tests/install

# Each language's rules.mk has the targets LANGUAGE, test-LANGUAGE and lint-LANGUAGE. They build on
# a copy of the library in $(INSTALLED), and on what the generator makes from $(GENERATOR_INPUTS).
LANGUAGES := $(patsubst bindings/%/rules.mk,%,$(wildcard bindings/*/rules.mk))
INSTALLED := $(CURDIR)/build/installed
GENERATOR_INPUTS := $(wildcard spec/*.yaml spec/ops/*.yaml gen/*.py)
$(INSTALLED)/.complete: build
	@if [ ! $@ -nt build/libmxnet.so ]; then \
		$(ACTIVATED) cmake --install build --prefix $(@D) >/dev/null && touch $@; fi
include $(LANGUAGES:%=bindings/%/rules.mk)
lint-bindings: $(LANGUAGES:%=lint-%)

test-bindings: $(LANGUAGES:%=test-%) ## Test Scala, Spark, Perl, R and Julia, alone and against each other
	@data=$$(ci/fashion_mnist_folder.sh $(abspath $(CACHE))) && $(ACTIVATED) \
		FASHION_MNIST="$$data" pytest tests/bindings

bench-bindings: $(LANGUAGES) ## Time a training step in each language against Python's
	@data=$$(ci/fashion_mnist_folder.sh $(abspath $(CACHE))) && $(ACTIVATED) \
		python tests/bench/bindings.py "$$data"

bench-static: build static static-small ## Time ResNet-50 in the static commands against the shared one
	@$(ACTIVATED) python tests/bench/static.py build/bin/mxnet build/static/mxnet build/static-small/mxnet

demo: build ## Train a LeNet on Fashion-MNIST and save it in build/demo
	@data=$$(ci/fashion_mnist_folder.sh $(abspath $(CACHE))) && $(ACTIVATED) \
		python examples/fashion_mnist.py --data "$$data" --output build/demo

gpu-kit: build ## Gather in build/gpu-kit what ci/gpu needs on a machine with no network
	@data=$$(ci/fashion_mnist_folder.sh $(abspath $(CACHE))) && $(ACTIVATED) \
		ci/gpu_kit.sh build/gpu-kit "$$data"

parity: build build/extras static $(ORACLE)/.complete ## Compare operators, files and models with MXNet 1.9.1
	$(ACTIVATED) MXNET_ORACLE_PYTHON=$(ORACLE)/bin/python pytest tests/parity

COMMA := ,
MODEL_ROWS := $(filter-out operators distributed sparse numpy int8,$(subst $(COMMA), ,$(ROWS)))
TIMES_MODELS := $(if $(ROWS),$(MODEL_ROWS),all)
TIMES_WORKERS := $(if $(ROWS),$(findstring distributed,$(ROWS)),all)
bench: $(if $(TIMES_MODELS)$(TIMES_WORKERS),$(PYTORCH)/.complete) $(if $(TIMES_MODELS),$(RUNTIMES)/.complete)
bench: build $(ORACLE)/.complete ## Time against other frameworks (ROWS=mlp,operators picks rows, PEERS=pytorch,ncnn peers)
ifneq ($(TIMES_MODELS),)
	@$(ACTIVATED) python tests/bench/compare.py \
		$(if $(ROWS),--rows $(subst $() ,$(COMMA),$(MODEL_ROWS))) $(if $(PEERS),--peers $(PEERS)) \
		--pytorch $(PYTORCH)/bin/python --mxnet $(ORACLE)/bin/python --runtimes $(RUNTIMES)/bin/python
endif
ifneq ($(TIMES_WORKERS),)
	@$(ACTIVATED) python tests/bench/distributed.py --pytorch $(PYTORCH)/bin/python
endif
ifneq ($(if $(ROWS),$(findstring sparse,$(ROWS)),all),)
	@$(ACTIVATED) python tests/bench/sparse.py --mxnet $(ORACLE)/bin/python
endif
ifneq ($(if $(ROWS),$(findstring int8,$(ROWS)),all),)
	@$(ACTIVATED) python tests/bench/int8.py --mxnet $(ORACLE)/bin/python
endif
ifneq ($(if $(ROWS),$(findstring numpy,$(ROWS)),all),)
	@$(ACTIVATED) python tests/bench/numpy_rows.py
endif
ifneq ($(if $(ROWS),$(findstring operators,$(ROWS)),all),)
	@$(ACTIVATED) python tests/bench/operators.py --mxnet $(ORACLE)/bin/python
endif

# The fuzzers, the other long tests, the site and the packages keep their rules beside their files.
include $(wildcard tests/*/rules.mk docs/rules.mk packaging/rules.mk)

environment: build/activate ## Install the pinned tools and write build/activate, without building

clean: ## Remove build/; the environments stay in the cache folder
	rm -rf build

help: ## List these commands
	@sed -nE 's/^([a-z-]+):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 16

$(ENVIRONMENT)/.complete: ENVIRONMENT_FILE := ci/environment.yml
$(EXTRAS)/.complete: ENVIRONMENT_FILE := ci/extras.yml
$(ARM)/.complete: ENVIRONMENT_FILE := ci/arm.yml
$(LINT)/.complete: ENVIRONMENT_FILE := ci/lint.yml
$(ORACLE)/.complete: ENVIRONMENT_FILE := ci/oracle.yml
$(PYTORCH)/.complete: ENVIRONMENT_FILE := ci/pytorch.yml
$(RUNTIMES)/.complete: ENVIRONMENT_FILE := ci/runtimes.yml
%/.complete:
	@ci/create_environment.sh $(ENVIRONMENT_FILE) $*

# Rewritten only when its text changes, so a new environment reconfigures and nothing else does.
build/activate: $(ENVIRONMENT)/.complete FORCE
	@mkdir -p build
	@sed 's|@ENVIRONMENT@|$(ENVIRONMENT)|g; s|@CHECKOUT@|$(CURDIR)|g' ci/activate.in >$@.$$$$ && \
		if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; fi

build/extras: $(EXTRAS)/.complete FORCE
	@mkdir -p build && ln -sfn $(EXTRAS) $@

$(DEBIAN)/%:
	@ci/unpack_deb.sh $* $@

# The C library is Debian's too, since the other archives may need one as new as that. libgomp.a is
# in a package that is named after the system's version of GCC.
TRIPLET := $(shell uname -m)-linux-gnu
OPENBLAS := $(DEBIAN)/libopenblas-openmp-dev
JANSSON := $(DEBIAN)/libjansson-dev
LIBC := $(DEBIAN)/libc6-dev
SYSTEM_GCC := $(shell dpkg-query --show --showformat='$${source:Package}\n' libgcc-s1 2>/dev/null | head -n 1)
LIBGCC := $(DEBIAN)/lib$(SYSTEM_GCC)-dev
STATIC := -DMXNET_STATIC=ON \
	-DJANSSON_LIBRARY=$(JANSSON)/usr/lib/$(TRIPLET)/libjansson.a \
	-DJANSSON_INCLUDE=$(JANSSON)/usr/include \
	-DOpenMP_gomp_LIBRARY=$(LIBGCC)/usr/lib/gcc/$(TRIPLET)/$(SYSTEM_GCC:gcc-%=%)/libgomp.a \
	-DCMAKE_EXE_LINKER_FLAGS='-static --sysroot=$(LIBC) -B$(LIBC)/usr/lib/$(TRIPLET)'
build/static/.configured build/static-small/.configured: | $(JANSSON) $(LIBC) $(LIBGCC)
build/static/.configured: | $(OPENBLAS)
build/static/.configured: OPTIONS := $(STATIC) \
	-DBLAS_LIBRARY=$(OPENBLAS)/usr/lib/$(TRIPLET)/openblas-openmp/libopenblas.a \
	-DBLAS_INCLUDE=$(OPENBLAS)/usr/include/$(TRIPLET)/openblas-openmp
build/static-small/.configured: OPTIONS := $(STATIC) -DMXNET_BLAS=OFF
ARM_JANSSON := $(JANSSON)@arm64
build/neon/.configured: | $(ARM)/.complete $(ARM_JANSSON)
build/neon/.configured: OPTIONS := -DMXNET_STATIC=ON -DMXNET_BLAS=OFF \
	-DJANSSON_LIBRARY=$(ARM_JANSSON)/usr/lib/aarch64-linux-gnu/libjansson.a \
	-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
	-DCMAKE_C_COMPILER=$(ARM)/bin/aarch64-conda-linux-gnu-gcc -DCMAKE_EXE_LINKER_FLAGS=-static \
	-DCMAKE_CROSSCOMPILING_EMULATOR=$(ARM)/bin/qemu-execve-aarch64
build/sanitize/.configured: OPTIONS := -DMXNET_SANITIZE=ON -DMXNET_PYTHON=OFF
build/.configured $(patsubst %,build/%/.configured,sanitize static static-small neon): \
		build/activate $(ENVIRONMENT)/.complete Makefile
	$(ACTIVATED) $(CONFIGURE) -B $(@D) $(OPTIONS)
	@touch $@
