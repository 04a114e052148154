.PHONY: test-large
test-large: build ## Test arrays of over 2^31 elements, and that long runs level off (needs 8 GB)
	$(ACTIVATED) pytest --timeout 1800 tests/large
