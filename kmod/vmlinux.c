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
#include "vmlinux.h"

/* What every linker script defines: see <asm-generic/sections.h>. */
enum span_id {
	TEXT,
	INIT,
	INIT_TEXT,
	RO_AFTER_INIT,
	RODATA,
	IMAGE_DATA,
	DATA,
	BSS,
	PERCPU,
	NR_SPANS
};

static const char *const span_names[NR_SPANS][2] = {
	[TEXT] = { "_stext", "_etext" },
	[INIT] = { "__init_begin", "__init_end" },
	[INIT_TEXT] = { "_sinittext", "_einittext" },
	[RO_AFTER_INIT] = { "__start_ro_after_init", "__end_ro_after_init" },
	[RODATA] = { "__start_rodata", "__end_rodata" },
	[IMAGE_DATA] = { "_sdata", "_end" },
	[DATA] = { "_sdata", "_edata" },
	[BSS] = { "__bss_start", "__bss_stop" },
	[PERCPU] = { "__per_cpu_start", "__per_cpu_end" },
};

/* A span whose symbols this kernel doesn't list is empty. */
struct span {
	unsigned long start, end;
};

static bool span_holds(const struct span *span, unsigned long address)
{
	return address >= span->start && address < span->end;
}

/* Makes markers of the symbols that it uses. */
static void find_spans(struct kmapx_symtab *symtab, struct span *spans)
{
	unsigned int found[NR_SPANS] = {};
	struct kmapx_symbol *symbol;
	int id, edge;

	kmapx_vec_for_each(symbol, &symtab->symbols) {
		const char *name = kmapx_symbol_name(symtab, symbol);

		if (name[0] != '_' || !isupper(symbol->type))
			continue;
		if (!strcmp(name, "_text"))
			symbol->kind = KMAPX_MARKER;
		for (id = 0; id < NR_SPANS; id++) {
			for (edge = 0; edge < 2; edge++) {
				if (name[2] != span_names[id][edge][2] ||
				    strcmp(name, span_names[id][edge]))
					continue;
				*(edge ? &spans[id].end : &spans[id].start) = symbol->address;
				found[id] |= BIT(edge);
				symbol->kind = KMAPX_MARKER;
			}
		}
	}
	for (id = 0; id < NR_SPANS; id++)
		if (found[id] != 3 || spans[id].end < spans[id].start)
			spans[id] = (struct span){};
}

static bool is_freed(const struct span *spans, unsigned long address)
{
	return span_holds(&spans[INIT], address) || span_holds(&spans[INIT_TEXT], address);
}

static bool ends_init_text(const struct span *spans, unsigned long address)
{
	return address && address == spans[INIT_TEXT].end;
}

/*
 * Entry code may precede _stext, and even _text. So may init memory, of which
 * _einittext can be the last symbol listed, with freed data after it.
 */
static unsigned long text_start(const struct kmapx_symtab *symtab, const struct span *spans)
{
	const struct kmapx_symbol *symbol = symtab->symbols.at;
	unsigned long start = spans[TEXT].start;

	while (symbol->address < start)
		symbol++;
	while (symbol > symtab->symbols.at && tolower(symbol[-1].type) == 't' &&
	       !is_freed(spans, symbol[-1].address) && !ends_init_text(spans, symbol[-1].address))
		start = (--symbol)->address;
	return start;
}

/* Spans nest in a different way on each architecture; the first one here wins. */
static int region_kind_at(const struct span *spans, unsigned long address)
{
	if (span_holds(&spans[TEXT], address))
		return KMAPX_TEXT;
	if (!IS_ENABLED(CONFIG_KALLSYMS_ALL) || is_freed(spans, address))
		return -1;
	if (span_holds(&spans[RO_AFTER_INIT], address))
		return KMAPX_RO_AFTER_INIT;
	if (span_holds(&spans[RODATA], address))
		return KMAPX_RODATA;
	if (span_holds(&spans[IMAGE_DATA], address) || span_holds(&spans[BSS], address))
		return KMAPX_DATA;
	return -1;
}

