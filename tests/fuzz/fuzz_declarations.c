// SPDX-License-Identifier: GPL-2.0-or-later
/* A table of declarations, applied to the made-up kernel in the dump at $FUZZ_DUMP. */
#include "alloc/alloc.h"
#include "fuzz.h"
#include "target/target.h"
#include "types/spelling.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct kmapx_options options = { .flags = KMAPX_NO_REFINE };
	static struct kmapx_snapshot *snap;
	char *table = xasprintf("%.*s", (int)size, (const char *)data);
	struct kmapx_type_index index;
	struct kmapx_target *target;
	struct kmapx_types *types;
	struct kmapx_error error;

	if (!snap)
		snap = fuzz_load(getenv("FUZZ_DUMP"));
	if (!snap || kmapx_types_read(snap, &options, false, &types, &error))
		abort();
	if (kmapx_target_open(snap, &target, &error) || kmapx_type_index_init(&index, types->base))
		abort();
	kmapx_types_from_table(types, &index, target, table);

	kmapx_type_index_deinit(&index);
	kmapx_target_close(target);
	kmapx_types_destroy(types);
	free(table);
	return 0;
}
