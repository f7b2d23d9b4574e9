// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Loads a library on first use, and looks its functions up. A loaded library belongs to the whole
 * process, so this is the one file of libkmapx that has global variables.
 */
#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>
#include <stdbool.h>

#include "util/dlopen.h"

struct function {
	const char *name;
	void **pointer;
};

struct library {
	/* find-libraries gives each library either a soname or the message that it is lacking. */
	const char *soname;
	const char *lacking;
	/* Ends with an entry that has no name. */
	const struct function *functions;
};

#define FUNCTION(function) { .name = #function, .pointer = (void **)&kmapx_dl.function },
#define LIBRARY(id)                                              \
	[KMAPX_##id] = { KMAPX_##id##_DLOPEN,                    \
			 .functions = (const struct function[]){ \
				 KMAPX_##id##_FUNCTIONS(FUNCTION){ .name = NULL } } }

static const struct library libraries[] = {
	LIBRARY(LIBARCHIVE), LIBRARY(LIBDW), LIBRARY(LIBKDUMPFILE),
	LIBRARY(LIBKMOD),    LIBRARY(LIBMD), LIBRARY(LIBZSTD),
};

/*
 * Guards is_loaded[] and the writes to kmapx_dl, which a caller reads only after it has held this.
 * All zeros is PTHREAD_MUTEX_INITIALIZER in glibc and musl, and sparse rejects glibc's macro.
 */
static pthread_mutex_t lock;
static bool is_loaded[KMAPX_NR_LIBRARIES];
struct kmapx_dl kmapx_dl;

/* Names the libraries for packaging tools and initramfs builders: systemd.io/ELF_DLOPEN_METADATA */
#define NOTE_OWNER "FDO"

static const struct {
	Elf32_Nhdr header;
	char owner[sizeof(NOTE_OWNER)];
	char json[sizeof(KMAPX_DLOPEN_JSON)];
} note __attribute__((used, section(".note.dlopen"), aligned(4))) = {
	.header = { .n_namesz = sizeof(NOTE_OWNER),
		    .n_descsz = sizeof(KMAPX_DLOPEN_JSON),
		    .n_type = 0x407c0c0a /* NT_FDO_DLOPEN_METADATA */ },
	.owner = NOTE_OWNER,
	.json = KMAPX_DLOPEN_JSON,
};

static bool load(const struct library *library)
{
	void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);

	if (!handle)
		return false;
	for (const struct function *function = library->functions; function->name; function++) {
		*function->pointer = dlsym(handle, function->name);
		if (!*function->pointer)
			return false;
	}
	return true;
}

int kmapx_dlopen(enum kmapx_library library, struct kmapx_error *error)
{
	int err = 0;

	if (libraries[library].lacking)
		return kmapx_fail(error, ENOTSUP, "%s", libraries[library].lacking);

	pthread_mutex_lock(&lock);
	if (is_loaded[library] || load(&libraries[library]))
		is_loaded[library] = true;
	else
		err = kmapx_fail(error, ELIBACC, "cannot load %s: %s", libraries[library].soname,
				 dlerror());
	pthread_mutex_unlock(&lock);
	return err;
}
