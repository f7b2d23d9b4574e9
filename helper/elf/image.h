/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The writer of ELF, which knows that format's rules and nothing of kernels. An image collects an
 * ELF file's sections and symbols in memory, and is then written out. Only that last step can fail:
 * the others exit if memory runs out.
 */
#ifndef KMAPX_ELF_IMAGE_H
#define KMAPX_ELF_IMAGE_H

#include <gelf.h>

#include "alloc/alloc.h"
#include "model/snapshot.h"
#include "util/bytes.h"

/* The section of a symbol that lies in none. SHN_ABS won't do, as a real index can be that high. */
#define KMAPX_IMAGE_ABSOLUTE UINT32_MAX

struct kmapx_image_section {
	/* Set by kmapx_image_add_section(). */
	char *name;
	/* The image takes this buffer over. */
	struct kmapx_bytes contents;
	/* If set, @size bytes that outlive the image, and are written in place of @contents. */
	const uint8_t *borrowed;
	/* As in ELF's section header. An @align of 0 means 1. */
	uint32_t type, link, info;
	uint64_t flags, address, align, entry_size;
	/* For @borrowed and for SHT_NOBITS. Any other section gets the size of its contents. */
	uint64_t size;
};

struct kmapx_image_symbol {
	const char *name;
	uint64_t value, size;
	/* An index from kmapx_image_add_section(), or KMAPX_IMAGE_ABSOLUTE. */
	uint32_t section;
	/* From GELF_ST_INFO(). */
	uint8_t info;
};

/* A part of the symbol table. */
struct kmapx_image_symbols {
	/* As libelf takes them: ELF's structures, in the host's byte order. */
	struct kmapx_bytes entries;
	/* The part's SHT_SYMTAB_SHNDX entries, as far as the last symbol that needs one. */
	struct kmapx_bytes indexes;
	size_t count;
};

struct kmapx_image {
	/* Gives the file its machine, word size and byte order. */
	const struct kmapx_kernel *kernel;
	/* ET_EXEC, which has a segment for each SHF_ALLOC section, or ET_REL. */
	uint16_t type;
	const char *symtab_name;
	uint64_t entry;
	/* kmapx_image_place() takes @slide off the addresses from @slide_from up. */
	uint64_t slide, slide_from;
	/* The section with index 1 comes first: ELF's null section is not here. */
	KMAPX_ARRAY(struct kmapx_image_section) sections;
	/* ELF wants the local symbols before the others. */
	struct kmapx_image_symbols locals, globals;
	/* The symbols' string table. */
	struct kmapx_bytes names;
};

/* @kernel must outlive the image. */
void kmapx_image_init(struct kmapx_image *image, const struct kmapx_kernel *kernel, uint16_t type);
void kmapx_image_deinit(struct kmapx_image *image);

/* Copies @name, and takes over @section's contents. Returns the section's index in the file. */
uint32_t kmapx_image_add_section(struct kmapx_image *image, const char *name,
				 struct kmapx_image_section section);
/* Adds an SHT_PROGBITS section that has no address, and takes over @contents. */
void kmapx_image_add_bytes(struct kmapx_image *image, const char *name,
			   struct kmapx_bytes contents);
/* Makes room for @count symbols, so that the tables need not grow while they are added. */
void kmapx_image_reserve_symbols(struct kmapx_image *image, size_t count, size_t names_size);
/* Copies the symbol and its name. */
void kmapx_image_add_symbol(struct kmapx_image *image, const struct kmapx_image_symbol *symbol);
/* Adds a section that holds one note. */
void kmapx_image_add_note(struct kmapx_image *image, const char *section, const char *vendor,
			  uint32_t type, const void *contents, size_t size);
/* Adds nothing for an empty @id. */
void kmapx_image_add_build_id(struct kmapx_image *image, const struct kmapx_build_id *id);

/*
 * Writes the image to @fd, which must be an empty file that can seek. Returns 0 or a negative
 * errno. An image can be written only once.
 */
int kmapx_image_write(struct kmapx_image *image, int fd, struct kmapx_error *error);

/* Returns an empty buffer that has the image's byte order. */
static inline struct kmapx_bytes kmapx_image_bytes(const struct kmapx_image *image)
{
	return (struct kmapx_bytes){ .big_endian = image->kernel->big_endian };
}

/* Returns the address that the file gives to what lies at @address in memory. */
static inline uint64_t kmapx_image_place(const struct kmapx_image *image, uint64_t address)
{
	if (address < image->slide_from)
		return address;
	return address - image->slide;
}

#endif
