# SPDX-License-Identifier: GPL-2.0-or-later

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
O ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL ?= amd64-6.1
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

ifneq ($(V),1)
Q := @
say = @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),:,printf '  %-7s %s\n' $(1) $@)
endif

LIBRARIES := libelf libdw libbpf libkmod libzstd libarchive libmd smartcols zlib
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wold-style-definition $(if $(WERROR),-Werror)
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DKMAPX_VERSION='"$(VERSION)"' \
	-iquotehelper/lib -iquotehelper/cmd $(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -liberty

PROGRAMS := kmapx kmapx-elf kmapx-perf
objects = $(patsubst %.c,$(O)/obj/%.o,$(sort $(wildcard $(1))))
LIB := $(O)/libkmapx.a

.PHONY: helper module clean
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

helper: $(PROGRAMS:%=$(O)/bin/%)

module:
	$(MAKE) -C $(KDIR) M=$(CURDIR)/kmod modules

$(O)/obj/%.o: %.c Makefile dkms.conf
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

clean:
	rm -rf $(O)
	if test -e kmod/probes.h; then $(MAKE) -C $(KDIR) M=$(CURDIR)/kmod clean; fi

-include tests/tests.mk
-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
