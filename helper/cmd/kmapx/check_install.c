// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the module is installed and can be loaded, and if not, why. */
#include <glob.h>
#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "check.h"
#include "kernel/host.h"
#include "sizes/debug_files.h"
#include "util/lines.h"

struct setting {
	char text[PATH_MAX];
};

/* Why dkms built a placeholder for the running kernel, or "" if it did not. */
static struct setting placeholder_reason(void)
{
	char *value = kmapx_ko_read_info("kmapx", "unsupported");
	struct setting reason = { "" };

	if (value)
		snprintf(reason.text, sizeof(reason.text), "%s", value);
	free(value);
	return reason;
}

void check_module(bool loaded)
{
	struct setting reason = loaded ? (struct setting){ "" } : placeholder_reason();
	char version[32] = "";

	kmapx_read_word("/sys/module/kmapx/version", version, sizeof(version));
	if (*reason.text)
		check_say(
			FINDING_PROBLEM, "module",
			"not loaded: it didn't compile for this kernel, so dkms installed a placeholder: %s",
			reason.text);
	else if (!loaded)
		check_say(FINDING_PROBLEM, "module",
			  "not loaded: run 'modprobe kmapx', after 'dkms install kmapx'");
	else if (strcmp(version, KMAPX_VERSION) != 0)
		check_say(FINDING_NOTE, "module",
			  "version %s is loaded, and this is " KMAPX_VERSION
			  ": run 'rmmod kmapx && modprobe kmapx'",
			  version);
	else
		check_say(FINDING_OK, "module", "version %s is loaded", version);
}

/* Takes the last NAME=VALUE for @name from a file of shell assignments, if it has one. */
static void read_setting(const char *path, const char *name, struct setting *setting)
{
	struct kmapx_error ignored;
	struct kmapx_lines lines;

	if (kmapx_lines_open(&lines, path, &ignored))
		return;
	while (kmapx_lines_next(&lines, &ignored) > 0) {
		const char *value, *ends = " \t;";

		if (!kmapx_starts_with(lines.text, name) || lines.text[strlen(name)] != '=')
			continue;
		value = lines.text + strlen(name) + 1;
		if (*value == '"' || *value == '\'')
			ends = *value++ == '"' ? "\"" : "'";
		snprintf(setting->text, sizeof(setting->text), "%.*s", (int)strcspn(value, ends),
			 value);
	}
	kmapx_lines_close(&lines);
}

/* dkms lets its settings name the kernel's release. */
static struct setting expand_release(const struct setting *setting)
{
	static const char *const forms[] = { "${kernelver}", "$kernelver" };
	struct setting whole = *setting;
	struct utsname system;

	for (size_t i = 0; i < ARRAY_SIZE(forms) && uname(&system) == 0; i++) {
		const char *at = strstr(setting->text, forms[i]);

		if (at)
			snprintf(whole.text, sizeof(whole.text), "%.*s%s%s",
				 (int)(at - setting->text), setting->text, system.release,
				 at + strlen(forms[i]));
	}
	return whole;
}

static struct setting dkms_setting(const char *name)
{
	struct setting setting = { "" };
	glob_t more;

	read_setting("/etc/dkms/framework.conf", name, &setting);
	if (glob("/etc/dkms/framework.conf.d/*.conf", 0, NULL, &more) == 0) {
		for (size_t i = 0; i < more.gl_pathc; i++)
			read_setting(more.gl_pathv[i], name, &setting);
		globfree(&more);
	}
	return expand_release(&setting);
}

/* Chosen as dkms chooses it. On Ubuntu and its kin, it uses the system's key unless given one. */
static struct setting dkms_certificate(void)
{
	struct setting certificate = dkms_setting("mok_certificate"), id = { "" }, like = { "" };
	struct setting key = dkms_setting("mok_signing_key");

	read_setting("/etc/os-release", "ID", &id);
	read_setting("/etc/os-release", "ID_LIKE", &like);
	if (!*key.text &&
	    (strcmp(id.text, "ubuntu") == 0 || kmapx_starts_with(like.text, "ubuntu")))
		return (struct setting){ "/var/lib/shim-signed/mok/MOK.der" };
	return *certificate.text ? certificate : (struct setting){ "/var/lib/dkms/mok.pub" };
}

static void advise_on_signing(void)
{
	struct setting certificate = dkms_certificate(), tool = dkms_setting("sign_tool");

	if (access(certificate.text, F_OK) == 0 || errno == EACCES)
		check_say(FINDING_NOTE, "signing",
			  "enforced: enrol dkms's key with 'mokutil --import %s', and reboot",
			  certificate.text);
	else if (*tool.text)
		check_say(
			FINDING_NOTE, "signing",
			"enforced: enrol the key that %s signs with, by 'mokutil --import', and reboot",
			tool.text);
	else
		check_say(
			FINDING_NOTE, "signing",
			"enforced, and there is no %s for 'mokutil --import': dkms 3 makes it when it first builds; dkms 2 needs a key of your own, and sign_tool in /etc/dkms/framework.conf",
			certificate.text);
}

void check_signing(bool loaded)
{
	char enforced[8] = "N";

	kmapx_read_word("/sys/module/module/parameters/sig_enforce", enforced, sizeof(enforced));
	if (enforced[0] != 'Y' && strcmp(kmapx_host_lockdown().text, "none") == 0)
		check_say(FINDING_OK, "signing", "not enforced");
	else if (loaded)
		check_say(FINDING_OK, "signing", "enforced, and the module is loaded");
	else
		advise_on_signing();
}
