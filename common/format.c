// SPDX-License-Identifier: LGPL-2.1-or-later
/* How kmapx(5) spells its words, columns, numbers and escaped names. */
#include "format.h"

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
		.name = "modules",
		.nr_columns = 8,
		.columns = {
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
		.name = "regions",
		.nr_columns = 4,
		.columns = {
			{ "owner", KMAPX_CELL_TEXT },
			{ "kind", KMAPX_CELL_TEXT },
			{ "start", KMAPX_CELL_ADDRESS },
			{ "size", KMAPX_CELL_SIZE },
		},
	},
	[KMAPX_SECTIONS] = {
		.name = "sections",
		.nr_columns = 5,
		.columns = {
			{ "owner", KMAPX_CELL_TEXT },
			{ "name", KMAPX_CELL_TEXT },
			{ "start", KMAPX_CELL_ADDRESS },
			{ "size", KMAPX_CELL_SIZE },
			{ "basis", KMAPX_CELL_TEXT },
		},
	},
	[KMAPX_SYMBOLS] = {
		.name = "symbols",
		.nr_columns = 7,
		.columns = {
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
	.name = "events",
	.nr_columns = 4,
	.columns = {
		{ "type", KMAPX_CELL_TEXT },
		{ "time_ns", KMAPX_CELL_DECIMAL },
		{ "mono_ns", KMAPX_CELL_DECIMAL },
		{ "count", KMAPX_CELL_DECIMAL },
	},
};

const struct kmapx_schema kmapx_made_regions_schema = {
	.name = "regions",
	.nr_columns = 5,
	.columns = {
		{ "owner", KMAPX_CELL_TEXT },
		{ "kind", KMAPX_CELL_TEXT },
		{ "start", KMAPX_CELL_ADDRESS },
		{ "size", KMAPX_CELL_SIZE },
		{ "made_mono_ns", KMAPX_CELL_DECIMAL },
	},
};

static const char hex_digits[] = "0123456789abcdef";

static void put_char(struct kmapx_textbuf *buf, char c)
{
	if (buf->size < buf->room)
		buf->bytes[buf->size] = c;
	buf->size++;
}

static void put_hex(struct kmapx_textbuf *buf, unsigned long value, unsigned int nr_digits)
{
	char *digits;

	buf->size += nr_digits;
	if (buf->size > buf->room)
		return;

	digits = buf->bytes + buf->size - nr_digits;
	while (nr_digits--) {
		digits[nr_digits] = hex_digits[value & 0xf];
		value >>= 4;
	}
}

static void put_hex_field(struct kmapx_textbuf *buf, unsigned long value, unsigned int nr_digits)
{
	put_char(buf, '0');
	put_char(buf, 'x');
	put_hex(buf, value, nr_digits);
	put_char(buf, ' ');
}

static void put_octal_escape(struct kmapx_textbuf *buf, unsigned char c)
{
	put_char(buf, '\\');
	put_char(buf, hex_digits[c >> 6]);
	put_char(buf, hex_digits[(c >> 3) & 7]);
	put_char(buf, hex_digits[c & 7]);
}

/*
 * Writes @text up to the first byte that would need an escape, and returns that byte's address.
 * Most of a table passes through here, so it does not call put_char() for each byte.
 */
static const char *put_plain(struct kmapx_textbuf *buf, const char *text)
{
	const char *from = text;

	if (buf->size < buf->room) {
		char *to = buf->bytes + buf->size;
		char *end = buf->bytes + buf->room;

		while (to < end && kmapx_byte_is_plain(*from))
			*to++ = *from++;
	}
	/* What did not fit is only counted. */
	while (kmapx_byte_is_plain(*from))
		from++;
	buf->size += from - text;
	return from;
}

static void put_name(struct kmapx_textbuf *buf, const char *name, bool escape_first)
{
	if (!*name) {
		kmapx_textbuf_add_word(buf, "-");
		return;
	}

	if (escape_first || kmapx_name_misleads(name))
		put_octal_escape(buf, *name++);
	name = put_plain(buf, name);
	while (*name) {
		put_octal_escape(buf, *name);
		name = put_plain(buf, name + 1);
	}
	put_char(buf, ' ');
}

void kmapx_textbuf_add_key(struct kmapx_textbuf *buf, const char *key)
{
	key = put_plain(buf, key);
	while (*key) {
		put_char(buf, *key);
		key = put_plain(buf, key + 1);
	}
}

void kmapx_textbuf_add_word(struct kmapx_textbuf *buf, const char *word)
{
	kmapx_textbuf_add_key(buf, word);
	put_char(buf, ' ');
}

void kmapx_textbuf_add_name(struct kmapx_textbuf *buf, const char *name)
{
	put_name(buf, name, false);
}

void kmapx_textbuf_add_module_name(struct kmapx_textbuf *buf, const char *name)
{
	put_name(buf, name, kmapx_module_name_misleads(name));
}

void kmapx_textbuf_add_address(struct kmapx_textbuf *buf, unsigned long address)
{
	put_hex_field(buf, address, 2 * sizeof(address));
}

void kmapx_textbuf_add_size(struct kmapx_textbuf *buf, unsigned long size)
{
	unsigned int nr_digits = 1;
	unsigned long rest;

	for (rest = size >> 4; rest; rest >>= 4)
		nr_digits++;
	put_hex_field(buf, size, nr_digits);
}

void kmapx_textbuf_add_decimal(struct kmapx_textbuf *buf, u64 number)
{
	char digits[sizeof("18446744073709551615")];

	snprintf(digits, sizeof(digits), "%llu", (unsigned long long)number);
	kmapx_textbuf_add_word(buf, digits);
}

void kmapx_textbuf_add_bytes(struct kmapx_textbuf *buf, const u8 *bytes, size_t count)
{
	size_t i;

	if (!count)
		put_char(buf, '-');
	for (i = 0; i < count; i++)
		put_hex(buf, bytes[i], 2);
	put_char(buf, ' ');
}

void kmapx_textbuf_end_row(struct kmapx_textbuf *buf)
{
	buf->size--;
	put_char(buf, '\n');
	buf->rows++;
}
