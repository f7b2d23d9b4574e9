// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads a system from its files: which kernel and boot it is, its modules and its symbols. Then
 * infers what the files don't say.
 */
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "kernel/host.h"
#include "model/history.h"
#include "model/machine.h"
#include "procfs/system.h"

#define WORDS_MAX 32
/* Thousands of CPUs and interrupts make proc/stat no longer than this. */
#define STAT_SIZE_MAX ((size_t)16 << 20)
/* Summer time and winter time each last longer than this. */
#define SEASON_SECONDS ((time_t)28 * 24 * 3600)

/* Which word of a line to take: an index, or the last word that names a machine. */
#define WORD_FIRST 0
#define WORD_RELEASE 2 /* in /proc/version and the output of "uname -a" */
#define WORD_MACHINE (-1)

/* Returns a word of the file's first line, which the draft owns, or NULL. */
static const char *read_word(const struct kmapx_folder *folder, const char *name, int which)
{
	KMAPX_CLEANUP(kmapx_lines_close) struct kmapx_lines lines = { 0 };
	struct kmapx_error ignored;
	char *words[WORDS_MAX];
	int count;

	if (kmapx_folder_open_lines(folder, name, &lines, &ignored) ||
	    kmapx_lines_next(&lines, &ignored) <= 0)
		return NULL;
	count = (int)kmapx_split(lines.text, words, WORDS_MAX);
	for (int i = count - 1; i >= 0; i--)
		if (i == which || (which == WORD_MACHINE && kmapx_machine_find(words[i])))
			return kmapx_draft_string(folder->draft, words[i]);
	return NULL;
}

/* A sosreport has the output of "uname -a". */
static const char *read_uname(const struct kmapx_folder *folder, int which)
{
	const char *word = read_word(folder, "uname", which);

	return word ? word : read_word(folder, KMAPX_SOS_UNAME, which);
}

/* Distributions end a release with the machine's name. @release may be NULL. */
static const char *machine_in_release(const char *release)
{
	if (!release)
		return NULL;

	for (const char *at = strpbrk(release, "-."); at; at = strpbrk(at + 1, "-.")) {
		const char *machine = kmapx_machine_name(at + 1);

		if (machine)
			return machine;
	}
	return NULL;
}

static void read_release_and_arch(const struct kmapx_folder *folder)
{
	struct kmapx_kernel *kernel = &folder->draft->kernel;

	kernel->release = read_word(folder, "proc/sys/kernel/osrelease", WORD_FIRST);
	if (!kernel->release)
		kernel->release = read_word(folder, "proc/version", WORD_RELEASE);
	if (!kernel->release)
		kernel->release = read_uname(folder, WORD_RELEASE);

	kernel->arch = read_word(folder, "proc/sys/kernel/arch", WORD_MACHINE);
	if (!kernel->arch)
		kernel->arch = read_uname(folder, WORD_MACHINE);
	if (!kernel->arch)
		kernel->arch = machine_in_release(kernel->release);
}

/* Reads the ids that the draft lacks. */
static void read_ids(const struct kmapx_folder *folder)
{
	struct kmapx_kernel *kernel = &folder->draft->kernel;

	if (!kernel->boot_id)
		kernel->boot_id = read_word(folder, "proc/sys/kernel/random/boot_id", WORD_FIRST);
	if (!kernel->build_id.size)
		kmapx_folder_read_build_id(folder, "sys/kernel/notes", &kernel->build_id);
}

/* Sets the draft's byte order, if the kernel's own files show it. */
static void read_byte_order(const struct kmapx_folder *folder)
{
	const char *order = read_word(folder, "sys/kernel/cpu_byteorder", WORD_FIRST);

	if (order && strcmp(order, "big") == 0)
		kmapx_kernel_set_byte_order(&folder->draft->kernel, true);
	else if (order && strcmp(order, "little") == 0)
		kmapx_kernel_set_byte_order(&folder->draft->kernel, false);
	else
		kmapx_folder_read_byte_order(folder, "sys/kernel/notes");
}

/* @folder may be NULL. @is_named_by_user says that the machine's name comes from --arch. */
static void find_byte_order(struct kmapx_snapshot *draft, const struct kmapx_folder *folder,
			    bool is_named_by_user)
{
	struct kmapx_kernel *kernel = &draft->kernel;

	if (draft->caps.is_running) {
		kmapx_kernel_set_byte_order(kernel, BYTE_ORDER == BIG_ENDIAN);
		return;
	}
	kmapx_machine_set_byte_order(kernel);
	if (is_named_by_user && kernel->byte_order_basis == KMAPX_BYTE_ORDER_KNOWN)
		return;
	if (is_named_by_user)
		kernel->byte_order_basis = KMAPX_BYTE_ORDER_ASSUMED;
	if (folder)
		read_byte_order(folder);
}

