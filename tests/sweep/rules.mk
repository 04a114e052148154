.PHONY: sweep sweep-programs

sweep: export KMP_TOPOLOGY_METHOD = flat
sweep: build/sanitize/.configured ## Call every operator with odd inputs under ASan and UBSan (SEEDS=10, FIRST=1)
	@$(ACTIVATED) cmake --build build/sanitize --target sweep
	$(ACTIVATED) cd build/sanitize && MXNET_POISON_MEMORY=1 OMP_NUM_THREADS=1 UBSAN_OPTIONS=print_stacktrace=1 \
		tests/sweep -s $(or $(FIRST),1) -n $(or $(SEEDS),10)

sweep-programs: build ## Compare random programs with their optimised graphs (SEEDS=3000, FIRST=0)
	$(ACTIVATED) MXNET_POISON_MEMORY=1 python tests/python/symbol/program_runs.py $(or $(FIRST),0) $(or $(SEEDS),3000)
