// SPDX-License-Identifier: LGPL-2.1-or-later
/* A kernel image as a target. Its bytes are read at the addresses that it was linked for. */
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "model/machine.h"
#include "target/image.h"

#define WORD_SIZE ((size_t)8)
#define PAGE_MASK_4K ((uint64_t)0xfff)
/* A kernel has hundreds of empty lists, and thousands of relocations if it has any. */
#define EMPTY_LISTS_MIN 32
#define RELOCATIONS_MIN 1000
/* A kernel is linked at a multiple of this, and has pointers to within this of its start. */
#define LINK_ALIGN ((uint64_t)1 << 20)

static const struct kmapx_boot_image *to_image(const struct kmapx_target *target)
{
	return (const struct kmapx_boot_image *)target;
}

static int image_open_memory(struct kmapx_target *target, struct kmapx_error *error)
{
	return 0;
}

static ssize_t image_read(const struct kmapx_target *target, uint64_t address, void *to,
			  size_t size, struct kmapx_error *error)
{
	const struct kmapx_boot_image *image = to_image(target);
	const GElf_Phdr *segment = kmapx_segment_at(&image->segments, address);
	uint64_t offset;

	if (!segment)
		return kmapx_fail(error, ENODATA, "%s has no bytes for 0x%" PRIx64, target->name,
				  address);
	offset = address - segment->p_vaddr;
	size = (size_t)kmapx_min((uint64_t)size, segment->p_filesz - offset);
	memcpy(to, image->bytes + segment->p_offset + offset, size);
	return (ssize_t)size;
}

/* The kernel writes VMCOREINFO only once it runs. */
static int image_info(const struct kmapx_target *target, const char *key, char **value,
		      struct kmapx_error *error)
{
	return 0;
}

static void image_destroy(struct kmapx_target *target)
{
	struct kmapx_boot_image *image = (struct kmapx_boot_image *)target;

	elf_end(image->elf);
	if (image->mapping)
		munmap(image->mapping, image->mapping_size);
	kmapx_bytes_deinit(&image->unpacked);
	free(image->segments.loads.at);
	free((void *)target->name);
	free(image);
}

static const struct kmapx_target_ops image_ops = {
	.open_memory = image_open_memory,
	.read = image_read,
	.info = image_info,
	.destroy = image_destroy,
};

/* Only a small part of a debug vmlinux is needed, so a plain file is mapped, and not read. */
static bool map_file(struct kmapx_boot_image *image, const struct kmapx_stream *stream)
{
	struct stat status;
	void *mapping;

	if (stream->is_compressed || stream->is_archive || fstat(stream->fd, &status) ||
	    !S_ISREG(status.st_mode))
		return false;
	mapping = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE,
		       stream->fd, 0);
	if (mapping == MAP_FAILED)
		return false;
	image->bytes = image->mapping = mapping;
	image->size = image->mapping_size = (size_t)status.st_size;
	return true;
}

static int read_file(struct kmapx_boot_image *image, struct kmapx_stream *stream,
		     struct kmapx_error *error)
{
	int err;

	if (map_file(image, stream))
		return 0;
	err = kmapx_stream_read_rest(stream, &image->unpacked, KMAPX_BOOT_IMAGE_SIZE_MAX, error);
	if (err == -EFBIG)
		kmapx_error_set(error, "%s is larger than any kernel", stream->path);
	image->bytes = image->unpacked.data.at;
	image->size = image->unpacked.data.count;
	return err;
}

static int place_elf(struct kmapx_boot_image *image, struct kmapx_error *error)
{
	elf_version(EV_CURRENT);
	image->elf = elf_memory((char *)image->bytes, image->size);
	if (!kmapx_segments_read(&image->segments, image->elf) ||
	    !kmapx_segments_fit(&image->segments, image->size))
		return kmapx_fail(error, EINVAL,
				  "%s is cut short or corrupt: it ends before its segments do",
				  image->target.name);
	image->arch = kmapx_segments_machine(&image->segments);
	if (!image->arch)
		return kmapx_fail(error, ENOTSUP, "%s is for a machine that kmapx doesn't know",
				  image->target.name);
	return 0;
}

static uint64_t word_at(const struct kmapx_boot_image *image, size_t offset, bool big_endian)
{
	return kmapx_load(image->bytes + offset, WORD_SIZE, big_endian);
}

/*
 * An empty list_head has its own address twice, which tells the image's. Other pairs of equal
 * words are outvoted. Returns false if the image has no such pointers in place.
 */
