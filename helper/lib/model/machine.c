// SPDX-License-Identifier: LGPL-2.1-or-later
/* The table of machines, and the names that they go by. */
#include <fnmatch.h>

#include "model/machine.h"

#define PPC64_ABI_V2 2
/* Debian 11's <elf.h> lacks the first, and musl's the second. */
#ifndef EM_LOONGARCH
#define EM_LOONGARCH 258
#endif
#ifndef EF_RISCV_RVC
#define EF_RISCV_RVC 1
#endif

#define ALIGNED KMAPX_WATCH_ALIGNED
#define READS KMAPX_WATCH_READS_ALONE

static const struct kmapx_machine machines[] = {
	{ "x86_64", EM_X86_64, 0, 64, false, 8, ALIGNED },
	{ "i[3-6]86", EM_386, 0, 32, false, 4, ALIGNED },
	{ "s390x", EM_S390, 0, 64, true, 0, 0 },
	{ "aarch64", EM_AARCH64, 0, 64, false, 8, READS | KMAPX_WATCH_SYSTEM_WIDE },
	{ "aarch64_be", EM_AARCH64, 0, 64, true, 8, READS | KMAPX_WATCH_SYSTEM_WIDE },
	{ "armv*l", EM_ARM, EF_ARM_EABI_VER5, 32, false, 0, KMAPX_WATCH_USER_ONLY },
	{ "armv*b", EM_ARM, EF_ARM_EABI_VER5, 32, true, 0, KMAPX_WATCH_USER_ONLY },
	{ "ppc64le", EM_PPC64, PPC64_ABI_V2, 64, false, 8, READS },
	{ "ppc64", EM_PPC64, PPC64_ABI_V2, 64, true, 8, READS },
	{ "ppc", EM_PPC, 0, 32, true, 8, READS },
	{ "riscv64", EM_RISCV, EF_RISCV_RVC, 64, false, 0, 0 },
	{ "riscv32", EM_RISCV, EF_RISCV_RVC, 32, false, 0, 0 },
	{ "loongarch64", EM_LOONGARCH, 0, 64, false, 8, ALIGNED | READS },
	{ "mips64", EM_MIPS, 0, 64, true, 0, 0 },
	{ "mips", EM_MIPS, 0, 32, true, 0, 0 },
	/* uname has no names for these two, so they are Debian's. */
	{ "mips64el", EM_MIPS, 0, 64, false, 0, 0 },
	{ "mipsel", EM_MIPS, 0, 32, false, 0, 0 },
	{ "sparc64", EM_SPARCV9, 0, 64, true, 0, 0 },
};

/* Returns NULL for an unknown or missing name. */
const struct kmapx_machine *kmapx_machine_find(const char *arch)
{
	for (size_t i = 0; arch && i < ARRAY_SIZE(machines); i++)
		if (arch == machines[i].pattern || fnmatch(machines[i].pattern, arch, 0) == 0)
			return &machines[i];
	return NULL;
}

const char *kmapx_machine_name_for(uint16_t elf_machine, const struct kmapx_kernel *kernel)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i].elf_machine == elf_machine && machines[i].bits == kernel->bits &&
		    machines[i].big_endian == kernel->big_endian)
			return machines[i].pattern;
	return NULL;
}

int kmapx_machine_check_named(const struct kmapx_kernel *kernel, struct kmapx_error *error)
{
	return kernel->arch ? 0 :
			      kmapx_fail_because(error, ENODATA, KMAPX_CAUSE_NO_ARCH,
						 "the source doesn't say which machine it is from");
}

const char *kmapx_machine_name(const char *name)
{
	static const char *const debian[][2] = { { "amd64", "x86_64" },
						 { "arm64", "aarch64" },
						 { "ppc64el", "ppc64le" },
						 { "powerpc64le", "ppc64le" } };

	for (size_t i = 0; i < ARRAY_SIZE(debian); i++)
		if (strcmp(name, debian[i][0]) == 0)
			return debian[i][1];
	return kmapx_machine_find(name) ? name : NULL;
}
