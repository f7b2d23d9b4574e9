// SPDX-License-Identifier: GPL-2.0-or-later
/* walk FILE: prints a 64-bit kernel's modules, regions and symbols as rows, through kmapx.h alone.
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include <kmapx.h>

#define ADDRESS "0x%016" PRIx64
#define SIZE "0x%" PRIx64

static void print_module(const struct kmapx_owner *module)
{
	const uint64_t numbers[] = { kmapx_module_base(module), kmapx_module_text_start(module),
				     kmapx_module_text_size(module),
				     kmapx_module_core_size(module) };
	const uint8_t *id;
	size_t length = kmapx_owner_build_id(module, &id);

	fputs(kmapx_owner_name(module), stdout);
	for (size_t i = 0; i < 4; i++)
		if (numbers[i] == KMAPX_UNKNOWN)
			fputs(" -", stdout);
		else
			printf(i < 2 ? " " ADDRESS : " " SIZE, numbers[i]);
	printf(" %s %" PRIu64 " %s", kmapx_module_state(module), kmapx_module_load_id(module),
	       length ? "" : "-");
	for (size_t i = 0; i < length; i++)
		printf("%02x", id[i]);
	putchar('\n');
}

int main(int argc, char **argv)
{
	const struct kmapx_options unknown = { .size = sizeof(unknown), .flags = 1ULL << 63 };
	struct kmapx_snapshot *snapshot = NULL;
	const struct kmapx_region *region;
	struct kmapx_source *source;
	struct kmapx_symbol s;

	if (argc != 2 || kmapx_open(argv[1], &unknown, &source, NULL) != -EINVAL)
		errx(1, "an unknown flag was taken");
	if (kmapx_open(argv[1], NULL, &source, NULL) || kmapx_refresh(source, &snapshot, NULL) != 1)
		errx(1, "there is no snapshot");
	if (kmapx_is_stale(source, snapshot) || kmapx_refresh(source, &snapshot, NULL) ||
	    kmapx_fd(source) != -ENOTSUP)
		errx(1, "a file can change");
	kmapx_close(source);

	for (size_t i = 0; kmapx_module_at(snapshot, i); i++)
		print_module(kmapx_module_at(snapshot, i));
	for (size_t i = 0; (region = kmapx_region_at(snapshot, i)); i++)
		printf("%s %s " ADDRESS " " SIZE "\n", kmapx_owner_name(kmapx_region_owner(region)),
		       kmapx_region_kind(region), kmapx_region_start(region),
		       kmapx_region_size(region));
	for (size_t i = 0; kmapx_symbol_at(snapshot, i, &s); i++)
		printf(ADDRESS " " SIZE " %c %s %s %s %s\n", s.address, s.size, s.type, s.name,
		       kmapx_owner_name(s.owner), s.kind, s.basis);
	kmapx_snapshot_unref(snapshot);
	return 0;
}
