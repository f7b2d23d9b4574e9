// SPDX-License-Identifier: GPL-2.0-or-later
/* perf.data, against the snapshot that FUZZ_SNAPSHOT names. */
#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"
#include "perf/flaws.h"
#include "perf/rewrite.h"

static void rewrite(struct kmapx_recording *recording, const struct kmapx_summary *summary,
		    const struct kmapx_snapshot *snap)
{
	const struct kmapx_timeline_input input = { .summary = summary, .snap = snap };
	struct kmapx_timeline timeline;
	struct kmapx_error error;
	struct kmapx_flaws flaws;

	kmapx_summary_check_kernel(summary, snap, &error);
	kmapx_history_check(snap, summary, &error);
	kmapx_flaws_find(&flaws, recording, summary, snap, &error);
	if (kmapx_timeline_init(&timeline, &input, &error) == 0 &&
	    kmapx_timeline_mark(&timeline, recording, &error) == 0 &&
	    kmapx_timeline_add_ending(&timeline, summary) == 0)
		kmapx_rewrite(&(struct kmapx_rewrite){ recording, &timeline, true }, fuzz_output(),
			      &error);
	kmapx_timeline_deinit(&timeline);
	free(flaws.list.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct kmapx_snapshot *snap;
	struct kmapx_recording recording;
	struct kmapx_summary summary;
	struct kmapx_error error;
	int fd = open(fuzz_file(data, size), O_RDONLY);

	if (!snap && !(snap = fuzz_load(getenv("FUZZ_SNAPSHOT"))))
		abort();
	if (kmapx_recording_init(&recording, "input", fd, &error) == 0) {
		if (kmapx_summary_init(&summary, &recording, &error) == 0)
			rewrite(&recording, &summary, snap);
		kmapx_summary_deinit(&summary);
	}
	kmapx_recording_deinit(&recording);
	close(fd);
	return 0;
}
