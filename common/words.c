// SPDX-License-Identifier: LGPL-2.1-or-later
/* The spelling of each word and column in the tables. */
#include "words.h"

const char *const kmapx_states[] = {
	[KMAPX_LOADING] = "loading",
	[KMAPX_LIVE] = "live",
	[KMAPX_UNLOADING] = "unloading",
	NULL,
};

const char *const kmapx_region_kinds[] = {
	[KMAPX_TEXT] = "text",
	[KMAPX_RODATA] = "rodata",
	[KMAPX_RO_AFTER_INIT] = "ro_after_init",
	[KMAPX_DATA] = "data",
	[KMAPX_INIT_TEXT] = "init_text",
	[KMAPX_TRAMPOLINES] = "trampolines",
	[KMAPX_THUNKS] = "thunks",
	[KMAPX_PERCPU_AREA] = "percpu",
	NULL,
};

const char *const kmapx_symbol_kinds[] = {
	[KMAPX_FUNC] = "func",	   [KMAPX_OBJECT] = "object",
	[KMAPX_PERCPU] = "percpu", [KMAPX_STUB] = "stub",
	[KMAPX_PREFIX] = "prefix", [KMAPX_MARKER] = "marker",
	[KMAPX_FREED] = "freed",   NULL,
};

const char *const kmapx_bases[] = {
	[KMAPX_BASIS_NONE] = "none",	 [KMAPX_BASIS_GAP] = "gap",   [KMAPX_BASIS_CODE] = "code",
	[KMAPX_BASIS_DATA] = "data",	 [KMAPX_BASIS_DECL] = "decl", [KMAPX_BASIS_BTF] = "btf",
	[KMAPX_BASIS_KERNEL] = "kernel", [KMAPX_BASIS_ELF] = "elf",   NULL,
};

const char *const kmapx_event_types[] = {
	[KMAPX_EVENT_LOAD] = "load",
	[KMAPX_EVENT_LIVE] = "live",
	[KMAPX_EVENT_UNLOAD] = "unload",
	[KMAPX_EVENT_LOST] = "lost",
	NULL,
};

const struct kmapx_schema kmapx_schemas[KMAPX_NR_TABLES] = {
	[KMAPX_MODULES] = {
		"modules",
		8,
		{
			{ "name", KMAPX_CELL_TEXT },
			{ "base", KMAPX_CELL_ADDRESS },
			{ "text_start", KMAPX_CELL_ADDRESS },
			{ "text_size", KMAPX_CELL_SIZE },
			{ "core_size", KMAPX_CELL_SIZE },
			{ "state", KMAPX_CELL_TEXT },
			{ "load_id", KMAPX_CELL_DECIMAL },
			{ "build_id", KMAPX_CELL_TEXT },
		},
	},
	[KMAPX_REGIONS] = {
		"regions",
		4,
		{
			{ "owner", KMAPX_CELL_TEXT },
			{ "kind", KMAPX_CELL_TEXT },
			{ "start", KMAPX_CELL_ADDRESS },
			{ "size", KMAPX_CELL_SIZE },
		},
	},
	[KMAPX_SECTIONS] = {
		"sections",
		5,
		{
			{ "owner", KMAPX_CELL_TEXT },
			{ "name", KMAPX_CELL_TEXT },
			{ "start", KMAPX_CELL_ADDRESS },
			{ "size", KMAPX_CELL_SIZE },
			{ "basis", KMAPX_CELL_TEXT },
		},
	},
	[KMAPX_SYMBOLS] = {
		"symbols",
		7,
		{
			{ "address", KMAPX_CELL_ADDRESS },
			{ "size", KMAPX_CELL_SIZE },
			{ "type", KMAPX_CELL_TEXT },
			{ "name", KMAPX_CELL_TEXT },
			{ "owner", KMAPX_CELL_TEXT },
			{ "kind", KMAPX_CELL_TEXT },
			{ "basis", KMAPX_CELL_TEXT },
		},
	},
};

const struct kmapx_schema kmapx_events_schema = {
	"events",
	4,
	{
		{ "type", KMAPX_CELL_TEXT },
		{ "time_ns", KMAPX_CELL_DECIMAL },
		{ "mono_ns", KMAPX_CELL_DECIMAL },
		{ "count", KMAPX_CELL_DECIMAL },
	},
};
