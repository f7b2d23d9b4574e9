# SPDX-License-Identifier: GPL-2.0-or-later

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
O ?= build
KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
KERNEL ?= amd64-6.1
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
SRCDIR ?= $(PREFIX)/src/kmapx-$(VERSION)
PACKAGER ?= $(shell sed -n 's/^Maintainer: //p' debian/control)

ifneq ($(V),1)
Q := @
say = @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),:,printf '  %-7s %s\n' $(1) $@)
endif

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wold-style-definition $(if $(WERROR),-Werror)
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DKMAPX_VERSION='"$(VERSION)"' \
	-iquotehelper/lib -iquotehelper/cmd -iquote$(O) $(shell cat $(O)/cflags)
LIBS = -Wl,--as-needed $(shell cat $(O)/libs)

PROGRAMS := kmapx kmapx-elf kmapx-perf
objects = $(patsubst %.c,$(O)/obj/%.o,$(sort $(wildcard $(1))))
LIB := $(O)/libkmapx.a

PAGES := $(patsubst docs/man/%.scd,%,$(wildcard docs/man/*.scd))
page_path = $(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)
# All that dkms needs, and nothing that kbuild makes.
MODULE_FILES := dkms.conf dkms/build.mk kmod/Kbuild \
	$(filter-out %.mod.c kmod/probes.h kmod/reason.h,$(wildcard kmod/*.[ch] kmod/*/*.[ch]))

.PHONY: helper module man install install-tools install-source uninstall
.PHONY: dkms-install dkms-uninstall dist deb rpm clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

helper: $(PROGRAMS:%=$(O)/bin/%)

module:
	$(MAKE) -C $(KDIR) M=$(CURDIR)/kmod modules

$(O)/lacking.h: FORCE
	$(Q)CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' LDFLAGS='$(LDFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' \
		WITHOUT='$(WITHOUT)' helper/find-libraries $(O)

$(O)/obj/%.o: %.c Makefile dkms.conf $(O)/lacking.h
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(LIB): $(call objects,helper/lib/*.c helper/lib/*/*.c)
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

define link
$(call say,LINK)
@mkdir -p $(@D)
$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(1)
endef

$(O)/bin/%: $$(call objects,helper/cmd/$$*/*.c helper/cmd/*.c) $(LIB)
	$(call link)

man: $(PAGES:%=$(O)/man/%)

$(O)/man/%: docs/man/%.scd
	$(call say,SCDOC)
	@mkdir -p $(@D)
	$(Q)scdoc <$< >$@

install: install-tools install-source

install-tools: helper man
	install -D -t $(DESTDIR)$(BINDIR) $(PROGRAMS:%=$(O)/bin/%)
	$(foreach page,$(PAGES),install -D -m 644 $(O)/man/$(page) $(call page_path,$(page)) &&) true
	install -D -m 644 -t $(DESTDIR)$(COMPLETIONDIR) completion/kmapx
	$(foreach name,$(filter-out kmapx,$(PROGRAMS)),ln -sf kmapx $(DESTDIR)$(COMPLETIONDIR)/$(name) &&) true

install-source:
	rm -rf $(DESTDIR)$(SRCDIR)
	$(Q)for file in $(MODULE_FILES); do install -D -m 644 $$file $(DESTDIR)$(SRCDIR)/$$file || exit; done
	install -t $(DESTDIR)$(SRCDIR)/dkms dkms/notice

uninstall:
	rm -f $(PROGRAMS:%=$(DESTDIR)$(BINDIR)/%) $(PROGRAMS:%=$(DESTDIR)$(COMPLETIONDIR)/%)
	rm -f $(foreach page,$(PAGES),$(call page_path,$(page)))
	rm -rf $(DESTDIR)$(SRCDIR)

# dkms looks in /usr/src, whatever PREFIX is. Under DESTDIR it is not run.
DKMS_SOURCE := /usr/src/kmapx-$(VERSION)

dkms-install: dkms-uninstall
	$(MAKE) install-source SRCDIR=$(DKMS_SOURCE)
	$(if $(DESTDIR),,dkms install kmapx/$(VERSION) -k $(KVER))

dkms-uninstall:
	$(if $(DESTDIR),,test -z "$$(dkms status kmapx/$(VERSION))" || dkms remove kmapx/$(VERSION) --all)
	rm -rf $(DESTDIR)$(DKMS_SOURCE)

dist:
	@mkdir -p $(O)
	git archive --prefix=kmapx-$(VERSION)/ -o $(O)/kmapx-$(VERSION).tar.gz HEAD

# From the tarball, because dpkg-buildpackage writes above the folder that it builds in.
deb: dist
	rm -rf $(O)/deb && mkdir $(O)/deb
	tar -xf $(O)/kmapx-$(VERSION).tar.gz -C $(O)/deb
	cd $(O)/deb/kmapx-$(VERSION) && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage -b --no-sign
	rm -rf $(O)/deb/kmapx-$(VERSION)

rpm: dist
	rm -rf $(O)/rpm
	env -u MAKEFLAGS -u MAKELEVEL rpmbuild -tb $(RPMFLAGS) --define '_topdir $(abspath $(O))/rpm' \
		--define 'packager $(PACKAGER)' $(O)/kmapx-$(VERSION).tar.gz

clean:
	rm -rf $(O)
	if test -e kmod/probes.h; then $(MAKE) -C $(KDIR) M=$(CURDIR)/kmod clean; fi

-include tests/tests.mk
-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
