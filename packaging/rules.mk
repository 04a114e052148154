# The packages, for Linux on x86-64 with glibc 2.28 or later. All but the static command are made
# from $(PORTABLE): the main build's objects, linked again, with every library that they need.

PORTABLE_TOOLS := $(call prefix_of,portable)
PACKAGING := $(call prefix_of,packaging)
NEIGHBOURS := $(call prefix_of,neighbours)
$(PORTABLE_TOOLS)/.complete: ENVIRONMENT_FILE := ci/portable.yml
$(PACKAGING)/.complete: ENVIRONMENT_FILE := ci/packaging.yml
$(NEIGHBOURS)/.complete: ENVIRONMENT_FILE := ci/neighbours.yml

VERSION := $(SCALA_VERSION)
DIST := build/dist
PORTABLE := build/portable/prefix
LICENCES := $(PORTABLE)/share/licenses/mxnet
PATCHELF := $(PORTABLE_TOOLS)/bin/patchelf
# Packs the folder $1 as $2.tar.gz, under the name $(or $3,$2).
pack = tar --create --gzip --file $(DIST)/$2.tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
	--directory $(dir $1) --transform 's|^$(notdir $1)|$(or $3,$2)|' $(notdir $1)

.PHONY: dist wheel wheel-contents test-dist test-wheel

dist: wheel $(PORTABLE).stamp static scala $(PERL_BUILD)/AI-MXNet.tar.gz $(R_PACKAGE) \
		$(JULIA_BUILD)/.assembled build/static/licenses
dist: ## Build every package in build/dist, with checksums
	$(PACKAGING)/bin/python -m build --no-isolation --sdist --outdir $(DIST)
	$(call pack,$(PORTABLE),libmxnet-$(VERSION)-linux-x86_64)
	cp build/static/mxnet $(DIST)/mxnet-$(VERSION)-linux-x86_64
	$(call pack,build/static/licenses,mxnet-$(VERSION)-linux-x86_64-licenses)
	cp $(SCALA_JAR) $(SCALA_POM) $(PERL_BUILD)/AI-MXNet-*.tar.gz $(R_PACKAGE) $(DIST)
	rm -rf build/portable/MXNet && cp -r $(JULIA_BUILD)/MXNet build/portable
	rm build/portable/MXNet/deps/library_path && cp LICENSE build/portable/MXNet
	$(call pack,build/portable/MXNet,MXNet.jl-$(VERSION),MXNet)
	cd $(DIST) && sha256sum -- * >SHA256SUMS && du --apparent-size -h -- *

wheel: $(PACKAGING)/.complete ## Build only the Python wheel, in an emptied build/dist
	rm -rf $(DIST)
	$(PACKAGING)/bin/python -m build --no-isolation --wheel --outdir $(DIST)

TEST_PACKAGES = data=$$(ci/fashion_mnist_folder.sh $(abspath $(CACHE))) && $(ACTIVATED) \
	FASHION_MNIST="$$data" ENVIRONMENT=$(ENVIRONMENT) PACKAGING=$(PACKAGING) PYTORCH=$(PYTORCH) \
	NEIGHBOURS=$(NEIGHBOURS) JDK=$(JDK) R_ENVIRONMENT=$(R_ENVIRONMENT) \
	JULIA_ENVIRONMENT=$(JULIA_ENVIRONMENT) PDL=$(call perl_path,$(PERL_PACKAGES)) pytest --timeout 3600

test-dist: dist $(NEIGHBOURS)/.complete $(PYTORCH)/.complete ## Install each package outside the checkout, and use it
	@$(TEST_PACKAGES) tests/dist

test-wheel: wheel ## Build the wheel, and use it in one fresh environment
	@$(TEST_PACKAGES) tests/dist/test_wheel.py

build/portable/linked.stamp: build/.configured $(PORTABLE_TOOLS)/.complete FORCE
	@mkdir -p $(@D) && ln -sfn $(PORTABLE_TOOLS)/x86_64-conda-linux-gnu/sysroot $(@D)/sysroot
	@$(ACTIVATED) cmake --build build --target portable

