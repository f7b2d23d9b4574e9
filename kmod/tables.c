// SPDX-License-Identifier: GPL-2.0-or-later
/* Renders titles, rows and events in the text format of kmapx(5). */
#include <linux/sort.h>
#include <linux/utsname.h>

#include "compat.h"
#include "internal.h"

/* A module's name with every byte escaped, a space and a NUL. */
#define OWNER_FIELD_SIZE (4 * MODULE_NAME_LEN + 2)

static const enum kmapx_state states[] = {
	[MODULE_STATE_LIVE] = KMAPX_LIVE,
	[MODULE_STATE_COMING] = KMAPX_LOADING,
	[MODULE_STATE_GOING] = KMAPX_UNLOADING,
};

static void add_owner(struct kmapx_textbuf *buf, const struct kmapx_owner *owner)
{
	if (owner->load_id)
		kmapx_textbuf_add_module_name(buf, owner->name);
	else
		kmapx_textbuf_add_word(buf, "vmlinux");
}

static void render_module(struct kmapx_textbuf *buf, const void *subject)
{
	const struct kmapx_owner *owner = subject;
	const struct kmapx_region *region = kmapx_owner_region(owner, KMAPX_TEXT);
	const struct kmapx_section *text = kmapx_owner_section(owner, ".text");

	add_owner(buf, owner);

	/* base */
	if (region)
		kmapx_textbuf_add_address(buf, region->start);
	else
		kmapx_textbuf_add_word(buf, "-");

	/* text_start and text_size */
	if (region && text && kmapx_region_holds(region, text->start)) {
		kmapx_textbuf_add_address(buf, text->start);
		kmapx_textbuf_add_size(buf, region->start + region->size - text->start);
	} else {
		kmapx_textbuf_add_word(buf, "- -");
	}

	kmapx_textbuf_add_size(buf, owner->core_size);
	kmapx_textbuf_add_word(buf, kmapx_states[states[owner->state]]);
	kmapx_textbuf_add_decimal(buf, owner->load_id);
	kmapx_textbuf_add_bytes(buf, owner->build_id.bytes, owner->build_id.size);
	kmapx_textbuf_end_row(buf);
}

static void render_sections(struct kmapx_textbuf *buf, const void *subject)
{
	const struct kmapx_owner *owner = subject;
	const struct kmapx_section *section;

	kmapx_vec_for_each(section, &owner->sections) {
		add_owner(buf, owner);
		kmapx_textbuf_add_name(buf, kmapx_strtab_get(&owner->section_names, section->name));
		kmapx_textbuf_add_address(buf, section->start);
		kmapx_textbuf_add_size(buf, section->size);
		kmapx_textbuf_add_word(buf, kmapx_bases[section->basis]);
		kmapx_textbuf_end_row(buf);
	}
}

/* The result points into @owner_field, which has OWNER_FIELD_SIZE bytes. */
static struct kmapx_symbol_rows symbol_rows_of(const struct kmapx_owner *owner, char *owner_field)
{
	struct kmapx_textbuf field = { .bytes = owner_field, .room = OWNER_FIELD_SIZE - 1 };
	const struct kmapx_symtab *symtab = owner->symtab;

	memset(owner_field, 0, OWNER_FIELD_SIZE);
	add_owner(&field, owner);
	return (struct kmapx_symbol_rows){
		.symbols = symtab->symbols.at,
		.nr_symbols = symtab->symbols.count,
		.names = symtab->names.bytes.at,
		.names_size = symtab->names.bytes.count,
		.owner_field = owner_field,
	};
}

static void render_symbols(struct kmapx_textbuf *buf, const void *subject)
{
	kmapx_textbuf_add_symbols(buf, subject);
}

/* The core's rows take 10 MB or more, so they are not rendered just to be measured. */
static struct kmapx_text *table_symbols(const struct kmapx_owner *owner)
{
	char owner_field[OWNER_FIELD_SIZE];
	const struct kmapx_symbol_rows rows = symbol_rows_of(owner, owner_field);

	return kmapx_text_render_sized(render_symbols, &rows, kmapx_symbol_rows_size(&rows));
}

struct kmapx_text *kmapx_table_rows(enum kmapx_table table, const struct kmapx_owner *owner)
{
	if (table == KMAPX_SYMBOLS)
		return table_symbols(owner);
	if (table == KMAPX_SECTIONS)
		return kmapx_text_render(render_sections, owner);
	return kmapx_text_render(render_module, owner);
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
	const struct region_row *a = left;
	const struct region_row *b = right;

	return KMAPX_COMPARE(a->region->start, b->region->start);
}

static void add_region_row(struct kmapx_textbuf *buf, const struct kmapx_owner *owner,
			   const struct kmapx_region *region)
{
	add_owner(buf, owner);
	kmapx_textbuf_add_word(buf, kmapx_region_kinds[region->kind]);
	kmapx_textbuf_add_address(buf, region->start);
	kmapx_textbuf_add_size(buf, region->size);
	kmapx_textbuf_end_row(buf);
}

static void render_regions(struct kmapx_textbuf *buf, const void *subject)
{
	const struct region_rows *rows = subject;
	const struct region_row *row;

	kmapx_vec_for_each(row, &rows->list)
		add_region_row(buf, row->owner, row->region);
}

struct kmapx_text *kmapx_table_regions(const struct kmapx_owners *owners)
{
	const struct kmapx_region *region;
	struct kmapx_owner *const *owner;
	struct kmapx_text *text = NULL;
	struct region_rows rows = {};

	kmapx_vec_for_each(owner, &owners->list) {
		kmapx_vec_for_each(region, &(*owner)->regions) {
			const struct region_row row = { .owner = *owner, .region = region };
			int err = kmapx_vec_push(&rows.list, row);

			if (err)
				goto out;
		}
	}

