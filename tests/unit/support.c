// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bytes.h"
#include "source/source.h"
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
static void add_symbols(struct kmapx_map *map, const struct kmapx_region *region)
{
	char name[12];

	for (uint64_t i = test_random(12); i; i--) {
		uint64_t offset = test_random(region->size) & ~7ULL;
		struct kmapx_symbol symbol = {
			.address = region->start + offset,
			.size = test_random(region->size - offset + 1) >> test_random(4),
			.owner = region->owner->index,
			.type = "tTdW"[test_random(4)],
			.kind = (uint8_t)(KMAPX_PERCPU +
					  test_random(KMAPX_FREED - KMAPX_PERCPU + 1)),
			.basis = (uint8_t)(KMAPX_BASIS_ELF +
					   test_random(KMAPX_BASIS_NONE - KMAPX_BASIS_ELF)),
		};

		test_random_name(name, sizeof(name));
		symbol.name = kmapx_map_string(map, name);
		assert_int_equal(kmapx_array_push(&map->symbols, symbol), 0);
	}
}

/* Its regions lie between 0x1000 and 0x10000. */
struct kmapx_map *test_random_map(void)
{
	struct kmapx_map *map = kmapx_map_create();
	struct kmapx_region region = { .start = 0x1000 };
	struct kmapx_error error;
	char name[6];

	map->kernel.bits = 64;
	map->tables = KMAPX_ALL_TABLES;
	for (int i = 0; i < 4; i++) {
		test_random_name(name, sizeof(name));
		assert_non_null(kmapx_map_owner(map, KMAPX_OWNER_MODULE, name));
	}
	for (int i = 0; i < 20; i++) {
		region.start += region.size + 0x80 * test_random(2);
		region.size = 0x80 * (1 + test_random(4));
		region.owner = map->owners.at[test_random(map->owners.count)];
		region.kind = test_random(2) ? KMAPX_TEXT : KMAPX_DATA;
		assert_int_equal(kmapx_array_push(&map->regions, region), 0);
		add_symbols(map, &region);
	}
	assert_int_equal(kmapx_map_settle(map, &error), 0);
	return map;
}

struct kmapx_map *test_parse(const char *text, size_t size)
{
	int fd = memfd_create("test", 0);
	struct kmapx_map *map = NULL;
	struct kmapx_error error;
	char path[32];

	assert_int_equal(kmapx_write_all(fd, text, size, &error), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (kmapx_source_load(&(struct kmapx_source){ .from = path }, &map, &error))
		fail_msg("%s", error.message);
	close(fd);
	return map;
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
