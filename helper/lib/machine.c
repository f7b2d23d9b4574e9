// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>
#include <fnmatch.h>

#include "machine.h"

#define PPC64_ABI_V2 2
/* Debian 11's <elf.h> lacks the first, and musl's the second. */
#ifndef EM_LOONGARCH
#define EM_LOONGARCH 258
#endif
#ifndef EF_RISCV_RVC
#define EF_RISCV_RVC 1
#endif

static const struct kmapx_machine machines[] = {
	{ "x86_64", EM_X86_64, 0, 64, false },
	{ "i[3-6]86", EM_386, 0, 32, false },
	{ "s390x", EM_S390, 0, 64, true },
	{ "aarch64", EM_AARCH64, 0, 64, false },
	{ "aarch64_be", EM_AARCH64, 0, 64, true },
	{ "armv*l", EM_ARM, EF_ARM_EABI_VER5, 32, false },
	{ "armv*b", EM_ARM, EF_ARM_EABI_VER5, 32, true },
	{ "ppc64le", EM_PPC64, PPC64_ABI_V2, 64, false },
	{ "ppc64", EM_PPC64, PPC64_ABI_V2, 64, true },
	{ "ppc", EM_PPC, 0, 32, true },
	{ "riscv64", EM_RISCV, EF_RISCV_RVC, 64, false },
	{ "riscv32", EM_RISCV, EF_RISCV_RVC, 32, false },
	{ "loongarch64", EM_LOONGARCH, 0, 64, false },
	{ "mips64", EM_MIPS, 0, 64, true },
	{ "mips", EM_MIPS, 0, 32, true },
	/* uname has no names for these two, so they are Debian's. */
	{ "mips64el", EM_MIPS, 0, 64, false },
	{ "mipsel", EM_MIPS, 0, 32, false },
	{ "sparc64", EM_SPARCV9, 0, 64, true },
};

/* Returns NULL for an unknown or missing name. */
const struct kmapx_machine *kmapx_machine_find(const char *arch)
{
	for (size_t i = 0; arch && i < ARRAY_SIZE(machines); i++)
		if (fnmatch(machines[i].pattern, arch, 0) == 0)
			return &machines[i];
	return NULL;
}

int kmapx_machine_check_named(const struct kmapx_kernel *kernel, struct kmapx_error *error)
{
	if (kernel->arch)
		return 0;
	return kmapx_fail(error, ENODATA,
			  "the source doesn't say which machine it is from: name it with --arch");
}
