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

static const uint8_t *read_file(const char *path, size_t *size)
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

/* The first core symbol at or above @address. */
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

int main(int argc, char **argv)
{
	struct kmapx_codegen codegen;
	const struct kmapx_owner *core;
	struct kmapx_entry *symbol;
	struct kmapx_error error;
	struct kmapx_snapshot *snap;
	size_t size;
	kmapx_extent_fn *rule;
	const uint8_t *text;
	uint64_t start;

	if (argc != 3 + sizeof(codegen))
		errx(2, "usage: replay SNAPSHOT TEXT BYTE...");
	for (size_t i = 0; i < sizeof(codegen); i++)
		((u8 *)&codegen)[i] = (u8)strtoul(argv[3 + i], NULL, 0);
	if (kmapx_snapshot_open(
		    &(struct kmapx_request){ .path = argv[1], .options.flags = KMAPX_NO_REFINE },
		    &snap, &error))
		errx(1, "%s", error.message);
	text = read_file(argv[2], &size);
	core = kmapx_core(snap);
	start = kmapx_core_address(snap, "_stext");
	if (!start)
		errx(1, "the snapshot has no _stext");
	rule = rule_for(snap->kernel.arch);

	kmapx_array_for_each(symbol, &core->symtab->entries) {
		struct kmapx_code code = {
			.address = symbol->address,
			.codegen = &codegen,
			.name = kmapx_entry_name(core, symbol),
			.image_end = first_from(core, UINT64_MAX)[-1].address,
			.name_at = name_at,
			.symbols = core,
		};
		u32 extent = KMAPX_EXTENT_UNKNOWN;

		if (symbol->kind != KMAPX_FUNC || symbol->address - start >= size)
			continue;
		symbol->size = first_from(core, symbol->address + 1)->address - symbol->address;
		if (symbol->size <= KMAPX_EXTENT_MAX) {
			code.bytes = text + (symbol->address - start);
			code.size = (u32)symbol->size;
			extent = rule(&code);
		}
		symbol->basis = extent == KMAPX_EXTENT_UNKNOWN ? KMAPX_BASIS_GAP : KMAPX_BASIS_CODE;
		if (extent != KMAPX_EXTENT_UNKNOWN)
			symbol->size = extent;
	}
	kmapx_table_write(stdout, snap, KMAPX_SYMBOLS);
	return fflush(stdout) != 0;
}
