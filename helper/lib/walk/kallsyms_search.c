// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds kallsyms's tables where nothing points at them: in an image, and in a dump from before
 * Linux 6.0. They lie in one of these orders, each aligned to 4 or to 8 bytes:
 *
 *	offsets, relative_base, num_syms, names, markers, [seqs_of_names,] token_table, token_index
 *	num_syms, names, markers, token_table, token_index, offsets, [relative_base]
 *
 * A digit stands for itself, which shows the token table. The others are found from there, and each
 * must describe the one before it. A marker is the offset of every 256th name.
 */
#include "format/table.h"
#include "walk/walk.h"

#define NR_TOKENS 256
#define NAMES_PER_MARKER 256
#define MARKER_SIZE 4
#define OFFSET_SIZE 4
/* What seqs_of_names has for each symbol. */
#define SEQ_SIZE 3
#define LONG_LENGTH 0x80
/* The names and what follows them take less than this in any kernel. */
#define NAMES_SIZE_MAX ((uint64_t)32 << 20)

static const char digit_tokens[] = "0\0"
				   "1\0"
				   "2\0"
				   "3\0"
				   "4\0"
				   "5\0"
				   "6\0"
				   "7\0"
				   "8\0"
				   "9";
static const uint64_t alignments[] = { 8, 4 };

/* Returns the end of the string at @address, after its NUL; or 0. */
static uint64_t skip_token(struct kmapx_walk *walk, uint64_t address)
{
	for (size_t length = 0; length < KMAPX_NAME_SIZE; length++) {
		char c;

		if (!kmapx_walk_try(walk, address + length, &c, 1))
			return 0;
		if (!c)
			return address + length + 1;
	}
	return 0;
}

static uint64_t token_offset(struct kmapx_walk *walk, uint64_t index, size_t token)
{
	return kmapx_walk_try_number(walk, index + token * sizeof(uint16_t), sizeof(uint16_t));
}

static bool index_fits(struct kmapx_walk *walk, const struct kmapx_kallsyms *tables)
{
	uint64_t next = tables->token_table;

	for (size_t token = 0; token < NR_TOKENS; token++) {
		if (next != tables->token_table + token_offset(walk, tables->token_index, token))
			return false;
		next = skip_token(walk, next);
	}
	return true;
}

/* Finds the token table and its index, if the digits' tokens are at @digits. */
static bool find_tokens(struct kmapx_walk *walk, uint64_t digits, struct kmapx_kallsyms *tables)
{
	uint64_t end = digits;

	for (size_t token = '0'; token < NR_TOKENS && end; token++)
		end = skip_token(walk, end);
	for (size_t i = 0; end && i < ARRAY_SIZE(alignments); i++) {
		tables->token_index = kmapx_align(end, alignments[i]);
		tables->token_table = digits - token_offset(walk, tables->token_index, '0');
		if (index_fits(walk, tables))
			return true;
	}
	return false;
}

/* Whether a walk through the names comes by each of the @markers, and ends just before them. */
static bool markers_fit(struct kmapx_walk *walk, const struct kmapx_kallsyms *tables,
			uint64_t markers)
{
	uint64_t next = tables->names;

	for (uint64_t i = 0; i < tables->count; i++) {
		uint64_t marker = markers + i / NAMES_PER_MARKER * MARKER_SIZE;
		uint8_t length[2];

		if (i % NAMES_PER_MARKER == 0 &&
		    tables->names + kmapx_walk_try_number(walk, marker, MARKER_SIZE) != next)
			return false;
		if (next >= markers || !kmapx_walk_try(walk, next, length, sizeof(length)) ||
		    !length[0])
			return false;
		if (length[0] & LONG_LENGTH)
			next += 2 + (length[0] - LONG_LENGTH) + (uint64_t)length[1] * LONG_LENGTH;
		else
			next += 1 + length[0];
	}
	return markers - next < KMAPX_WORD_SIZE;
}

/* Finds the names, if their count is at @address. */
static bool find_names_after(struct kmapx_walk *walk, uint64_t address,
			     struct kmapx_kallsyms *tables)
{
	uint64_t markers_size = kmapx_align(tables->count, NAMES_PER_MARKER) / NAMES_PER_MARKER *
				MARKER_SIZE;

	for (size_t i = 0; i < ARRAY_SIZE(alignments); i++) {
		uint64_t markers = tables->token_table - kmapx_align(markers_size, alignments[i]);
		uint64_t seqs_size = kmapx_align((uint64_t)tables->count * SEQ_SIZE, alignments[i]);

		tables->names = address + alignments[i];
		if (markers_fit(walk, tables, markers) ||
		    markers_fit(walk, tables, markers - seqs_size))
			return true;
	}
	return false;
}

/* Goes back from the tokens. Returns the address of the count, or 0. */
static uint64_t find_names(struct kmapx_walk *walk, uint64_t lowest, struct kmapx_kallsyms *tables)
{
	uint64_t room = kmapx_min(tables->token_table - lowest, NAMES_SIZE_MAX);

	for (uint64_t back = sizeof(uint32_t); back <= room && !walk->err;
	     back += sizeof(uint32_t)) {
		uint64_t address = tables->token_table - back;

		/* A name takes at least two bytes. */
		tables->count = (uint32_t)kmapx_walk_try_number(walk, address, sizeof(uint32_t));
		if (!tables->count || tables->count > back / 2 || tables->count > KMAPX_ROWS_MAX)
			continue;
		if (find_names_after(walk, address, tables))
			return address;
	}
	return 0;
}

/* Offsets that count from a base rise by the other rule too, so that is tried last. */
static bool find_offsets(struct kmapx_walk *walk, uint64_t count_address,
			 struct kmapx_kallsyms *tables)
{
	uint64_t size = kmapx_align((uint64_t)tables->count * OFFSET_SIZE, KMAPX_WORD_SIZE);
	uint64_t after_index = tables->token_index + NR_TOKENS * sizeof(uint16_t);
	uint64_t before_count = count_address - KMAPX_WORD_SIZE;
	const struct {
		uint64_t offsets, relative_base;
	} places[] = {
		{ .offsets = after_index, .relative_base = after_index + size },
		{ .offsets = before_count - size, .relative_base = before_count },
		{ .offsets = after_index },
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		tables->offsets = places[i].offsets;
		tables->relative_base = places[i].relative_base;
		if (kmapx_kallsyms_has_offsets(walk, tables))
			return true;
	}
	return false;
}

bool kmapx_kallsyms_search(struct kmapx_walk *walk, struct kmapx_address_span span,
			   struct kmapx_kallsyms *tables)
{
	for (uint64_t from = span.start;; from++) {
		uint64_t count_address;

		from = kmapx_walk_search(walk, from, span.end, digit_tokens, sizeof(digit_tokens));
		if (!from)
			return false;
		if (!find_tokens(walk, from, tables) || tables->token_table < span.start)
			continue;
		/* A kernel has one token table, so the search ends here either way. */
		count_address = find_names(walk, span.start, tables);
		return count_address && find_offsets(walk, count_address, tables);
	}
}
