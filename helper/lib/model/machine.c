// SPDX-License-Identifier: LGPL-2.1-or-later
/* The table of machines, and the names that they go by. */
#include <fnmatch.h>

#include "model/machine.h"

#define PPC64_ABI_V2 2
/* Debian 11's <elf.h> lacks this. */
#ifndef EM_LOONGARCH
#define EM_LOONGARCH 258
#endif
/* musl's <elf.h> lacks this. */
#ifndef EF_RISCV_RVC
#define EF_RISCV_RVC 1
#endif

static const struct kmapx_machine machines[] = {
	/* clang-format off */
	{ "x86_64", .elf_machine = EM_X86_64, .bits = 64, .isa = KMAPX_ISA_X86_64, .has_orc = true,
	  .prstatus_size = 336, .pc_offset = 16 * 8, .sp_offset = 19 * 8,
	  .may_have_unstable_clock = true, .has_signed_char = true,
	  .watch_length_max = 8, .watch_rules = KMAPX_WATCH_ALIGNED },
	{ "i[3-6]86", .elf_machine = EM_386, .has_signed_char = true, .bits = 32, .wide_name = "x86_64",
	  .may_have_unstable_clock = true,
	  .watch_length_max = 4, .watch_rules = KMAPX_WATCH_ALIGNED },
	{ "s390x", .elf_machine = EM_S390, .bits = 64, .big_endian = true, .isa = KMAPX_ISA_S390,
	  .prstatus_size = 336, .pc_offset = 8, .sp_offset = 17 * 8,
	  .relative_relocation = R_390_RELATIVE },
	{ "aarch64", .elf_machine = EM_AARCH64, .bits = 64,
	  .isa = KMAPX_ISA_ARM64, .has_protected_kvm = true,
	  .prstatus_size = 392, .pc_offset = 32 * 8, .sp_offset = 31 * 8,
	  .relative_relocation = R_AARCH64_RELATIVE,
	  .watch_length_max = 8, .watch_rules = KMAPX_WATCH_READS_ALONE | KMAPX_WATCH_SYSTEM_WIDE },
	{ "aarch64_be", .elf_machine = EM_AARCH64, .bits = 64, .big_endian = true,
	  .isa = KMAPX_ISA_ARM64, .has_protected_kvm = true,
	  .watch_length_max = 8, .watch_rules = KMAPX_WATCH_READS_ALONE | KMAPX_WATCH_SYSTEM_WIDE },
	{ "armv*l", .elf_machine = EM_ARM, .bits = 32, .wide_name = "aarch64",
	  .elf_flags = EF_ARM_EABI_VER5, .watch_rules = KMAPX_WATCH_USER_ONLY },
	{ "armv*b", .elf_machine = EM_ARM, .bits = 32, .big_endian = true, .wide_name = "aarch64_be",
	  .elf_flags = EF_ARM_EABI_VER5, .watch_rules = KMAPX_WATCH_USER_ONLY },
	{ "ppc64le", .elf_machine = EM_PPC64, .bits = 64, .isa = KMAPX_ISA_PPC64LE,
	  .prstatus_size = 504, .pc_offset = 32 * 8, .sp_offset = 8,
	  .elf_flags = PPC64_ABI_V2, .keeps_init_sections = true,
	  .watch_length_max = 8, .watch_rules = KMAPX_WATCH_READS_ALONE },
	{ "ppc64", .elf_machine = EM_PPC64, .bits = 64, .big_endian = true,
	  .elf_flags = PPC64_ABI_V2, .keeps_init_sections = true,
	  .watch_length_max = 8, .watch_rules = KMAPX_WATCH_READS_ALONE },
	{ "ppc", .elf_machine = EM_PPC, .bits = 32, .big_endian = true, .wide_name = "ppc64",
	  .watch_length_max = 8, .watch_rules = KMAPX_WATCH_READS_ALONE },
	{ "riscv64", .elf_machine = EM_RISCV, .bits = 64, .elf_flags = EF_RISCV_RVC,
	  .isa = KMAPX_ISA_RISCV64, .prstatus_size = 376, .pc_offset = 0, .sp_offset = 2 * 8,
	  .relative_relocation = R_RISCV_RELATIVE },
	{ "riscv32", .elf_machine = EM_RISCV, .bits = 32, .elf_flags = EF_RISCV_RVC,
	  .wide_name = "riscv64" },
	{ "loongarch64", .elf_machine = EM_LOONGARCH, .bits = 64,
	  .watch_length_max = 8, .watch_rules = KMAPX_WATCH_ALIGNED | KMAPX_WATCH_READS_ALONE },
	{ "mips64", .elf_machine = EM_MIPS, .bits = 64, .big_endian = true,
	  .has_either_byte_order = true },
	{ "mips", .elf_machine = EM_MIPS, .bits = 32, .big_endian = true, .wide_name = "mips64",
	  .has_either_byte_order = true },
	/* uname has no names for little-endian MIPS, so these are Debian's. */
	{ "mips64el", .elf_machine = EM_MIPS, .bits = 64 },
	{ "mipsel", .elf_machine = EM_MIPS, .bits = 32 },
	{ "sparc64", .elf_machine = EM_SPARCV9, .bits = 64, .big_endian = true },
	/* clang-format on */
};

