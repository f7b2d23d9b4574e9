// SPDX-License-Identifier: LGPL-2.1-or-later
/* The index file: a header, and for each symtab a record and its five arrays, 8-byte aligned. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/index.h"
#include "lacking.h"
#include "util/file.h"

#define FOLDER "/run/kmapx"
/*
 * Only the same build of kmapx may use a file. The last number changes with the layout, or with how
 * sizes are chosen.
 */
#define WRITER KMAPX_VERSION " " KMAPX_LACKING " 4"

#define ALIGNMENT 8
/* No kernel image or module is this large. */
#define OFFSET_MAX ((uint64_t)1 << 30)

struct header {
	/* See full_key(). */
	uint64_t key;
	/* The size of the whole file. */
	uint64_t size;
	uint64_t vmlinux_device, vmlinux_inode;
};

/* What comes before a symtab's arrays: two of its members, and each array's number of elements. */
struct record {
	uint64_t key, row_bytes;
	uint64_t nr_entries, nr_names, nr_by_name, nr_by_address, nr_stub_targets;
};

/* Fills in @anchors, which are all zeros. Returns 0 or -ENOMEM. */
static int anchors_init(struct kmapx_anchors *anchors, const struct kmapx_owner *owner)
{
	const struct kmapx_region *region;

	kmapx_owner_for_each_region(region, owner)
		if (kmapx_array_push(&anchors->starts, region->start))
			return -ENOMEM;
	return 0;
}

static void anchors_deinit(struct kmapx_anchors *anchors)
{
	free(anchors->starts.at);
}

/* Whether @address is near an anchor. Any other may be a constant, whose offset would show one. */
static bool can_encode(const struct kmapx_anchors *anchors, uint64_t address)
{
	size_t nr_below;

	if (!anchors->starts.count)
		return false;
	kmapx_array_bisect(nr_below, &anchors->starts, anchors->starts.at[nr_below] <= address);
	if (nr_below)
		return address - anchors->starts.at[nr_below - 1] < OFFSET_MAX;
	/* The address is below every anchor. A small one is a constant, wherever the first lies. */
	return anchors->starts.at[0] - address < KMAPX_HOLE_SIZE && address > KMAPX_HOLE_SIZE;
}

/* Copies the pages of the entries in one call, and not by a fault each. Linux 5.14 has that. */
static void prefault_entries(const struct kmapx_symtab *symtab)
{
#ifdef MADV_POPULATE_WRITE
	uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
	uintptr_t start = (uintptr_t)symtab->entries.at & ~(page_size - 1);
	uintptr_t end = (uintptr_t)(symtab->entries.at + symtab->entries.count);

	madvise((void *)start, end - start, MADV_POPULATE_WRITE);
#endif
}

static void relocate_entries(struct kmapx_symtab *symtab)
{
	struct kmapx_entry *entry;

	prefault_entries(symtab);
	kmapx_array_for_each(entry, &symtab->entries)
		entry->address = kmapx_anchors_decode(&symtab->anchors, entry->address);
	symtab->anchors.starts.count = 0;
}

static void restore_stub_names(struct kmapx_symtab *symtab)
{
	const struct kmapx_stub_target *target;

	kmapx_array_for_each(target, &symtab->stub_targets) {
		uint64_t address = kmapx_anchors_decode(&symtab->anchors, target->encoded_address);
		char digits[2 * sizeof(address) + 1];

		snprintf(digits, sizeof(digits), "%0*" PRIx64, (int)target->nr_digits, address);
		memcpy(symtab->names.at + target->digits, digits, target->nr_digits);
	}
}

