# The fuzz targets are one program. clang instruments the folders that read, and the linker takes
# the kernels and the generated operators from the ordinary library.

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c src/train/optimizer_file.c) \
	$(filter-out src/base/threads.c src/array/no_gpu.c,$(wildcard $(patsubst %,src/%/*.c,base array op graph io)))
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=build/fuzz/%.o)
FUZZ_CLANG = $(LINT)/bin/clang-22 --sysroot=$$($(ENVIRONMENT)/bin/gcc -print-sysroot) \
	--gcc-install-dir=$$(dirname $$($(ENVIRONMENT)/bin/gcc -print-libgcc-file-name)) \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=undefined

.PHONY: fuzz test-fuzz fuzzer

fuzz: fuzzer ## Fuzz each reader for SECONDS=600 (TARGETS="csv graph" picks some)
	@$(ACTIVATED) python tests/fuzz/run.py build/fuzz --seconds $(or $(SECONDS),600) --jobs $(JOBS) $(TARGETS)

test-fuzz: fuzzer ## Fuzz each reader for a fixed number of inputs, from a fixed seed
	@$(ACTIVATED) python tests/fuzz/run.py build/fuzz --jobs $(JOBS) $(TARGETS)

fuzzer: build $(LINT)/.complete
	@$(MAKE) --no-print-directory --silent --jobs $(JOBS) build/fuzz/fuzzer

build/fuzz/fuzzer: $(FUZZ_OBJECTS) build/libmxnet.a
	$(FUZZ_CLANG) -o $@ $^ --ld-path=$$($(ENVIRONMENT)/bin/gcc -print-prog-name=ld) \
		-L$(ENVIRONMENT)/lib -Wl,-rpath,$(ENVIRONMENT)/lib -lopenblas -ldnnl -lgomp -ljansson

build/fuzz/%.o: %.c tests/fuzz/rules.mk $(LINT)/.complete
	@mkdir -p $(@D)
	$(FUZZ_CLANG) -std=c17 -O1 -gline-tables-only -fno-omit-frame-pointer -w -MMD -MP -D_GNU_SOURCE \
		-Isrc -Isrc/include -Ibuild/gen -idirafter $(ENVIRONMENT)/include -c -o $@ $<

-include $(FUZZ_OBJECTS:.o=.d)