/* Debian's names, and one from a GNU triplet, where they differ from uname's. */
static const struct {
	const char *alias, *name;
} aliases[] = {
	{ .alias = "amd64", .name = "x86_64" },
	{ .alias = "arm64", .name = "aarch64" },
	{ .alias = "ppc64el", .name = "ppc64le" },
	{ .alias = "powerpc64le", .name = "ppc64le" },
};

const struct kmapx_machine *kmapx_machine_find(const char *arch)
{
	if (!arch)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		const char *pattern = machines[i].pattern;

		/* kmapx_machine_name_for() gives out the pattern, which may not match itself. */
		if (arch == pattern || fnmatch(pattern, arch, 0) == 0)
			return &machines[i];
	}
	return NULL;
}

const struct kmapx_machine *kmapx_machine_of(const struct kmapx_kernel *kernel)
{
	static const struct kmapx_machine unknown;
	const struct kmapx_machine *machine = kmapx_machine_find(kernel->arch);

	return machine ? machine : &unknown;
}

int kmapx_machine_check_named(const struct kmapx_kernel *kernel, struct kmapx_error *error)
{
	if (kernel->arch)
		return 0;
	return kmapx_fail_because(error, ENODATA, KMAPX_CAUSE_NO_ARCH,
				  "the source doesn't say which machine it is from");
}

int kmapx_machine_check_byte_order(const struct kmapx_kernel *kernel, struct kmapx_error *error)
{
	if (kernel->byte_order_basis != KMAPX_BYTE_ORDER_UNKNOWN)
		return 0;
	return kmapx_fail_because(
		error, ENODATA, KMAPX_CAUSE_NO_ARCH,
		"the source doesn't say whether its machine is big-endian (%s) or little-endian (%sel)",
		kernel->arch, kernel->arch);
}

void kmapx_machine_set_byte_order(struct kmapx_kernel *kernel)
{
	const struct kmapx_machine *machine = kmapx_machine_of(kernel);

	kmapx_kernel_set_byte_order(kernel, machine->big_endian);
	if (!machine->pattern || machine->has_either_byte_order)
		kernel->byte_order_basis = KMAPX_BYTE_ORDER_UNKNOWN;
}

const char *kmapx_machine_name_for(uint16_t elf_machine, const struct kmapx_kernel *kernel)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		const struct kmapx_machine *machine = &machines[i];

		if (machine->elf_machine == elf_machine && machine->bits == kernel->bits &&
		    machine->big_endian == kernel->big_endian)
			return machine->pattern;
	}
	return NULL;
}

const char *kmapx_machine_with_prstatus(size_t size, bool big_endian)
{
	for (size_t i = 0; size && i < ARRAY_SIZE(machines); i++)
		if (machines[i].prstatus_size == size && machines[i].big_endian == big_endian)
			return machines[i].pattern;
	return NULL;
}

const char *kmapx_machine_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (strcmp(name, aliases[i].alias) == 0)
			return aliases[i].name;
	return kmapx_machine_find(name) ? name : NULL;
}
