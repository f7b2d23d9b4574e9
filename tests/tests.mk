# SPDX-License-Identifier: GPL-2.0-or-later
# Included by the top Makefile. The scripts install what they need, then call back.

UNIT_TESTS := $(patsubst tests/unit/%.c,$(O)/unit/%,$(wildcard tests/unit/test_*.c))
GUEST_PROGRAMS := $(patsubst tests/vm/programs/%.c,$(O)/guest/%,$(wildcard tests/vm/programs/*.c))
GUEST_EXAMPLES := $(O)/guest/lookup $(O)/guest/profile

.PHONY: demo test test-quick test-all test-matrix test-distros test-debug test-install accuracy bench fuzz fuzzers lint format unit-tests guest-programs source-flags

demo:
	@tests/demo $(KERNEL)

test-quick:
	@tests/run quick

test:
	@tests/run test

test-all:
	@tests/run all

test-matrix:
	@tests/run stock

test-distros:
	@tests/run distro

test-debug:
	@tests/run debug

test-install:
	@tests/run amd64-6.1 tests/install/*.bats

bench:
	@tests/bench/run

fuzz:
	@tests/fuzz/run

accuracy:
	@tests/accuracy

lint:
	@tests/lint

format:
	@tests/lint --fix

unit-tests: $(UNIT_TESTS) $(O)/replay $(O)/lengths $(O)/rules $(O)/places $(O)/fakeperf $(O)/fakekernel

guest-programs: $(GUEST_PROGRAMS) $(GUEST_EXAMPLES)

fuzzers: $(patsubst tests/fuzz/%.c,$(O)/%,$(wildcard tests/fuzz/fuzz_*.c))

source-flags: $(O)/lacking.h
	@echo $(SOURCE_FLAGS)

$(O)/replay: $(O)/obj/tests/extent/replay.o $(LIB)
	$(call link)

$(O)/lengths: $(O)/obj/tests/extent/lengths.o $(LIB)
	$(call link)

$(O)/rules: $(O)/obj/tests/extent/rules.o $(LIB)
	$(call link,$(shell $(PKG_CONFIG) --libs libdw))

$(O)/places: $(O)/obj/tests/extent/places.o $(LIB)
	$(call link,$(shell $(PKG_CONFIG) --libs libdw))

$(O)/fakeperf: $(O)/obj/tests/perf/fakeperf.o
	$(call link)

$(O)/fakekernel: $(call objects,tests/fake/*.c) $(LIB)
	$(call link)

$(O)/unit/%: $(O)/obj/tests/unit/%.o $(O)/obj/tests/unit/support.o $(LIB)
	$(call link,-lcmocka)

$(O)/guest/%: $(O)/obj/tests/vm/programs/%.o $(LIB)
	$(call link)

$(GUEST_EXAMPLES): $(O)/guest/%: $(O)/obj/examples/%.o $(O)/lib/$(SONAME)
	$(call link,-Xlinker -rpath=/kmapx/bin)

$(O)/fuzz_%: $(O)/obj/tests/fuzz/fuzz_%.o $(O)/obj/tests/fuzz/support.o $(LIB)
	$(call link,-fsanitize=fuzzer)
