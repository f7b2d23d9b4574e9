// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/uaccess.h>

#include "compat.h"
#include "orc.h"

#define WINDOW 1024

struct kmapx_orc {
	unsigned long ips_address, entries_address;
	size_t count;
	/* A copy of the entries from @first on. */
	size_t first, held;
	int ips[WINDOW];
	struct orc_entry entries[WINDOW];
	/* The first entry not yet taken, and the state that the one before it set. */
	size_t next;
	enum kmapx_frame frame;
};

int kmapx_orc_create(const struct kmapx_symtab *symtab, struct kmapx_orc **orc)
{
	unsigned long ips = kmapx_symtab_marker(symtab, "__start_orc_unwind_ip");
	unsigned long entries = kmapx_symtab_marker(symtab, "__start_orc_unwind");
	size_t count = (kmapx_symtab_marker(symtab, "__stop_orc_unwind_ip") - ips) / sizeof(int);

	*orc = NULL;
	if (!ips || !entries ||
	    kmapx_symtab_marker(symtab, "__stop_orc_unwind") - entries !=
		    count * sizeof(struct orc_entry))
		return 0;
	*orc = kvzalloc(sizeof(**orc), KMAPX_GFP);
	if (!*orc)
		return -ENOMEM;
	(*orc)->ips_address = ips;
	(*orc)->entries_address = entries;
	(*orc)->count = count;
	return 0;
}

/* Brings the next entry into the window. */
static bool fetch(struct kmapx_orc *orc)
{
	if (orc->next < orc->first + orc->held)
		return true;
	orc->first = orc->next;
	orc->held = min_t(size_t, orc->count - orc->first, WINDOW);
	if (copy_from_kernel_nofault(orc->ips, (int *)orc->ips_address + orc->first,
				     orc->held * sizeof(int)) ||
	    copy_from_kernel_nofault(orc->entries,
				     (struct orc_entry *)orc->entries_address + orc->first,
				     orc->held * sizeof(struct orc_entry))) {
		orc->held = 0;
		orc->count = orc->first;
	}
	return orc->held;
}

static enum kmapx_frame frame_of(const struct orc_entry *entry)
{
	if (kmapx_orc_is_undefined(entry))
		return KMAPX_FRAME_NONE;
	if (entry->type == KMAPX_ORC_TYPE_CALL && entry->sp_reg == ORC_REG_SP &&
	    entry->sp_offset == sizeof(long))
		return KMAPX_FRAME_EMPTY;
	return KMAPX_FRAME_OTHER;
}

void kmapx_orc_add_rows(struct kmapx_orc *orc, struct kmapx_code *code)
{
	if (!orc)
		return;
	for (; fetch(orc); orc->next++) {
		size_t i = orc->next - orc->first;
		unsigned long address = orc->ips_address + orc->next * sizeof(int) + orc->ips[i];

		if (address > code->address && !code->nr_rows)
			kmapx_code_add_row(code, code->address, orc->frame);
		if (address >= code->address + code->size)
			return;
		orc->frame = frame_of(&orc->entries[i]);
		if (code->nr_rows)
			kmapx_code_add_row(code, address, orc->frame);
	}
	/* The table ended, or could not be read: what we have may be a part. */
	code->nr_rows = 0;
}
