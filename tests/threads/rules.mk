# ThreadSanitizer cannot see into the optional libraries, so its build has none.
.PHONY: test-threads
test-threads: build/threads/.configured ## Run the tests of threads under ThreadSanitizer
	@$(ACTIVATED) cmake --build build/threads --target test_concurrency
	$(ACTIVATED) $(CTEST) --test-dir build/threads --tests-regex '^test_concurrency$$'

build/threads/.configured: build/activate $(ENVIRONMENT)/.complete tests/threads/rules.mk
	$(ACTIVATED) $(CONFIGURE) -B $(@D) -DCMAKE_BUILD_TYPE=Threads \
		-DCMAKE_C_FLAGS='-O0 -g1 -fsanitize=thread' \
		$(patsubst %,-DMXNET_%=OFF,PYTHON BLAS ONEDNN OPENCV CUDA MPI)
	@touch $@
