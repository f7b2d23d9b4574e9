/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which clocks the running kernel's ftrace buffers are on. */
#ifndef KMAPX_KERNEL_TRACEFS_H
#define KMAPX_KERNEL_TRACEFS_H

/*
 * Returns an enum kmapx_trace_clock bit for the clock of the top buffer, and of each instance.
 * Returns 0 if tracefs is not mounted, or can't be read. Never mounts it.
 */
unsigned int kmapx_tracefs_clocks(void);

#endif
