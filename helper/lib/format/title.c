// SPDX-License-Identifier: LGPL-2.1-or-later
/* Parses and prints a table's title, and holds each title to those before it. */
#include <inttypes.h>
#include <string.h>

#include "format/table.h"
#include "model/builder.h"
#include "model/machine.h"
#include "util/lines.h"

#define FIELDS_MAX 64

bool kmapx_title_starts(const char *line)
{
	if (*line++ != '#')
		return false;
	line += strspn(line, " \t");
	return strncmp(line, "kmapx", 5) == 0 && (line[5] == ' ' || line[5] == '\t');
}

static bool parse_string(char *text, const char **string)
{
	*string = text;
	return kmapx_name_unescape(text);
}

static bool parse_choice(const char *text, const char *no, const char *yes, bool *choice)
{
	*choice = strcmp(text, yes) == 0;
	return *choice || strcmp(text, no) == 0;
}

/* An unknown key is fine. */
static bool parse_key(struct kmapx_title *title, const char *key, char *value, bool *has_endian)
{
	struct kmapx_kernel *kernel = &title->kernel;
	struct kmapx_build_id hex;
	bool choice, valid;

	if (strcmp(value, "-") == 0)
		return true;
	if (strcmp(key, "generation") == 0)
		return kmapx_parse_decimal(value, &kernel->generation);
	if (strcmp(key, "instance") == 0)
		return kmapx_parse_decimal(value, &kernel->instance);
	if (strcmp(key, "revision") == 0)
		return kmapx_parse_decimal(value, &kernel->revision);
	if (strcmp(key, "rows") == 0)
		return kmapx_parse_decimal(value, &title->rows);
	if (strcmp(key, "since_ns") == 0)
		return kmapx_parse_decimal(value, &kernel->since.local_ns);
	if (strcmp(key, "since_mono_ns") == 0)
		return kmapx_parse_decimal(value, &kernel->since.mono_ns);
	if (strcmp(key, "until_ns") == 0)
		return kmapx_parse_decimal(value, &title->until.local_ns);
	if (strcmp(key, "until_mono_ns") == 0)
		return kmapx_parse_decimal(value, &title->until.mono_ns);
	if (strcmp(key, "wall") == 0)
		return parse_string(value, &title->wall);
	if (strcmp(key, "arch") == 0)
		return parse_string(value, &kernel->arch);
	if (strcmp(key, "release") == 0)
		return parse_string(value, &kernel->release);
	if (strcmp(key, "boot_id") == 0)
		return parse_string(value, &kernel->boot_id);
	if (strcmp(key, "build_id") == 0)
		return kmapx_build_id_parse(value, &kernel->build_id);
	if (strcmp(key, "page_size") == 0)
		return kmapx_parse_hex(value, &kernel->page_size);
	if (strcmp(key, "endian") == 0) {
		*has_endian = true;
		return parse_choice(value, "little", "big", &kernel->big_endian);
	}
	if (strcmp(key, "bounds_only") == 0)
		return parse_choice(value, "0", "1", &title->bounds_only);
	if (strcmp(key, "bits") == 0) {
		valid = parse_choice(value, "32", "64", &choice);
		kernel->bits = choice ? 64 : 32;
		return valid;
	}
	if (strcmp(key, "protected_kvm") == 0) {
		valid = parse_choice(value, "0", "1", &choice);
		kernel->protected_kvm = choice ? KMAPX_PROTECTED_KVM_ON : KMAPX_PROTECTED_KVM_OFF;
		return valid;
	}
	/* A longer one is from a later release, and counts as unknown. */
	if (strcmp(key, "orc") == 0 && kmapx_build_id_parse(value, &hex) &&
	    hex.size == sizeof(kernel->orc))
		memcpy(&kernel->orc, hex.bytes, sizeof(kernel->orc));
	/* Only a message depends on it, so any spelling will do. */
	if (strcmp(key, "kallsyms_all") == 0)
		kernel->kallsyms_all = value[0] == '1' || value[0] == 'y' || value[0] == 't';
	return true;
}

static int parse_keys(struct kmapx_title *title, char **fields, size_t count,
		      struct kmapx_error *error)
{
	const struct kmapx_machine *machine;
	bool has_endian = false;

	for (size_t i = 0; i < count; i++) {
		char *value = strchr(fields[i], '=');

		if (!value)
			continue;
		*value++ = '\0';
		if (!parse_key(title, fields[i], value, &has_endian))
			return kmapx_fail(error, EINVAL, "the title has a bad value for %s: '%s'",
					  fields[i], value);
	}
	if (title->rows == UINT64_MAX)
		return kmapx_fail(error, EINVAL, "the title has no row count");
	if (title->rows > KMAPX_ROWS_MAX)
		return kmapx_fail(error, EINVAL, "%" PRIu64 " rows is over the limit of %zu",
				  title->rows, KMAPX_ROWS_MAX);

	machine = kmapx_machine_find(title->kernel.arch);
	if (machine && !has_endian)
		title->kernel.big_endian = machine->big_endian;
	if (!title->kernel.bits)
		title->kernel.bits = machine ? machine->bits : 64;
	return 0;
}

/* For a line that kmapx_title_starts(). Keys are read only in a version that is known. */
int kmapx_title_parse(char *line, struct kmapx_title *title, struct kmapx_error *error)
{
	char *fields[FIELDS_MAX];
	size_t count = kmapx_split(line + 1, fields, ARRAY_SIZE(fields));

	*title = (struct kmapx_title){ .rows = UINT64_MAX, .kernel.kallsyms_all = -1 };
	if (count < 3 || !kmapx_parse_decimal(fields[2], &title->version))
		return kmapx_fail(error, EINVAL, "the title has no format version");
	title->table = fields[1];
	if (title->version > KMAPX_FORMAT_VERSION)
		return 0;
	return parse_keys(title, fields + 3, count - 3, error);
}

