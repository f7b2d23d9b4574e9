// SPDX-License-Identifier: GPL-2.0-or-later
/* Renders titles, rows and events as text. */
#include <linux/sched.h>
#include <linux/sort.h>
#include <linux/utsname.h>

#include "compat.h"
#include "identity.h"
#include "tables.h"

static const enum kmapx_state states[] = {
	[MODULE_STATE_LIVE] = KMAPX_LIVE,
	[MODULE_STATE_COMING] = KMAPX_LOADING,
	[MODULE_STATE_GOING] = KMAPX_UNLOADING,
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
	kmapx_pen_word(pen, kmapx_states[states[owner->state]]);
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
		kmapx_pen_word(pen, kmapx_bases[section->basis]);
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
		kmapx_pen_word(pen, kmapx_symbol_kinds[symbol->kind]);
		kmapx_pen_word(pen, kmapx_bases[symbol->basis]);
		kmapx_pen_end_row(pen);
		if (pen->rows % 1024 == 0)
			cond_resched();
	}
}

/* Not for regions, which are sorted across owners. */
struct kmapx_text *kmapx_table_rows(enum kmapx_table table, const struct kmapx_owner *owner)
{
	static const kmapx_render_fn render[] = {
		[KMAPX_MODULES] = render_module,
		[KMAPX_SECTIONS] = render_sections,
		[KMAPX_SYMBOLS] = render_symbols,
	};

	return kmapx_text_render(render[table], owner);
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
	kmapx_pen_word(pen, kmapx_region_kinds[region->kind]);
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
	const struct kmapx_schema *schema;
	unsigned int version;
	struct kmapx_instant instant;
	size_t rows;
	/* When the log was opened; zeros for a table. */
	struct kmapx_time until;
};

static void render_title(struct kmapx_pen *pen, const void *subject)
{
	const struct kmapx_identity *identity = kmapx_identity();
	const struct kmapx_orc_layout orc = kmapx_orc_layout();
	const struct title *title = subject;
	size_t i;

	kmapx_pen_word(pen, "# kmapx");
	kmapx_pen_word(pen, title->schema->name);
	kmapx_pen_decimal(pen, title->version);
	kmapx_pen_key(pen, "generation=");
	kmapx_pen_decimal(pen, title->instant.generation);
	kmapx_pen_key(pen, "rows=");
	kmapx_pen_decimal(pen, title->rows);
	kmapx_pen_key(pen, "arch=");
	kmapx_pen_name(pen, init_utsname()->machine);
	kmapx_pen_key(pen, "release=");
	kmapx_pen_name(pen, init_utsname()->release);
	kmapx_pen_word(pen, KMAPX_BIG_ENDIAN ? "endian=big" : "endian=little");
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
	if (title->instant.revision) {
		kmapx_pen_key(pen, "revision=");
		kmapx_pen_decimal(pen, title->instant.revision);
	}
	if (IS_ENABLED(CONFIG_ARM64)) {
		kmapx_pen_key(pen, "protected_kvm=");
		kmapx_pen_decimal(pen, kmapx_protected_kvm());
	}
	if (kmapx_orc_layout_is_known(&orc)) {
		kmapx_pen_key(pen, "orc=");
		kmapx_pen_bytes(pen, (const u8 *)&orc, sizeof(orc));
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
	for (i = 0; i < title->schema->nr_columns; i++)
		kmapx_pen_word(pen, title->schema->columns[i].name);
	kmapx_pen_end_row(pen);
}

struct kmapx_text *kmapx_table_title(enum kmapx_table table, const struct kmapx_instant *instant,
				     size_t rows)
{
	const struct title title = { &kmapx_schemas[table], KMAPX_FORMAT_VERSION, *instant, rows };

	return kmapx_text_render(render_title, &title);
}

/* The log has no end, and so no generation or row count. */
struct kmapx_text *kmapx_table_events_title(struct kmapx_time start, struct kmapx_time now)
{
	const struct title title = {
		&kmapx_events_schema, KMAPX_EVENTS_VERSION, { 0, start }, 0, now
	};

	return kmapx_text_render(render_title, &title);
}
