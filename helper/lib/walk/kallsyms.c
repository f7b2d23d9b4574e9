// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Decodes the tables that the kernel's scripts/kallsyms.c writes.
 *
 * Each symbol has a 32-bit offset, and a name. A name is a length and that many bytes, each of
 * which stands for a token. Put together, the tokens are the type letter and the name.
 */
#include <inttypes.h>

#include "format/table.h"
#include "walk/walk.h"

#define NR_TOKENS 256
#define OFFSET_SIZE 4
/* A length with this bit set has a second byte, which is worth this much each. */
#define LONG_LENGTH 0x80
/* Tokens are copied this many bytes at once, which is all of nearly every one. */
#define TOKEN_STEP 16
/* No kernel's image is larger. */
#define IMAGE_SIZE_MAX ((uint64_t)2 << 30)

uint64_t kmapx_kallsyms_from_vmcoreinfo(const struct kmapx_target *target,
					struct kmapx_kallsyms *tables)
{
	*tables = (struct kmapx_kallsyms){
		.names = kmapx_target_number(target, "SYMBOL(kallsyms_names)"),
		.token_table = kmapx_target_number(target, "SYMBOL(kallsyms_token_table)"),
		.token_index = kmapx_target_number(target, "SYMBOL(kallsyms_token_index)"),
		.offsets = kmapx_target_number(target, "SYMBOL(kallsyms_offsets)"),
		.relative_base = kmapx_target_number(target, "SYMBOL(kallsyms_relative_base)"),
	};
	if (!tables->names || !tables->token_table || !tables->token_index || !tables->offsets)
		return 0;
	return kmapx_target_number(target, "SYMBOL(kallsyms_num_syms)");
}

/* In every layout the names come before the tokens, and those before their index. */
struct kmapx_address_span kmapx_kallsyms_span(const struct kmapx_kallsyms *tables)
{
	uint64_t index_end = tables->token_index + NR_TOKENS * sizeof(uint16_t);
	uint64_t offsets_end = tables->offsets + (uint64_t)tables->count * OFFSET_SIZE;

	if (tables->relative_base)
		offsets_end = tables->relative_base + KMAPX_WORD_SIZE;
	return (struct kmapx_address_span){ .start = kmapx_min(tables->names, tables->offsets),
					    .end = kmapx_max(index_end, offsets_end) };
}

/* The offsets, and how they give addresses. */
struct offsets {
	const struct kmapx_kallsyms *tables;
	struct kmapx_bytes bytes;
	uint64_t base;
	/* On x86-64 until Linux 6.15, a per-CPU symbol has its value, and any other one below 0. */
	bool has_absolute_percpu;
};

static void offsets_deinit(struct offsets *offsets)
{
	kmapx_bytes_deinit(&offsets->bytes);
}

static int64_t offset_at(const struct offsets *offsets, size_t index)
{
	return (int32_t)kmapx_load(offsets->bytes.data.at + index * OFFSET_SIZE, OFFSET_SIZE,
				   offsets->bytes.big_endian);
}

static uint64_t address_at(const struct offsets *offsets, size_t index)
{
	int64_t offset = offset_at(offsets, index);

	if (!offsets->tables->relative_base)
		return offsets->tables->offsets + index * OFFSET_SIZE + (uint64_t)offset;
	if (!offsets->has_absolute_percpu)
		return offsets->base + (uint32_t)offset;
	return offset >= 0 ? (uint64_t)offset : offsets->base - 1 - (uint64_t)offset;
}

static bool addresses_rise(const struct offsets *offsets)
{
	uint32_t count = offsets->tables->count;
	uint64_t last = address_at(offsets, 0);

	for (size_t i = 1; i < count; i++) {
		uint64_t address = address_at(offsets, i);

		if (address < last)
			return false;
		last = address;
	}
	/* The tables lie in the kernel's image, and not far from its last symbol. */
	return offset_at(offsets, 0) != offset_at(offsets, count - 1) &&
	       last - offsets->tables->offsets + IMAGE_SIZE_MAX < 2 * IMAGE_SIZE_MAX;
}

/* Returns false, with ->err set, if they can't be read. */
static bool read_offsets(struct kmapx_walk *walk, const struct kmapx_kallsyms *tables,
			 struct offsets *offsets)
{
	size_t size = (size_t)tables->count * OFFSET_SIZE;

	offsets->tables = tables;
	offsets->bytes.big_endian = kmapx_walk_draft(walk)->kernel.big_endian;
	if (!tables->count || tables->count > KMAPX_ROWS_MAX) {
		kmapx_walk_fail_corrupt(walk, "kallsyms claims to have %" PRIu32 " symbols",
					tables->count);
		return false;
	}
	if (!kmapx_bytes_extend(&offsets->bytes, size)) {
		kmapx_walk_fail_memory(walk);
		return false;
	}
	if (tables->relative_base)
		offsets->base = kmapx_walk_number(walk, tables->relative_base, KMAPX_WORD_SIZE);
	if (!offsets->base)
		offsets->base = tables->unrelocated_base;
	if (!kmapx_walk_read(walk, tables->offsets, offsets->bytes.data.at, size))
		return false;
	offsets->has_absolute_percpu = offset_at(offsets, tables->count - 1) < 0;
	return true;
}

