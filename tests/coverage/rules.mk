COVERED := $(CURDIR)/build/coverage
# The tests get that build's package, library and command in place of the usual ones.
IN_COVERAGE := $(ACTIVATED) PATH=$(COVERED)/bin:$$PATH MXNET_COMMAND=$(COVERED)/bin/mxnet \
	PYTHONPATH=$(CURDIR)/bindings/python:$(COVERED)/python

.PHONY: coverage
coverage: build/coverage/.configured build/extras ## Report the lines of src/ that the C and Python tests run; fail under 90%
	@$(ACTIVATED) cmake --build build/coverage
	@find build/coverage -name '*.gcda' -delete
	$(ACTIVATED) $(CTEST) --test-dir build/coverage
	$(IN_COVERAGE) pytest -n $(JOBS) tests/python
	@$(ACTIVATED) python tests/coverage/report.py build/coverage

build/coverage/.configured: build/activate $(ENVIRONMENT)/.complete tests/coverage/rules.mk
	$(ACTIVATED) $(CONFIGURE) -B $(@D) -DCMAKE_BUILD_TYPE=Coverage -DCMAKE_C_FLAGS=-O1 \
		-DMXNET_COVERAGE=ON -DMXNET_WERROR=OFF
	@touch $@