/* Returns the date that the @size bytes of a proc/stat give the boot, or 0. */
static uint64_t parse_btime(uint8_t *stat, size_t size)
{
	static const char key[] = "\nbtime ";
	char *value = memmem(stat, size, key, strlen(key));
	uint64_t seconds;
	char *end;

	if (!value)
		return 0;
	value += strlen(key);
	/* Without its newline, the number may have been cut. */
	end = memchr(value, '\n', size - (size_t)(value - (char *)stat));
	if (!end)
		return 0;
	kmapx_trim_end(value, end);
	if (!kmapx_parse_decimal(value, &seconds) || seconds > INT64_MAX / KMAPX_SECOND_NS)
		return 0;
	return seconds * KMAPX_SECOND_NS;
}

/* The file is read whole, since its line of interrupts may be too long for kmapx_lines_next(). */
static uint64_t read_btime(const struct kmapx_folder *folder)
{
	struct kmapx_bytes stat KMAPX_CLEANUP(kmapx_bytes_deinit) = { 0 };
	struct kmapx_stream stream;
	struct kmapx_error ignored;
	int err;

	if (kmapx_folder_open(folder, "proc/stat", &stream, &ignored))
		return 0;
	err = kmapx_stream_read_rest(&stream, &stat, STAT_SIZE_MAX, &ignored);
	kmapx_stream_close(&stream);
	if (err || !stat.data.count)
		return 0;
	return parse_btime(stat.data.at, stat.data.count);
}

/*
 * /proc/stat is slow on a large machine, so the clocks are asked first. They can't be read at one
 * instant, and so give only bounds. If those lie in different seconds, /proc/stat decides.
 */
static uint64_t read_running_boot_date(const struct kmapx_folder *folder)
{
	int64_t uptime_before_ns = kmapx_clock_ns(CLOCK_BOOTTIME);
	int64_t now_ns = kmapx_clock_ns(CLOCK_REALTIME);
	int64_t earliest_ns = now_ns - kmapx_clock_ns(CLOCK_BOOTTIME);
	uint64_t latest_second = (uint64_t)(now_ns - uptime_before_ns) / KMAPX_SECOND_NS;

	/* A time namespace moves the date in /proc/stat too. */
	if (kmapx_host_has_shifted_clocks())
		return 0;
	if (earliest_ns < 0 || (uint64_t)earliest_ns / KMAPX_SECOND_NS != latest_second)
		return read_btime(folder);
	return latest_second * KMAPX_SECOND_NS;
}

/* Goes by this machine's zone, from the boot until now. */
static struct kmapx_utc_offset read_utc_offset(uint64_t boot_date_ns)
{
	struct kmapx_utc_offset offset = { .min_seconds = INT64_MAX, .max_seconds = INT64_MIN };
	time_t now = time(NULL);
	time_t date = boot_date_ns ? (time_t)(boot_date_ns / KMAPX_SECOND_NS) : now;
	struct tm tm;

	while (localtime_r(&date, &tm)) {
		offset.is_known = true;
		offset.min_seconds = kmapx_min(offset.min_seconds, (int64_t)tm.tm_gmtoff);
		offset.max_seconds = kmapx_max(offset.max_seconds, (int64_t)tm.tm_gmtoff);
		if (date >= now)
			break;
		date = kmapx_min(date + SEASON_SECONDS, now);
	}
	return offset;
}

static void read_boot_date(const struct kmapx_folder *folder)
{
	struct kmapx_kernel *kernel = &folder->draft->kernel;

	if (!folder->draft->caps.is_running) {
		kernel->boot_date_ns = read_btime(folder);
		return;
	}
	kernel->boot_date_ns = read_running_boot_date(folder);
	kernel->utc_offset = read_utc_offset(kernel->boot_date_ns);
}

void kmapx_system_complete_identity(struct kmapx_snapshot *draft)
{
	const struct kmapx_folder running = { .draft = draft, .root = "" };

	read_ids(&running);
	read_boot_date(&running);
}

