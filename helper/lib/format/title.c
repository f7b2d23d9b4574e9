// SPDX-License-Identifier: LGPL-2.1-or-later
/* A table's title: its keys, parsing and printing them, and holding them to earlier titles. */
#include <inttypes.h>
#include <string.h>

#include "format/table.h"
#include "model/builder.h"
#include "model/machine.h"

#define FIELDS_MAX 64
/* "kmapx", the table's name and the version come before the keys. */
#define FIRST_KEY_FIELD 3
#define NO_ROW_COUNT UINT64_MAX
/* In seconds. POSIX allows a time zone no more. */
#define UTC_OFFSET_MAX ((uint64_t)26 * 3600)

/* How a key's value is spelt, and which type its member of struct kmapx_title has. */
enum value_type {
	VALUE_COUNT, /* a uint64_t in decimal */
	VALUE_DECIMAL, /* a uint64_t in decimal, which is unknown if 0 */
	VALUE_HEX, /* a uint64_t in hex, which is unknown if 0 */
	VALUE_LOCAL_TIME, /* a struct kmapx_time's ->local_ns, which is unknown if ->mono_ns is 0 */
	VALUE_STRING, /* a const char *, escaped */
	VALUE_BUILD_ID, /* a struct kmapx_build_id in hex */
	VALUE_ENDIAN, /* a struct kmapx_kernel's byte order: "little" or "big" */
	VALUE_BITS, /* an unsigned int: "32" or "64" */
	VALUE_FLAG, /* a bool: "0" or "1", of which only "1" is written */
	VALUE_CONFIG_OPTION, /* an int: 0, 1, or -1 if unknown */
	VALUE_PROTECTED_KVM, /* an enum kmapx_protected_kvm: "0" or "1" */
	VALUE_ORC_LAYOUT, /* the bytes of a struct kmapx_orc_layout in hex */
	VALUE_SCHED_LEAD, /* a struct kmapx_trace_clocks's lead: "MIN:MAX", signed and in decimal */
	VALUE_UTC_OFFSET, /* a struct kmapx_utc_offset: "MIN:MAX" too */
	VALUE_TRACE_CLOCKS, /* enum kmapx_trace_clock bits: their names, with commas between */
};

struct key {
	const char *name;
	enum value_type type;
	/* Where in struct kmapx_title the value is. */
	unsigned int offset;
	/* Without a value the key is left out. Any other is then written with "-". */
	bool is_optional;
};

#define MEMBER(member) .offset = offsetof(struct kmapx_title, member)

/* In the order in which they are written. */
static const struct key keys[] = {
	{ "generation", VALUE_COUNT, MEMBER(kernel.generation) },
	{ "rows", VALUE_COUNT, MEMBER(rows) },
	{ "arch", VALUE_STRING, MEMBER(kernel.arch) },
	{ "release", VALUE_STRING, MEMBER(kernel.release) },
	{ "endian", VALUE_ENDIAN, MEMBER(kernel) },
	{ "bits", VALUE_BITS, MEMBER(kernel.bits) },
	{ "page_size", VALUE_HEX, MEMBER(kernel.page_size) },
	{ "boot_id", VALUE_STRING, MEMBER(kernel.boot_id) },
	{ "build_id", VALUE_BUILD_ID, MEMBER(kernel.build_id) },
	{ "kallsyms_all", VALUE_CONFIG_OPTION, MEMBER(kernel.kallsyms_all) },
	{ "instance", VALUE_DECIMAL, MEMBER(kernel.instance), .is_optional = true },
	{ "revision", VALUE_DECIMAL, MEMBER(kernel.revision), .is_optional = true },
	{ "protected_kvm", VALUE_PROTECTED_KVM, MEMBER(kernel.protected_kvm), .is_optional = true },
	{ "orc", VALUE_ORC_LAYOUT, MEMBER(kernel.orc), .is_optional = true },
	{ "bounds_only", VALUE_FLAG, MEMBER(bounds_only), .is_optional = true },
	{ "core_only", VALUE_FLAG, MEMBER(core_only), .is_optional = true },
	{ "boot_date_ns", VALUE_DECIMAL, MEMBER(kernel.boot_date_ns), .is_optional = true },
	{ "utc_offset", VALUE_UTC_OFFSET, MEMBER(kernel.utc_offset), .is_optional = true },
	{ "since_ns", VALUE_LOCAL_TIME, MEMBER(kernel.since), .is_optional = true },
	{ "since_mono_ns", VALUE_DECIMAL, MEMBER(kernel.since.mono_ns), .is_optional = true },
	{ "until_ns", VALUE_LOCAL_TIME, MEMBER(until), .is_optional = true },
	{ "until_mono_ns", VALUE_DECIMAL, MEMBER(until.mono_ns), .is_optional = true },
	{ "wall", VALUE_STRING, MEMBER(wall), .is_optional = true },
	{ "sched_lead_ns", VALUE_SCHED_LEAD, MEMBER(trace), .is_optional = true },
	{ "trace_clocks", VALUE_TRACE_CLOCKS, MEMBER(trace.in_use), .is_optional = true },
};

