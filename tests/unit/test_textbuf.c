// SPDX-License-Identifier: GPL-2.0-or-later
/* The module's row renderer, beside printf(), and given less room than it needs. */
#include <ctype.h>
#include <stdlib.h>

#include "common/core.h"
#include "support.h"

#define UNTOUCHED '~'

static void write_row(struct kmapx_textbuf *buf)
{
	kmapx_textbuf_add_address(buf, 0xc0de);
	kmapx_textbuf_add_size(buf, 0);
	kmapx_textbuf_add_size(buf, 0x10f);
	kmapx_textbuf_add_name(buf, "two words");
	kmapx_textbuf_add_module_name(buf, "vmlinux");
	kmapx_textbuf_add_key(buf, "id=");
	kmapx_textbuf_add_decimal(buf, UINT64_MAX);
	kmapx_textbuf_add_bytes(buf, (const u8 *)"\x01\xfe", 2);
	kmapx_textbuf_end_row(buf);
}

static void a_buffer_counts_the_whole_row_and_writes_only_within_its_room(void **state)
{
	char row[128], buffer[sizeof(row)];
	size_t size = (size_t)snprintf(
		row, sizeof(row),
		"0x%0*x 0x0 0x10f two\\040words \\166mlinux id=18446744073709551615 01fe\n",
		(int)(2 * sizeof(long)), 0xc0de);

	for (size_t room = 0; room <= size; room++) {
		struct kmapx_textbuf buf = { .bytes = buffer, .room = room };

		memset(buffer, UNTOUCHED, sizeof(buffer));
		write_row(&buf);
		assert_int_equal(buf.size, size);
		assert_int_equal(buf.rows, 1);
		for (size_t i = room; i < sizeof(buffer); i++)
			assert_int_equal(buffer[i], UNTOUCHED);
	}
	assert_memory_equal(buffer, row, size);
}

#define NR_SYMBOLS 3
#define NAME_LENGTH_MAX 40
#define ROWS_SIZE_MAX 1024

static unsigned long random_number(void)
{
	return ((unsigned long)mrand48() << 16 << 16 ^ (unsigned long)mrand48()) >>
	       (lrand48() % (8 * sizeof(long)));
}

/* Appends a random name to @names, and prints it as kmapx(5) says. Most need no escape. */
static size_t add_random_name(char *names, FILE *expected)
{
	size_t length = 1 + (size_t)lrand48() % NAME_LENGTH_MAX;

	for (size_t i = 0; i < length; i++) {
		long byte = i && lrand48() % 64 == 0 ? 1 + lrand48() % 255 : 'a' + lrand48() % 26;
		bool is_plain = byte >= 0x80 || (isgraph((int)byte) && byte != '\\');

		names[i] = (char)byte;
		fprintf(expected, is_plain ? "%c" : "\\%03o", (int)byte);
	}
	names[length] = '\0';
	return length + 1;
}

static void check_random_rows(void)
{
	char names[NR_SYMBOLS * (NAME_LENGTH_MAX + 1)], text[ROWS_SIZE_MAX], buffer[ROWS_SIZE_MAX];
	const char *owner = &"a_module_with_a_long_name "[lrand48() % 24];
	struct kmapx_entry symbols[NR_SYMBOLS];
	struct kmapx_symbol_rows rows = {
		.symbols = symbols, .nr_symbols = NR_SYMBOLS, .names = names, .owner_field = owner
	};
	struct kmapx_textbuf buf = { .bytes = buffer };
	FILE *expected = fmemopen(text, sizeof(text), "w");
	size_t size;

	for (struct kmapx_entry *symbol = symbols; symbol < symbols + NR_SYMBOLS; symbol++) {
		*symbol = (struct kmapx_entry){
			.address = random_number(),
			.size = random_number(),
			.name = (u32)rows.names_size,
			.type = 't',
			.kind = (u8)(lrand48() % (KMAPX_FREED + 1)),
			.basis = (u8)(lrand48() % (KMAPX_BASIS_ELF + 1)),
		};
		fprintf(expected, "0x%0*lx 0x%lx t ", (int)(2 * sizeof(long)),
			(unsigned long)symbol->address, (unsigned long)symbol->size);
		rows.names_size += add_random_name(names + rows.names_size, expected);
		fprintf(expected, " %s%s %s\n", owner, kmapx_symbol_kinds[symbol->kind],
			kmapx_bases[symbol->basis]);
	}
	fclose(expected);
	size = strlen(text);
	if (!strchr(text, '\\'))
		assert_int_equal(kmapx_symbol_rows_size(&rows), size);

	memset(buffer, UNTOUCHED, sizeof(buffer));
	buf.room = lrand48() % 2 ? size : (size_t)lrand48() % size;
	kmapx_textbuf_add_symbols(&buf, &rows);
	assert_int_equal(buf.size, size);
	assert_int_equal(buf.rows, NR_SYMBOLS);
	for (size_t i = buf.room; i < sizeof(buffer); i++)
		assert_int_equal(buffer[i], UNTOUCHED);
	if (buf.room == size)
		assert_memory_equal(buffer, text, size);
}

static void symbols_rows_are_those_of_printf(void **state)
{
	srand48(1);
	for (int i = 0; i < 20000; i++)
		check_random_rows();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_buffer_counts_the_whole_row_and_writes_only_within_its_room),
		cmocka_unit_test(symbols_rows_are_those_of_printf),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
