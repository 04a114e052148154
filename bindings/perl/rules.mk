# AI::MXNet, on the system's Perl and its C compiler, with Debian's PDL and Perl::Critic.

PERL_BUILD := $(CURDIR)/build/perl
PERL_SOURCES := $(shell find bindings/perl -type f) docs/perl.md
PERL_PACKAGES := $(addprefix $(DEBIAN)/,pdl libfile-which-perl libpdl-ccs-perl libpdl-vectorvalued-perl)
PERL_CRITIC := $(addprefix $(DEBIAN)/,perltidy $(patsubst %,lib%-perl,perl-critic b-keywords clone \
	class-data-inheritable class-tiny config-tiny devel-stacktrace exception-class exporter-tiny \
	file-sharedir class-inspector file-which lingua-en-inflect list-moreutils list-someutils \
	module-implementation module-pluggable module-runtime params-util pod-parser pod-spell ppi \
	ppix-quotelike ppix-regexp ppix-utilities readonly string-format try-tiny))

# The value of PERL5LIB for some unpacked packages.
perl_path = $$(perl -MConfig -e 'print join ":", grep { -d } \
	map { ("$$_$$Config{vendorarch}", "$$_$$Config{vendorlib}") } @ARGV' $1)
WITH_PERL = export LIBMXNET_PREFIX=$(INSTALLED) PERL5LIB=$(call perl_path,$(PERL_PACKAGES)) MAKEFLAGS= &&

.PHONY: perl test-perl lint-perl
perl: $(PERL_BUILD)/example ## Build the Perl distribution in build/perl, and install it there

test-perl: perl ## Test the Perl distribution, as it is unpacked from its tarball
	$(WITH_PERL) make -s -C $(PERL_BUILD)/unpacked test

lint-perl: perl | $(PERL_CRITIC)
	PERL5LIB=$(call perl_path,$(PERL_CRITIC)) perl $(DEBIAN)/libperl-critic-perl/usr/bin/perlcritic \
		--quiet --profile bindings/perl/perlcriticrc bindings/perl examples/perl
	podchecker $$(find $(PERL_BUILD)/source/lib -name '*.pod')
	$$(perl -MConfig -e 'print $$Config{cc}') -fsyntax-only -Wall -Wextra -Wno-unused-function -Werror -I$(INSTALLED)/include \
		$$(perl -MExtUtils::Embed -e ccopts) bindings/perl/native/convert.h

# The tarball carries SWIG's output, so that installing it needs neither SWIG nor Python.
$(PERL_BUILD)/AI-MXNet.tar.gz: $(PERL_SOURCES) $(GENERATOR_INPUTS) | $(INSTALLED)/.complete $(PERL_PACKAGES)
	@rm -rf $(@D) && mkdir -p $(@D)/source
	@cp -r $(addprefix bindings/perl/,Makefile.PL lib t native/*) LICENSE $(@D)/source
	@cp docs/perl.md $(@D)/source/README.md
	@$(ACTIVATED) python -m gen spec $(@D)/source perl && cd $(@D)/source && \
		swig -perl5 -noproxy -nopm -o capi.c capi.i
	@$(WITH_PERL) cd $(@D)/source && perl -MExtUtils::Manifest=mkmanifest -e mkmanifest 2>/dev/null && \
		perl Makefile.PL >/dev/null && make -s dist >/dev/null && mv AI-MXNet-*.tar.gz .. && \
		cd .. && ln -s AI-MXNet-*.tar.gz $(@F)

$(PERL_BUILD)/example: $(PERL_BUILD)/AI-MXNet.tar.gz $(INSTALLED)/.complete
	@rm -rf $(@D)/unpacked $(@D)/site && mkdir $(@D)/unpacked
	@tar -xzf $< -C $(@D)/unpacked --strip-components=1
	@$(WITH_PERL) cd $(@D)/unpacked && perl Makefile.PL INSTALL_BASE=$(@D)/site >/dev/null && \
		make -s pure_install >/dev/null && \
		echo "export PERL5LIB=$(@D)/site/lib/perl5:$$PERL5LIB" >$(@D)/activate
	@printf '#!/bin/sh\n. %s\nname=$$1\nshift\nexec perl "%s/$${name%%.pl}.pl" "$$@"\n' \
		$(@D)/activate $(CURDIR)/examples/perl >$@ && chmod +x $@