/* The first edge of a span above @address, or ULONG_MAX. */
static unsigned long next_edge(const struct span *spans, unsigned long address)
{
	unsigned long next = ULONG_MAX;
	int id;

	for (id = 0; id < NR_SPANS; id++) {
		if (spans[id].start > address)
			next = min(next, spans[id].start);
		if (spans[id].end > address)
			next = min(next, spans[id].end);
	}
	return next;
}

static int add_regions(struct kmapx_owner *owner, const struct span *spans)
{
	struct kmapx_region percpu = { spans[PERCPU].start, spans[PERCPU].end - spans[PERCPU].start,
				       KMAPX_PERCPU_AREA };
	unsigned long start, end;
	int kind, err = 0;

	for (start = 0; !err && start != ULONG_MAX; start = end) {
		kind = region_kind_at(spans, start);
		end = start;
		do
			end = next_edge(spans, end);
		while (end != ULONG_MAX && region_kind_at(spans, end) == kind);
		if (kind >= 0)
			err = kmapx_owner_add_region(
				owner, (struct kmapx_region){ start, end - start, kind });
	}
	return err ?: kmapx_owner_add_region(owner, percpu);
}

/* The linker's symbols only bound these: other sections may lie within. */
static int add_sections(struct kmapx_owner *owner, const struct span *spans)
{
	static const char *const names[NR_SPANS] = {
		[TEXT] = ".text",
		[RODATA] = ".rodata",
		[DATA] = ".data",
		[BSS] = ".bss",
	};
	int id, err = 0;

	for (id = 0; !err && id < NR_SPANS; id++) {
		const struct span *span = &spans[id];

		if (!names[id] || !span->end || !kmapx_owner_region_at(owner, span->start))
			continue;
		/* Some architectures count read-only data from _sdata too. */
		if (id == DATA && span->start < spans[RODATA].end &&
		    span->end > spans[RODATA].start)
			continue;
		err = kmapx_owner_add_section(owner, names[id], span->start,
					      span->end - span->start, KMAPX_BASIS_GAP);
	}
	return err;
}

/* By region, because the type letter misleads: jiffies can be a 'T'. */
static enum kmapx_symbol_kind kind_of(const struct span *spans, unsigned long address,
				      const char *name)
{
	int region = region_kind_at(spans, address);

	/* Older kernels list the assembler's labels for string literals. */
	if (name[0] == '.' && name[1] == 'L')
		return KMAPX_MARKER;
	if (region == KMAPX_TEXT)
		return kmapx_name_is_prefix(name) ? KMAPX_PREFIX : KMAPX_FUNC;
	if (span_holds(&spans[PERCPU], address))
		return KMAPX_PERCPU;
	if (is_freed(spans, address))
		return KMAPX_FREED;
	return region < 0 ? KMAPX_MARKER : KMAPX_OBJECT;
}

/* Every span ends at a symbol, so no gap crosses the end of a region. */
static void set_gaps(struct kmapx_symtab *symtab, const struct span *spans)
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
		} else if (is_freed(spans, last) && !span_holds(&spans[PERCPU], last) &&
			   last != spans[PERCPU].end) {
			symbol->kind = KMAPX_FREED;
		}
	}
}

static int describe(struct kmapx_owner *owner)
{
	struct kmapx_symtab *symtab = owner->symtab;
	struct span spans[NR_SPANS] = {};
	struct kmapx_symbol *symbol;
	int err;

	err = kmapx_kallsyms_read(symtab);
	if (err)
		return err;
	find_spans(symtab, spans);
	if (!spans[TEXT].end)
		return -EOPNOTSUPP;
	spans[TEXT].start = text_start(symtab, spans);
	cond_resched();

	kmapx_vec_for_each(symbol, &symtab->symbols)
		if (symbol->kind != KMAPX_MARKER)
			symbol->kind = kind_of(spans, symbol->address,
					       kmapx_symbol_name(symtab, symbol));
	err = kmapx_markers_find(symtab) ?: add_regions(owner, spans) ?: add_sections(owner, spans);
	if (err)
		return err;
	set_gaps(symtab, spans);
	return kmapx_sizes_refine(symtab);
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
