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
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
DATADIR ?= $(PREFIX)/share/kmapx
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
UNITDIR ?= $(PREFIX)/lib/systemd/system
SRCDIR ?= $(PREFIX)/src/kmapx-$(VERSION)
# gdb runs the scripts in this folder at its start. It has no other, whatever PREFIX is.
GDBINITDIR ?= $(or $(shell gdb --configuration 2>/dev/null | sed -n 's/.*--with-system-gdbinit-dir=\([^ ]*\).*/\1/p'), \
	$(if $(wildcard /etc/debian_version),/etc/gdb/gdbinit.d,/etc/gdbinit.d))
# drgn finds its plugins among this Python's packages, in PYTHONDIR. That may lie outside PREFIX.
PYTHON ?= /usr/bin/python3
PYTHONDIR ?= $(shell drgn-plugin/find-site $(PYTHON) $(PREFIX))
PACKAGER ?= $(shell sed -n 's/^Maintainer: //p' debian/control)

ifneq ($(V),1)
Q := @
say = @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),:,printf '  %-7s %s\n' $(1) $@)
endif

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wold-style-definition $(if $(WERROR),-Werror)
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DKMAPX_VERSION='"$(VERSION)"' \
	-iquote. -iquotehelper -Ihelper/include -iquotehelper/lib -iquotehelper/cmd -iquote$(O) $(shell cat $(O)/cflags)
LIBS = -Wl,--as-needed $(shell cat $(O)/libs) -pthread -ldl

PROGRAMS := kmapx kmapx-elf kmapx-perf
objects = $(patsubst %.c,$(O)/obj/%.o,$(sort $(wildcard $(1))))
LIB_OBJECTS := $(call objects,common/*.c common/*/*.c helper/lib/*.c helper/lib/*/*.c) $(O)/obj/declarations.o
# Its number changes only if a program that was linked against an earlier release would break.
SONAME := libkmapx.so.1
# The commands need more than the library exports, so they link its objects. This is not installed.
LIB := $(O)/internal.a
# Each is installed as a link to the manual page whose synopsis has it.
FUNCTIONS := $(shell sed -n 's/^\t*\(kmapx_.*\);/\1/p' helper/include/libkmapx.map)

PAGES := $(patsubst docs/man/%.scd,%,$(wildcard docs/man/*.scd))
page_path = $(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)
# All that dkms needs, and nothing that kbuild makes.
MODULE_FILES := dkms.conf dkms/build.mk dkms/notice kmod/Kbuild $(wildcard kmod/declared/*) \
	$(filter-out %.mod.c kmod/declarations.h kmod/probes.h kmod/reason.h,$(wildcard kmod/*.[ch] common/*.[ch] common/*/*.[ch]))
