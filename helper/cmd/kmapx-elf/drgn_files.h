/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes drgn's file for the core and for every module at once. Both functions exit on failure. */
#ifndef KMAPX_DRGN_FILES_H
#define KMAPX_DRGN_FILES_H

#include "debuginfo.h"

/* Takes the module's name. */
#define DRGN_NO_BUILD_ID "no build-id is known for %s, and drgn tells modules by theirs"

/* Writes them into the folder that output_choose() was given. */
void drgn_files_write_folder(const struct kmapx_debuginfo *debug);
/* Writes them to the chosen output as a tar archive. drgn's plugin reads this from a pipe. */
void drgn_files_write_tar(const struct kmapx_debuginfo *debug);

#endif
