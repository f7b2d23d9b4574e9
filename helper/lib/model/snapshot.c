// SPDX-License-Identifier: LGPL-2.1-or-later
/* Counting a snapshot's users, and freeing it after the last. */
#include <search.h>

#include "model/loads.h"

struct kmapx_snapshot *kmapx_snapshot_ref(struct kmapx_snapshot *snap)
{
	atomic_fetch_add(&snap->refs, 1);
	return snap;
}

static void owner_destroy(void *node)
{
	struct kmapx_owner *owner = node;

	kmapx_symtab_unref(owner->symtab);
	free(owner);
}

void kmapx_snapshot_unref(struct kmapx_snapshot *snap)
{
	if (!snap || atomic_fetch_sub(&snap->refs, 1) > 1)
		return;
	/* A copy only borrows the history, and the table that points into it. */
	if (!snap->loads || snap->loads->snap == snap) {
		kmapx_loads_destroy(snap->loads);
		kmapx_history_destroy(snap->history);
	}
	tdestroy(snap->owner_tree, owner_destroy);
	for (size_t i = 0; i < snap->strings.count; i++)
		free(snap->strings.at[i]);
	free(snap->no_module_tables);
	free(snap->no_history);
	free((void *)snap->strings.at);
	free((void *)snap->new_words.at);
	free((void *)snap->owners.at);
	free((void *)snap->modules.at);
	kmapx_file_set_deinit(&snap->own_attachments);
	free(snap->inputs.files.at);
	free(snap->regions.at);
	free(snap->sections.at);
	kmapx_snapshot_unref(snap->original);
	free(snap);
}
