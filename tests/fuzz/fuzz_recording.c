// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks and rewrites a perf.data, against the snapshot that FUZZ_SNAPSHOT names. */
#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"
#include "perf/exact.h"

static void check(struct kmapx_recording *recording, const struct kmapx_summary *summary,
		  const struct kmapx_snapshot *snap)
{
	struct kmapx_bad_maps bad_maps;
	struct kmapx_error error;

	kmapx_summary_check_kernel(summary, snap, &error);
	kmapx_summary_check_samples(summary, snap, &error);
	kmapx_summary_check_history(summary, snap, &error);
	kmapx_bad_maps_init(&bad_maps, recording, summary, snap, &error);
	kmapx_bad_maps_deinit(&bad_maps);
}

static void rewrite(struct kmapx_recording *recording, const struct kmapx_summary *summary,
		    const struct kmapx_snapshot *snap)
{
	const struct kmapx_timeline_input input = { .summary = summary, .snap = snap };
	KMAPX_CLEANUP(kmapx_timeline_deinit) struct kmapx_timeline timeline = { 0 };
	const struct kmapx_rewrite job = {
		.recording = recording,
		.timeline = &timeline,
		.trim_attrs = true,
	};
	struct kmapx_error error;

	if (kmapx_timeline_init(&timeline, &input, &error) ||
	    kmapx_timeline_scan(&timeline, recording, &error))
		return;
	kmapx_timeline_add_final_mappings(&timeline, summary);
	kmapx_rewrite(&job, fuzz_output(), &error);
}

static void read_recording(int fd, const struct kmapx_snapshot *snap)
{
	KMAPX_CLEANUP(kmapx_recording_deinit) struct kmapx_recording recording = { 0 };
	KMAPX_CLEANUP(kmapx_summary_deinit) struct kmapx_summary summary = { 0 };
	struct kmapx_error error;

	if (kmapx_recording_init(&recording, "input", fd, &error) ||
	    kmapx_summary_init(&summary, &recording, &error))
		return;
	check(&recording, &summary, snap);
	rewrite(&recording, &summary, snap);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct kmapx_snapshot *snap;
	const int fd = open(fuzz_file(data, size), O_RDONLY);

	if (!snap)
		snap = fuzz_load(getenv("FUZZ_SNAPSHOT"));
	if (!snap)
		abort();
	read_recording(fd, snap);
	close(fd);
	return 0;
}
