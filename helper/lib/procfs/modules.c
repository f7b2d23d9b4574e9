// SPDX-License-Identifier: LGPL-2.1-or-later
/* /proc/modules, and each module's folder in /sys/module. */
#include <limits.h>

#include "procfs/system.h"

static int read_number(const struct kmapx_folder *folder, const char *path,
		       bool (*parse)(const char *, uint64_t *), uint64_t *value,
		       struct kmapx_error *error)
{
	struct kmapx_lines lines;
	int got = kmapx_folder_open_lines(folder, path, &lines, error);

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

/* One module's folder of sections, while it is being read. */
struct sections {
	const struct kmapx_folder *folder;
	struct kmapx_owner *module;
	const char *path;
	struct kmapx_error *error;
};

static int add_section(const char *name, void *context)
{
	const struct sections *all = context;
	struct kmapx_section section = { .owner = all->module, .basis = KMAPX_BASIS_GAP };
	struct kmapx_snapshot *draft = all->folder->draft;
	char path[2 * PATH_MAX];
	int err;

	snprintf(path, sizeof(path), "%s/%s", all->path, name);
	err = read_number(all->folder, path, kmapx_parse_hex, &section.start, all->error);
	if (err || !section.start)
		return is_just_missing(err) ? 0 : err;
	section.name = kmapx_draft_string(draft, name);
	return !section.name || kmapx_array_push(&draft->sections, section) ?
		       kmapx_fail_memory(all->error) :
		       0;
}

static int read_sysfs(const struct kmapx_folder *folder, struct kmapx_owner *module,
		      struct kmapx_error *error)
{
	char path[PATH_MAX];
	int err;

	if (strchr(module->name, '/') || module->name[0] == '.')
		return 0;
	snprintf(path, sizeof(path), "sys/module/%s/notes/.note.gnu.build-id", module->name);
	kmapx_system_read_build_id(folder, path, &module->build_id);
	/* Unlike /proc/modules, it leaves init memory out. */
	snprintf(path, sizeof(path), "sys/module/%s/coresize", module->name);
	err = read_number(folder, path, kmapx_parse_decimal, &module->core_size, error);
	if (err && !is_just_missing(err))
		return err;

	snprintf(path, sizeof(path), "sys/module/%s/sections", module->name);
	return kmapx_folder_for_each(folder, path, add_section,
				     &(struct sections){ folder, module, path, error });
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
static int read_row(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		    struct kmapx_error *error)
{
	bool has_row = strstr(lines->text, " Live 0x"), is_null = strstr(lines->text, " (null)");
	char *fields[KMAPX_NR_MODULE_FIELDS];
	size_t count = kmapx_split(lines->text, fields, KMAPX_NR_MODULE_FIELDS), digits;
	struct kmapx_owner *module;
	uint64_t size, base = 0;

	if (count <= KMAPX_MODULE_SIZE || !kmapx_parse_decimal(fields[KMAPX_MODULE_SIZE], &size))
		return has_row ? kmapx_lines_fail(lines, error, KMAPX_TEXT_BEFORE_ROW) : 0;
	digits = count < KMAPX_NR_MODULE_FIELDS ? 0 : strlen(fields[KMAPX_MODULE_BASE]) - 2;
	if (count < KMAPX_NR_MODULE_FIELDS || state_of(fields[KMAPX_MODULE_STATE]) < 0 ||
	    !kmapx_has_hex_prefix(fields[KMAPX_MODULE_BASE]) ||
	    (!is_null && (!kmapx_parse_hex(fields[KMAPX_MODULE_BASE], &base) ||
			  (!lines->had_newline && digits != draft->kernel.bits / 4))) ||
	    base + size < base)
		return kmapx_lines_fail(
			lines, error, "%s",
			lines->had_newline ?
				"expected a name, size, count, users, state and address" :
				"the line is cut short");
	module = kmapx_draft_owner(draft, KMAPX_OWNER_MODULE, fields[KMAPX_MODULE_NAME]);
	if (module && module->listed)
		return kmapx_lines_fail(lines, error, "%s is listed twice", module->name);
	if (!module || kmapx_array_push(&draft->modules, module))
		return kmapx_fail_memory(error);
	module->listed = module->has_core_size = true;
	module->core_size = size;
	module->state = (uint8_t)state_of(fields[KMAPX_MODULE_STATE]);
	/* Since 6.4, a module with no code has no address. */
	module->has_base = base;
	module->base = base;
	return 1;
}

static int read_rows(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		     struct kmapx_error *error)
{
	size_t strays = 0;
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		got = read_row(draft, lines, error);
		if (got < 0)
			break;
		if (!got && (draft->modules.count || ++strays > KMAPX_STRAY_LINES_MAX))
			return kmapx_lines_fail(lines, error, "expected a module's name and size");
		if (draft->modules.count > KMAPX_ROWS_MAX)
			return kmapx_lines_fail(lines, error, "over the limit of %zu rows",
						KMAPX_ROWS_MAX);
	}
	return got;
}

int kmapx_system_read_modules(const struct kmapx_folder *folder, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = folder->draft;
	struct kmapx_lines lines;
	bool any_address = false;
	int err;

	err = kmapx_folder_open_lines(folder, "proc/modules", &lines, error);
	if (err)
		return err == -ENOENT ? 0 : err;
	err = read_rows(draft, &lines, error);
	for (size_t i = 0; !err && i < draft->modules.count; i++) {
		err = read_sysfs(folder, draft->modules.at[i], error);
		any_address |= draft->modules.at[i]->has_base;
	}
	if (!err && draft->modules.count && !any_address && !draft->sections.count)
		err = kmapx_fail_because(error, EPERM, KMAPX_CAUSE_ZERO_ADDRESSES,
					 "%s:%zu: " KMAPX_HIDDEN, lines.path, lines.number);
	kmapx_lines_close(&lines);
	return err;
}