bool kmapx_kallsyms_has_offsets(struct kmapx_walk *walk, const struct kmapx_kallsyms *tables)
{
	struct offsets offsets KMAPX_CLEANUP(offsets_deinit) = { 0 };

	if (read_offsets(walk, tables, &offsets))
		return addresses_rise(&offsets);
	if (walk->err == -ENODATA)
		walk->err = 0;
	return false;
}

struct token {
	char text[KMAPX_NAME_SIZE + TOKEN_STEP];
	size_t length;
};

static void read_tokens(struct kmapx_walk *walk, const struct kmapx_kallsyms *tables,
			struct token *tokens)
{
	for (size_t i = 0; i < NR_TOKENS; i++) {
		uint64_t start = tables->token_table +
				 kmapx_walk_number(walk, tables->token_index + i * sizeof(uint16_t),
						   sizeof(uint16_t));
		uint64_t room = kmapx_min(tables->token_index - start, (uint64_t)KMAPX_NAME_SIZE);

		tokens[i].length = kmapx_walk_string(walk, start, tokens[i].text, (size_t)room + 1);
	}
}

/* Reads the names, which follow each other, a block at a time. */
struct names {
	uint64_t next, end;
	/* The bytes from @at up to @size have been read, and not yet decoded. */
	size_t at, size;
	uint8_t block[8 * KMAPX_NAME_SIZE];
};

/* Has @size bytes ready at ->at, or fails. */
static bool fill(struct kmapx_walk *walk, struct names *names, size_t size)
{
	size_t nr_left = names->size - names->at;
	size_t count;

	if (nr_left >= size)
		return true;
	memmove(names->block, names->block + names->at, nr_left);
	count = (size_t)kmapx_min(names->end - names->next,
				  (uint64_t)(sizeof(names->block) - nr_left));
	if (nr_left + count < size)
		kmapx_walk_fail_corrupt(walk, "a name runs past the end of kallsyms's names");
	kmapx_walk_read(walk, names->next, names->block + nr_left, count);
	names->next += count;
	names->at = 0;
	names->size = nr_left + count;
	return !walk->err;
}

/* Puts the next symbol's type letter and name in @to, with no NUL. Returns their length. */
static size_t decode_name(struct kmapx_walk *walk, struct names *names, const struct token *tokens,
			  char *to)
{
	size_t count, length = 0;

	if (!fill(walk, names, 2))
		return 0;
	count = names->block[names->at++];
	if (count & LONG_LENGTH)
		count += ((size_t)names->block[names->at++] - 1) * LONG_LENGTH;
	if (!fill(walk, names, count))
		return 0;

	while (count--) {
		const struct token *token = &tokens[names->block[names->at++]];

		if (length + token->length > KMAPX_NAME_SIZE) {
			kmapx_walk_fail_corrupt(walk, "a name in kallsyms is too long");
			return 0;
		}
		memcpy(to + length, token->text, TOKEN_STEP);
		if (token->length > TOKEN_STEP)
			memcpy(to + length, token->text, token->length);
		length += token->length;
	}
	return length;
}

static void add_symbols(struct kmapx_walk *walk, const struct offsets *offsets,
			const struct token *tokens)
{
	struct kmapx_symtab *symtab = kmapx_core(kmapx_walk_draft(walk))->symtab;
	const struct kmapx_kallsyms *tables = offsets->tables;
	struct names names = { .next = tables->names, .end = tables->token_table };
	char text[KMAPX_NAME_SIZE + TOKEN_STEP];

	if (kmapx_array_reserve(&symtab->entries, tables->count))
		kmapx_walk_fail_memory(walk);
	for (size_t i = 0; i < tables->count && !walk->err; i++) {
		size_t length = decode_name(walk, &names, tokens, text);
		struct kmapx_entry entry = { .address = address_at(offsets, i) };

		/* /proc/kallsyms leaves out a symbol that has no name too. */
		if (length < 2)
			continue;
		text[length] = '\0';
		entry.type = text[0];
		if (entry.type <= ' ' || entry.type > '~')
			kmapx_walk_fail_corrupt(walk, "a symbol in kallsyms has no type letter");
		else if (kmapx_symtab_add(symtab, entry, text + 1, length))
			kmapx_walk_fail_memory(walk);
	}
}

int kmapx_walk_kallsyms(struct kmapx_walk *walk, const struct kmapx_kallsyms *tables)
{
	struct offsets offsets KMAPX_CLEANUP(offsets_deinit) = { 0 };
	struct token *tokens = calloc(NR_TOKENS, sizeof(*tokens));

	if (!tokens)
		return kmapx_fail_memory(walk->error);
	walk->tables = kmapx_kallsyms_span(tables);
	if (read_offsets(walk, tables, &offsets)) {
		if (!addresses_rise(&offsets))
			kmapx_walk_fail_corrupt(walk, "the addresses in kallsyms are out of order");
		read_tokens(walk, tables, tokens);
		if (!walk->err)
			add_symbols(walk, &offsets, tokens);
	}
	free(tokens);
	if (walk->err == -ENODATA)
		kmapx_error_prefix(walk->error, "no symbols");
	return walk->err;
}
