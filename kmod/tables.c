// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched.h>
#include <linux/sort.h>
#include <linux/utsname.h>

#include "compat.h"
#include "identity.h"
#include "tables.h"

#define FORMAT_VERSION 1
#define EVENTS_VERSION 0

static const char *const region_kinds[] = {
	[KMAPX_TEXT] = "text",
	[KMAPX_RODATA] = "rodata",
	[KMAPX_RO_AFTER_INIT] = "ro_after_init",
	[KMAPX_DATA] = "data",
	[KMAPX_INIT_TEXT] = "init_text",
	[KMAPX_TRAMPOLINES] = "trampolines",
	[KMAPX_THUNKS] = "thunks",
	[KMAPX_PERCPU_AREA] = "percpu",
};

static const char *const symbol_kinds[] = {
	[KMAPX_FUNC] = "func",	 [KMAPX_OBJECT] = "object", [KMAPX_PERCPU] = "percpu",
	[KMAPX_STUB] = "stub",	 [KMAPX_PREFIX] = "prefix", [KMAPX_MARKER] = "marker",
	[KMAPX_FREED] = "freed",
};

static const char *const bases[] = {
	[KMAPX_BASIS_NONE] = "none",	 [KMAPX_BASIS_GAP] = "gap", [KMAPX_BASIS_CODE] = "code",
	[KMAPX_BASIS_KERNEL] = "kernel", [KMAPX_BASIS_ELF] = "elf",
};

static const char *const states[] = {
	[MODULE_STATE_LIVE] = "live",
	[MODULE_STATE_COMING] = "loading",
	[MODULE_STATE_GOING] = "unloading",
};

static void put_owner(struct kmapx_pen *pen, const struct kmapx_owner *owner)
{
	if (owner->load_id)
		kmapx_pen_module_name(pen, owner->name);
	else
		kmapx_pen_word(pen, "vmlinux");
}

static void render_module(struct kmapx_pen *pen, const void *subject)
{
	const struct kmapx_owner *owner = subject;
	const struct kmapx_region *region = kmapx_owner_region(owner, KMAPX_TEXT);
	const struct kmapx_section *text = kmapx_owner_section(owner, ".text");

	put_owner(pen, owner);
	if (region)
		kmapx_pen_address(pen, region->start);
	else
		kmapx_pen_word(pen, "-");
	if (region && text && kmapx_region_holds(region, text->start)) {
		kmapx_pen_address(pen, text->start);
		kmapx_pen_size(pen, region->start + region->size - text->start);
	} else {
		kmapx_pen_word(pen, "- -");
	}
	kmapx_pen_size(pen, owner->core_size);
	kmapx_pen_word(pen, states[owner->state]);
	kmapx_pen_decimal(pen, owner->load_id);
	kmapx_pen_bytes(pen, owner->build_id.bytes, owner->build_id.size);
	kmapx_pen_end_row(pen);
}

static void render_sections(struct kmapx_pen *pen, const void *subject)
{
	const struct kmapx_owner *owner = subject;
	const struct kmapx_section *section;

	kmapx_vec_for_each(section, &owner->sections) {
		put_owner(pen, owner);
		kmapx_pen_name(pen, kmapx_name(&owner->section_names, section->name));
		kmapx_pen_address(pen, section->start);
		kmapx_pen_size(pen, section->size);
		kmapx_pen_word(pen, bases[section->basis]);
		kmapx_pen_end_row(pen);
	}
}

static void render_symbols(struct kmapx_pen *pen, const void *subject)
{
	const struct kmapx_owner *owner = subject;
	const struct kmapx_symbol *symbol;

	kmapx_vec_for_each(symbol, &owner->symtab->symbols) {
		const char type[] = { symbol->type, '\0' };

		kmapx_pen_address(pen, symbol->address);
		kmapx_pen_size(pen, symbol->size);
		kmapx_pen_word(pen, type);
		kmapx_pen_name(pen, kmapx_symbol_name(owner->symtab, symbol));
		put_owner(pen, owner);
		kmapx_pen_word(pen, symbol_kinds[symbol->kind]);
		kmapx_pen_word(pen, bases[symbol->basis]);
		kmapx_pen_end_row(pen);
		if (pen->rows % 1024 == 0)
			cond_resched();
	}
}

static const struct {
	const char *name, *columns;
	kmapx_render_fn *render_owner;
} tables[] = {
	[KMAPX_MODULES] = { "modules",
			    "name base text_start text_size core_size state load_id build_id",
			    render_module },
	[KMAPX_REGIONS] = { "regions", "owner kind start size", NULL },
	[KMAPX_SECTIONS] = { "sections", "owner name start size basis", render_sections },
	[KMAPX_SYMBOLS] = { "symbols", "address size type name owner kind basis", render_symbols },
};

const char *kmapx_table_name(enum kmapx_table table)
{
	return tables[table].name;
}

/* Not for regions, which are sorted across owners. */
struct kmapx_text *kmapx_table_rows(enum kmapx_table table, const struct kmapx_owner *owner)
{
	return kmapx_text_render(tables[table].render_owner, owner);
}

struct region_row {
	const struct kmapx_owner *owner;
	const struct kmapx_region *region;
};

struct region_rows {
	KMAPX_VEC(struct region_row) list;
};

static int compare_regions(const void *left, const void *right)
{
	const struct region_row *a = left, *b = right;

	return (a->region->start > b->region->start) - (a->region->start < b->region->start);
}