int kmapx_system_read_identity(struct kmapx_snapshot *draft, const struct kmapx_folder *folder,
			       const char *arch, struct kmapx_error *error)
{
	struct kmapx_kernel *kernel = &draft->kernel;
	const struct kmapx_machine *machine;
	struct utsname names;

	if (folder) {
		read_ids(folder);
		read_release_and_arch(folder);
		read_boot_date(folder);
	}
	if (draft->caps.is_running && uname(&names) == 0) {
		kernel->arch = kmapx_draft_string(draft, names.machine);
		kernel->page_size = (uint64_t)sysconf(_SC_PAGESIZE);
	}
	if (arch) {
		const char *known_name = kmapx_machine_name(arch);

		if (!known_name)
			return kmapx_fail(error, EINVAL,
					  "unknown machine '%s': name it as 'uname -m' does", arch);
		kernel->arch = kmapx_draft_string(draft, known_name);
	}

	machine = kmapx_machine_find(kernel->arch);
	kernel->bits = machine ? machine->bits : 64;
	find_byte_order(draft, folder, arch != NULL);
	return 0;
}

/* Under linux32, uname names the 32-bit machine. The width of the addresses shows the truth. */
static void widen_machine(struct kmapx_kernel *kernel)
{
	const char *wide_name = kmapx_machine_of(kernel)->wide_name;

	if (kernel->bits == 64 && wide_name)
		kernel->arch = wide_name;
}

static bool fits_32_bits(uint64_t start, uint64_t size)
{
	return start <= UINT32_MAX && size <= UINT32_MAX &&
	       start + size <= (uint64_t)UINT32_MAX + 1;
}

/* A folder's files may be of different machines, and such a snapshot could not be read back. */
static int check_word_size(const struct kmapx_generated *generated, struct kmapx_error *error)
{
	const struct kmapx_snapshot *draft = generated->draft;
	const struct kmapx_owner *too_high = NULL;
	const struct kmapx_section *section;
	const struct kmapx_region *region;
	const struct kmapx_piece *piece;

	if (draft->kernel.bits != 32)
		return 0;

	for (size_t i = 0; i < draft->modules.count; i++)
		if (!fits_32_bits(draft->modules.at[i]->base, draft->modules.at[i]->core_size))
			too_high = draft->modules.at[i];
	kmapx_array_for_each(section, &draft->sections)
		if (!fits_32_bits(section->start, section->size))
			too_high = section->owner;
	kmapx_array_for_each(region, &draft->regions)
		if (!fits_32_bits(region->start, region->size))
			too_high = region->owner;
	kmapx_array_for_each(piece, &generated->pieces)
		if (!fits_32_bits(piece->entry.address, piece->entry.size))
			too_high = piece->owner;

	if (too_high)
		return kmapx_fail(error, EINVAL,
				  "%s: the kernel has 32 bits, but %s lies past 4 GiB",
				  draft->origin, too_high->name);
	return 0;
}

int kmapx_system_read(struct kmapx_generated *generated, const struct kmapx_folder *folder,
		      struct kmapx_lines *lines, const char *arch, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = generated->draft;
	int err;

	err = kmapx_system_read_identity(draft, folder, arch, error);
	if (err)
		return err;
	if (folder) {
		err = kmapx_system_read_modules(folder, error);
		if (err)
			return err;
	}
	if (lines) {
		err = kmapx_kallsyms_read(draft, lines, generated, error);
		if (err)
			return err;
	}
	if (!arch)
		widen_machine(&draft->kernel);

	draft->tables = KMAPX_ALL_TABLES;
	if (kmapx_infer_core(draft) || kmapx_infer_modules(draft, generated) ||
	    kmapx_draft_sort(draft))
		return kmapx_fail_memory(error);
	for (size_t i = 0; i < draft->owners.count; i++) {
		kmapx_infer_gaps(draft->owners.at[i]);
		kmapx_symtab_demote_labels(draft->owners.at[i]->symtab);
	}
	return check_word_size(generated, error);
}

int kmapx_system_read_folder(struct kmapx_generated *generated, const struct kmapx_folder *folder,
			     const char *arch, struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_lines_close) struct kmapx_lines lines = { 0 };
	int err = kmapx_folder_open_lines(folder, "proc/kallsyms", &lines, error);

	if (err == 0)
		return kmapx_system_read(generated, folder, &lines, arch, error);
	if (err != -ENOENT || !folder->draft->root)
		return err;

	err = kmapx_system_read(generated, folder, NULL, arch, error);
	if (err || folder->draft->modules.count)
		return err;
	return kmapx_fail(error, ENODATA, "%s has neither proc/kallsyms nor proc/modules",
			  folder->draft->origin);
}