$(PORTABLE).stamp: build/portable/linked.stamp packaging/bundle.py
	rm -rf $(PORTABLE) && cp -r build/portable/linked $(PORTABLE)
	@$(ACTIVATED) PATH=$(ENVIRONMENT)/x86_64-conda-linux-gnu/bin:$(PORTABLE_TOOLS)/bin:$$PATH \
		python packaging/bundle.py $(ENVIRONMENT) $(PORTABLE)
	@cp LICENSE $(LICENCES) && touch $@

# The wheel's package _mxnet, which packaging/wheel_hook.py asks for. The library also looks for MPI
# and CUDA where pip puts them.
PIP_FOLDERS := $(addprefix $$ORIGIN/../../,../.. $(patsubst %,nvidia/%/lib,cu13 cudnn nccl))
wheel-contents: CONTENTS := build/portable/_mxnet
wheel-contents: $(PORTABLE).stamp
	rm -rf $(CONTENTS) && cp -r build/python/_mxnet $(CONTENTS)
	cp -r $(PORTABLE)/* build/portable/_capi.abi3.so packaging/command.py $(CONTENTS)
	cd $(CONTENTS) && rm -r cases.json lib/libmxnet.a lib/cmake lib/pkgconfig
	$(PATCHELF) --force-rpath --set-rpath '$$ORIGIN/lib' $(CONTENTS)/_capi.abi3.so
	$(PATCHELF) --force-rpath --set-rpath '$(subst $() ,:,$$ORIGIN/../lib $(PIP_FOLDERS))' \
		$(CONTENTS)/lib/libmxnet.so $(CONTENTS)/bin/mxnet

# The jar's libraries. libmxnet.so opens OpenCV by name at first use, by when the files are gone
# unless they are loaded.
JAR_NATIVE := $(SCALA_BUILD)/resources/native/Linux-amd64
$(SCALA_BUILD)/native.jar: $(SCALA_BUILD)/gen/.complete $(PORTABLE).stamp bindings/scala/native/convert.h
	rm -rf $(@D)/resources && mkdir -p $(JAR_NATIVE) $(@D)/resources/META-INF
	cp $(PORTABLE)/lib/*.so $(JAR_NATIVE) && cp -r $(LICENCES) $(@D)/resources/META-INF/licenses
	$(ENVIRONMENT)/bin/gcc --sysroot=build/portable/sysroot -shared -fPIC -O2 -s -Wall -Wextra -Werror \
		$(SCALA_INCLUDES) -Domp_set_dynamic=mxnet_omp_set_dynamic $(@D)/gen/native.c \
		-o $(JAR_NATIVE)/libmxnet_jni.so -L$(JAR_NATIVE) -Wl,--no-undefined,--no-as-needed \
		-lmxnet -lmxnet_opencv -lmxnet-gomp -pthread
	$(PATCHELF) --force-rpath --set-rpath '$$ORIGIN' $(JAR_NATIVE)/libmxnet_jni.so
	cd $(JAR_NATIVE) && printf '%s\n' *.so >index
	$(JDK)/bin/jar --create --file $@ -C $(@D)/resources .

# The licences of Debian's archives in the static command, with the common texts that they refer to.
STATIC_PACKAGES = $(OPENBLAS) $(JANSSON) $(LIBC) $(DEBIAN)/$(SYSTEM_GCC)-base
build/static/licenses: LICENSE
	@$(MAKE) --silent $(STATIC_PACKAGES)
	rm -rf $@ $@.partial && mkdir -p $@.partial
	for name in $(notdir $(STATIC_PACKAGES)); do \
		cp $(DEBIAN)/$$name/usr/share/doc/$$name/copyright $@.partial/$$name || exit; done
	cp LICENSE $(addprefix /usr/share/common-licenses/,GPL-2 GPL-3 LGPL-2.1) $@.partial
	mv $@.partial $@
