// SPDX-License-Identifier: LGPL-2.1-or-later
/* The parts of the core's image, and the names that mark them: see <asm-generic/sections.h>. */
#include "core.h"

const char *const kmapx_part_edges[KMAPX_NR_PARTS][2] = {
	[KMAPX_PART_TEXT] = { "_stext", "_etext" },
	[KMAPX_PART_HEAD] = { "_text", "_stext" },
	[KMAPX_PART_PERCPU] = { "__per_cpu_start", "__per_cpu_end" },
	[KMAPX_PART_INIT] = { "__init_begin", "__init_end" },
	[KMAPX_PART_INIT_TEXT] = { "_sinittext", "_einittext" },
	[KMAPX_PART_RO_AFTER_INIT] = { "__start_ro_after_init", "__end_ro_after_init" },
	[KMAPX_PART_RODATA] = { "__start_rodata", "__end_rodata" },
	[KMAPX_PART_ALL_DATA] = { "_sdata", "_end" },
	[KMAPX_PART_DATA] = { "_sdata", "_edata" },
	[KMAPX_PART_BSS] = { "__bss_start", "__bss_stop" },
};

static const u8 part_areas[KMAPX_NR_PARTS] = {
	[KMAPX_PART_TEXT] = KMAPX_TEXT,
	[KMAPX_PART_HEAD] = KMAPX_TEXT,
	[KMAPX_PART_PERCPU] = KMAPX_PERCPU_AREA,
	[KMAPX_PART_INIT] = KMAPX_AREA_FREED,
	[KMAPX_PART_INIT_TEXT] = KMAPX_AREA_FREED,
	[KMAPX_PART_RO_AFTER_INIT] = KMAPX_RO_AFTER_INIT,
	[KMAPX_PART_RODATA] = KMAPX_RODATA,
	[KMAPX_PART_ALL_DATA] = KMAPX_DATA,
	[KMAPX_PART_DATA] = KMAPX_DATA,
	[KMAPX_PART_BSS] = KMAPX_DATA,
};

u32 kmapx_edges_named(const char *name)
{
	u32 edges = 0;
	int i;

	if (name[0] != '_' || !name[1])
		return 0;
	for (i = 0; i < 2 * KMAPX_NR_PARTS; i++) {
		const char *edge = kmapx_part_edges[i / 2][i % 2];

		if (name[2] == edge[2] && strcmp(name, edge) == 0)
			edges |= 1U << i;
	}
	return edges;
}

/* Parts nest in a different way on each architecture, and the narrowest wins. */
unsigned int kmapx_area_at(const struct kmapx_part *parts, u64 address)
{
	unsigned int area = KMAPX_AREA_NONE;
	u64 narrowest = ~(u64)0;
	int id;

	for (id = 0; id < KMAPX_NR_PARTS; id++) {
		if (kmapx_part_holds(&parts[id], address) &&
		    parts[id].end - parts[id].start < narrowest) {
			narrowest = parts[id].end - parts[id].start;
			area = part_areas[id];
		}
	}
	return area;
}

enum kmapx_symbol_kind kmapx_kind_in(unsigned int area, const char *name)
{
	switch (area) {
	case KMAPX_TEXT:
		return kmapx_code_kind(name);
	case KMAPX_PERCPU_AREA:
		return KMAPX_PERCPU;
	case KMAPX_AREA_FREED:
		return KMAPX_FREED;
	case KMAPX_AREA_NONE:
		return KMAPX_MARKER;
	default:
		return KMAPX_OBJECT;
	}
}

static bool has_suffix(const char *name, size_t length, const char *suffix)
{
	size_t size = strlen(suffix);

	return length > size && name[length - 1] == suffix[size - 1] &&
	       memcmp(name + length - size, suffix, size) == 0;
}

/* The form alone is not always enough: __start_tty() is a function. */
bool kmapx_mark_parse(struct kmapx_mark *mark, const char *name, bool in_code)
{
	static const struct {
		const char *prefix, *suffix;
		bool closes;
	} forms[] = {
		{ "__start_", "_start", false },
		{ "__begin_", "_begin", false },
		{ "__stop_", "_stop", true },
		{ "__end_", "_end", true },
	};
	size_t length, size, i;

	if (name[0] != '_' || name[1] != '_')
		return false;
	length = strlen(name);
	for (i = 0; i < ARRAY_SIZE(forms); i++) {
		if (name[2] != forms[i].prefix[2] || !kmapx_starts_with(name, forms[i].prefix))
			continue;
		size = strlen(forms[i].prefix);
		*mark = (struct kmapx_mark){ name + size, length - size, forms[i].closes,
					     !in_code };
		return true;
	}
	for (i = 0; i < ARRAY_SIZE(forms); i++) {
		if (!has_suffix(name, length, forms[i].suffix))
			continue;
		size = length - strlen(forms[i].suffix);
		*mark = (struct kmapx_mark){ name, size, forms[i].closes,
					     in_code && has_suffix(name, size, "text") };
		return true;
	}
	return false;
}