int kmapx_index_relocate(struct kmapx_snapshot *draft, bool keeps_encoded)
{
	for (size_t i = 0; i < draft->owners.count; i++) {
		struct kmapx_symtab *symtab = draft->owners.at[i]->symtab;

		if (!symtab->needs_relocation)
			continue;
		/* The symtab's key has vouched that the owner still has as many regions. */
		if (anchors_init(&symtab->anchors, draft->owners.at[i]))
			return -ENOMEM;
		if (!symtab->anchors.starts.count)
			continue;
		restore_stub_names(symtab);
		if (!keeps_encoded)
			relocate_entries(symtab);
		symtab->needs_relocation = false;
	}
	return 0;
}

/* Returns how many digits of an @address the name of @entry has: 0 unless it is such a stub. */
static uint32_t parse_stub_name(const struct kmapx_owner *owner, const struct kmapx_entry *entry,
				uint64_t *address)
{
	const char *name = kmapx_entry_name(owner, entry);
	char *end;

	if (entry->kind != KMAPX_STUB || !kmapx_starts_with(name, "0x"))
		return 0;
	*address = strtoull(name + strlen("0x"), &end, 16);
	return (uint32_t)(end - name - strlen("0x"));
}

bool kmapx_index_can_hold(const struct kmapx_owner *owner)
{
	struct kmapx_anchors anchors KMAPX_CLEANUP(anchors_deinit) = { 0 };
	const struct kmapx_entry *entry;

	if (owner->type == KMAPX_OWNER_GENERATED || anchors_init(&anchors, owner))
		return false;
	kmapx_array_for_each(entry, &owner->symtab->entries) {
		uint64_t target;
		uint32_t nr_digits = parse_stub_name(owner, entry, &target);

		if (!can_encode(&anchors, kmapx_symtab_address(owner->symtab, entry)))
			return false;
		if (!nr_digits)
			continue;
		if (nr_digits > 2 * sizeof(target) || !can_encode(&anchors, target))
			return false;
		/* The distance to the core would tie the modules' random base to the kernel's. */
		if (kmapx_owner_region_at(kmapx_core(owner->snapshot), target))
			return false;
	}
	return true;
}

/* Returns the key that a file must have to be of use to this caller and this build. */
static uint64_t full_key(const struct kmapx_index *index)
{
	return kmapx_hash(index->key, WRITER, sizeof(WRITER));
}

/*
 * Opens a file or folder for root, and fills in @status. Returns -1 unless it is root's alone,
 * since a planted file could give wrong names.
 */
