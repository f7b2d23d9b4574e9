// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The tables of the kernel's scripts/kallsyms.c, for up to 256 symbols. A token is one character.
 */
#include <inttypes.h>

#include "fake.h"

#define NR_TOKENS 256
#define OFFSET_SIZE 4

/* Ends the table before @address, and returns where the one called @name starts. */
static uint64_t begin_table(uint64_t address, const char *name, FILE *info)
{
	address = kmapx_align(address, WORD_SIZE);
	if (!has_option("old"))
		fprintf(info, "SYMBOL(kallsyms_%s)=%" PRIx64 "\n", name, address);
	return address;
}

static uint64_t put_offsets(uint64_t address, const struct symbol *symbols, size_t count,
			    FILE *info)
{
	address = begin_table(address, "offsets", info);
	for (size_t i = 0; i < count; i++, address += OFFSET_SIZE)
		put_number(address, symbols[i].address - machine->start, OFFSET_SIZE);
	address = begin_table(address, "relative_base", info);
	put_number(address, machine->start, WORD_SIZE);
	return address + WORD_SIZE;
}

static uint64_t put_names(uint64_t address, const struct symbol *symbols, size_t count, FILE *info)
{
	address = begin_table(address, "num_syms", info);
	put_number(address, count, 4);
	address = begin_table(address + 4, "names", info);
	for (size_t i = 0; i < count; i++) {
		size_t length = strlen(symbols[i].name);

		put_number(address, length, 1);
		address = put_bytes(address + 1, symbols[i].name, length);
	}
	/* The only marker is 0. */
	return kmapx_align(address, WORD_SIZE) + 4;
}

static uint64_t put_tokens(uint64_t address, FILE *info)
{
	uint64_t table = begin_table(address, "token_table", info);
	uint64_t index = begin_table(table + NR_TOKENS * sizeof("x"), "token_index", info);

	for (size_t i = 0; i < NR_TOKENS; i++) {
		put_number(table + i * sizeof("x"), i ? i : '_', 1);
		put_number(index + i * sizeof(uint16_t), i * sizeof("x"), sizeof(uint16_t));
	}
	return index + NR_TOKENS * sizeof(uint16_t);
}

void put_kallsyms(uint64_t address, const struct symbol *symbols, size_t count, FILE *info)
{
	if (has_option("old"))
		address = put_offsets(address, symbols, count, info);
	address = put_names(address, symbols, count, info);
	address = put_tokens(address, info);
	if (!has_option("old"))
		put_offsets(address, symbols, count, info);
}