	sort(rows.list.at, rows.list.count, sizeof(*rows.list.at), compare_regions, NULL);
	text = kmapx_text_render(render_regions, &rows);
out:
	kmapx_vec_free(&rows.list);
	return text;
}

/* An event is a module's row, the number of its regions, their rows, and its symbols' rows. */
static void render_event(struct kmapx_textbuf *buf, const void *subject)
{
	const struct kmapx_owner *owner = subject;
	const struct kmapx_region *region;

	render_module(buf, owner);
	kmapx_textbuf_add_decimal(buf, owner->regions.count);
	kmapx_textbuf_end_row(buf);
	kmapx_vec_for_each(region, &owner->regions)
		add_region_row(buf, owner, region);
	if (owner->symtab) {
		char owner_field[OWNER_FIELD_SIZE];
		const struct kmapx_symbol_rows rows = symbol_rows_of(owner, owner_field);

		kmapx_textbuf_add_symbols(buf, &rows);
	}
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
	struct kmapx_sched_lead lead;
};

static void add_decimal_key(struct kmapx_textbuf *buf, const char *key, u64 value)
{
	kmapx_textbuf_add_key(buf, key);
	kmapx_textbuf_add_decimal(buf, value);
}

static void add_name_key(struct kmapx_textbuf *buf, const char *key, const char *value)
{
	kmapx_textbuf_add_key(buf, key);
	kmapx_textbuf_add_name(buf, value);
}

static void add_bytes_key(struct kmapx_textbuf *buf, const char *key, const void *bytes,
			  size_t count)
{
	kmapx_textbuf_add_key(buf, key);
	kmapx_textbuf_add_bytes(buf, bytes, count);
}

static void add_lead_key(struct kmapx_textbuf *buf, const struct kmapx_sched_lead *lead)
{
	char range[2 * sizeof("-9223372036854775808")];

	snprintf(range, sizeof(range), "%lld:%lld", lead->min_ns, lead->max_ns);
	add_name_key(buf, "sched_lead_ns=", range);
}

static void add_identity_keys(struct kmapx_textbuf *buf)
{
	const struct kmapx_build_id *build_id = &kmapx_identity.build_id;

	add_name_key(buf, "arch=", init_utsname()->machine);
	add_name_key(buf, "release=", init_utsname()->release);
	add_name_key(buf, "endian=", KMAPX_BIG_ENDIAN ? "big" : "little");
	add_decimal_key(buf, "bits=", BITS_PER_LONG);
	kmapx_textbuf_add_key(buf, "page_size=");
	kmapx_textbuf_add_size(buf, PAGE_SIZE);
	add_name_key(buf, "boot_id=", kmapx_identity.boot_id);
	add_bytes_key(buf, "build_id=", build_id->bytes, build_id->size);
	add_decimal_key(buf, "kallsyms_all=", IS_ENABLED(CONFIG_KALLSYMS_ALL));
	add_decimal_key(buf, "instance=", kmapx_identity.instance);
}

static void add_arch_keys(struct kmapx_textbuf *buf)
{
	const struct kmapx_orc_layout orc = kmapx_orc_layout();

	if (IS_ENABLED(CONFIG_ARM64))
		add_decimal_key(buf, "protected_kvm=", kmapx_protected_kvm());
	if (kmapx_orc_layout_is_known(&orc))
		add_bytes_key(buf, "orc=", &orc, sizeof(orc));
}

/* A title is two lines: the table's name and keys, and then its columns. */
static void render_title(struct kmapx_textbuf *buf, const void *subject)
{
	const struct title *title = subject;
	size_t i;

	kmapx_textbuf_add_word(buf, "# kmapx");
	kmapx_textbuf_add_word(buf, title->schema->name);
	kmapx_textbuf_add_decimal(buf, title->version);
	add_decimal_key(buf, "generation=", title->instant.generation);
	add_decimal_key(buf, "rows=", title->rows);
	add_identity_keys(buf);
	if (title->instant.revision)
		add_decimal_key(buf, "revision=", title->instant.revision);
	add_arch_keys(buf);
	add_decimal_key(buf, "since_ns=", title->instant.changed.local_ns);
	add_decimal_key(buf, "since_mono_ns=", title->instant.changed.mono_ns);
	if (title->until.mono_ns) {
		add_decimal_key(buf, "until_ns=", title->until.local_ns);
		add_decimal_key(buf, "until_mono_ns=", title->until.mono_ns);
		add_lead_key(buf, &title->lead);
	}
	kmapx_textbuf_end_row(buf);

	kmapx_textbuf_add_word(buf, "#");
	for (i = 0; i < title->schema->nr_columns; i++)
		kmapx_textbuf_add_word(buf, title->schema->columns[i].name);
	kmapx_textbuf_end_row(buf);
}

struct kmapx_text *kmapx_table_title(enum kmapx_table table, const struct kmapx_instant *instant,
				     size_t rows)
{
	const struct title title = {
		.schema = &kmapx_schemas[table],
		.version = KMAPX_FORMAT_VERSION,
		.instant = *instant,
		.rows = rows,
	};

	return kmapx_text_render(render_title, &title);
}

/* The log has no end, and so no generation or row count. */
struct kmapx_text *kmapx_table_events_title(struct kmapx_time start, struct kmapx_time now,
					    struct kmapx_sched_lead lead)
{
	const struct title title = {
		.schema = &kmapx_events_schema,
		.version = KMAPX_EVENTS_VERSION,
		.instant.changed = start,
		.until = now,
		.lead = lead,
	};

	return kmapx_text_render(render_title, &title);
}
