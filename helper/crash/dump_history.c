// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gives a dump's snapshot a past: what a kept file of its boot has, or else only its last moment.
 */
#include "alloc/alloc.h"
#include "crash/dump.h"
#include "crash/kept.h"
#include "format/attached.h"
#include "model/builder.h"
#include "model/copy.h"

/* The dump's modules are taken to have been there for this long before its last line. */
#define LAST_MOMENT_NS KMAPX_SECOND_NS

/* Returns @kept's module that is @module, in the same build, place and state; or NULL. */
static const struct kmapx_owner *find_kept(const struct kmapx_snapshot *kept,
					   const struct kmapx_owner *module)
{
	const struct kmapx_owner *twin = kept ? kmapx_same_load(kept, module) : NULL;

	return twin && twin->state == module->state ? twin : NULL;
}

static bool has_same_modules(const struct kmapx_snapshot *snap, const struct kmapx_snapshot *kept)
{
	if (!kept || kept->modules.count != snap->modules.count)
		return false;
	for (size_t i = 0; i < snap->modules.count; i++)
		if (!find_kept(kept, snap->modules.at[i]))
			return false;
	return true;
}

/*
 * Events go by load_ids, which only the kmapx module gives out. Where the two differ in their
 * modules, the dump's get new ids, as if kmapx had been reloaded just before the end.
 */
static void give_load_ids(struct kmapx_snapshot *draft, const struct kmapx_snapshot *kept)
{
	bool continues_kept = has_same_modules(draft, kept);

	for (size_t i = 0; i < draft->modules.count; i++) {
		struct kmapx_owner *module = draft->modules.at[i];

		module->load_id = continues_kept ? find_kept(kept, module)->load_id : i + 1;
		module->has_load_id = true;
	}
	draft->caps.has_load_ids = true;
	if (kept)
		draft->kernel.instance = kept->kernel.instance + !continues_kept;
}

/* Returns an empty history of the dump's last moment. The log has only one of the two clocks. */
static struct kmapx_history *last_moment(const struct kmapx_snapshot *snap,
					 const struct kmapx_snapshot *kept)
{
	struct kmapx_history *history = xcheck_pointer(kmapx_history_create());
	uint64_t end_ns = kmapx_dump_log_end(snap->memory);
	struct kmapx_time known = { .local_ns = 1, .mono_ns = 1 };
	uint64_t span_ns;

	if (kept && kept->history)
		known = kept->history->until;
	/* Without a log, no line can be shown to be of the last moment. */
	if (!end_ns && !kept)
		end_ns = INT64_MAX;
	span_ns = end_ns - kmapx_min(end_ns, known.local_ns);
	history->until.local_ns = known.local_ns + span_ns;
	history->until.mono_ns = known.mono_ns + span_ns;
	span_ns -= kmapx_min(span_ns, (uint64_t)LAST_MOMENT_NS);
	history->since.local_ns = known.local_ns + span_ns;
	history->since.mono_ns = known.mono_ns + span_ns;
	return history;
}

static void copy_attachment(struct kmapx_snapshot *to, const struct kmapx_snapshot *kept,
			    const struct kmapx_owner *owner, const char *name)
{
	const struct kmapx_bytes *bytes = kmapx_attachment_find(kept, owner, name);

	if (bytes)
		xcheck(kmapx_attachment_put(&to->own_attachments, owner, name, bytes->data.at,
					    bytes->data.count));
}

/* The kept types build on the kernel's own BTF, as the dump's do. No one else has @snap yet. */
static void take_types(struct kmapx_snapshot *snap, const struct kmapx_snapshot *kept)
{
	if (!kmapx_attachment_find(kept, NULL, KMAPX_FULL_BASE_BTF))
		return;
	copy_attachment(snap, kept, NULL, KMAPX_FULL_CHAR_IS_SIGNED);
	for (size_t i = 0; i < snap->owners.count; i++) {
		const struct kmapx_owner *owner = snap->owners.at[i];

		if (owner->type == KMAPX_OWNER_MODULE)
			owner = find_kept(kept, owner);
		if (!owner)
			continue;
		copy_attachment(snap, kept, owner, KMAPX_FULL_BTF);
		copy_attachment(snap, kept, owner, KMAPX_FULL_VARIABLES);
	}
	kmapx_file_set_sort(&snap->own_attachments);
	snap->attachments = &snap->own_attachments;
}

int kmapx_dump_add_history(struct kmapx_snapshot *snap, const struct kmapx_snapshot *kept,
			   struct kmapx_snapshot **joined, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = xcheck_pointer(kmapx_draft_copy(snap, KMAPX_COPY_ALL));
	struct kmapx_snapshot *last;
	int err;

	give_load_ids(draft, kept);
	draft->history = last_moment(snap, kept);
	if (!kept)
		return kmapx_draft_hand_over(draft, 0, joined, error);

	draft->kernel.boot_date_ns = kept->kernel.boot_date_ns;
	draft->kernel.utc_offset = kept->kernel.utc_offset;
	err = kmapx_draft_hand_over(draft, 0, &last, error);
	if (err)
		return err;
	err = kmapx_history_join(kept, last, &(struct kmapx_observations){ 0 }, joined, error);
	kmapx_snapshot_unref(last);
	if (!err)
		take_types(*joined, kept);
	return err;
}
