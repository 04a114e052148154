MINUTES ?= 20
.PHONY: soak
soak: build ## Train and serve for MINUTES=20, and fail if resident memory grows by 2%
	$(ACTIVATED) python tests/soak/soak.py --minutes $(MINUTES)
