// SPDX-License-Identifier: LGPL-2.1-or-later
/* Works out the core's parts, regions, kinds and gaps from its symbols' names and addresses. */
#include "core.h"

#define START_EDGE(id) (1U << (2 * (id)))
#define END_EDGE(id) (2U << (2 * (id)))
#define NO_EDGE (~(u64)0)

#define for_each_symbol(symbol, image)                                                       \
	for ((symbol) = (image)->symbols; (symbol) < (image)->symbols + (image)->nr_symbols; \
	     (symbol)++)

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

/* Comparing the first byte after "__" saves most calls of strcmp(). */
static bool is_edge_name(const char *name, const char *edge)
{
	return name[2] == edge[2] && strcmp(name, edge) == 0;
}

u32 kmapx_edges_named(const char *name)
{
	u32 edges = 0;
	int id;

	if (name[0] != '_' || !name[1])
		return 0;

	for (id = 0; id < KMAPX_NR_PARTS; id++) {
		if (is_edge_name(name, kmapx_part_edges[id][0]))
			edges |= START_EDGE(id);
		if (is_edge_name(name, kmapx_part_edges[id][1]))
			edges |= END_EDGE(id);
	}
	return edges;
}

/* The narrowest part wins because parts nest in a different way on each architecture. */
unsigned int kmapx_area_at(const struct kmapx_part *parts, u64 address)
{
	unsigned int area = KMAPX_AREA_NONE;
	u64 narrowest = ~(u64)0;
	int id;

	for (id = 0; id < KMAPX_NR_PARTS; id++) {
		u64 size = parts[id].end - parts[id].start;

		if (kmapx_part_holds(&parts[id], address) && size < narrowest) {
			narrowest = size;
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

/* A string and its length. */
struct affix {
	const char *text;
	size_t length;
};

#define AFFIX(literal) { .text = (literal), .length = sizeof(literal) - 1 }

static const struct marker_form {
	struct affix prefix, suffix;
	bool is_end;
} marker_forms[] = {
	{ .prefix = AFFIX("__start_"), .suffix = AFFIX("_start") },
	{ .prefix = AFFIX("__begin_"), .suffix = AFFIX("_begin") },
	{ .prefix = AFFIX("__stop_"), .suffix = AFFIX("_stop"), .is_end = true },
	{ .prefix = AFFIX("__end_"), .suffix = AFFIX("_end"), .is_end = true },
};

static const struct affix text_suffix = AFFIX("text");

/* Comparing one byte first saves most calls. */
static inline bool has_suffix(const char *name, size_t length, const struct affix *suffix)
{
	return length > suffix->length && name[length - suffix->length] == suffix->text[0] &&
	       memcmp(name + length - suffix->length, suffix->text, suffix->length) == 0;
}

/*
 * kallsyms lists markers and real symbols alike, and the form of a name is not always enough:
 * __start_tty() is a function, and __tracepoint_rpc_task_begin an object.
 */
bool kmapx_marker_parse(struct kmapx_marker *marker, const char *name, bool in_code)
{
	const struct marker_form *end = marker_forms + ARRAY_SIZE(marker_forms);
	const struct marker_form *form;
	size_t length;

	if (name[0] != '_' || name[1] != '_')
		return false;
	length = strlen(name);

	for (form = marker_forms; form < end; form++) {
		if (name[2] != form->prefix.text[2] || !kmapx_starts_with(name, form->prefix.text))
			continue;
		marker->stem = name + form->prefix.length;
		marker->stem_length = length - form->prefix.length;
		marker->is_end = form->is_end;
		marker->is_certain = !in_code;
		return true;
	}
	for (form = marker_forms; form < end; form++) {
		if (!has_suffix(name, length, &form->suffix))
			continue;
		marker->stem = name;
		marker->stem_length = length - form->suffix.length;
		marker->is_end = form->is_end;
		marker->is_certain = in_code && has_suffix(name, marker->stem_length, &text_suffix);
		return true;
	}
	return false;
}

static const char *name_of(const struct kmapx_core_image *image, const struct kmapx_entry *symbol)
{
	return image->names + symbol->name;
}

bool kmapx_core_image_has_alias(const struct kmapx_core_image *image,
				const struct kmapx_entry *symbol)
{
	const struct kmapx_entry *last = &image->symbols[image->nr_symbols - 1];

	if (symbol > image->symbols && symbol[-1].address == symbol->address)
		return true;
	return symbol < last && symbol[1].address == symbol->address;
}

static bool is_init_memory(const struct kmapx_core_image *image, u64 address)
{
	return kmapx_part_holds(&image->parts[KMAPX_PART_INIT], address) ||
	       kmapx_part_holds(&image->parts[KMAPX_PART_INIT_TEXT], address);
}

static bool is_kept_code(const struct kmapx_core_image *image, const struct kmapx_entry *symbol)
{
	if (symbol->type != 't' && symbol->type != 'T')
		return false;
	return !is_init_memory(image, symbol->address) &&
	       !kmapx_ends_init_text(image->parts, symbol->address);
}

/* Entry code may precede _stext, and even _text. So may init memory. */
static u64 find_text_start(const struct kmapx_core_image *image)
{
	const struct kmapx_entry *symbol = image->symbols;

	while (symbol->address < image->parts[KMAPX_PART_TEXT].start)
		symbol++;
	while (symbol > image->symbols && is_kept_code(image, symbol - 1))
		symbol--;
	return symbol->address;
}

static void set_edges(struct kmapx_part *parts, u32 edges, u64 address)
{
	int id;

	for (id = 0; id < KMAPX_NR_PARTS; id++) {
		if (edges & START_EDGE(id))
			parts[id].start = address;
		if (edges & END_EDGE(id))
			parts[id].end = address;
	}
}

bool kmapx_core_image_find_parts(struct kmapx_core_image *image)
{
	struct kmapx_part *parts = image->parts;
	struct kmapx_entry *symbol;
	u32 found = 0;
	int id;

	for_each_symbol(symbol, image) {
		u32 edges;

		if (!kmapx_entry_is_global(symbol))
			continue;
		edges = kmapx_edges_named(name_of(image, symbol));
		if (!edges)
			continue;
		symbol->kind = KMAPX_MARKER;
		set_edges(parts, edges, symbol->address);
		found |= edges;
	}

	for (id = 0; id < KMAPX_NR_PARTS; id++) {
		bool has_edges = (found & START_EDGE(id)) && (found & END_EDGE(id));

		if (!has_edges || parts[id].end < parts[id].start)
			memset(&parts[id], 0, sizeof(parts[id]));
	}
	if (!parts[KMAPX_PART_TEXT].end)
		return false;

	/* Text gets read, so it takes in only as much of the head as is certainly code. */
	memset(&parts[KMAPX_PART_HEAD], 0, sizeof(*parts));
	parts[KMAPX_PART_TEXT].start = find_text_start(image);
	return true;
}

/* Returns the first edge of a part above @address, or NO_EDGE. */
static u64 next_edge(const struct kmapx_part *parts, u64 address)
{
	u64 next = NO_EDGE;
	int id;

	for (id = 0; id < KMAPX_NR_PARTS; id++) {
		if (parts[id].start > address && parts[id].start < next)
			next = parts[id].start;
		if (parts[id].end > address && parts[id].end < next)
			next = parts[id].end;
	}
	return next;
}

static bool is_data_area(unsigned int area)
{
	return area == KMAPX_RODATA || area == KMAPX_RO_AFTER_INIT || area == KMAPX_DATA;
}

static enum kmapx_symbol_kind kind_of(const struct kmapx_core_image *image,
				      const struct kmapx_entry *symbol, unsigned int area)
{
	const char *name = name_of(image, symbol);

	if (kmapx_name_is_label(name))
		return KMAPX_MARKER;
	if (is_data_area(area) && !image->kallsyms_all)
		return KMAPX_MARKER;
	return kmapx_kind_in(area, name);
}

static bool may_be_marker(const struct kmapx_core_image *image, const struct kmapx_entry *symbol,
			  struct kmapx_marker *marker)
{
	if (symbol->kind == KMAPX_PREFIX)
		return false;
	return kmapx_marker_parse(marker, name_of(image, symbol), symbol->kind == KMAPX_FUNC);
}

size_t kmapx_core_image_set_kinds(struct kmapx_core_image *image)
{
	struct kmapx_entry *symbol;
	unsigned int area = KMAPX_AREA_NONE;
	size_t nr_candidates = 0;
	u64 area_end = 0;

	for_each_symbol(symbol, image) {
		struct kmapx_marker marker;

		if (symbol->address >= area_end) {
			area = kmapx_area_at(image->parts, symbol->address);
			area_end = next_edge(image->parts, symbol->address);
		}
		if (symbol->kind != KMAPX_MARKER)
			symbol->kind = kind_of(image, symbol, area);
		if (!may_be_marker(image, symbol, &marker))
			continue;
		if (marker.is_certain)
			symbol->kind = KMAPX_MARKER;
		nr_candidates++;
	}
	return nr_candidates;
}

static bool are_a_pair(const struct kmapx_marker *start, const struct kmapx_marker *end)
{
	return end->is_end && end->stem_length == start->stem_length &&
	       end->symbol->address >= start->symbol->address &&
	       memcmp(end->stem, start->stem, start->stem_length) == 0;
}

static void pair_with_end(const struct kmapx_marker *start, const struct kmapx_marker *candidates,
			  size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		if (are_a_pair(start, &candidates[i])) {
			start->symbol->kind = KMAPX_MARKER;
			candidates[i].symbol->kind = KMAPX_MARKER;
			return;
		}
	}
}

void kmapx_core_image_pair_markers(struct kmapx_core_image *image, struct kmapx_marker *scratch,
				   size_t room)
{
	struct kmapx_entry *symbol;
	size_t count = 0;
	size_t i;

	for_each_symbol(symbol, image) {
		struct kmapx_marker marker = { .symbol = symbol };

		if (count < room && may_be_marker(image, symbol, &marker))
			scratch[count++] = marker;
	}

	for (i = 0; i < count; i++) {
		/* A real start marker shares its address with the first thing that it marks. */
		if (!scratch[i].is_end && kmapx_core_image_has_alias(image, scratch[i].symbol))
			pair_with_end(&scratch[i], scratch, count);
		cond_resched();
	}
}

/* The per-CPU area may lie within init memory, but its markers stay in use. */
static bool marker_is_freed(const struct kmapx_core_image *image, u64 address)
{
	const struct kmapx_part *percpu = &image->parts[KMAPX_PART_PERCPU];

	if (kmapx_part_holds(percpu, address) || address == percpu->end)
		return false;
	return is_init_memory(image, address);
}

/* Every part ends at a symbol, so no gap crosses the end of a region. */
void kmapx_core_image_set_gaps(struct kmapx_core_image *image)
{
	u64 highest = image->symbols[image->nr_symbols - 1].address;
	struct kmapx_gap_walk walk = { .address = highest, .next = highest };
	size_t i = image->nr_symbols;

	while (i--) {
		struct kmapx_entry *symbol = &image->symbols[i];

		kmapx_gap_walk_step(&walk, symbol->address);
		if (symbol->kind != KMAPX_MARKER) {
			symbol->size = walk.next - symbol->address;
			symbol->basis = KMAPX_BASIS_GAP;
		} else if (marker_is_freed(image, symbol->address)) {
			symbol->kind = KMAPX_FREED;
		}
	}
}

static bool is_in_region(const struct kmapx_core_image *image, u64 address)
{
	unsigned int area = kmapx_area_at(image->parts, address);

	return area == KMAPX_TEXT || (image->kallsyms_all && is_data_area(area));
}

bool kmapx_core_image_next_region(const struct kmapx_core_image *image, struct kmapx_part *range,
				  enum kmapx_region_kind *kind)
{
	const struct kmapx_part *parts = image->parts;
	u64 edge = range->end;

	while (!is_in_region(image, edge)) {
		if (edge == NO_EDGE)
			return false;
		edge = next_edge(parts, edge);
	}
	range->start = edge;
	*kind = kmapx_area_at(parts, edge);

	/* No part holds NO_EDGE, so this ends. */
	while (kmapx_area_at(parts, edge) == *kind)
		edge = next_edge(parts, edge);
	range->end = edge;
	return true;
}

const char *kmapx_core_image_section_name(const struct kmapx_core_image *image,
					  enum kmapx_part_id id)
{
	static const char *const names[KMAPX_NR_PARTS] = {
		[KMAPX_PART_TEXT] = ".text",
		[KMAPX_PART_RODATA] = ".rodata",
		[KMAPX_PART_DATA] = ".data",
		[KMAPX_PART_BSS] = ".bss",
	};
	const struct kmapx_part *rodata = &image->parts[KMAPX_PART_RODATA];
	const struct kmapx_part *part = &image->parts[id];

	if (!part->end || !is_in_region(image, part->start))
		return NULL;
	/* Some architectures count read-only data from _sdata too. */
	if (id == KMAPX_PART_DATA && part->start < rodata->end && part->end > rodata->start)
		return NULL;
	return names[id];
}
