/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An ELF file being put together: sections and symbols in, a file out. It
 * knows ELF's rules, and nothing of kernels.
 */
#ifndef KMAPX_ELF_IMAGE_H
#define KMAPX_ELF_IMAGE_H

#include <gelf.h>

#include "alloc/alloc.h"
#include "model/snapshot.h"
#include "util/bytes.h"

/* For a symbol that lies in no section. */
#define KMAPX_IMAGE_ABSOLUTE UINT32_MAX

struct kmapx_image_section {
	/* The image owns these two. */
	char *name;
	struct kmapx_bytes contents;
	/* If set, @size bytes that outlive the image stand for its contents. */
	uint8_t *borrowed;
	uint32_t type, link, info;
	uint64_t flags, address, align, entry_size;
	/* Also for SHT_NOBITS; any other section has the size of its contents. */
	uint64_t size;
};

struct kmapx_image_symbol {
	const char *name;
	uint64_t value, size;
	uint32_t section;
	uint8_t info;
};

/* Symbols as libelf takes them: ELF's structures, in the host's byte order. */
struct kmapx_image_symbols {
	struct kmapx_bytes entries;
	/* For SHT_SYMTAB_SHNDX, as far as the last symbol that needs it. */
	struct kmapx_bytes indexes;
	size_t count;
};

struct kmapx_image {
	const struct kmapx_kernel *kernel;
	uint16_t type;
	const char *symtab_name;
	uint64_t entry;
	/* Addresses from @slide_from up are written @slide lower. */
	uint64_t slide, slide_from;
	KMAPX_ARRAY(struct kmapx_image_section) sections;
	/* ELF wants the local ones first. */
	struct kmapx_image_symbols locals, globals;
	struct kmapx_bytes names;
};

void kmapx_image_init(struct kmapx_image *image, const struct kmapx_kernel *kernel, uint16_t type);
void kmapx_image_deinit(struct kmapx_image *image);
uint32_t kmapx_image_add_section(struct kmapx_image *image, const char *name,
				 struct kmapx_image_section section);
void kmapx_image_add_symbol(struct kmapx_image *image, const struct kmapx_image_symbol *symbol);
void kmapx_image_add_note(struct kmapx_image *image, const char *section, const char *vendor,
			  uint32_t type, const void *contents, size_t size);
void kmapx_image_add_build_id(struct kmapx_image *image, const struct kmapx_build_id *id);

static inline struct kmapx_bytes kmapx_image_bytes(const struct kmapx_image *image)
{
	return (struct kmapx_bytes){ .big_endian = image->kernel->big_endian };
}

static inline uint64_t kmapx_image_place(const struct kmapx_image *image, uint64_t address)
{
	return address >= image->slide_from ? address - image->slide : address;
}

/* In write.c. @fd must be an empty file that can seek. An image is written once. */
int kmapx_image_write(struct kmapx_image *image, int fd, struct kmapx_error *error);

#endif
