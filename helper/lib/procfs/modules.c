// SPDX-License-Identifier: LGPL-2.1-or-later
/* The modules that /proc/modules lists, and what their folders in /sys/module add. */
#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>

#include "procfs/system.h"

/* The fields of "xfs 2019328 1 - Live 0xffffffffc0400000 (OE)". */
enum {
	FIELD_NAME,
	FIELD_SIZE,
	FIELD_USE_COUNT,
	FIELD_USERS,
	FIELD_STATE,
	FIELD_BASE,
	NR_FIELDS
};

/* A module may go at any time, and only root may read its addresses. */
static bool is_just_missing(int err)
{
	return err == -ENOENT || err == -EACCES || err == -EPERM || err == -ENODEV ||
	       err == -EISDIR;
}

/* Reads a file of sysfs. If that is missing, returns 0 and leaves @value as it is. */
static int read_number(const struct kmapx_folder *folder, const char *path,
		       bool (*parse)(const char *text, uint64_t *value), uint64_t *value,
		       struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_lines_close) struct kmapx_lines lines = { 0 };
	int got = kmapx_folder_open_lines(folder, path, &lines, error);

	if (got == 0)
		got = kmapx_lines_next(&lines, error);
	/* A copy of sysfs may have empty files, which count as missing. */
	if (got <= 0)
		return is_just_missing(got) ? 0 : got;
	if (!parse(lines.text, value))
		return kmapx_lines_fail(&lines, error, "'%.80s' is not a number", lines.text);
	return 0;
}

/* The context of add_section(): one module's folder of sections. */
struct sections_folder {
	const struct kmapx_folder *folder;
	const char *path;
	struct kmapx_owner *module;
	struct kmapx_error *error;
};

static int add_section(const char *name, void *context)
{
	const struct sections_folder *sections = context;
	struct kmapx_section section = { .owner = sections->module, .basis = KMAPX_BASIS_GAP };
	struct kmapx_snapshot *draft = sections->folder->draft;
	char path[2 * PATH_MAX];
	int err;

	snprintf(path, sizeof(path), "%s/%s", sections->path, name);
	err = read_number(sections->folder, path, kmapx_parse_hex, &section.start, sections->error);
	if (err || !section.start)
		return err;

	section.name = kmapx_draft_string(draft, name);
	if (!section.name || kmapx_array_push(&draft->sections, section))
		return kmapx_fail_memory(sections->error);
	return 0;
}

/* A saved list could name a path outside sys/module. */
static bool has_own_folder(const struct kmapx_owner *module)
{
	return !strchr(module->name, '/') && module->name[0] != '.';
}

int kmapx_system_read_sections(const struct kmapx_folder *folder, struct kmapx_owner *module,
			       struct kmapx_error *error)
{
	char path[PATH_MAX];
	struct sections_folder sections = {
		.folder = folder, .path = path, .module = module, .error = error
	};

	if (!has_own_folder(module))
		return 0;
	snprintf(path, sizeof(path), "sys/module/%s/sections", module->name);
	return kmapx_folder_for_each(folder, path, add_section, &sections);
}

static int read_sysfs(const struct kmapx_folder *folder, struct kmapx_owner *module,
		      struct kmapx_error *error)
{
	char path[PATH_MAX];
	int err;

	if (!has_own_folder(module))
		return 0;

	snprintf(path, sizeof(path), "sys/module/%s/notes/.note.gnu.build-id", module->name);
	kmapx_folder_read_build_id(folder, path, &module->build_id);
	if (folder->draft->kernel.byte_order_basis != KMAPX_BYTE_ORDER_KNOWN)
		kmapx_folder_read_byte_order(folder, path);

	/* Unlike the size in /proc/modules, coresize leaves init memory out. */
	snprintf(path, sizeof(path), "sys/module/%s/coresize", module->name);
	err = read_number(folder, path, kmapx_parse_decimal, &module->core_size, error);
	if (err)
		return err;
	return kmapx_system_read_sections(folder, module, error);
}

/* One line of /proc/modules. */
struct row {
	char *fields[NR_FIELDS];
	size_t nr_fields;
	/* A kernel may print a NULL base as "0x          (null)". */
	bool has_null_base;
	uint64_t size, base;
	uint8_t state;
};

static bool parse_state(const char *word, uint8_t *state)
{
	for (uint8_t i = 0; kmapx_states[i]; i++) {
		if (strcasecmp(word, kmapx_states[i]) == 0) {
			*state = i;
			return true;
		}
	}
	return false;
}

static bool parse_state_and_base(struct row *row, const struct kmapx_lines *lines,
				 unsigned int bits)
{
	const char *base;

	if (row->nr_fields < NR_FIELDS || !parse_state(row->fields[FIELD_STATE], &row->state))
		return false;

	base = row->fields[FIELD_BASE];
	if (!kmapx_has_hex_prefix(base))
		return false;
	if (row->has_null_base)
		return true;
	if (!kmapx_parse_hex(base, &row->base))
		return false;
	/* A last line with no newline may have been cut within the address. */
	if (!lines->had_newline && strlen(base) != strlen("0x") + bits / 4)
		return false;
	return row->size <= UINT64_MAX - row->base;
}

