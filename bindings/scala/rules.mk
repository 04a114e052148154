# Scala, Java and Spark. The Scala compiler is the one among Spark's jars.
SCALA := $(call prefix_of,scala)
SCALA_BUILD := $(CURDIR)/build/scala
SCALA_VERSION := $(shell sed -nE 's/^project.libmxnet VERSION ([0-9.]+).*/\1/p' CMakeLists.txt)
SCALA_JAR := $(SCALA_BUILD)/libmxnet_2.13-$(SCALA_VERSION).jar
SCALA_POM := $(SCALA_JAR:.jar=.pom)
JDK := $(SCALA)/lib/jvm
# Links to pyspark's programs and jars, and the folder in which a local cluster's workers write.
SPARK := $(SCALA_BUILD)/spark-home
SCALA_LIBRARY = $(shell echo $(SPARK)/jars/scala-library-*.jar)
JUNIT := $(DEBIAN)/junit4/usr/share/java/junit4.jar:$(DEBIAN)/libhamcrest-java/usr/share/java/hamcrest.jar
SPARK_JARS = $(subst $() ,:,$(shell echo $(SPARK)/jars/*.jar))
scala_sources = $(shell find $1 -name '*.scala' -o -name '*.java')

# Every build is a lint: warnings are errors. $1 is the output folder and $2 the class path.
scalac = rm -rf $1 && mkdir -p $1 && $(JDK)/bin/java -Xss8m -Xmx2g -XX:+UseSerialGC \
	-XX:TieredStopAtLevel=1 -cp $(subst $() ,:,$(shell echo $(SPARK)/jars/scala-*.jar)) \
	scala.tools.nsc.Main -deprecation -feature -Xlint:_,-infer-any -Werror -d $1 -cp $2
javac = $(JDK)/bin/javac -Xlint:all,-path -Werror -proc:none -encoding UTF-8 -d $1 -cp $1:$2

.PHONY: scala test-scala lint-scala
scala: $(SCALA_JAR) $(SCALA_BUILD)/example ## Build the jar for Scala, Java and Spark in build/scala

# The core's tests see only the jar, scala-library and JUnit.
test-scala: scala $(SCALA_BUILD)/tests/.complete ## Test the Scala binding, from Java and on Spark too
	@echo junit; $(JDK)/bin/java -cp $(SCALA_BUILD)/tests:$(SCALA_JAR):$(SCALA_LIBRARY):$(JUNIT) \
		org.junit.runner.JUnitCore $(addprefix org.apache.mxnet.,ExamplesTest \
		$(basename $(notdir $(wildcard bindings/scala/tests/core/*Test.*))))
	@echo spark-submit; rm -rf $(SPARK)/work && JAVA_HOME=$(JDK) SPARK_HOME=$(SPARK) \
		bindings/scala/tests/spark/submit.sh $(SCALA_JAR):$(JUNIT) $(SCALA_BUILD)/tests

lint-scala: scala $(SCALA_BUILD)/tests/.complete $(LINT)/.complete
	$(LINT)/bin/clang-tidy --quiet bindings/scala/native/convert.h -- -xc -std=c17 \
		-Wno-pragma-once-outside-header -Wno-unused-function $(SCALA_INCLUDES) \
		--sysroot=$$($(ENVIRONMENT)/bin/gcc -print-sysroot) -idirafter $(ENVIRONMENT)/include

$(SCALA)/.complete: ENVIRONMENT_FILE := ci/scala.yml
$(SCALA_BUILD)/gen/.complete: $(GENERATOR_INPUTS) bindings/scala/native/typemaps.i \
		$(SCALA)/.complete | build/activate
	rm -rf $(@D) $(SPARK) && mkdir -p $(@D)/core $(SPARK)
	for part in bin jars; do ln -s $(SCALA)/lib/python3.??/site-packages/pyspark/$$part $(SPARK); done
	$(ACTIVATED) python -m gen spec $(@D) scala
	$(ACTIVATED) swig -Werror -java -package org.apache.mxnet.internal -Ibindings/scala/native \
		-outdir $(@D)/core -o $(@D)/native.c $(@D)/native.i
	@touch $@

# packaging/rules.mk compiles native.c, and puts it in native.jar with the libraries.
SCALA_INCLUDES := -Ibindings/scala/native -Isrc/include -Ibuild/gen -isystem $(JDK)/include \
	-isystem $(JDK)/include/linux

$(SCALA_BUILD)/core/.complete: $(SCALA_BUILD)/gen/.complete $(call scala_sources,bindings/scala/core)
	@echo scalac core; $(call scalac,$(@D),$(SCALA_LIBRARY)) \
		$(call scala_sources,bindings/scala/core $(SCALA_BUILD)/gen/core)
	@$(call javac,$(@D),$(SCALA_LIBRARY)) \
		$(filter %.java,$(call scala_sources,bindings/scala/core $(SCALA_BUILD)/gen/core))
	@touch $@

$(SCALA_BUILD)/spark/.complete: $(SCALA_BUILD)/core/.complete $(wildcard bindings/scala/spark/*)
	@echo scalac spark; $(call scalac,$(@D),$(SCALA_BUILD)/core:$(SPARK_JARS)) $(filter %.scala,$^)
	@touch $@

$(SCALA_JAR): $(SCALA_BUILD)/native.jar $(SCALA_BUILD)/spark/.complete bindings/scala/pom.xml.in
	sed 's/@VERSION@/$(SCALA_VERSION)/' bindings/scala/pom.xml.in >$(SCALA_POM)
	install -D -m 644 $(SCALA_POM) $(SCALA_BUILD)/resources/META-INF/maven/libmxnet/libmxnet_2.13/pom.xml
	cp $< $@
	$(JDK)/bin/jar --update --file $@ -C $(SCALA_BUILD)/core org -C $(SCALA_BUILD)/spark org \
		-C $(SCALA_BUILD)/resources META-INF/maven

$(SCALA_BUILD)/example: $(SCALA_BUILD)/core/.complete $(call scala_sources,examples/scala) \
		bindings/scala/example.in
	@echo scalac examples; $(call scalac,$@s,$(SCALA_BUILD)/core:$(SCALA_LIBRARY)) $(filter %.scala,$^)
	@sed 's|@JAVA@|$(JDK)/bin/java|; s|@CLASSPATH@|$@s:$(SCALA_JAR):$(SCALA_LIBRARY)|' \
		bindings/scala/example.in >$@ && chmod +x $@

$(SCALA_BUILD)/tests/.complete: $(SCALA_BUILD)/spark/.complete $(call scala_sources,bindings/scala/tests) \
		| $(DEBIAN)/junit4 $(DEBIAN)/libhamcrest-java
	@echo scalac tests; $(call scalac,$(@D),$(SCALA_BUILD)/core:$(<D):$(JUNIT):$(SPARK_JARS)) \
		$(filter %.scala,$^) $(SCALA_BUILD)/gen/tests/ExamplesTest.scala
	@$(call javac,$(@D),$(SCALA_BUILD)/core:$(JUNIT):$(SCALA_LIBRARY)) $(filter %.java,$^)
	@touch $@