static bool find_address_by_lists(const struct kmapx_boot_image *image, bool big_endian,
				  uint64_t *address)
{
	size_t lead = 0;

	for (size_t offset = 0; offset + 2 * WORD_SIZE <= image->size; offset += WORD_SIZE) {
		uint64_t word = word_at(image, offset, big_endian);

		if ((word - offset) & PAGE_MASK_4K || !word ||
		    word != word_at(image, offset + WORD_SIZE, big_endian))
			continue;
		if (!lead)
			*address = word - offset;
		if (*address != word - offset)
			lead--;
		else if (++lead == EMPTY_LISTS_MIN)
			return true;
	}
	return false;
}

/* The relocations that only add the kernel's own offset, within the image. */
struct relocations {
	size_t offset, count;
	bool big_endian;
};

static Elf64_Rela relocation_at(const struct kmapx_boot_image *image,
				const struct relocations *table, size_t index)
{
	size_t offset = table->offset + index * sizeof(Elf64_Rela);

	return (Elf64_Rela){
		.r_offset = word_at(image, offset, table->big_endian),
		.r_info = word_at(image, offset + WORD_SIZE, table->big_endian),
		.r_addend = (int64_t)word_at(image, offset + 2 * WORD_SIZE, table->big_endian),
	};
}

/* The linker puts those relocations together. Returns false if there are none. */
static bool find_relocations(const struct kmapx_boot_image *image, uint32_t type,
			     struct relocations *table)
{
	for (table->offset = 0; table->offset < image->size; table->offset += WORD_SIZE) {
		size_t room = (image->size - table->offset) / sizeof(Elf64_Rela);

		table->count = 0;
		while (table->count < room &&
		       relocation_at(image, table, table->count).r_info == type)
			table->count++;
		if (table->count >= RELOCATIONS_MIN)
			return true;
	}
	return false;
}

/* Returns the lowest pointer that can lead into the image. */
static uint64_t find_lowest_pointer(const struct kmapx_boot_image *image,
				    const struct relocations *table)
{
	uint64_t inside = relocation_at(image, table, 0).r_offset;
	uint64_t lowest = inside;

	for (size_t i = 0; i < table->count; i++) {
		uint64_t pointer = (uint64_t)relocation_at(image, table, i).r_addend;

		if (pointer < lowest && inside - pointer < image->size)
			lowest = pointer;
	}
	return lowest;
}

/* Some linkers leave each pointer zero, for the kernel to fill in as it starts. This does that. */
static bool relocate(struct kmapx_boot_image *image, const struct kmapx_machine *machine,
		     uint64_t *address)
{
	struct relocations table = { .big_endian = machine->big_endian };

	if (!find_relocations(image, machine->relative_relocation, &table))
		return false;
	*address = find_lowest_pointer(image, &table) & ~(LINK_ALIGN - 1);
	for (size_t i = 0; i < table.count; i++) {
		Elf64_Rela relocation = relocation_at(image, &table, i);
		uint64_t offset = relocation.r_offset - *address;

		if (offset <= image->size - WORD_SIZE)
			kmapx_store(image->bytes + offset, (uint64_t)relocation.r_addend, WORD_SIZE,
				    table.big_endian);
	}
	return true;
}

/* Raw memory has no header that tells its address. */
static int place_raw(struct kmapx_boot_image *image, struct kmapx_error *error)
{
	const struct kmapx_machine *machine = kmapx_machine_find(image->arch);
	GElf_Phdr segment = { .p_filesz = image->size };
	uint64_t address = 0;

	if (!find_address_by_lists(image, machine->big_endian, &address) &&
	    !(relocate(image, machine, &address) &&
	      find_address_by_lists(image, machine->big_endian, &address)))
		return kmapx_fail(error, EINVAL,
				  "%s is cut short or corrupt: nothing in it tells its address",
				  image->target.name);
	segment.p_vaddr = address;
	return kmapx_array_push(&image->segments.loads, segment) ? kmapx_fail_memory(error) : 0;
}

static int open_image(struct kmapx_boot_image *image, struct kmapx_stream *stream,
		      struct kmapx_error *error)
{
	int err;

	image->target.name = strdup(stream->path);
	if (!image->target.name)
		return kmapx_fail_memory(error);
	err = read_file(image, stream, error);
	if (err)
		return err;
	err = kmapx_boot_image_unwrap(image, error);
	if (err)
		return err;
	return image->arch ? place_raw(image, error) : place_elf(image, error);
}

int kmapx_boot_image_open(struct kmapx_stream *stream, struct kmapx_boot_image **result,
			  struct kmapx_error *error)
{
	struct kmapx_boot_image *image = calloc(1, sizeof(*image));
	int err;

	if (!image)
		return kmapx_fail_memory(error);
	image->target.ops = &image_ops;
	err = open_image(image, stream, error);
	if (err) {
		image_destroy(&image->target);
		return err;
	}
	*result = image;
	return 0;
}
