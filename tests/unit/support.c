// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes random snapshots, and parses text and hex, for the unit tests. */
#include <stdio.h>
#include <string.h>

#include "load.h"
#include "model/builder.h"
#include "support.h"

uint64_t test_random(uint64_t below)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (state >> 24) % below;
}

/* Any bytes at all, the awkward ones often. */
void test_random_name(char *name, size_t size)
{
	static const char awkward[] = " \\#-[\n\t\r0";
	size_t length = 1 + test_random(size - 1);

	for (size_t i = 0; i < length; i++)
		name[i] = (char)(test_random(2) ? awkward[test_random(sizeof(awkward) - 1)] :
						  (int)(1 + test_random(255)));
	name[length] = '\0';
}

/* Symbols may be aliases, overlap, be empty, or be of a kind that holds no address. */
static void add_symbols(const struct kmapx_region *region)
{
	char name[12];

	for (uint64_t i = test_random(12); i; i--) {
		uint64_t offset = test_random(region->size) & ~7ULL;
		struct kmapx_entry symbol = {
			.address = region->start + offset,
			.size = test_random(region->size - offset + 1) >> test_random(4),
			.type = "tTdW"[test_random(4)],
			.kind = (uint8_t)test_random(KMAPX_FREED + 1),
			.basis = (uint8_t)(KMAPX_BASIS_GAP +
					   test_random(KMAPX_BASIS_ELF + 1 - KMAPX_BASIS_GAP)),
		};

		test_random_name(name, sizeof(name));
		assert_int_equal(
			kmapx_symtab_add(region->owner->symtab, symbol, name, strlen(name) + 1), 0);
	}
}

/* Its regions lie between 0x1000 and 0x10000. */
struct kmapx_snapshot *test_random_snapshot(void)
{
	struct kmapx_snapshot *snap = kmapx_draft_create();
	struct kmapx_region region = { .start = 0x1000 };
	struct kmapx_error error;
	char name[6];

	snap->kernel.bits = 64;
	snap->tables = KMAPX_ALL_TABLES;
	for (int i = 0; i < 4; i++) {
		test_random_name(name, sizeof(name));
		assert_non_null(kmapx_draft_owner(snap, KMAPX_OWNER_MODULE, name));
	}
	for (int i = 0; i < 20; i++) {
		region.start += region.size + 0x80 * test_random(2);
		region.size = 0x80 * (1 + test_random(4));
		region.owner = snap->owners.at[test_random(snap->owners.count)];
		region.kind = test_random(2) ? KMAPX_TEXT : KMAPX_DATA;
		assert_int_equal(kmapx_array_push(&snap->regions, region), 0);
		add_symbols(&region);
	}
	assert_int_equal(kmapx_draft_finish(snap, &error), 0);
	return snap;
}

struct kmapx_snapshot *test_parse(const char *text, size_t size)
{
	const struct kmapx_bytes bytes = { .data = { (uint8_t *)text, size } };
	struct kmapx_snapshot *snap = NULL;
	struct kmapx_error error;

	if (kmapx_snapshot_parse("text", &bytes, &snap, &error))
		fail_msg("%s", error.message);
	return snap;
}

size_t test_hex(uint8_t *bytes, const char *hex, bool swap)
{
	size_t size = 0;

	for (; *hex; hex += strspn(hex, " ")) {
		size_t count = strcspn(hex, " ") / 2;

		for (size_t i = 0; i < count; i++, hex += 2)
			bytes[size + (swap ? count - 1 - i : i)] =
				(uint8_t)strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
		size += count;
	}
	return size;
}
