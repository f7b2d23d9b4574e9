// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells which labels a line may have, by reading it three bytes at a time.
 *
 * Each label has a key: five of its bytes. Wherever the key lies in a line, one of the line's
 * triples is the key's first, middle or last three bytes. Each of those has a bit, which is set in
 * the tables for the triple's first, second and third byte.
 */
#include <assert.h>
#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "log/labels.h"

#define TRIPLE 3

static_assert(KMAPX_NR_LABELS * KMAPX_LABEL_BITS <= 64, "the labels' bits must fit in a word");

static const struct label {
	const char *text;
	/* Where the key starts. Any five bytes will do, but rare ones spare more searches. */
	size_t key;
	bool ignores_case;
} labels[KMAPX_NR_LABELS] = {
	[KMAPX_LABEL_BANNER] = { .text = "Linux version " },
	[KMAPX_LABEL_PERF_RELEASE] = { .text = "# os release :" },
	/* "Not tainted" and "Tainted:" */
	[KMAPX_LABEL_TAINT] = { .text = "ainted" },
	[KMAPX_LABEL_KASLR] = { .text = "Kernel Offset:", .key = 5 },
	[KMAPX_LABEL_TEXT_ADDRESS] = { .text = " .text @ 0x", .key = 5 },
	[KMAPX_LABEL_TASK] = { .text = " Comm: " },
	[KMAPX_LABEL_EARLY_EXCEPTION] = { .text = "PANIC: early exception" },
	[KMAPX_LABEL_INIT_FREED] = { .text = "Freeing unused kernel", .key = 6 },
	[KMAPX_LABEL_BOOT] = { .text = "-- Boot " },
	[KMAPX_LABEL_REBOOT] = { .text = "-- Reboot --" },
	[KMAPX_LABEL_BOOT_ID] = { .text = "_BOOT_ID" },
	[KMAPX_LABEL_CURSOR] = { .text = "__CURSOR" },
	[KMAPX_LABEL_PSTORE_PART] = { .text = " Part" },
	[KMAPX_LABEL_CODE] = { .text = "Code:" },
	[KMAPX_LABEL_INSTRUCTION_DUMP] = { .text = "instruction dump:",
					   .key = 9,
					   .ignores_case = true },
	[KMAPX_LABEL_USER] = { .text = "User " },
	[KMAPX_LABEL_BACKTRACE] = { .text = "backtrace", .key = 2 },
	[KMAPX_LABEL_WARNING] = { .text = "WARNING: " },
	[KMAPX_LABEL_GUEST] = { .text = "([guest." },
	[KMAPX_LABEL_XEN] = { .text = "(XEN) " },
};

static uint64_t bits_by_byte[TRIPLE][256];

static void add_triple(const char *triple, bool ignores_case, uint64_t bit)
{
	for (size_t i = 0; i < TRIPLE; i++) {
		uint8_t byte = (uint8_t)triple[i];

		bits_by_byte[i][byte] |= bit;
		if (ignores_case)
			bits_by_byte[i][toupper(byte)] |= bit;
	}
}

static void fill_tables(void)
{
	uint64_t bit = 1;

	for (const struct label *label = labels; label < labels + KMAPX_NR_LABELS; label++) {
		for (size_t i = 0; i < KMAPX_LABEL_BITS; i++, bit <<= 1)
			add_triple(label->text + label->key + i, label->ignores_case, bit);
	}
}

struct kmapx_labels kmapx_labels_sift(const char *text, size_t size)
{
	static bool has_tables;
	const uint8_t *bytes = (const uint8_t *)text;
	uint64_t possible = 0;

	if (!has_tables)
		fill_tables();
	has_tables = true;
	for (size_t i = 0; i + TRIPLE <= size; i += TRIPLE)
		possible |= bits_by_byte[0][bytes[i]] & bits_by_byte[1][bytes[i + 1]] &
			    bits_by_byte[2][bytes[i + 2]];
	return (struct kmapx_labels){ .text = text, .possible = possible };
}

const char *kmapx_label_text(enum kmapx_label label)
{
	return labels[label].text;
}

const char *kmapx_label_search(const char *text, enum kmapx_label label)
{
	if (labels[label].ignores_case)
		return strcasestr(text, labels[label].text);
	return strstr(text, labels[label].text);
}
