// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a module lies: its regions, its sections' bounds, and its build-id. */
#include <linux/sort.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "compat.h"
#include "identity.h"
#include "layout.h"
#include "sections.h"

/* Reads struct module alone. With a fixed @owner it doesn't sleep, so RCU is enough. */
int kmapx_layout_read_blocks(struct kmapx_owner *owner, const struct module *mod)
{
	enum kmapx_region_kind kind;
	int err = 0;

	strscpy(owner->name, mod->name, sizeof(owner->name));
	owner->core_size = 0;
	for (kind = KMAPX_TEXT; !err && kind <= KMAPX_DATA; kind++) {
		struct kmapx_region block = kmapx_module_block(mod, kind);

		err = kmapx_owner_add_region(owner, block);
		/* The same sum as sysfs's coresize. */
		if (kind == KMAPX_TEXT || !IS_ENABLED(CONFIG_ARCH_WANTS_MODULES_DATA_IN_VMALLOC))
			owner->core_size += block.size;
	}
	if (!err && owner->has_init)
		err = kmapx_owner_add_region(owner, kmapx_module_block(mod, KMAPX_INIT_TEXT));
#ifdef CONFIG_SMP
	if (!err)
		err = kmapx_owner_add_region(
			owner, (struct kmapx_region){ (__force unsigned long)mod->percpu,
						      mod->percpu_size, KMAPX_PERCPU_AREA });
#endif
	return err;
}

static int compare_sections(const void *left, const void *right)
{
	const struct kmapx_section *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* The kernel keeps no sizes for sections. */
static void bound_sections(struct kmapx_owner *owner)
{
	struct kmapx_section *section, *end = owner->sections.at + owner->sections.count;

	sort(owner->sections.at, owner->sections.count, sizeof(*section), compare_sections, NULL);
	kmapx_vec_for_each(section, &owner->sections) {
		if (section->basis != KMAPX_BASIS_GAP)
			continue;
		section->size = kmapx_owner_bytes_from(owner, section->start);
		if (section + 1 < end)
			section->size = min(section->size, section[1].start - section->start);
	}
}

static void read_build_id(struct kmapx_owner *owner)
{
	const struct kmapx_section *note = kmapx_owner_section(owner, ".note.gnu.build-id");
	u8 copy[64];
	size_t size;

	if (!note)
		return;
	size = min_t(size_t, note->size, sizeof(copy));
	if (!copy_from_kernel_nofault(copy, (void *)note->start, size))
		kmapx_build_id_from_notes(&owner->build_id, copy, size, KMAPX_BIG_ENDIAN);
}

/* For a pinned module. Its ->sect_attrs holds still only once it @was_live. */
int kmapx_layout_read(struct kmapx_owner *owner, const struct module *mod, bool was_live)
{
	int err = kmapx_layout_read_blocks(owner, mod) ?: kmapx_arch_layout(owner, mod);

	if (err || !was_live)
		return err;
	err = kmapx_sections_read(owner, mod);
	if (err)
		return err;
	bound_sections(owner);
	read_build_id(owner);
	return 0;
}
