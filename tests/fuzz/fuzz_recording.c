// SPDX-License-Identifier: GPL-2.0-or-later
/* perf.data, against the snapshot that FUZZ_SNAPSHOT names. */
#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"
#include "perf/audit.h"
#include "perf/rewrite.h"

static void rewrite(struct kmapx_recording *recording, const struct kmapx_survey *survey,
		    const struct kmapx_map *map)
{
	struct kmapx_timeline timeline;
	struct kmapx_error error;
	struct kmapx_audit audit;

	kmapx_survey_check_kernel(survey, map, &error);
	kmapx_coverage_check(map, survey, &error);
	kmapx_audit_run(&audit, recording, survey, map, &error);
	if (kmapx_timeline_init(&timeline, map, survey, &error) == 0)
		kmapx_rewrite(&(struct kmapx_rewrite){ recording, &timeline, true }, fuzz_output(),
			      &error);
	kmapx_timeline_deinit(&timeline);
	free(audit.flaws.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct kmapx_map *map;
	struct kmapx_recording recording;
	struct kmapx_survey survey;
	struct kmapx_error error;
	int fd = open(fuzz_file(data, size), O_RDONLY);

	if (!map && (!getenv("FUZZ_SNAPSHOT") ||
		     kmapx_source_load(&(struct kmapx_source){ .from = getenv("FUZZ_SNAPSHOT") },
				       &map, &error)))
		abort();
	if (kmapx_recording_init(&recording, "input", fd, &error) == 0) {
		if (kmapx_survey_init(&survey, &recording, &error) == 0)
			rewrite(&recording, &survey, map);
		kmapx_survey_deinit(&survey);
	}
	kmapx_recording_deinit(&recording);
	close(fd);
	return 0;
}
