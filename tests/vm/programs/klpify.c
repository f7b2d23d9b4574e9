// SPDX-License-Identifier: GPL-2.0-or-later
/* klpify FILE: finishes kxt_livepatch.ko in place, as a livepatch build tool would. */
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>

#include "util/elf_file.h"

#define SHF_RELA_LIVEPATCH 0x00100000
#define SHN_LIVEPATCH 0xff20

static Elf_Scn *section(const struct kmapx_elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *scn = kmapx_elf_section(file->elf, name);

	if (!scn || !gelf_getshdr(scn, header))
		errx(1, "no section %s", name);
	return scn;
}

int main(int argc, char **argv)
{
	struct kmapx_elf_file file = { .fd = argc == 2 ? open(argv[1], O_RDWR) : -1 };
	GElf_Shdr header, placeholder;
	Elf_Data *symbols;
	GElf_Sym symbol;
	Elf_Scn *scn;

	elf_version(EV_CURRENT);
	file.elf = elf_begin(file.fd, ELF_C_RDWR, NULL);
	elf_flagelf(file.elf, ELF_C_SET, ELF_F_LAYOUT);
	section(&file, ".klp.rela.vmlinux..kxt", &placeholder);
	scn = section(&file, ".rela.kxt", &header);
	header.sh_name = placeholder.sh_name;
	header.sh_flags |= SHF_RELA_LIVEPATCH | SHF_ALLOC;
	gelf_update_shdr(scn, &header);

	symbols = elf_getdata(section(&file, ".symtab", &header), NULL);
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		if (strncmp(elf_strptr(file.elf, header.sh_link, symbol.st_name), ".klp.sym.", 9) ==
		    0) {
			symbol.st_shndx = SHN_LIVEPATCH;
			gelf_update_sym(symbols, i, &symbol);
		}
	}
	if (elf_update(file.elf, ELF_C_WRITE) < 0)
		errx(1, "%s", elf_errmsg(-1));
	return 0;
}
