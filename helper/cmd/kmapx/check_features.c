// SPDX-License-Identifier: GPL-2.0-or-later
/* What this kernel gives: sizes, types, code and backtraces. Each is tried, not assumed. */
#include "check.h"
#include "source/btf.h"
#include "source/debugging.h"

/* How the core's symbols of one kind got their sizes. */
static void say_sizes(const struct kmapx_map *map, uint8_t kind, const char *what)
{
	size_t exact = 0, from_code = 0, gaps = 0;
	const struct kmapx_symbol *symbol;

	kmapx_array_for_each(symbol, &map->symbols) {
		if (symbol->owner != 0 || symbol->kind != kind)
			continue;
		if (kmapx_basis_is_exact(symbol->basis))
			exact++;
		else if (symbol->basis == KMAPX_BASIS_CODE)
			from_code++;
		else
			gaps++;
	}
	if (!(exact + from_code + gaps))
		check_say(FINDING_NOTE, "sizes",
			  "the kernel lists no %s: that needs CONFIG_KALLSYMS_ALL", what);
	else
		check_say(
			gaps > exact + from_code ? FINDING_NOTE : FINDING_OK, "sizes",
			"the core's %s: %zu from a vmlinux, %zu from their code, %zu from the gap to the next symbol",
			what, exact, from_code, gaps);
}

static void check_types(const struct kmapx_map *map)
{
	struct kmapx_extras extras = { 0 };
	struct kmapx_error error;

	if (kmapx_extras_read_types(&extras, map, &error))
		check_say(FINDING_NOTE, "btf", "none, so no --types: %s", error.message);
	else
		check_say(FINDING_OK, "btf", "present, so 'kmapx-elf --types' gives types");
	kmapx_extras_deinit(&extras);
}

/* @kcore is NULL if it is closed. */
static void check_backtraces(const struct kmapx_map *map, const struct kmapx_kcore *kcore)
{
	struct kmapx_extras extras = { 0 };
	struct kmapx_error error;
	int err = kmapx_extras_check_unwind(map, &error);

	if (!err)
		err = kcore ? kmapx_extras_read_unwind(&extras, map, kcore, &error) :
			      kmapx_fail(&error, EPERM, "they are read from /proc/kcore");
	if (err)
		check_say(FINDING_NOTE, "backtraces", "no unwind tables: %s", error.message);
	else
		check_say(FINDING_OK, "backtraces", "'kmapx-elf --unwind' makes tables from %s",
			  extras.from_orc ? "ORC" : "frame pointers");
	kmapx_extras_deinit(&extras);
}

void check_features(void)
{
	struct kmapx_source source = cli_source;
	struct kmapx_map *map = NULL;
	struct kmapx_error error;
	struct kmapx_kcore kcore;
	bool readable = kmapx_kcore_open(&kcore, &error) == 0;

	if (readable)
		check_say(FINDING_OK, "kcore", "readable, so 'kmapx-elf --code' gives code");
	else
		check_say(FINDING_NOTE, "kcore", "%s, so no code", error.message);

	/* If the tables can't be read, the check of those says why. */
	source.needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS);
	if (kmapx_source_load(&source, &map, &error) == 0) {
		say_sizes(map, KMAPX_FUNC, "functions");
		say_sizes(map, KMAPX_OBJECT, "variables");
		check_backtraces(map, readable ? &kcore : NULL);
	} else {
		map = cli_need(kmapx_map_create());
	}
	check_types(map);
	kmapx_map_destroy(map);
	if (readable)
		kmapx_kcore_close(&kcore);
}
