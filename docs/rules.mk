# The documentation site: gen/site writes its pages into build/docs, and MkDocs builds them.

DOCS := $(call prefix_of,docs)
$(DOCS)/.complete: ENVIRONMENT_FILE := ci/docs.yml

.PHONY: docs test-docs test-docs-languages

docs: build $(DOCS)/.complete ## Build the documentation site in build/site
	$(ACTIVATED) python -m gen.site build/docs
	NO_MKDOCS_2_WARNING=1 $(DOCS)/bin/mkdocs build --config-file build/docs/mkdocs.yml --site-dir ../site

test-docs: docs build/extras ## Check the site's links, and run its examples in Python, C and the shell
	$(ACTIVATED) MKDOCS=$(DOCS)/bin/mkdocs python -m pytest -n 2 tests/docs \
		--ignore tests/docs/test_other_languages.py

test-bindings: test-docs-languages
test-docs-languages: export RUN_JAVA = $(JDK)/bin/java -Xss8m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
	-cp .:$(SCALA_JAR):$(subst $() ,:,$(wildcard $(SCALA)/lib/python3.??/site-packages/pyspark/jars/scala-*.jar))
test-docs-languages: export RUN_PERL = . $(PERL_BUILD)/activate && perl
test-docs-languages: export RUN_R = $(R_SETTINGS) Rscript
test-docs-languages: export RUN_JULIA = $(JULIA) --compile=min -O0
test-docs-languages: $(LANGUAGES)
	$(ACTIVATED) python -m pytest tests/docs/test_other_languages.py