static int add_module(struct kmapx_snapshot *draft, const struct row *row,
		      const struct kmapx_lines *lines, struct kmapx_error *error)
{
	struct kmapx_owner *module;

	module = kmapx_draft_owner(draft, KMAPX_OWNER_MODULE, row->fields[FIELD_NAME]);
	if (!module)
		return kmapx_fail_memory(error);
	if (module->listed)
		return kmapx_lines_fail(lines, error, "%s is listed twice", module->name);
	if (kmapx_array_push(&draft->modules, module))
		return kmapx_fail_memory(error);

	module->listed = true;
	module->state = row->state;
	module->has_core_size = true;
	module->core_size = row->size;
	/* Since 6.4, a module with no code has no address. */
	module->has_base = row->base != 0;
	module->base = row->base;

	if (draft->modules.count > KMAPX_ROWS_MAX)
		return kmapx_lines_fail(lines, error, "over the limit of %zu rows", KMAPX_ROWS_MAX);
	return 0;
}

/* A few prompts, which @nr_strays counts, may come before the first row. */
static int read_line(struct kmapx_snapshot *draft, struct kmapx_lines *lines, size_t *nr_strays,
		     struct kmapx_error *error)
{
	/* Splitting cuts the text up, so these searches come first. */
	bool holds_row = strstr(lines->text, " Live 0x");
	struct row row = { .has_null_base = strstr(lines->text, " (null)") };

	row.nr_fields = kmapx_split(lines->text, row.fields, NR_FIELDS);
	if (row.nr_fields <= FIELD_SIZE ||
	    !kmapx_parse_decimal(row.fields[FIELD_SIZE], &row.size)) {
		if (holds_row)
			return kmapx_lines_fail(lines, error, KMAPX_TEXT_BEFORE_ROW);
		(*nr_strays)++;
		if (draft->modules.count || *nr_strays > KMAPX_STRAY_LINES_MAX)
			return kmapx_lines_fail(lines, error, "expected a module's name and size");
		return 0;
	}

	if (parse_state_and_base(&row, lines, draft->kernel.bits))
		return add_module(draft, &row, lines, error);
	if (!lines->had_newline)
		return kmapx_lines_fail(lines, error, "the line is cut short");
	return kmapx_lines_fail(lines, error,
				"expected a name, size, count, users, state and address");
}

static bool addresses_are_hidden(const struct kmapx_snapshot *draft)
{
	if (!draft->modules.count || draft->sections.count)
		return false;
	for (size_t i = 0; i < draft->modules.count; i++)
		if (draft->modules.at[i]->has_base)
			return false;
	return true;
}

/* Leaves @lines open, for messages. Without the file, there are no modules. */
static int read_list(const struct kmapx_folder *folder, struct kmapx_lines *lines,
		     struct kmapx_error *error)
{
	size_t nr_strays = 0;
	int got, err;

	err = kmapx_folder_open_lines(folder, "proc/modules", lines, error);
	if (err)
		return err == -ENOENT ? 0 : err;
	while ((got = kmapx_lines_next(lines, error)) > 0) {
		err = read_line(folder->draft, lines, &nr_strays, error);
		if (err)
			return err;
	}
	return got;
}

int kmapx_system_list_modules(const struct kmapx_folder *folder, struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_lines_close) struct kmapx_lines lines = { 0 };

	return read_list(folder, &lines, error);
}

int kmapx_system_read_modules(const struct kmapx_folder *folder, struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_lines_close) struct kmapx_lines lines = { 0 };
	struct kmapx_snapshot *draft = folder->draft;
	int err = read_list(folder, &lines, error);

	if (err)
		return err;
	for (size_t i = 0; i < draft->modules.count; i++) {
		err = read_sysfs(folder, draft->modules.at[i], error);
		if (err)
			return err;
	}

	if (addresses_are_hidden(draft))
		return kmapx_fail_because(error, EPERM, KMAPX_CAUSE_ZERO_ADDRESSES,
					  "%s:%zu: " KMAPX_HIDDEN, lines.path, lines.number);
	return 0;
}

uint64_t kmapx_modules_stamp(void)
{
	DIR *dir = opendir("/sys/module");
	const struct dirent *entry;
	struct kmapx_error ignored;
	struct kmapx_lines lines;
	uint64_t hash = 0;

	/* Each load gets a new inode, even with the name, size and address of the last. */
	if (dir) {
		while ((entry = readdir(dir)))
			hash = kmapx_hash(hash, &entry->d_ino, sizeof(entry->d_ino));
		closedir(dir);
	}

	if (kmapx_lines_open(&lines, "/proc/modules", &ignored))
		return hash | 1;
	while (kmapx_lines_next(&lines, &ignored) > 0) {
		char *fields[NR_FIELDS];
		size_t count = kmapx_split(lines.text, fields, NR_FIELDS);

		/* A module's use count and users change while it stays where it is. */
		for (size_t i = 0; i < count; i++)
			if (i != FIELD_USE_COUNT && i != FIELD_USERS)
				hash = kmapx_hash(hash, fields[i], strlen(fields[i]));
	}
	kmapx_lines_close(&lines);
	return hash | 1;
}

uint64_t kmapx_module_inode(const char *name)
{
	struct stat status;

	return stat(kmapx_path_of("/sys/module/%s/initstate", name).text, &status) ? 0 :
										     status.st_ino;
}
