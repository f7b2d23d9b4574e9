/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What differs between the architectures that a snapshot may describe. */
#ifndef KMAPX_MODEL_MACHINE_H
#define KMAPX_MODEL_MACHINE_H

#include <elf.h>

#include "model/snapshot.h"

/* The instruction sets for which kmapx has code of its own, such as a decoder. */
enum kmapx_isa {
	KMAPX_ISA_OTHER,
	KMAPX_ISA_X86_64,
	KMAPX_ISA_ARM64,
	KMAPX_ISA_S390,
	KMAPX_ISA_PPC64LE,
	KMAPX_ISA_RISCV64,
};

/* What perf's hardware breakpoints can do on a machine. */
enum kmapx_watch_rule {
	/* The address must be a multiple of the length, and not only stay within a word. */
	KMAPX_WATCH_ALIGNED = 1 << 0,
	/* Reads can be watched without writes. */
	KMAPX_WATCH_READS_ALONE = 1 << 1,
	/* The kernel refuses to watch its own memory for a single task. */
	KMAPX_WATCH_SYSTEM_WIDE = 1 << 2,
	/* The kernel refuses to watch its own memory at all. */
	KMAPX_WATCH_USER_ONLY = 1 << 3,
};

struct kmapx_machine {
	/* A glob for the names that uname -m gives. */
	const char *pattern;
	enum kmapx_isa isa;
	unsigned int bits;
	/* The ELF header's e_flags and e_machine. */
	uint32_t elf_flags;
	uint16_t elf_machine;
	bool big_endian;
	/* uname has this name for either byte order, and @big_endian is only the usual one. */
	bool has_either_byte_order;
	/* The 64-bit machine for which uname gives this name under linux32, or NULL. */
	const char *wide_name;

	/*
	 * The kernel unwinds by ORC, or if it was built without, by frame pointers. On any other
	 * machine, unwind rows come only from following the code, which needs a decoder.
	 */
	bool has_orc;
	/* The compiler takes a plain char for signed, unless it is told otherwise. */
	bool has_signed_char;
	/* KVM can be protected, and then reading the hypervisor's memory stops the machine. */
	bool has_protected_kvm;
	/* A module's init sections lie in its core, and are never freed. */
	bool keeps_init_sections;
	/* CONFIG_HAVE_UNSTABLE_SCHED_CLOCK: local_clock() may differ between CPUs. */
	bool may_have_unstable_clock;

	/*
	 * For dumps: the size of struct elf_prstatus, and two offsets among the registers in that.
	 */
	uint16_t prstatus_size, pc_offset, sp_offset;
	/* For an image that is raw memory: the relocation that adds the kernel's own offset. */
	uint16_t relative_relocation;

	/* How many bytes a hardware breakpoint can watch in the kernel; 0 if there are none. */
	uint8_t watch_length_max;
	/* A set of enum kmapx_watch_rule bits. */
	uint8_t watch_rules;
};

/* Returns the machine that uname calls @arch, or NULL if that is unknown or NULL. */
const struct kmapx_machine *kmapx_machine_find(const char *arch);
/* Returns @kernel's machine, or if that is unknown one whose members are all zeros. */
const struct kmapx_machine *kmapx_machine_of(const struct kmapx_kernel *kernel);
/* Fails if the source does not name its machine. */
int kmapx_machine_check_named(const struct kmapx_kernel *kernel, struct kmapx_error *error);
/* Fails if nothing, not even the user, has told the byte order. */
int kmapx_machine_check_byte_order(const struct kmapx_kernel *kernel, struct kmapx_error *error);
/* Sets @kernel's byte order as far as the name of its machine tells it. */
void kmapx_machine_set_byte_order(struct kmapx_kernel *kernel);

/* Gives @kernel a byte order that something has shown. */
static inline void kmapx_kernel_set_byte_order(struct kmapx_kernel *kernel, bool big_endian)
{
	kernel->big_endian = big_endian;
	kernel->byte_order_basis = KMAPX_BYTE_ORDER_KNOWN;
}

/*
 * Returns a name that kmapx_machine_find() takes for @elf_machine with @kernel's word size and byte
 * order, or NULL.
 */
const char *kmapx_machine_name_for(uint16_t elf_machine, const struct kmapx_kernel *kernel);
/* Returns the name of the machine whose struct elf_prstatus has that @size and order, or NULL. */
const char *kmapx_machine_with_prstatus(size_t size, bool big_endian);
/* Returns uname's name for the machine that uname or Debian calls @name, or NULL if unknown. */
const char *kmapx_machine_name(const char *name);

#endif
