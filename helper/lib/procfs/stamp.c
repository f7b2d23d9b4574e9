// SPDX-License-Identifier: LGPL-2.1-or-later
/* Tells without the kmapx module whether other modules have come or gone. */
#include <dirent.h>

#include "procfs/system.h"

uint64_t kmapx_modules_stamp(void)
{
	DIR *folder = opendir("/sys/module");
	char *fields[KMAPX_NR_MODULE_FIELDS];
	const struct dirent *entry;
	struct kmapx_error ignored;
	struct kmapx_lines lines;
	uint64_t stamp = 0;

	/* Each load gets a new inode there, even one with the name, size and address of the last.
	 */
	while (folder && (entry = readdir(folder)))
		stamp = kmapx_hash(stamp, &entry->d_ino, sizeof(entry->d_ino));
	if (folder)
		closedir(folder);
	if (kmapx_lines_open(&lines, "/proc/modules", &ignored))
		return stamp | 1;
	while (kmapx_lines_next(&lines, &ignored) > 0) {
		size_t count = kmapx_split(lines.text, fields, ARRAY_SIZE(fields));

		for (size_t i = 0; i < count; i++)
			if (i != KMAPX_MODULE_USE_COUNT && i != KMAPX_MODULE_USERS)
				stamp = kmapx_hash(stamp, fields[i], strlen(fields[i]));
	}
	kmapx_lines_close(&lines);
	return stamp | 1;
}
