// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * replay SNAPSHOT TEXT BYTE...
 * Runs the module's extent rules on text dumped from a guest, and prints the
 * symbols table that results. The BYTEs are those of the module's kmapx_codegen.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/extent/extent.h"
#include "format/table.h"
#include "load.h"

/* The arguments before the first BYTE, with the program's name. */
#define NR_FIXED_ARGS 3

static const uint8_t *map_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY);
	struct stat status;
	void *bytes;

	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	*size = (size_t)status.st_size;
	bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		err(1, "%s", path);
	return bytes;
}

/* Returns the first core symbol at or above @address. */
static const struct kmapx_entry *first_from(const struct kmapx_owner *core, uint64_t address)
{
	size_t count;

	kmapx_array_bisect(count, &core->symtab->entries,
			   core->symtab->entries.at[count].address < address);
	return core->symtab->entries.at + count;
}

static const char *name_at(const void *symbols, u64 address)
{
	const struct kmapx_owner *core = symbols;
	const struct kmapx_entry_run run = kmapx_symtab_range(core->symtab, address, 1);

	for (size_t i = 0; i < run.count; i++)
		if (run.at[i].kind == KMAPX_FUNC)
			return kmapx_entry_name(core, &run.at[i]);
	return NULL;
}

static kmapx_extent_fn *rule_for(const char *arch)
{
	static const struct {
		const char *arch;
		kmapx_extent_fn *rule;
	} rules[] = {
		{ "x86_64", kmapx_extent_x86 },	   { "s390x", kmapx_extent_s390 },
		{ "aarch64", kmapx_extent_arm64 }, { "ppc64le", kmapx_extent_powerpc },
		{ "riscv64", kmapx_extent_riscv },
	};

	for (size_t i = 0; arch && i < ARRAY_SIZE(rules); i++)
		if (strcmp(arch, rules[i].arch) == 0)
			return rules[i].rule;
	errx(1, "no rules for this architecture");
}

/* Gives the function @symbol, whose code starts at @bytes, the size that the module would. */
static void measure(struct kmapx_entry *symbol, const struct kmapx_owner *core,
		    const uint8_t *bytes, const struct kmapx_codegen *codegen,
		    kmapx_extent_fn *rule)
{
	uint64_t gap = first_from(core, symbol->address + 1)->address - symbol->address;
	const struct kmapx_code code = {
		.name = kmapx_entry_name(core, symbol),
		.address = symbol->address,
		.bytes = bytes,
		.size = (u32)gap,
		.codegen = codegen,
		.image_end = first_from(core, UINT64_MAX)[-1].address,
		.name_at = name_at,
		.symbols = core,
	};
	u32 extent = KMAPX_EXTENT_UNKNOWN;

	if (gap <= KMAPX_EXTENT_MAX)
		extent = rule(&code);
	if (extent == KMAPX_EXTENT_UNKNOWN) {
		symbol->size = gap;
		symbol->basis = KMAPX_BASIS_GAP;
	} else {
		symbol->size = extent;
		symbol->basis = KMAPX_BASIS_CODE;
	}
}

int main(int argc, char **argv)
{
	struct kmapx_request request = { .options.flags = KMAPX_NO_REFINE };
	struct kmapx_codegen codegen;
	const struct kmapx_owner *core;
	struct kmapx_entry *symbol;
	struct kmapx_error error;
	struct kmapx_snapshot *snap;
	kmapx_extent_fn *rule;
	const uint8_t *text;
	uint64_t text_start;
	size_t text_size;

	if (argc != NR_FIXED_ARGS + sizeof(codegen))
		errx(2, "usage: replay SNAPSHOT TEXT BYTE...");
	for (size_t i = 0; i < sizeof(codegen); i++)
		((u8 *)&codegen)[i] = (u8)strtoul(argv[NR_FIXED_ARGS + i], NULL, 0);

	request.path = argv[1];
	if (kmapx_snapshot_open(&request, &snap, &error))
		errx(1, "%s", error.message);
	text = map_file(argv[2], &text_size);
	text_start = kmapx_core_address(snap, "_stext");
	if (!text_start)
		errx(1, "the snapshot has no _stext");
	rule = rule_for(snap->kernel.arch);

	core = kmapx_core(snap);
	kmapx_array_for_each(symbol, &core->symtab->entries) {
		uint64_t offset = symbol->address - text_start;

		if (symbol->kind == KMAPX_FUNC && offset < text_size)
			measure(symbol, core, text + offset, &codegen, rule);
	}
	kmapx_table_write(stdout, snap, KMAPX_SYMBOLS);
	if (fflush(stdout))
		return 1;
	return 0;
}