int kmapx_title_read(struct kmapx_lines *lines, struct kmapx_title *title,
		     struct kmapx_error *error)
{
	int got = kmapx_lines_next(lines, error);

	if (got < 0)
		return got;
	if (!got || !kmapx_title_starts(lines->text))
		return kmapx_lines_fail(lines, error, "expected a title that starts '# kmapx'");
	return kmapx_title_parse(lines->text, title, error);
}

static int adopt_string(struct kmapx_snapshot *draft, const char *key, const char **have,
			const char *got, struct kmapx_error *error)
{
	if (got && *have && strcmp(got, *have) != 0)
		return kmapx_fail(error, EINVAL,
				  "the tables are from different boots: %s %s here, %s before", key,
				  got, *have);
	if (got && !*have) {
		*have = kmapx_draft_string(draft, got);
		if (!*have)
			return kmapx_fail_memory(error);
	}
	return 0;
}

/*
 * Takes a title's facts into @draft, where they must agree with what is there.
 * Before the @first table, only a history can have said which boot it is.
 */
int kmapx_title_adopt(struct kmapx_snapshot *draft, const struct kmapx_kernel *kernel, bool first,
		      struct kmapx_error *error)
{
	struct kmapx_kernel *have = &draft->kernel;
	int err;

	if (first) {
		const struct kmapx_kernel known = *have;

		*have = *kernel;
		have->arch = known.arch;
		have->release = known.release;
		have->boot_id = known.boot_id;
		have->build_id = known.build_id;
		have->instance = known.instance;
	}
	err = adopt_string(draft, "arch", &have->arch, kernel->arch, error);
	if (!err)
		err = adopt_string(draft, "release", &have->release, kernel->release, error);
	if (!err)
		err = adopt_string(draft, "boot_id", &have->boot_id, kernel->boot_id, error);
	if (err)
		return err;
	if (!have->build_id.size)
		have->build_id = kernel->build_id;
	if ((kernel->build_id.size && !kmapx_build_id_equal(&have->build_id, &kernel->build_id)) ||
	    have->bits != kernel->bits || have->big_endian != kernel->big_endian)
		return kmapx_fail(error, EINVAL, "the tables are from different kernels");
	if (!have->instance)
		have->instance = kernel->instance;
	if (kernel->instance && have->instance != kernel->instance)
		return kmapx_fail(error, EINVAL,
				  "the tables are from different loads of kmapx: instance %" PRIu64
				  " here, %" PRIu64 " before",
				  kernel->instance, have->instance);
	if (have->generation != kernel->generation)
		return kmapx_fail_because(error, EINVAL, KMAPX_CAUSE_MIXED_GENERATIONS,
					  "mixed generations: %" PRIu64 " here, %" PRIu64 " before",
					  kernel->generation, have->generation);
	return 0;
}

static void print_string(FILE *to, const char *key, const char *value)
{
	fprintf(to, " %s=", key);
	if (value)
		kmapx_name_print(to, value, KMAPX_ESCAPE_TERMINAL);
	else
		fputc('-', to);
}

static void print_time(FILE *to, const char *key, struct kmapx_time time)
{
	if (time.mono_ns)
		fprintf(to, " %s_ns=%" PRIu64 " %s_mono_ns=%" PRIu64, key, time.local_ns, key,
			time.mono_ns);
}

struct kmapx_title kmapx_title_of(const struct kmapx_snapshot *snap, const char *table, size_t rows)
{
	return (struct kmapx_title){
		.table = table,
		.version = KMAPX_FORMAT_VERSION,
		.rows = rows,
		.kernel = snap->kernel,
		.bounds_only = !snap->caps.has_exact_regions,
	};
}

void kmapx_title_print(FILE *to, const struct kmapx_title *title)
{
	const struct kmapx_kernel *kernel = &title->kernel;

	fprintf(to, "# kmapx %s %" PRIu64 " generation=%" PRIu64 " rows=%" PRIu64, title->table,
		title->version, kernel->generation, title->rows);
	print_string(to, "arch", kernel->arch);
	print_string(to, "release", kernel->release);
	fprintf(to, " endian=%s bits=%u", kernel->big_endian ? "big" : "little", kernel->bits);
	if (kernel->page_size)
		fprintf(to, " page_size=0x%" PRIx64, kernel->page_size);
	else
		print_string(to, "page_size", NULL);
	print_string(to, "boot_id", kernel->boot_id);
	fprintf(to, " build_id=%s", kmapx_build_id_format(&kernel->build_id).text);
	print_string(to, "kallsyms_all",
		     kernel->kallsyms_all < 0 ? NULL :
		     kernel->kallsyms_all     ? "1" :
						"0");
	if (kernel->instance)
		fprintf(to, " instance=%" PRIu64, kernel->instance);
	if (kernel->revision)
		fprintf(to, " revision=%" PRIu64, kernel->revision);
	if (kernel->protected_kvm != KMAPX_PROTECTED_KVM_UNKNOWN)
		fprintf(to, " protected_kvm=%d", kernel->protected_kvm == KMAPX_PROTECTED_KVM_ON);
	if (kmapx_orc_layout_is_known(&kernel->orc)) {
		fputs(" orc=", to);
		for (size_t i = 0; i < sizeof(kernel->orc); i++)
			fprintf(to, "%02x", ((const uint8_t *)&kernel->orc)[i]);
	}
	if (title->bounds_only)
		fputs(" bounds_only=1", to);
	print_time(to, "since", kernel->since);
	print_time(to, "until", title->until);
	if (title->wall)
		print_string(to, "wall", title->wall);
	fputc('\n', to);
}
