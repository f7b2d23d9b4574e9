// SPDX-License-Identifier: LGPL-2.1-or-later
/* Counting a snapshot's users, and freeing it after the last. */
#include <search.h>

#include "lacking.h"
#include "model/history.h"

#ifdef KMAPX_LACKS_LIBBPF
#define btf__free(types) ((void)0)
#else
#include <bpf/btf.h>
#endif

struct kmapx_snapshot *kmapx_snapshot_ref(struct kmapx_snapshot *snap)
{
	atomic_fetch_add(&snap->refs, 1);
	return snap;
}

static void owner_destroy(void *node)
{
	struct kmapx_owner *owner = node;

	btf__free(owner->types);
	free(owner->variable_types);
	kmapx_symtab_unref(owner->symtab);
	free(owner->unwind.rows.at);
	free(owner);
}

void kmapx_snapshot_unref(struct kmapx_snapshot *snap)
{
	if (!snap || atomic_fetch_sub(&snap->refs, 1) > 1)
		return;
	if (!snap->original)
		kmapx_history_destroy(snap->history);
	tdestroy(snap->owner_tree, owner_destroy);
	btf__free(snap->base_types);
	for (size_t i = 0; i < snap->strings.count; i++)
		free(snap->strings.at[i]);
	for (size_t i = 0; i < snap->regions.count; i++)
		free(snap->regions.at[i].code);
	for (size_t i = 0; i < KMAPX_NR_FEATURES; i++)
		free(snap->lacks[i]);
	free((void *)snap->strings.at);
	free((void *)snap->new_words.at);
	free((void *)snap->owners.at);
	free((void *)snap->modules.at);
	kmapx_file_set_deinit(&snap->attachments);
	free(snap->inputs.at);
	free(snap->regions.at);
	free(snap->sections.at);
	kmapx_snapshot_unref(snap->original);
	free(snap);
}