static const struct key *find_key(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (strcmp(name, keys[i].name) == 0)
			return &keys[i];
	return NULL;
}

static bool parse_choice(const char *text, const char *no, const char *yes, bool *choice)
{
	*choice = strcmp(text, yes) == 0;
	return *choice || strcmp(text, no) == 0;
}

/* A decimal number that is no further from 0 than @limit. */
static bool parse_signed(const char *text, uint64_t limit, int64_t *value)
{
	bool is_negative = text[0] == '-';
	uint64_t distance;

	if (!kmapx_parse_decimal(text + is_negative, &distance) || distance > limit)
		return false;
	*value = (int64_t)distance;
	if (is_negative)
		*value = -*value;
	return true;
}

/* "MIN:MAX" */
static bool parse_range(char *text, uint64_t limit, int64_t *min, int64_t *max)
{
	char *colon = strchr(text, ':');
	bool has_both;

	if (!colon)
		return false;
	*colon = '\0';
	has_both = parse_signed(text, limit, min) && parse_signed(colon + 1, limit, max);
	/* A message may quote the text. */
	*colon = ':';
	return has_both && *min <= *max;
}

static bool parse_sched_lead(char *text, struct kmapx_trace_clocks *trace)
{
	trace->has_sched_lead = parse_range(text, KMAPX_SCHED_LEAD_MAX_NS,
					    &trace->min_sched_lead_ns, &trace->max_sched_lead_ns);
	return trace->has_sched_lead;
}

static bool parse_utc_offset(char *text, struct kmapx_utc_offset *offset)
{
	offset->is_known = parse_range(text, UTC_OFFSET_MAX, &offset->min_seconds,
				       &offset->max_seconds);
	return offset->is_known;
}

/* A later release may name more clocks, each of which counts as KMAPX_TRACE_ON_OTHER. */
static void parse_trace_clocks(char *text, unsigned int *clocks)
{
	while (text)
		*clocks |= kmapx_trace_clock_named(strsep(&text, ","));
}

/* Returns whether @text is valid. */
static bool parse_value(enum value_type type, char *text, void *value)
{
	struct kmapx_build_id hex;
	bool is_set;

	switch (type) {
	case VALUE_COUNT:
	case VALUE_DECIMAL:
		return kmapx_parse_decimal(text, value);
	case VALUE_HEX:
		return kmapx_parse_hex(text, value);
	case VALUE_LOCAL_TIME:
		return kmapx_parse_decimal(text, &((struct kmapx_time *)value)->local_ns);
	case VALUE_STRING:
		*(const char **)value = text;
		return kmapx_name_unescape(text);
	case VALUE_BUILD_ID:
		return kmapx_build_id_parse(text, value);
	case VALUE_ENDIAN:
		return parse_choice(text, "little", "big",
				    &((struct kmapx_kernel *)value)->big_endian);
	case VALUE_BITS:
		if (!parse_choice(text, "32", "64", &is_set))
			return false;
		*(unsigned int *)value = is_set ? 64 : 32;
		return true;
	case VALUE_FLAG:
		return parse_choice(text, "0", "1", value);
	case VALUE_CONFIG_OPTION:
		/* Only a message depends on such a value, so any spelling will do. */
		*(int *)value = text[0] == '1' || text[0] == 'y' || text[0] == 't';
		return true;
	case VALUE_PROTECTED_KVM:
		if (!parse_choice(text, "0", "1", &is_set))
			return false;
		*(enum kmapx_protected_kvm *)value = KMAPX_PROTECTED_KVM_OFF;
		if (is_set)
			*(enum kmapx_protected_kvm *)value = KMAPX_PROTECTED_KVM_ON;
		return true;
	case VALUE_ORC_LAYOUT:
		/* A layout of another size is from a later release, and counts as unknown. */
		if (kmapx_build_id_parse(text, &hex) && hex.size == sizeof(struct kmapx_orc_layout))
			memcpy(value, hex.bytes, hex.size);
		return true;
	case VALUE_SCHED_LEAD:
		return parse_sched_lead(text, value);
	case VALUE_UTC_OFFSET:
		return parse_utc_offset(text, value);
	case VALUE_TRACE_CLOCKS:
		parse_trace_clocks(text, value);
		return true;
	}
	return false;
}

