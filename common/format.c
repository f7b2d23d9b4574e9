// SPDX-License-Identifier: LGPL-2.1-or-later
/* How kmapx(5) spells its words, columns, numbers and escaped names. */
#include "core.h"
#include "words.h"

#define ROWS_PER_RESCHED 1024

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

/* Adds the eight bytes that @word has in memory. */
static void put_word(struct kmapx_textbuf *buf, u64 word)
{
	if (buf->size + sizeof(word) <= buf->room)
		__builtin_memcpy(buf->bytes + buf->size, &word, sizeof(word));
	buf->size += sizeof(word);
}

static void put_bytes(struct kmapx_textbuf *buf, const char *bytes, size_t count)
{
	for (; count >= sizeof(u64); bytes += sizeof(u64), count -= sizeof(u64))
		put_word(buf, kmapx_word_at(bytes));
	while (count--)
		put_char(buf, *bytes++);
}

static void put_hex(struct kmapx_textbuf *buf, unsigned long value, unsigned int nr_digits)
{
	while (nr_digits--)
		put_char(buf, hex_digits[(value >> (4 * nr_digits)) & 0xf]);
}

/* Gives the same as put_hex() with eight digits. */
static void put_hex32(struct kmapx_textbuf *buf, u32 value)
{
	u64 digits = value;
	u64 are_letters;

	/* Each of the eight digits moves into a byte of its own. */
	digits = (digits | digits << 16) & 0x0000ffff0000ffffULL;
	digits = (digits | digits << 8) & 0x00ff00ff00ff00ffULL;
	digits = (digits | digits << 4) & KMAPX_EACH_BYTE(0x0f);
	are_letters = ((digits + KMAPX_EACH_BYTE(0x10 - 10)) >> 4) & KMAPX_EACH_BYTE(1);
	digits += KMAPX_EACH_BYTE('0') + are_letters * ('a' - '0' - 10);
	put_word(buf, (__force u64)cpu_to_be64(digits));
}

static void put_octal_escape(struct kmapx_textbuf *buf, unsigned char c)
{
	put_char(buf, '\\');
	put_char(buf, hex_digits[c >> 6]);
	put_char(buf, hex_digits[(c >> 3) & 7]);
	put_char(buf, hex_digits[c & 7]);
}

/* Whether kmapx_byte_is_plain() holds for all eight bytes. */
static bool word_is_plain(u64 word)
{
	return !(kmapx_any_below(word, ' ' + 1) | kmapx_any_equal(word, '\\') |
		 kmapx_any_equal(word, 0x7f));
}

/* The @nr_readable bytes at @name may be read, even past its NUL. That is only for speed. */
static void put_name(struct kmapx_textbuf *buf, const char *name, size_t nr_readable,
		     bool escape_first)
{
	size_t i = 0;
	u64 word;

	if (!*name) {
		kmapx_textbuf_add_word(buf, "-");
		return;
	}
	if (escape_first || kmapx_name_misleads(name))
		put_octal_escape(buf, name[i++]);

	for (; i + sizeof(word) <= nr_readable; i += sizeof(word)) {
		word = kmapx_word_at(name + i);
		if (!word_is_plain(word))
			break;
		put_word(buf, word);
	}
	for (; name[i]; i++) {
		if (kmapx_byte_is_plain(name[i]))
			put_char(buf, name[i]);
		else
			put_octal_escape(buf, name[i]);
	}
	put_char(buf, ' ');
}

void kmapx_textbuf_add_key(struct kmapx_textbuf *buf, const char *key)
{
	while (*key)
		put_char(buf, *key++);
}

void kmapx_textbuf_add_word(struct kmapx_textbuf *buf, const char *word)
{
	kmapx_textbuf_add_key(buf, word);
	put_char(buf, ' ');
}

void kmapx_textbuf_add_name(struct kmapx_textbuf *buf, const char *name)
{
	put_name(buf, name, 0, false);
}

void kmapx_textbuf_add_module_name(struct kmapx_textbuf *buf, const char *name)
{
	put_name(buf, name, 0, kmapx_module_name_misleads(name));
}

void kmapx_textbuf_add_address(struct kmapx_textbuf *buf, unsigned long address)
{
	put_char(buf, '0');
	put_char(buf, 'x');
	if (sizeof(address) > sizeof(u32))
		put_hex32(buf, (u32)((u64)address >> 32));
	put_hex32(buf, (u32)address);
	put_char(buf, ' ');
}

static unsigned int count_hex_digits(unsigned long value)
{
	unsigned int count = 1;

	while (value >>= 4)
		count++;
	return count;
}

void kmapx_textbuf_add_size(struct kmapx_textbuf *buf, unsigned long size)
{
	put_char(buf, '0');
	put_char(buf, 'x');
	put_hex(buf, size, count_hex_digits(size));
	put_char(buf, ' ');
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

/* All that this calls is inlined, so that its copy of the buffer's state stays in registers. */
__attribute__((__flatten__)) void kmapx_textbuf_add_symbols(struct kmapx_textbuf *to,
							    const struct kmapx_symbol_rows *rows)
{
	size_t owner_size = strlen(rows->owner_field);
	struct kmapx_textbuf buf = *to;
	size_t i;

	for (i = 0; i < rows->nr_symbols; i++) {
		const struct kmapx_entry *symbol = &rows->symbols[i];

		kmapx_textbuf_add_address(&buf, symbol->address);
		kmapx_textbuf_add_size(&buf, symbol->size);
		put_char(&buf, symbol->type);
		put_char(&buf, ' ');
		put_name(&buf, rows->names + symbol->name, rows->names_size - symbol->name, false);
		put_bytes(&buf, rows->owner_field, owner_size);
		kmapx_textbuf_add_word(&buf, kmapx_symbol_kinds[symbol->kind]);
		kmapx_textbuf_add_word(&buf, kmapx_bases[symbol->basis]);
		kmapx_textbuf_end_row(&buf);
		if (buf.rows % ROWS_PER_RESCHED == 0)
			cond_resched();
	}
	*to = buf;
}

size_t kmapx_symbol_rows_size(const struct kmapx_symbol_rows *rows)
{
	/* All rows have the address, the size's "0x", the type, the owner and two separators. */
	size_t common_size = 2 * sizeof(long) + strlen("0x 0x T ") + strlen(rows->owner_field) + 2;
	/* Each name's NUL counts for the space after it. */
	size_t size = rows->nr_symbols * common_size + rows->names_size;
	u8 kind_lengths[ARRAY_SIZE(kmapx_symbol_kinds)];
	u8 basis_lengths[ARRAY_SIZE(kmapx_bases)];
	size_t i;

	for (i = 0; kmapx_symbol_kinds[i]; i++)
		kind_lengths[i] = (u8)strlen(kmapx_symbol_kinds[i]);
	for (i = 0; kmapx_bases[i]; i++)
		basis_lengths[i] = (u8)strlen(kmapx_bases[i]);

	for (i = 0; i < rows->nr_symbols; i++) {
		const struct kmapx_entry *symbol = &rows->symbols[i];

		size += count_hex_digits(symbol->size);
		size += kind_lengths[symbol->kind] + basis_lengths[symbol->basis];
	}
	return size;
}
