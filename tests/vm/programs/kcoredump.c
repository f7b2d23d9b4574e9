// SPDX-License-Identifier: GPL-2.0-or-later
/* kcoredump START END: copies kernel memory to standard output, by other means than kmapx's. */
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Where the file has @address. */
static off_t find_offset(Elf *elf, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return (off_t)(segment.p_offset + address - segment.p_vaddr);
	errx(1, "/proc/kcore does not cover the range");
}

int main(int argc, char **argv)
{
	int fd = open("/proc/kcore", O_RDONLY);
	uint64_t start;
	size_t size;
	void *copy;

	if (argc != 3)
		errx(2, "usage: kcoredump START END");
	start = strtoull(argv[1], NULL, 16);
	size = (size_t)(strtoull(argv[2], NULL, 16) - start);
	copy = malloc(size);
	elf_version(EV_CURRENT);
	if (fd < 0 || !copy ||
	    pread(fd, copy, size, find_offset(elf_begin(fd, ELF_C_READ, NULL), start)) !=
		    (ssize_t)size ||
	    fwrite(copy, 1, size, stdout) != size || fflush(stdout))
		err(1, "cannot copy");
	free(copy);
	return 0;
}
