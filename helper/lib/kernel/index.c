// SPDX-License-Identifier: LGPL-2.1-or-later
/* The index file: a header, and for each symtab a record and its four arrays, 8-byte aligned. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/index.h"
#include "lacking.h"
#include "util/file.h"

#define FOLDER "/run/kmapx"
#define UNFINISHED "unfinished"
/* Who may read it. The last number changes with the layout, or with how sizes are chosen. */
#define WRITER KMAPX_VERSION " " KMAPX_LACKING " 3"

/* No kernel image or module is this large. */
#define OFFSET_MAX ((uint64_t)1 << 30)

struct header {
	uint64_t key, size, vmlinux_device, vmlinux_inode;
};

struct record {
	uint64_t key, row_bytes, nr_entries, nr_names, nr_by_name, nr_by_address;
};

/* The starts of one owner's regions, in ascending order. */
struct anchors {
	KMAPX_ARRAY(uint64_t) starts;
};

/* Returns 0 or -ENOMEM. Free ->starts.at either way. */
static int find_anchors(struct anchors *anchors, const struct kmapx_owner *owner)
{
	const struct kmapx_region *region;

	*anchors = (struct anchors){ 0 };
	kmapx_owner_for_each_region(region, owner)
		if (kmapx_array_push(&anchors->starts, region->start))
			return -ENOMEM;
	return 0;
}

/*
 * In the file, an entry's address is the number of an anchor in the high half, and a signed offset
 * from that anchor in the low half. Returns false for an address that is near no anchor: it may
 * be a constant, and then its offset would give the anchor away.
 */
static bool encode_address(const struct anchors *anchors, uint64_t *address)
{
	size_t nr_below, anchor;
	uint64_t start;
	bool is_near;

	if (!anchors->starts.count)
		return false;
	kmapx_array_bisect(nr_below, &anchors->starts, anchors->starts.at[nr_below] <= *address);
	anchor = nr_below ? nr_below - 1 : 0;
	start = anchors->starts.at[anchor];
	if (nr_below)
		is_near = *address - start < OFFSET_MAX;
	else
		is_near = start - *address < KMAPX_HOLE_SIZE && *address > KMAPX_HOLE_SIZE;
	*address = (uint64_t)anchor << 32 | (uint32_t)(*address - start);
	return is_near;
}

/* Copies the pages of the entries in one call, and not by a fault each. Linux 5.14 has that. */
static void prepare_to_write(const struct kmapx_symtab *symtab)
{
#ifdef MADV_POPULATE_WRITE
	uintptr_t start = (uintptr_t)symtab->entries.at & -(uintptr_t)sysconf(_SC_PAGESIZE);
	uintptr_t end = (uintptr_t)(symtab->entries.at + symtab->entries.count);

	madvise((void *)start, end - start, MADV_POPULATE_WRITE);
#endif
}

static void decode_addresses(const struct anchors *anchors, struct kmapx_symtab *symtab)
{
	struct kmapx_entry *entry;

	prepare_to_write(symtab);
	kmapx_array_for_each(entry, &symtab->entries)
		entry->address = anchors->starts.at[entry->address >> 32] +
				 (uint64_t)(int32_t)entry->address;
	symtab->needs_relocation = false;
}

int kmapx_index_relocate(struct kmapx_snapshot *draft)
{
	int err = 0;

	for (size_t i = 0; !err && i < draft->owners.count; i++) {
		struct anchors anchors;

		if (!draft->owners.at[i]->symtab->needs_relocation)
			continue;
		err = find_anchors(&anchors, draft->owners.at[i]);
		/* The symtab's key has vouched that its owner has as many regions as then. */
		if (!err && anchors.starts.count)
			decode_addresses(&anchors, draft->owners.at[i]->symtab);
		free(anchors.starts.at);
	}
	return err;
}

bool kmapx_index_can_hold(const struct kmapx_owner *owner)
{
	struct anchors anchors;
	bool can_hold = !find_anchors(&anchors, owner) && owner->type != KMAPX_OWNER_GENERATED;

	for (size_t i = 0; can_hold && i < owner->symtab->entries.count; i++) {
		const struct kmapx_entry *entry = &owner->symtab->entries.at[i];
		uint64_t address = entry->address;

		/* A stub whose target has no name is named after the target's address. */
		can_hold = encode_address(&anchors, &address) &&
			   !(entry->kind == KMAPX_STUB &&
			     kmapx_starts_with(kmapx_entry_name(owner, entry), "0x"));
	}
	free(anchors.starts.at);
	return can_hold;
}

static uint64_t full_key(const struct kmapx_index *index)
{
	return kmapx_hash(index->key, WRITER, sizeof(WRITER));
}

/* A planted file could give wrong names. Returns -1 unless it is root's alone. */
static int open_private(int folder, const char *name, struct stat *status)
{
	int fd = geteuid() ? -1 :
			     openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

	if (fd < 0 || (fstat(fd, status) == 0 && !status->st_uid && !(status->st_mode & 077)))
		return fd;
	close(fd);
	return -1;
}

/* Takes @count elements from the file, whose header has vouched that they are there. */
#define take_array(array, number, next)                                   \
	((array)->at = (void *)(next), (array)->count = (size_t)(number), \
	 (next) += kmapx_align((number) * sizeof(*(array)->at), 8))

