// SPDX-License-Identifier: GPL-2.0-or-later
/* The core kernel's regions, and its symbols' kinds and bounds, from kallsyms. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/err.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "kallsyms.h"
#include "markers.h"
#include "sizes.h"
#include "variables.h"
#include "vmlinux.h"

/* Makes markers of the symbols that it uses. */
static void find_parts(struct kmapx_symtab *symtab, struct kmapx_part *parts)
{
	struct kmapx_symbol *symbol;
	u32 edges, found = 0;
	int id;

	kmapx_vec_for_each(symbol, &symtab->symbols) {
		edges = isupper(symbol->type) ?
				kmapx_edges_named(kmapx_symbol_name(symtab, symbol)) :
				0;
		if (!edges)
			continue;
		symbol->kind = KMAPX_MARKER;
		found |= edges;
		for (id = 0; id < KMAPX_NR_PARTS; id++) {
			if (edges & BIT(2 * id))
				parts[id].start = symbol->address;
			if (edges & BIT(2 * id + 1))
				parts[id].end = symbol->address;
		}
	}
	for (id = 0; id < KMAPX_NR_PARTS; id++)
		if ((found >> 2 * id & 3) != 3 || parts[id].end < parts[id].start)
			parts[id] = (struct kmapx_part){};
	/* Text gets read, so text_start() takes only what it is sure of before _stext. */
	parts[KMAPX_PART_HEAD] = (struct kmapx_part){};
}

static bool is_freed(const struct kmapx_part *parts, unsigned long address)
{
	return kmapx_part_holds(&parts[KMAPX_PART_INIT], address) ||
	       kmapx_part_holds(&parts[KMAPX_PART_INIT_TEXT], address);
}

/* Entry code may precede _stext, and even _text. So may init memory. */
static unsigned long text_start(const struct kmapx_symtab *symtab, const struct kmapx_part *parts)
{
	const struct kmapx_symbol *symbol = symtab->symbols.at;
	unsigned long start = parts[KMAPX_PART_TEXT].start;

	while (symbol->address < start)
		symbol++;
	while (symbol > symtab->symbols.at && tolower(symbol[-1].type) == 't' &&
	       !is_freed(parts, symbol[-1].address) &&
	       !kmapx_ends_init_text(parts, symbol[-1].address))
		start = (--symbol)->address;
	return start;
}

/* Without CONFIG_KALLSYMS_ALL, only the text has symbols. */
static bool is_region(unsigned int area)
{
	return area == KMAPX_TEXT || (IS_ENABLED(CONFIG_KALLSYMS_ALL) && area <= KMAPX_DATA);
}

/* Returns -1 where there is none. */
static int region_kind_at(const struct kmapx_part *parts, unsigned long address)
{
	unsigned int area = kmapx_area_at(parts, address);

	return is_region(area) ? area : -1;
}

/* The first edge of a part above @address, or ULONG_MAX. */
static unsigned long next_edge(const struct kmapx_part *parts, unsigned long address)
{
	unsigned long next = ULONG_MAX;
	int id;

	for (id = 0; id < KMAPX_NR_PARTS; id++) {
		if (parts[id].start > address)
			next = min_t(unsigned long, next, parts[id].start);
		if (parts[id].end > address)
			next = min_t(unsigned long, next, parts[id].end);
	}
	return next;
}

static int add_regions(struct kmapx_owner *owner, const struct kmapx_part *parts)
{
	struct kmapx_region percpu = { parts[KMAPX_PART_PERCPU].start,
				       parts[KMAPX_PART_PERCPU].end -
					       parts[KMAPX_PART_PERCPU].start,
				       KMAPX_PERCPU_AREA };
	unsigned long start, end;
	int kind, err = 0;

	for (start = 0; !err && start != ULONG_MAX; start = end) {
		kind = region_kind_at(parts, start);
		end = start;
		do
			end = next_edge(parts, end);
		while (end != ULONG_MAX && region_kind_at(parts, end) == kind);
		if (kind >= 0)
			err = kmapx_owner_add_region(
				owner, (struct kmapx_region){ start, end - start, kind });
	}
	return err ?: kmapx_owner_add_region(owner, percpu);
}

