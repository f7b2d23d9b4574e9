// SPDX-License-Identifier: GPL-2.0-or-later
/* Holds a snapshot to a dump's vmcoreinfo, and then to the boot id and the modules in its memory.
 */
#include <inttypes.h>

#include "crash/fit.h"
#include "crash/kept.h"

/* A list that goes on for longer than this has a loop. */
#define MODULES_MAX 10000
/* The note's three words and "GNU" come before the id. */
#define BUILD_ID_OFFSET 16
#define UUID_SIZE 16

static int differ(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
		  const char *what, const char *dumped, const char *saved,
		  struct kmapx_error *error)
{
	return kmapx_fail(error, ESTALE, "%s is %s in %s, and %s in %s", what, dumped, dump->name,
			  saved, snap->origin);
}

/* Returns how many were compared: 0 if either side doesn't say. */
static int compare_info(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			const char *key, const char *what, const char *saved,
			struct kmapx_error *error)
{
	char *dumped = NULL;
	int got = saved ? kmapx_target_info(dump, key, &dumped, error) : 0;

	if (dumped)
		got = 1;
	/* The kernel pads a short build-id with zeros. */
	if (dumped && strcmp(dumped, saved) != 0 &&
	    !(strcmp(key, "BUILD-ID") == 0 && kmapx_starts_with(dumped, saved)))
		got = differ(dump, snap, what, dumped, saved, error);
	free(dumped);
	return got;
}

static int compare_boots(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			 struct kmapx_error *error)
{
	const struct kmapx_entry *variable = kmapx_only_variable(kmapx_core(snap), "sysctl_bootid",
								 false);
	struct kmapx_boot_id saved, dumped;
	uint8_t uuid[UUID_SIZE];

	if (!variable || !snap->kernel.boot_id ||
	    !kmapx_boot_id_take(snap->kernel.boot_id, &saved) ||
	    kmapx_target_read_some(dump, variable->address, uuid, sizeof(uuid)) != sizeof(uuid))
		return 0;
	for (size_t i = 0; i < sizeof(uuid); i++)
		snprintf(dumped.text + 2 * i, 3, "%02x", uuid[i]);
	return strcmp(dumped.text, saved.text) == 0 ?
		       1 :
		       differ(dump, snap, "the boot", dumped.text, saved.text, error);
}

int kmapx_vmcore_fit(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
		     struct kmapx_error *error)
{
	const struct kmapx_build_id_text id = kmapx_build_id_format(&snap->kernel.build_id);
	const struct kmapx_entry *text = kmapx_core_entry(snap, "_stext");
	char start[32];
	int got = compare_info(dump, snap, "OSRELEASE", "the release", snap->kernel.release, error);

	if (got >= 0)
		got = compare_info(dump, snap, "BUILD-ID", "the build-id",
				   snap->kernel.build_id.size ? id.text : NULL, error);
	if (got < 0)
		return got;
	snprintf(start, sizeof(start), "%" PRIx64, text ? text->address : 0);
	got = compare_info(dump, snap, "SYMBOL(_stext)", "the kernel's address",
			   text ? start : NULL, error);
	if (!got)
		return kmapx_fail(error, ENODATA, "%s doesn't say where its kernel lies",
				  text ? dump->name : snap->origin);
	return got < 0 ? got : compare_boots(dump, snap, error);
}

/* Its struct module lies in its own memory, and another build may have taken the same place. */
static bool is_dumped(const struct kmapx_target *dump, const struct kmapx_owner *module,
		      const char *name)
{
	const struct kmapx_section *note = kmapx_owner_section(module, ".note.gnu.build-id");
	const struct kmapx_build_id *id = &module->build_id;
	uint8_t dumped[KMAPX_BUILD_ID_MAX];

	if (note && id->size &&
	    kmapx_target_read_some(dump, note->start + BUILD_ID_OFFSET, dumped, id->size) ==
		    id->size)
		return memcmp(dumped, id->bytes, id->size) == 0;
	return strcmp(name, module->name) == 0;
}

int kmapx_vmcore_modules(struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			 struct kmapx_dumped_modules *modules, struct kmapx_error *error)
{
	const struct kmapx_entry *head = kmapx_only_variable(kmapx_core(snap), "modules", false);
	size_t word = snap->kernel.bits / 8;
	uint64_t node;
	int err;

	err = kmapx_target_open_memory(dump, error);
	if (err)
		return err;
	if (!head)
		return kmapx_fail(error, ENODATA, "%s lists no variables", snap->origin);
	for (node = head->address;
	     modules->list.count < MODULES_MAX &&
	     kmapx_target_read_number(dump, &snap->kernel, node, word, &node, error) == 0;) {
		const struct kmapx_region *region = kmapx_region_find(snap, node);
		struct kmapx_dumped_module module = { 0 };

		if (node == head->address)
			return 0;
		/* In struct module, the name follows the list's two pointers. */
		kmapx_target_read_some(dump, node + 2 * word, module.name, sizeof(module.name) - 1);
		if (region && region->owner->type == KMAPX_OWNER_MODULE &&
		    is_dumped(dump, region->owner, module.name))
			module.known = region->owner;
		if (kmapx_array_push(&modules->list, module))
			return kmapx_fail_memory(error);
	}
	return kmapx_fail(error, EINVAL,
			  "the list of modules in %s can't be read to its end: is the dump whole?",
			  dump->name);
}