static void put_region(struct kmapx_pen *pen, const struct kmapx_owner *owner,
		       const struct kmapx_region *region)
{
	put_owner(pen, owner);
	kmapx_pen_word(pen, region_kinds[region->kind]);
	kmapx_pen_address(pen, region->start);
	kmapx_pen_size(pen, region->size);
	kmapx_pen_end_row(pen);
}

static void render_regions(struct kmapx_pen *pen, const void *subject)
{
	const struct region_rows *rows = subject;
	const struct region_row *row;

	kmapx_vec_for_each(row, &rows->list)
		put_region(pen, row->owner, row->region);
}

struct kmapx_text *kmapx_table_all_regions(const struct kmapx_owners *owners)
{
	struct kmapx_owner *const *owner;
	struct kmapx_text *text = NULL;
	struct region_rows rows = {};
	struct region_row row;

	kmapx_vec_for_each(owner, &owners->list) {
		row.owner = *owner;
		kmapx_vec_for_each(row.region, &row.owner->regions)
			if (kmapx_vec_push(&rows.list, row))
				goto out;
	}
	sort(rows.list.at, rows.list.count, sizeof(row), compare_regions, NULL);
	text = kmapx_text_render(render_regions, &rows);
out:
	kmapx_vec_free(&rows.list);
	return text;
}

/* A module's row, the number of its regions, their rows, and its symbols' rows. */
static void render_event(struct kmapx_pen *pen, const void *subject)
{
	const struct kmapx_owner *owner = subject;
	const struct kmapx_region *region;

	render_module(pen, owner);
	kmapx_pen_decimal(pen, owner->regions.count);
	kmapx_pen_end_row(pen);
	kmapx_vec_for_each(region, &owner->regions)
		put_region(pen, owner, region);
	if (owner->symtab)
		render_symbols(pen, owner);
}

struct kmapx_text *kmapx_table_event(const struct kmapx_owner *owner)
{
	return kmapx_text_render(render_event, owner);
}

struct title {
	const char *name, *columns;
	unsigned int version;
	struct kmapx_instant instant;
	size_t rows;
	/* When the log was opened; zeros for a table. */
	struct kmapx_time until;
};

static void render_title(struct kmapx_pen *pen, const void *subject)
{
	const struct kmapx_identity *identity = kmapx_identity();
	const struct title *title = subject;

	kmapx_pen_word(pen, "# kmapx");
	kmapx_pen_word(pen, title->name);
	kmapx_pen_decimal(pen, title->version);
	kmapx_pen_key(pen, "generation=");
	kmapx_pen_decimal(pen, title->instant.generation);
	kmapx_pen_key(pen, "rows=");
	kmapx_pen_decimal(pen, title->rows);
	kmapx_pen_key(pen, "arch=");
	kmapx_pen_name(pen, init_utsname()->machine);
	kmapx_pen_key(pen, "release=");
	kmapx_pen_name(pen, init_utsname()->release);
	kmapx_pen_word(pen, IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? "endian=big" : "endian=little");
	kmapx_pen_key(pen, "bits=");
	kmapx_pen_decimal(pen, BITS_PER_LONG);
	kmapx_pen_key(pen, "page_size=");
	kmapx_pen_size(pen, PAGE_SIZE);
	kmapx_pen_key(pen, "boot_id=");
	kmapx_pen_name(pen, identity->boot_id);
	kmapx_pen_key(pen, "build_id=");
	kmapx_pen_bytes(pen, identity->build_id.bytes, identity->build_id.size);
	kmapx_pen_key(pen, "kallsyms_all=");
	kmapx_pen_decimal(pen, IS_ENABLED(CONFIG_KALLSYMS_ALL));
	kmapx_pen_key(pen, "instance=");
	kmapx_pen_decimal(pen, identity->instance);
	if (IS_ENABLED(CONFIG_ARM64)) {
		kmapx_pen_key(pen, "protected_kvm=");
		kmapx_pen_decimal(pen, kmapx_protected_kvm());
	}
	kmapx_pen_key(pen, "since_ns=");
	kmapx_pen_decimal(pen, title->instant.changed.local_ns);
	kmapx_pen_key(pen, "since_mono_ns=");
	kmapx_pen_decimal(pen, title->instant.changed.mono_ns);
	if (title->until.mono_ns) {
		kmapx_pen_key(pen, "until_ns=");
		kmapx_pen_decimal(pen, title->until.local_ns);
		kmapx_pen_key(pen, "until_mono_ns=");
		kmapx_pen_decimal(pen, title->until.mono_ns);
	}
	kmapx_pen_end_row(pen);

	kmapx_pen_word(pen, "#");
	kmapx_pen_word(pen, title->columns);
	kmapx_pen_end_row(pen);
}

struct kmapx_text *kmapx_table_title(enum kmapx_table table, const struct kmapx_instant *instant,
				     size_t rows)
{
	const struct title title = { tables[table].name, tables[table].columns, FORMAT_VERSION,
				     *instant, rows };

	return kmapx_text_render(render_title, &title);
}

/* The log has no end, and so no generation or row count. */
struct kmapx_text *kmapx_table_events_title(struct kmapx_time start, struct kmapx_time now)
{
	const struct title title = {
		"events", "type time_ns mono_ns count", EVENTS_VERSION, { 0, start }, 0, now
	};

	return kmapx_text_render(render_title, &title);
}
