/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sections by which a file of kmapx-elf is known again. */
#ifndef KMAPX_FORMAT_OWN_ELF_H
#define KMAPX_FORMAT_OWN_ELF_H

/* The section that marks a file as kmapx-elf's own. */
#define KMAPX_NOTE_SECTION ".note.kmapx"

/* The one that holds the modules table, to tell later whether the file still fits. */
#define KMAPX_MODULES_SECTION ".kmapx.modules"

#endif