/* The first symtab keeps the mapping for all. Returns false if there is none to do so. */
static bool take_symtabs(struct kmapx_symtabs *symtabs, char *file, size_t size)
{
	struct kmapx_symtab *keeper = NULL;

	for (char *next = file + sizeof(struct header);
	     next + sizeof(struct record) <= file + size;) {
		const struct record *record = (const void *)next;
		struct kmapx_symtab *symtab = kmapx_symtab_create();

		if (!symtab || kmapx_array_push(&symtabs->list, symtab)) {
			kmapx_symtab_unref(symtab);
			break;
		}
		next += sizeof(*record);
		take_array(&symtab->entries, record->nr_entries, next);
		take_array(&symtab->names, record->nr_names, next);
		take_array(&symtab->by_name, record->nr_by_name, next);
		take_array(&symtab->by_address, record->nr_by_address, next);
		symtab->key = record->key;
		symtab->row_bytes = record->row_bytes;
		symtab->is_finished = true;
		symtab->needs_relocation = true;
		symtab->mapping = file;
		symtab->mapping_size = size;
		symtab->keeper = keeper ? kmapx_symtab_ref(keeper) : NULL;
		keeper = keeper ? keeper : symtab;
	}
	return keeper;
}

/*
 * A checksum would mean reading the whole file. But its time of modification is left at 0, and
 * any write since then shows there.
 */
void kmapx_index_map(struct kmapx_index *index, struct kmapx_symtabs *symtabs)
{
	struct stat status;
	int folder = open_private(AT_FDCWD, FOLDER, &status);
	int fd = folder < 0 ? -1 : open_private(folder, index->name, &status);
	struct header header;

	if (fd >= 0 && !status.st_mtime && read(fd, &header, sizeof(header)) == sizeof(header) &&
	    header.key == full_key(index) && header.size == (uint64_t)status.st_size) {
		char *file = mmap(NULL, header.size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);

		if (file != MAP_FAILED && !take_symtabs(symtabs, file, header.size))
			munmap(file, header.size);
		index->vmlinux = (struct kmapx_file_id){ header.vmlinux_device,
							 header.vmlinux_inode };
	}
	if (fd >= 0)
		close(fd);
	if (folder >= 0)
		close(folder);
}

static bool put(int fd, const void *bytes, size_t size, struct header *header)
{
	struct kmapx_error ignored;

	header->size += kmapx_align(size, 8);
	return kmapx_write_all(fd, bytes, size, &ignored) == 0 &&
	       lseek(fd, (off_t)header->size, SEEK_SET) >= 0;
}

#define put_array(fd, array, header) \
	put(fd, (array)->at, (array)->count * sizeof(*(array)->at), header)

static bool put_entries(int fd, const struct kmapx_owner *owner, struct header *header)
{
	const struct kmapx_symtab *symtab = owner->symtab;
	struct kmapx_entry_run copy = { calloc(symtab->entries.count + 1, sizeof(*copy.at)),
					symtab->entries.count };
	struct anchors anchors;
	bool ok = !find_anchors(&anchors, owner) && copy.at;

	for (size_t i = 0; ok && i < copy.count; i++) {
		copy.at[i] = symtab->entries.at[i];
		ok = encode_address(&anchors, &copy.at[i].address);
	}
	ok = ok && put_array(fd, &copy, header);
	free(anchors.starts.at);
	free(copy.at);
	return ok;
}

static bool put_symtab(int fd, const struct kmapx_owner *owner, struct header *header)
{
	const struct kmapx_symtab *symtab = owner->symtab;
	const struct record record = { symtab->key,	      symtab->row_bytes,
				       symtab->entries.count, symtab->names.count,
				       symtab->by_name.count, symtab->by_address.count };

	return put(fd, &record, sizeof(record), header) && put_entries(fd, owner, header) &&
	       put_array(fd, &symtab->names, header) && put_array(fd, &symtab->by_name, header) &&
	       put_array(fd, &symtab->by_address, header);
}

static bool write_file(int fd, const struct kmapx_index *index, const struct kmapx_snapshot *snap)
{
	struct header header = { full_key(index), 0, index->vmlinux.device, index->vmlinux.inode };
	bool ok = put(fd, &header, sizeof(header), &header);

	for (size_t i = 0; ok && i < snap->owners.count; i++)
		if (kmapx_index_can_hold(snap->owners.at[i]))
			ok = put_symtab(fd, snap->owners.at[i], &header);
	return ok && pwrite(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       ftruncate(fd, (off_t)header.size) == 0 &&
	       futimens(fd, (struct timespec[2]){ 0 }) == 0;
}

void kmapx_index_write(const struct kmapx_index *index, const struct kmapx_snapshot *snap)
{
	char unfinished[] = UNFINISHED;
	struct kmapx_new_file file = { .path = index->name, .temporary = unfinished };
	struct kmapx_error ignored;
	struct rlimit limit;
	struct stat status;
	int folder;

	/* A write past that limit would kill the program. */
	if (geteuid() || getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur != RLIM_INFINITY)
		return;
	mkdir(FOLDER, 0700);
	folder = open_private(AT_FDCWD, FOLDER, &status);
	if (folder < 0)
		return;
	/* One writer at a time, who first clears up after any that was killed. */
	if (flock(folder, LOCK_EX | LOCK_NB) == 0 && kmapx_new_file_create_at(&file, folder) == 0) {
		bool is_written = write_file(file.fd, index, snap);

		kmapx_new_file_finish(&file, is_written ? 0 : -EIO, &ignored);
	}
	/* A child that the program has forked meanwhile would keep the lock. */
	flock(folder, LOCK_UN);
	close(folder);
}
