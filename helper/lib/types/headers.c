// SPDX-License-Identifier: LGPL-2.1-or-later
/* Types the variables that the kernel's headers declare, from the kmapx module's list of them. */
#include "kernel/files.h"
#include "types/spelling.h"

#define KSYMTAB_NAME_MAX 1024

struct header_reader {
	struct kmapx_types *types;
	const struct kmapx_type_index *index;
	/* Only a vmlinux gives the core named types of its own, which must then be searched. */
	enum kmapx_spelling_scope core_scope;
};

/*
 * Gives @entry the type with @spelling, if it has none yet and that one fits. A type that is not
 * complete, as in "extern char name[]", fits any symbol that is not smaller. Returns 0 or -ENOMEM.
 */
static int apply_type(const struct header_reader *r, const struct kmapx_owner *owner,
		      const struct kmapx_entry *entry, const char *spelling, bool is_complete)
{
	enum kmapx_spelling_scope scope = kmapx_owner_is_core(owner) ? r->core_scope :
								       KMAPX_SPELLING_ANY;
	uint32_t *entry_type = kmapx_type_of(r->types, owner, entry);
	struct btf *btf = kmapx_btf_of(r->types, owner);
	int id;

	if (*entry_type)
		return 0;
	id = kmapx_spelling_parse(r->index, btf, scope, spelling);
	if (id <= 0)
		return id == -ENOMEM ? id : 0;

	if (kmapx_type_fits(btf, id, entry, is_complete))
		*entry_type = (uint32_t)id;
	return 0;
}

bool kmapx_is_exported(const struct kmapx_owner *owner, const char *name)
{
	char ksymtab_name[KSYMTAB_NAME_MAX];

	snprintf(ksymtab_name, sizeof(ksymtab_name), "__ksymtab_%s", name);
	return kmapx_symtab_find(owner->symtab, ksymtab_name, NULL);
}

/*
 * Returns @owner's variable that a header declares as @name, or NULL.
 *
 * A static, or a module's own variable, may have a declared name, so only a global of the core's or
 * an exported one counts. The symbol of an exported one is often marked as static: in a module if
 * only GPL modules may use it, and in a core with link-time optimisation.
 */
static const struct kmapx_entry *find_declared(const struct kmapx_owner *owner, const char *name)
{
	const struct kmapx_entry *entry = NULL;

	if (kmapx_owner_is_core(owner))
		entry = kmapx_only_variable(owner, name, true);
	if (!entry)
		entry = kmapx_only_variable(owner, name, false);
	if (entry && (kmapx_entry_is_global(entry) || kmapx_is_exported(owner, name)))
		return entry;
	return NULL;
}

/* @row is "NAME SIZE TYPE", whose SIZE is 0 for an incomplete type. Returns 0 or -ENOMEM. */
static int apply_row(const struct header_reader *r, char *row)
{
	const struct kmapx_snapshot *snap = r->types->snap;
	const char *name = strsep(&row, " ");
	bool is_complete;
	char *spelling;

	if (!row)
		return 0;
	is_complete = strtoul(row, &spelling, 10) != 0;

	for (size_t i = 0; i < snap->owners.count; i++) {
		const struct kmapx_owner *owner = snap->owners.at[i];
		const struct kmapx_entry *entry = find_declared(owner, name);

		/* The module has seen a reason to distrust a declared size that it didn't use. */
		if (!entry || (is_complete && !kmapx_basis_is_exact(entry->basis)))
			continue;
		if (apply_type(r, owner, entry, spelling, is_complete))
			return -ENOMEM;
	}
	return 0;
}

/* Without the module, or if its build found none, there are no declarations. That is no error. */
int kmapx_types_from_headers(struct kmapx_types *types, const struct kmapx_type_index *index,
			     struct kmapx_error *error)
{
	struct header_reader r = { .types = types, .index = index };
	struct kmapx_lines lines;
	int err;

	if (!types->snap->caps.is_running || types->snap->no_module_tables)
		return 0;
	err = kmapx_module_file_open(KMAPX_DECLARATIONS_FILE, &lines, error);
	if (err)
		return err == -ENOMEM ? err : 0;

	if (!kmapx_types_has_own(types, kmapx_core(types->snap)))
		r.core_scope = KMAPX_SPELLING_BASE_OR_POINTER;
	while ((err = kmapx_lines_next(&lines, error)) > 0) {
		bool is_comment = lines.text[0] == '#';

		if (is_comment && strstr(lines.text, " char="))
			types->char_is_signed = strstr(lines.text, " char=signed");
		if (!is_comment && apply_row(&r, lines.text)) {
			err = kmapx_fail_memory(error);
			break;
		}
	}
	kmapx_lines_close(&lines);
	return err;
}
