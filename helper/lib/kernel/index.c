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

#define FOLDER "/run/kmapx"
#define UNFINISHED "unfinished"
/* Who may read it. The last number changes with the layout, or with how sizes are chosen. */
#define WRITER KMAPX_VERSION " " KMAPX_LACKING " 2"

struct header {
	uint64_t key, size, vmlinux_device, vmlinux_inode;
};

struct record {
	uint64_t key, row_bytes, nr_entries, nr_names, nr_by_name, nr_by_address;
};

static uint64_t full_key(const struct kmapx_index *index)
{
	return kmapx_hash(index->key, WRITER, sizeof(WRITER));
}

/* Addresses defeat KASLR, and a planted file could give wrong names. Returns -1 unless it is safe.
 */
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
		char *file = mmap(NULL, header.size, PROT_READ, MAP_SHARED, fd, 0);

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

static bool write_file(int fd, const struct kmapx_index *index, const struct kmapx_snapshot *snap)
{
	struct header header = { full_key(index), 0, index->vmlinux.device, index->vmlinux.inode };
	bool ok = put(fd, &header, sizeof(header), &header);

	for (size_t i = 0; ok && i < snap->owners.count; i++) {
		const struct kmapx_symtab *symtab = snap->owners.at[i]->symtab;
		const struct record record = { symtab->key,	      symtab->row_bytes,
					       symtab->entries.count, symtab->names.count,
					       symtab->by_name.count, symtab->by_address.count };

		ok = snap->owners.at[i]->type == KMAPX_OWNER_GENERATED ||
		     (put(fd, &record, sizeof(record), &header) &&
		      put_array(fd, &symtab->entries, &header) &&
		      put_array(fd, &symtab->names, &header) &&
		      put_array(fd, &symtab->by_name, &header) &&
		      put_array(fd, &symtab->by_address, &header));
	}
	return ok && pwrite(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       ftruncate(fd, (off_t)header.size) == 0 &&
	       futimens(fd, (struct timespec[2]){ 0 }) == 0;
}

void kmapx_index_write(const struct kmapx_index *index, const struct kmapx_snapshot *snap)
{
	struct rlimit limit;
	struct stat status;
	int folder, fd = -1;

	/* A write past that limit would kill the program. */
	if (geteuid() || getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur != RLIM_INFINITY)
		return;
	mkdir(FOLDER, 0700);
	folder = open_private(AT_FDCWD, FOLDER, &status);
	if (folder < 0)
		return;
	/* One writer at a time, who first clears up after any that was killed. */
	if (flock(folder, LOCK_EX | LOCK_NB) == 0) {
		unlinkat(folder, UNFINISHED, 0);
		fd = openat(folder, UNFINISHED, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	}
	if (fd >= 0) {
		if (!write_file(fd, index, snap) ||
		    renameat(folder, UNFINISHED, folder, index->name))
			unlinkat(folder, UNFINISHED, 0);
		close(fd);
	}
	/* A child that the program has forked meanwhile would keep the lock. */
	flock(folder, LOCK_UN);
	close(folder);
}

void kmapx_index_remove_all(void)
{
	struct stat status;
	int folder = open_private(AT_FDCWD, FOLDER, &status);

	if (folder < 0)
		return;
	unlinkat(folder, KMAPX_INDEX, 0);
	unlinkat(folder, KMAPX_INDEX_UNREFINED, 0);
	unlinkat(folder, UNFINISHED, 0);
	close(folder);
}
