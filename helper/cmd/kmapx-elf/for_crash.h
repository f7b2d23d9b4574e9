/* SPDX-License-Identifier: GPL-2.0-or-later */
/* kmapx-elf --crash. */
#ifndef KMAPX_CMD_FOR_CRASH_H
#define KMAPX_CMD_FOR_CRASH_H

/* Writes the file to the output that has been chosen, or exits. */
void write_for_crash(void);

#endif