static bool has_value(enum value_type type, const void *value)
{
	switch (type) {
	case VALUE_COUNT:
	case VALUE_BITS:
		return true;
	case VALUE_ENDIAN:
		return ((const struct kmapx_kernel *)value)->byte_order_basis !=
		       KMAPX_BYTE_ORDER_UNKNOWN;
	case VALUE_DECIMAL:
	case VALUE_HEX:
		return *(const uint64_t *)value != 0;
	case VALUE_LOCAL_TIME:
		return ((const struct kmapx_time *)value)->mono_ns != 0;
	case VALUE_STRING:
		return *(const char *const *)value != NULL;
	case VALUE_BUILD_ID:
		return ((const struct kmapx_build_id *)value)->size != 0;
	case VALUE_FLAG:
		return *(const bool *)value;
	case VALUE_CONFIG_OPTION:
		return *(const int *)value >= 0;
	case VALUE_PROTECTED_KVM:
		return *(const enum kmapx_protected_kvm *)value != KMAPX_PROTECTED_KVM_UNKNOWN;
	case VALUE_ORC_LAYOUT:
		return kmapx_orc_layout_is_known(value);
	case VALUE_SCHED_LEAD:
		return ((const struct kmapx_trace_clocks *)value)->has_sched_lead;
	case VALUE_UTC_OFFSET:
		return ((const struct kmapx_utc_offset *)value)->is_known;
	case VALUE_TRACE_CLOCKS:
		return *(const unsigned int *)value != 0;
	}
	return false;
}

static void print_sched_lead(FILE *to, const struct kmapx_trace_clocks *trace)
{
	fprintf(to, "%" PRId64 ":%" PRId64, trace->min_sched_lead_ns, trace->max_sched_lead_ns);
}

static void print_utc_offset(FILE *to, const struct kmapx_utc_offset *offset)
{
	fprintf(to, "%" PRId64 ":%" PRId64, offset->min_seconds, offset->max_seconds);
}

static void print_trace_clocks(FILE *to, unsigned int clocks)
{
	const char *separator = "";

	for (unsigned int clock = 1; clock <= KMAPX_TRACE_ON_OTHER; clock <<= 1) {
		if (!(clocks & clock))
			continue;
		fprintf(to, "%s%s", separator, kmapx_trace_clock_name(clock));
		separator = ",";
	}
}

