// SPDX-License-Identifier: GPL-2.0-or-later
/* /proc/modules, and each module's folder in /sys/module. */
#include <dirent.h>
#include <limits.h>
#include <unistd.h>

#include "source/system.h"

enum {
	NAME,
	SIZE,
	USE_COUNT,
	USERS,
	STATE,
	BASE,
	NR_FIELDS
};

static int read_number(const char *path, bool (*parse)(const char *, uint64_t *), uint64_t *value,
		       struct kmapx_error *error)
{
	struct kmapx_lines lines;
	int got = kmapx_lines_open(&lines, path, error);

	if (got)
		return got;
	got = kmapx_lines_next(&lines, error);
	/* A copy of sysfs may have empty files. */
	if (got == 0)
		got = -ENOENT;
	if (got > 0)
		got = parse(lines.text, value) ?
			      0 :
			      kmapx_lines_fail(&lines, error, "'%.80s' is not a number",
					       lines.text);
	kmapx_lines_close(&lines);
	return got;
}

/* A module may go at any time, and only root may read its addresses. */
static bool is_just_missing(int err)
{
	return err == -ENOENT || err == -EACCES || err == -EPERM || err == -ENODEV ||
	       err == -EISDIR;
}

static int add_section(struct kmapx_map *map, struct kmapx_owner *module, const char *folder,
		       const char *name, struct kmapx_error *error)
{
	struct kmapx_section section = { .owner = module, .basis = KMAPX_BASIS_GAP };
	char path[2 * PATH_MAX];
	int err;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	err = read_number(path, kmapx_parse_hex, &section.start, error);
	if (err || !section.start)
		return is_just_missing(err) ? 0 : err;
	section.name = kmapx_map_string(map, name);
	return !section.name || kmapx_array_push(&map->sections, section) ?
		       kmapx_fail_memory(error) :
		       0;
}

static int read_sysfs(struct kmapx_map *map, const char *root, struct kmapx_owner *module,
		      struct kmapx_error *error)
{
	struct dirent **entries = NULL;
	char path[PATH_MAX];
	int count, err;

	if (strchr(module->name, '/') || module->name[0] == '.')
		return 0;
	snprintf(path, sizeof(path), "%s/sys/module/%s/notes/.note.gnu.build-id", root,
		 module->name);
	kmapx_system_read_build_id(path, &module->build_id);
	/* Unlike /proc/modules, it leaves init memory out. */
	snprintf(path, sizeof(path), "%s/sys/module/%s/coresize", root, module->name);
	err = read_number(path, kmapx_parse_decimal, &module->core_size, error);
	if (is_just_missing(err))
		err = 0;

	snprintf(path, sizeof(path), "%s/sys/module/%s/sections", root, module->name);
	count = scandir(path, &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		if (!err)
			err = add_section(map, module, path, entries[i]->d_name, error);
		free(entries[i]);
	}
	free((void *)entries);
	return err;
}

static int state_of(const char *word)
{
	static const char *const words[] = {
		[KMAPX_LOADING] = "Loading", [KMAPX_LIVE] = "Live", [KMAPX_UNLOADING] = "Unloading"
	};

	for (int i = 0; i < (int)ARRAY_SIZE(words); i++)
		if (strcasecmp(word, words[i]) == 0)
			return i;
	return -1;
}

/* "xfs 2019328 1 - Live 0xffffffffc0400000 (OE)". Returns 0 for a line that is no such row. */
static int read_row(struct kmapx_map *map, struct kmapx_lines *lines, struct kmapx_error *error)
{
	char *fields[NR_FIELDS];
	size_t count = kmapx_split(lines->text, fields, NR_FIELDS), digits;
	struct kmapx_owner *module;
	uint64_t size, base;

	if (count <= SIZE || !kmapx_parse_decimal(fields[SIZE], &size))
		return 0;
	digits = count < NR_FIELDS ? 0 : strlen(fields[BASE]) - 2;
	if (!digits || state_of(fields[STATE]) < 0 || !kmapx_has_hex_prefix(fields[BASE]) ||
	    !kmapx_parse_hex(fields[BASE], &base) ||
	    (!lines->had_newline && digits != map->kernel.bits / 4) || base + size < base)
		return kmapx_lines_fail(
			lines, error, "%s",
			lines->had_newline ?
				"expected a name, size, count, users, state and address" :
				"the line is cut short");
	module = kmapx_map_owner(map, KMAPX_OWNER_MODULE, fields[NAME]);
	if (module && module->listed)
		return kmapx_lines_fail(lines, error, "%s is listed twice", module->name);
	if (!module || kmapx_array_push(&map->modules, module))
		return kmapx_fail_memory(error);
	module->listed = module->has_core_size = true;
	module->core_size = size;
	module->state = (uint8_t)state_of(fields[STATE]);
	/* Since 6.4, a module with no code has no address. */
	module->has_base = base;
	module->base = base;
	return 1;
}

static int read_rows(struct kmapx_map *map, struct kmapx_lines *lines, struct kmapx_error *error)
{
	size_t strays = 0;
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		got = read_row(map, lines, error);
		if (got < 0)
			break;
		if (!got && (map->modules.count || ++strays > KMAPX_STRAY_LINES_MAX))
			return kmapx_lines_fail(lines, error, "expected a module's name and size");
		if (map->modules.count > KMAPX_ROWS_MAX)
			return kmapx_lines_fail(lines, error, "over the limit of %zu rows",
						KMAPX_ROWS_MAX);
	}
	return got;
}

int kmapx_system_read_modules(struct kmapx_map *map, const char *root, struct kmapx_error *error)
{
	struct kmapx_lines lines;
	char path[PATH_MAX];
	bool any_address = false;
	int err;

	snprintf(path, sizeof(path), "%s/proc/modules", root);
	err = kmapx_lines_open(&lines, path, error);
	if (err)
		return err == -ENOENT ? 0 : err;
	err = read_rows(map, &lines, error);
	for (size_t i = 0; !err && i < map->modules.count; i++) {
		err = read_sysfs(map, root, map->modules.at[i], error);
		any_address |= map->modules.at[i]->has_base;
	}
	if (!err && map->modules.count && !any_address && !map->sections.count) {
		err = kmapx_fail(error, EPERM, "%s:%zu: " KMAPX_HIDDEN, path, lines.number);
		error->hint = KMAPX_HIDDEN_HINT;
	}
	kmapx_lines_close(&lines);
	return err;
}