static int open_private(int folder, const char *name, struct stat *status)
{
	int fd;

	if (geteuid() != 0)
		return -1;
	fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return -1;
	if (fstat(fd, status) || status->st_uid != 0 || (status->st_mode & (S_IRWXG | S_IRWXO))) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Returns the @size bytes at *@next, and moves that past them and their padding. */
static void *take_bytes(char **next, uint64_t size)
{
	char *bytes = *next;

	*next += kmapx_align(size, ALIGNMENT);
	return bytes;
}

/* Points @array at the @number elements at *@next. */
#define take_array(array, number, next)                                          \
	do {                                                                     \
		(array)->at = take_bytes(next, (number) * sizeof(*(array)->at)); \
		(array)->count = (size_t)(number);                               \
	} while (0)

/* Fills in @symtab from the record at *@next. The header has vouched that its arrays are there. */
static void take_symtab(struct kmapx_symtab *symtab, char **next)
{
	const struct record *record = take_bytes(next, sizeof(*record));

	take_array(&symtab->entries, record->nr_entries, next);
	take_array(&symtab->names, record->nr_names, next);
	take_array(&symtab->by_name, record->nr_by_name, next);
	take_array(&symtab->by_address, record->nr_by_address, next);
	take_array(&symtab->stub_targets, record->nr_stub_targets, next);
	symtab->key = record->key;
	symtab->row_bytes = record->row_bytes;
	symtab->is_finished = true;
	symtab->needs_relocation = true;
}

/* Appends the symtabs of a mapped @file. The first owns the mapping; with none it is unmapped. */
static void take_symtabs(struct kmapx_symtabs *symtabs, char *file, size_t size)
{
	char *next = file + sizeof(struct header);
	struct kmapx_symtab *first = NULL;

	while (next + sizeof(struct record) <= file + size) {
		struct kmapx_symtab *symtab = kmapx_symtab_create();

		if (!symtab || kmapx_array_push(&symtabs->list, symtab)) {
			kmapx_symtab_unref(symtab);
			break;
		}
		take_symtab(symtab, &next);
		symtab->mapping = file;
		symtab->mapping_size = size;
		if (first)
			symtab->mapping_owner = kmapx_symtab_ref(first);
		else
			first = symtab;
	}
	if (!first)
		munmap(file, size);
}

/* Reads @header, and returns whether the file is the one that is wanted, and is intact. */
static bool read_header(int fd, const struct stat *status, const struct kmapx_index *index,
			struct header *header)
{
	/*
	 * A checksum would mean reading the whole file. But its time of modification is left at 0,
	 * and any write since then shows there.
	 */
	if (status->st_mtime != 0 || read(fd, header, sizeof(*header)) != sizeof(*header))
		return false;
	return header->key == full_key(index) && header->size == (uint64_t)status->st_size;
}

void kmapx_index_map(struct kmapx_index *index, struct kmapx_symtabs *symtabs)
{
	struct header header;
	struct stat status;
	int folder, fd;

	folder = open_private(AT_FDCWD, FOLDER, &status);
	if (folder < 0)
		return;
	fd = open_private(folder, index->name, &status);
	close(folder);
	if (fd < 0)
		return;
	if (read_header(fd, &status, index, &header)) {
		/* Relocation writes to the entries, but only in this process's copy. */
		char *file = mmap(NULL, header.size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);

		if (file != MAP_FAILED)
			take_symtabs(symtabs, file, header.size);
		index->vmlinux.device = header.vmlinux_device;
		index->vmlinux.inode = header.vmlinux_inode;
	}
	close(fd);
}

/* Appends @size bytes, and seeks past their padding. Each put_*() returns false on failure. */
static bool put_bytes(int fd, const void *bytes, size_t size)
{
	struct kmapx_error ignored;

	return kmapx_write_all(fd, bytes, size, &ignored) == 0 &&
	       lseek(fd, (off_t)(kmapx_align(size, ALIGNMENT) - size), SEEK_CUR) >= 0;
}

#define put_array(fd, array) put_bytes(fd, (array)->at, (array)->count * sizeof(*(array)->at))

/* The arrays of a symtab that differ in the file, because they would give addresses away. */
struct encoded_arrays {
	KMAPX_ARRAY(struct kmapx_entry) entries;
	KMAPX_ARRAY(char) names;
	KMAPX_ARRAY(struct kmapx_stub_target) stub_targets;
};

static void encoded_arrays_deinit(struct encoded_arrays *encoded)
{
	free(encoded->entries.at);
	free(encoded->names.at);
	free(encoded->stub_targets.at);
}

/* Moves the address in a stub's name, if it has one, to ->stub_targets. Returns 0 or -ENOMEM. */
static int encode_stub_name(struct encoded_arrays *encoded, const struct kmapx_anchors *anchors,
			    const struct kmapx_owner *owner, const struct kmapx_entry *entry)
{
	struct kmapx_stub_target target = { .digits = entry->name + strlen("0x") };
	uint64_t address;

	target.nr_digits = parse_stub_name(owner, entry, &address);
	if (!target.nr_digits)
		return 0;
	target.encoded_address = kmapx_anchors_encode(anchors, address);
	memset(encoded->names.at + target.digits, '?', target.nr_digits);
	return kmapx_array_push(&encoded->stub_targets, target);
}

/* @encoded is all zeros, and the index can hold @owner. Returns 0 or -ENOMEM. */
static int encoded_arrays_init(struct encoded_arrays *encoded, const struct kmapx_owner *owner)
{
	struct kmapx_anchors anchors KMAPX_CLEANUP(anchors_deinit) = { 0 };
	const struct kmapx_symtab *symtab = owner->symtab;
	const struct kmapx_entry *entry;

	if (!symtab->entries.count)
		return 0;
	if (anchors_init(&anchors, owner) ||
	    kmapx_array_reserve(&encoded->entries, symtab->entries.count) ||
	    kmapx_array_reserve(&encoded->names, symtab->names.count))
		return -ENOMEM;
	memcpy(encoded->names.at, symtab->names.at, symtab->names.count);
	encoded->names.count = symtab->names.count;

	kmapx_array_for_each(entry, &symtab->entries) {
		struct kmapx_entry *copy = &encoded->entries.at[encoded->entries.count++];

		*copy = *entry;
		copy->address = kmapx_anchors_encode(&anchors, kmapx_symtab_address(symtab, entry));
		if (encode_stub_name(encoded, &anchors, owner, entry))
			return -ENOMEM;
	}
	return 0;
}

static bool put_symtab(int fd, const struct kmapx_owner *owner)
{
	struct encoded_arrays encoded KMAPX_CLEANUP(encoded_arrays_deinit) = { 0 };
	const struct kmapx_symtab *symtab = owner->symtab;
	struct record record;

	if (encoded_arrays_init(&encoded, owner))
		return false;
	record = (struct record){
		.key = symtab->key,
		.row_bytes = symtab->row_bytes,
		.nr_entries = encoded.entries.count,
		.nr_names = encoded.names.count,
		.nr_by_name = symtab->by_name.count,
		.nr_by_address = symtab->by_address.count,
		.nr_stub_targets = encoded.stub_targets.count,
	};
	return put_bytes(fd, &record, sizeof(record)) && put_array(fd, &encoded.entries) &&
	       put_array(fd, &encoded.names) && put_array(fd, &symtab->by_name) &&
	       put_array(fd, &symtab->by_address) && put_array(fd, &encoded.stub_targets);
}

static bool write_file(int fd, const struct kmapx_index *index, const struct kmapx_snapshot *snap)
{
	const struct timespec zero_times[2] = { 0 };
	struct header header = {
		.key = full_key(index),
		.vmlinux_device = index->vmlinux.device,
		.vmlinux_inode = index->vmlinux.inode,
	};

	/* The header is written again at the end, when the size is known. */
	if (!put_bytes(fd, &header, sizeof(header)))
		return false;
	for (size_t i = 0; i < snap->owners.count; i++) {
		const struct kmapx_owner *owner = snap->owners.at[i];

		if (kmapx_index_can_hold(owner) && !put_symtab(fd, owner))
			return false;
	}
	header.size = (uint64_t)lseek(fd, 0, SEEK_CUR);
	/* The last array's padding has only been sought past, so the size is set too. */
	return pwrite(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       ftruncate(fd, (off_t)header.size) == 0 && futimens(fd, zero_times) == 0;
}

void kmapx_index_write(const struct kmapx_index *index, const struct kmapx_snapshot *snap)
{
	char unfinished[] = "unfinished";
	struct kmapx_new_file file = { .path = index->name, .temporary = unfinished };
	struct kmapx_error ignored;
	struct rlimit limit;
	struct stat status;
	int folder;

	/* A write past a limit on the size of files would kill the program. */
	if (geteuid() != 0 || getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur != RLIM_INFINITY)
		return;
	mkdir(FOLDER, 0700);
	folder = open_private(AT_FDCWD, FOLDER, &status);
	if (folder < 0)
		return;
	/* There is one writer at a time, and no other waits. It replaces what a killed one left. */
	if (flock(folder, LOCK_EX | LOCK_NB) == 0 && kmapx_new_file_create_at(&file, folder) == 0)
		kmapx_new_file_finish(&file, write_file(file.fd, index, snap) ? 0 : -EIO, &ignored);
	/* A child that the program has forked meanwhile would keep the lock after close(). */
	flock(folder, LOCK_UN);
	close(folder);
}
