// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Asks the running kernel whether its scheduler clock is stable.
 *
 * x86 sets cap_user_time in an event's first page only if that clock is the TSC, and is stable. The
 * bit is also clear for a hypervisor's clock, of which the kernel doesn't say whether it is stable.
 */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "model/machine.h"
#include "perf/clock.h"

/* Returns the first page of an event that counts nothing, or MAP_FAILED. */
static struct perf_event_mmap_page *map_dummy_event(size_t page_size)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	const int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	struct perf_event_mmap_page *page;

	if (fd < 0)
		return MAP_FAILED;
	page = mmap(NULL, page_size, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	return page;
}

bool kmapx_perf_clock_may_be_unstable(const struct kmapx_kernel *kernel)
{
	const size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	struct perf_event_mmap_page *page;
	bool is_stable;

	if (!kmapx_machine_of(kernel)->may_have_unstable_clock)
		return false;
	page = map_dummy_event(page_size);
	if (page == MAP_FAILED)
		return false;
	is_stable = page->cap_user_time;
	munmap(page, page_size);
	return !is_stable;
}