/* The linker's symbols only bound these: other sections may lie within. */
static int add_sections(struct kmapx_owner *owner, const struct kmapx_part *parts)
{
	static const char *const names[KMAPX_NR_PARTS] = {
		[KMAPX_PART_TEXT] = ".text",
		[KMAPX_PART_RODATA] = ".rodata",
		[KMAPX_PART_DATA] = ".data",
		[KMAPX_PART_BSS] = ".bss",
	};
	int id, err = 0;

	for (id = 0; !err && id < KMAPX_NR_PARTS; id++) {
		const struct kmapx_part *part = &parts[id];

		if (!names[id] || !part->end || !kmapx_owner_region_at(owner, part->start))
			continue;
		/* Some architectures count read-only data from _sdata too. */
		if (id == KMAPX_PART_DATA && part->start < parts[KMAPX_PART_RODATA].end &&
		    part->end > parts[KMAPX_PART_RODATA].start)
			continue;
		err = kmapx_owner_add_section(owner, names[id], part->start,
					      part->end - part->start, KMAPX_BASIS_GAP);
	}
	return err;
}

static enum kmapx_symbol_kind kind_of(const struct kmapx_part *parts, unsigned long address,
				      const char *name)
{
	unsigned int area = kmapx_area_at(parts, address);

	if (kmapx_name_is_label(name) || (area <= KMAPX_DATA && !is_region(area)))
		return KMAPX_MARKER;
	return kmapx_kind_in(area, name);
}

/* Every part ends at a symbol, so no gap crosses the end of a region. */
static void set_gaps(struct kmapx_symtab *symtab, const struct kmapx_part *parts)
{
	struct kmapx_symbol *symbol = symtab->symbols.at + symtab->symbols.count;
	unsigned long next = symbol[-1].address, last = next;

	while (symbol-- > symtab->symbols.at) {
		if (symbol->address != last)
			next = last;
		last = symbol->address;
		if (symbol->kind != KMAPX_MARKER) {
			symbol->size = next - symbol->address;
			symbol->basis = KMAPX_BASIS_GAP;
		} else if (is_freed(parts, last) &&
			   !kmapx_part_holds(&parts[KMAPX_PART_PERCPU], last) &&
			   last != parts[KMAPX_PART_PERCPU].end) {
			symbol->kind = KMAPX_FREED;
		}
	}
}

static int describe(struct kmapx_owner *owner)
{
	struct kmapx_symtab *symtab = owner->symtab;
	struct kmapx_part parts[KMAPX_NR_PARTS] = {};
	struct kmapx_symbol *symbol;
	int err;

	err = kmapx_kallsyms_read(symtab);
	if (err)
		return err;
	find_parts(symtab, parts);
	if (!parts[KMAPX_PART_TEXT].end)
		return -EOPNOTSUPP;
	parts[KMAPX_PART_TEXT].start = text_start(symtab, parts);
	cond_resched();

	kmapx_vec_for_each(symbol, &symtab->symbols)
		if (symbol->kind != KMAPX_MARKER)
			symbol->kind = kind_of(parts, symbol->address,
					       kmapx_symbol_name(symtab, symbol));
	err = kmapx_markers_find(symtab) ?: add_regions(owner, parts) ?: add_sections(owner, parts);
	if (err)
		return err;
	set_gaps(symtab, parts);
	return kmapx_sizes_refine(symtab) ?: kmapx_variables_refine(symtab, parts);
}

struct kmapx_owner *kmapx_vmlinux_describe(void)
{
	struct kmapx_owner *owner = kmapx_owner_create();
	int err;

	if (!owner)
		return ERR_PTR(-ENOMEM);
	owner->symtab = kmapx_symtab_create();
	err = owner->symtab ? describe(owner) : -ENOMEM;
	if (err == -EOPNOTSUPP)
		pr_notice_once(
			"this kernel lists its symbols in an unknown way: only modules and events will open\n");
	if (err) {
		kmapx_owner_put(owner);
		return ERR_PTR(err);
	}
	return owner;
}