static void print_value(FILE *to, enum value_type type, const void *value)
{
	switch (type) {
	case VALUE_COUNT:
	case VALUE_DECIMAL:
		fprintf(to, "%" PRIu64, *(const uint64_t *)value);
		break;
	case VALUE_HEX:
		fprintf(to, "0x%" PRIx64, *(const uint64_t *)value);
		break;
	case VALUE_LOCAL_TIME:
		fprintf(to, "%" PRIu64, ((const struct kmapx_time *)value)->local_ns);
		break;
	case VALUE_STRING:
		kmapx_name_print(to, *(const char *const *)value, KMAPX_ESCAPE_TERMINAL);
		break;
	case VALUE_BUILD_ID:
		fputs(kmapx_build_id_format(value).text, to);
		break;
	case VALUE_ENDIAN:
		fputs(((const struct kmapx_kernel *)value)->big_endian ? "big" : "little", to);
		break;
	case VALUE_BITS:
		fprintf(to, "%u", *(const unsigned int *)value);
		break;
	case VALUE_FLAG:
		fputc('1', to);
		break;
	case VALUE_CONFIG_OPTION:
		fprintf(to, "%d", *(const int *)value != 0);
		break;
	case VALUE_PROTECTED_KVM:
		fprintf(to, "%d",
			*(const enum kmapx_protected_kvm *)value == KMAPX_PROTECTED_KVM_ON);
		break;
	case VALUE_ORC_LAYOUT:
		for (size_t i = 0; i < sizeof(struct kmapx_orc_layout); i++)
			fprintf(to, "%02x", ((const uint8_t *)value)[i]);
		break;
	case VALUE_SCHED_LEAD:
		print_sched_lead(to, value);
		break;
	case VALUE_UTC_OFFSET:
		print_utc_offset(to, value);
		break;
	case VALUE_TRACE_CLOCKS:
		print_trace_clocks(to, *(const unsigned int *)value);
		break;
	}
}

/*
 * Whether a title's byte order may rest on its machine's name alone. The module knows the order,
 * and so do the notes that a build-id comes from. Without either, earlier releases wrote a guess.
 */
static bool has_assumed_byte_order(const struct kmapx_title *title)
{
	const struct kmapx_machine *machine = kmapx_machine_of(&title->kernel);
	const bool name_tells = machine->pattern && !machine->has_either_byte_order;

	if (name_tells || !title->bounds_only || title->kernel.build_id.size)
		return false;
	return title->kernel.big_endian == machine->big_endian;
}

/* A title that doesn't give the word size or the byte order has those of its machine. */
static void fill_in_from_machine(struct kmapx_title *title, bool has_endian)
{
	struct kmapx_kernel *kernel = &title->kernel;
	const struct kmapx_machine *machine = kmapx_machine_find(kernel->arch);

	if (!has_endian)
		kmapx_machine_set_byte_order(kernel);
	else if (has_assumed_byte_order(title))
		kernel->byte_order_basis = KMAPX_BYTE_ORDER_ASSUMED;
	if (!kernel->bits)
		kernel->bits = machine ? machine->bits : 64;
}

static int parse_keys(struct kmapx_title *title, char **fields, size_t count,
		      struct kmapx_error *error)
{
	bool has_endian = false;

	for (size_t i = 0; i < count; i++) {
		char *text = strchr(fields[i], '=');
		const struct key *key;

		if (!text)
			continue;
		*text++ = '\0';
		key = find_key(fields[i]);
		/* A later release may add keys. */
		if (!key || strcmp(text, "-") == 0)
			continue;
		if (!parse_value(key->type, text, (char *)title + key->offset))
			return kmapx_fail(error, EINVAL, "the title has a bad value for %s: '%s'",
					  key->name, text);
		if (key->type == VALUE_ENDIAN)
			has_endian = true;
	}
	if (title->rows == NO_ROW_COUNT)
		return kmapx_fail(error, EINVAL, "the title has no row count");
	if (title->rows > KMAPX_ROWS_MAX)
		return kmapx_fail(error, EINVAL, "%" PRIu64 " rows is over the limit of %zu",
				  title->rows, KMAPX_ROWS_MAX);
	fill_in_from_machine(title, has_endian);
	return 0;
}

bool kmapx_title_starts(const char *line)
{
	if (line[0] != '#')
		return false;
	line += 1 + strspn(line + 1, " \t");
	return kmapx_starts_with(line, "kmapx ") || kmapx_starts_with(line, "kmapx\t");
}