GDB_SCRIPTS := $(wildcard gdb/*.py)
GDB_HOOK = $(DESTDIR)$(strip $(GDBINITDIR))/kmapx.py
DRGN_PLUGIN = $(DESTDIR)$(DATADIR)/kmapx_drgn.py
DRGN_SITE = $(DESTDIR)$(PYTHONDIR)

.PHONY: helper module man install install-tools install-drgn install-library install-source uninstall uninstall-drgn
.PHONY: dkms-install dkms-uninstall dist deb rpm clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

helper: $(PROGRAMS:%=$(O)/bin/%) $(O)/lib/$(SONAME) $(O)/share/kmapx

module:
	$(MAKE) -C $(KDIR) M=$(CURDIR)/kmod modules

$(O)/lacking.h: FORCE
	$(Q)CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' LDFLAGS='$(LDFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' \
		WITHOUT='$(WITHOUT)' helper/find-libraries $(O)

$(O)/obj/%.o: %.c Makefile dkms.conf $(O)/lacking.h
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(PIC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $(compiled)

# Without libbpf, an empty file is compiled in place of each of these, and without_libbpf.c stands
# in for them. They can't be dropped from the lists above, which are fixed before it is looked for.
NEEDS_LIBBPF := $(filter-out %/without_libbpf.c,$(wildcard helper/lib/types/*.c)) helper/lib/sizes/btf.c
lacks_libbpf = $(shell grep -so LACKS_LIBBPF $(O)/lacking.h)
compiled = $(if $(and $(filter $<,$(NEEDS_LIBBPF)),$(lacks_libbpf)),-x c /dev/null,$<)

# The table of declarations goes into the programs as one string. An earlier row outranks a later.
DECLARATIONS ?= declarations/starters declarations/collected declarations/macros

$(O)/declarations.c: $(DECLARATIONS)
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q){ echo 'const char kmapx_declarations[] =' && sed '/^#/d; /^$$/d; s/.*/"&\\n"/' $^ && echo ';'; } >$@

$(O)/obj/declarations.o: $(O)/declarations.c
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PIC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(LIB_OBJECTS): PIC := -fPIC -fno-semantic-interposition

$(LIB): $(LIB_OBJECTS) $(call objects,helper/alloc/*.c helper/crash/*.c helper/elf/*.c helper/log/*.c helper/perf/*.c \
		helper/srcline/*.c)
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

define link
$(call say,LINK)
@mkdir -p $(@D)
$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(1)
endef

$(O)/bin/%: $$(call objects,helper/cmd/$$*/*.c helper/cmd/*.c) $(LIB)
	$(call link)

$(O)/lib/$(SONAME): $(LIB_OBJECTS) helper/include/libkmapx.map
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) \
		-Wl,--version-script=$(filter %.map,$^) -o $@ $(LIB_OBJECTS) $(LIBS)

# "kmapx gdb" looks for gdb's scripts in ../share/kmapx, whether it is installed or not.
$(O)/share/kmapx:
	@mkdir -p $(@D)
	$(Q)ln -sfnr gdb $@

man: $(PAGES:%=$(O)/man/%)

$(O)/man/%: docs/man/%.scd
	$(call say,SCDOC)
	@mkdir -p $(@D)
	$(Q)scdoc <$< >$@

install: install-tools install-library install-source

$(O)/kmapx.service: systemd/kmapx.service.in FORCE
	@mkdir -p $(@D)
	$(Q)sed 's|@BINDIR@|$(BINDIR)|' $< >$@

install-drgn:
	sed 's|@BINDIR@|$(BINDIR)|' drgn-plugin/kmapx_drgn.py | install -D -m 644 /dev/stdin $(DRGN_PLUGIN)
	test -n "$(PYTHONDIR)" && \
		install -D -m 644 -t $(DRGN_SITE)/kmapx_drgn.egg-info drgn-plugin/entry_points.txt && \
		sed 's|@VERSION@|$(VERSION)|' drgn-plugin/PKG-INFO.in | \
			install -m 644 /dev/stdin $(DRGN_SITE)/kmapx_drgn.egg-info/PKG-INFO && \
		ln -sfrn $(DRGN_PLUGIN) $(DRGN_SITE)/kmapx_drgn.py || \
		echo "kmapx: drgn will need DRGN_PLUGINS=kmapx=$(DATADIR)/kmapx_drgn.py in its environment" >&2

install-tools: helper man $(O)/kmapx.service install-drgn
	install -D -m 644 -t $(DESTDIR)$(UNITDIR) $(O)/kmapx.service
	install -D -t $(DESTDIR)$(BINDIR) $(PROGRAMS:%=$(O)/bin/%)
	$(foreach page,$(filter-out %.3,$(PAGES)),install -D -m 644 $(O)/man/$(page) $(call page_path,$(page)) &&) true
	install -D -m 644 -t $(DESTDIR)$(DATADIR) $(GDB_SCRIPTS)
	test -e $(GDB_HOOK) || \
		{ mkdir -p $(dir $(GDB_HOOK)) && ln -sfr $(DESTDIR)$(DATADIR)/kmapx_hook.py $(GDB_HOOK); } || \
		echo "kmapx: add 'source $(DATADIR)/kmapx_hook.py' to ~/.gdbinit, or gdb shows zeros for values" >&2
	install -D -m 644 -t $(DESTDIR)$(COMPLETIONDIR) completion/kmapx
	$(foreach name,$(filter-out kmapx,$(PROGRAMS)),ln -sf kmapx $(DESTDIR)$(COMPLETIONDIR)/$(name) &&) true

install-library: helper man
	install -D $(O)/lib/$(SONAME) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libkmapx.so
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) helper/include/kmapx.h
	sed 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
		helper/include/libkmapx.pc.in | install -D -m 644 /dev/stdin $(DESTDIR)$(LIBDIR)/pkgconfig/libkmapx.pc
	$(foreach page,$(filter %.3,$(PAGES)),install -D -m 644 $(O)/man/$(page) $(call page_path,$(page)) &&) true
	$(Q)for name in $(FUNCTIONS); do \
		page=$$(grep -l "\*$$name\*(.*);$$" docs/man/kmapx_*.3.scd) && page=$$(basename $$page .scd) || exit; \
		test $$page = $$name.3 || ln -sf $$page $(DESTDIR)$(MANDIR)/man3/$$name.3; \
	done

install-source:
	$(Q)dkms/source-folder install $(DESTDIR)$(SRCDIR) $(MODULE_FILES)

# This leaves the plugin itself, to which another Python may have a link.
uninstall-drgn:
	if test "$$(readlink -m $(DRGN_SITE)/kmapx_drgn.py)" = "$$(readlink -m $(DRGN_PLUGIN))"; then \
		cd $(DRGN_SITE) && rm -rf kmapx_drgn.py kmapx_drgn.egg-info __pycache__/kmapx_drgn.*.pyc; \
	fi

uninstall: uninstall-drgn
	rm -f $(PROGRAMS:%=$(DESTDIR)$(BINDIR)/%) $(PROGRAMS:%=$(DESTDIR)$(COMPLETIONDIR)/%)
	rm -f $(DESTDIR)$(UNITDIR)/kmapx.service
	rm -f $(foreach page,$(PAGES) $(FUNCTIONS:%=%.3),$(call page_path,$(page)))
	rm -f $(addprefix $(DESTDIR)$(LIBDIR)/,$(SONAME) libkmapx.so pkgconfig/libkmapx.pc) $(DESTDIR)$(INCLUDEDIR)/kmapx.h
	if test $(GDB_HOOK) -ef $(DESTDIR)$(DATADIR)/kmapx_hook.py; then rm $(GDB_HOOK); fi
	rm -f $(DRGN_PLUGIN) $(GDB_SCRIPTS:gdb/%=$(DESTDIR)$(DATADIR)/%)
	rmdir $(DESTDIR)$(DATADIR) 2>/dev/null || true
	$(Q)dkms/source-folder remove $(DESTDIR)$(SRCDIR) $(MODULE_FILES)

# dkms looks in /usr/src, whatever PREFIX is. Under DESTDIR it is not run.
DKMS_SOURCE := /usr/src/kmapx-$(VERSION)

dkms-install:
	$(Q)dkms/source-folder check $(DESTDIR)$(DKMS_SOURCE)
	$(MAKE) dkms-uninstall
	$(MAKE) install-source SRCDIR=$(DKMS_SOURCE)
	$(if $(DESTDIR),,dkms install kmapx/$(VERSION) -k $(KVER))

# "dkms install kmapx" copies the whole tree, and not only the module's files.
dkms-uninstall:
	$(if $(DESTDIR),,test -z "$$(dkms status kmapx/$(VERSION))" || dkms remove kmapx/$(VERSION) --all)
	$(Q)find * -type f -exec dkms/source-folder remove $(DESTDIR)$(DKMS_SOURCE) {} +

dist:
	@mkdir -p $(O)
	git archive --prefix=kmapx-$(VERSION)/ -o $(O)/kmapx-$(VERSION).tar.gz HEAD

# From the tarball, because dpkg-buildpackage writes above the folder that it builds in.
deb: dist
	rm -rf $(O)/deb && mkdir $(O)/deb
	tar -xf $(O)/kmapx-$(VERSION).tar.gz -C $(O)/deb
	cd $(O)/deb/kmapx-$(VERSION) && env -u MAKEFLAGS -u MAKELEVEL -u O dpkg-buildpackage -b --no-sign
	rm -rf $(O)/deb/kmapx-$(VERSION)

rpm: dist
	rm -rf $(O)/rpm
	env -u MAKEFLAGS -u MAKELEVEL -u O rpmbuild -tb $(RPMFLAGS) --define '_topdir $(abspath $(O))/rpm' \
		--define 'packager $(PACKAGER)' $(O)/kmapx-$(VERSION).tar.gz

clean:
	rm -rf $(O)
	if test -e kmod/probes.h; then $(MAKE) -C $(KDIR) M=$(CURDIR)/kmod clean; fi

-include tests/tests.mk
-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