int kmapx_title_parse(char *line, struct kmapx_title *title, struct kmapx_error *error)
{
	char *fields[FIELDS_MAX];
	size_t count = kmapx_split(line + 1, fields, ARRAY_SIZE(fields));

	*title = (struct kmapx_title){ .rows = NO_ROW_COUNT, .kernel.kallsyms_all = -1 };
	if (count < FIRST_KEY_FIELD || !kmapx_parse_decimal(fields[2], &title->version))
		return kmapx_fail(error, EINVAL, "the title has no format version");
	title->table = fields[1];
	if (title->version > KMAPX_FORMAT_VERSION)
		return 0;
	return parse_keys(title, fields + FIRST_KEY_FIELD, count - FIRST_KEY_FIELD, error);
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

/* The first table's title gives every fact, but a history before it may have named the boot. */
static void take_all_but_identity(struct kmapx_kernel *known, const struct kmapx_kernel *kernel)
{
	const struct kmapx_kernel before = *known;

	*known = *kernel;
	known->arch = before.arch;
	known->release = before.release;
	known->boot_id = before.boot_id;
	known->build_id = before.build_id;
	known->instance = before.instance;
}

/* Copies the @text of a @key to *@known if that has none, and otherwise compares the two. */
static int adopt_string(struct kmapx_snapshot *draft, const char *key, const char **known,
			const char *text, struct kmapx_error *error)
{
	if (!text)
		return 0;
	if (!*known)
		*known = kmapx_draft_string(draft, text);
	if (!*known)
		return kmapx_fail_memory(error);
	if (strcmp(text, *known) != 0)
		return kmapx_fail(error, EINVAL,
				  "the tables are from different boots: %s %s here, %s before", key,
				  text, *known);
	return 0;
}

static bool is_same_build(const struct kmapx_kernel *known, const struct kmapx_kernel *kernel)
{
	if (kernel->build_id.size && !kmapx_build_id_equal(&known->build_id, &kernel->build_id))
		return false;
	return known->bits == kernel->bits && known->big_endian == kernel->big_endian;
}

int kmapx_title_adopt(struct kmapx_snapshot *draft, const struct kmapx_kernel *kernel,
		      struct kmapx_error *error)
{
	struct kmapx_kernel *known = &draft->kernel;
	int err;

	if (!draft->tables)
		take_all_but_identity(known, kernel);
	err = adopt_string(draft, "arch", &known->arch, kernel->arch, error);
	if (err)
		return err;
	err = adopt_string(draft, "release", &known->release, kernel->release, error);
	if (err)
		return err;
	err = adopt_string(draft, "boot_id", &known->boot_id, kernel->boot_id, error);
	if (err)
		return err;

	if (!known->build_id.size)
		known->build_id = kernel->build_id;
	if (!is_same_build(known, kernel))
		return kmapx_fail(error, EINVAL, "the tables are from different kernels");
	/* Setting the clock changes a boot's date, so titles may disagree on that. */
	if (!known->boot_date_ns)
		known->boot_date_ns = kernel->boot_date_ns;
	if (!known->utc_offset.is_known)
		known->utc_offset = kernel->utc_offset;
	if (!known->instance)
		known->instance = kernel->instance;
	if (kernel->instance && known->instance != kernel->instance)
		return kmapx_fail(error, EINVAL,
				  "the tables are from different loads of kmapx: instance %" PRIu64
				  " here, %" PRIu64 " before",
				  kernel->instance, known->instance);
	if (known->generation != kernel->generation)
		return kmapx_fail_because(error, EINVAL, KMAPX_CAUSE_MIXED_GENERATIONS,
					  "mixed generations: %" PRIu64 " here, %" PRIu64 " before",
					  kernel->generation, known->generation);
	return 0;
}

struct kmapx_title kmapx_title_of(const struct kmapx_snapshot *snap, const char *table, size_t rows)
{
	struct kmapx_title title = {
		.table = table,
		.version = KMAPX_FORMAT_VERSION,
		.rows = rows,
		.kernel = snap->kernel,
		.bounds_only = !snap->caps.has_exact_regions,
		.core_only = snap->caps.has_exact_regions && snap->tables == KMAPX_ALL_TABLES &&
			     !snap->caps.lists_modules,
	};

	/* Setting the clock would change an ELF file or a list, which have no use for the date. */
	title.kernel.boot_date_ns = 0;
	title.kernel.utc_offset.is_known = false;
	return title;
}

void kmapx_title_print(FILE *to, const struct kmapx_title *title)
{
	fprintf(to, "# kmapx %s %" PRIu64, title->table, title->version);
	for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
		const void *value = (const char *)title + key->offset;

		if (has_value(key->type, value)) {
			fprintf(to, " %s=", key->name);
			print_value(to, key->type, value);
		} else if (!key->is_optional) {
			fprintf(to, " %s=-", key->name);
		}
	}
	fputc('\n', to);
}
