// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx check" on the module: whether it is installed and can be loaded, and if not, why. */
#include <glob.h>
#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "check.h"
#include "kernel/host.h"
#include "sizes/debug_files.h"
#include "util/lines.h"

/* The value of a shell variable in a configuration file. Empty if it is not set. */
struct setting {
	char text[PATH_MAX];
};

static void explain_not_loaded(void)
{
	/* A placeholder's modinfo has the reason why the real module didn't compile. */
	char *reason = kmapx_ko_read_info("kmapx", "unsupported");

	if (reason && *reason)
		check_problem(
			"module",
			"not loaded: it didn't compile for this kernel, so dkms installed a placeholder: %s",
			reason);
	else
		check_problem("module",
			      "not loaded: run 'modprobe kmapx', after 'dkms install kmapx'");
	free(reason);
}

void check_module(bool is_loaded)
{
	char version[32] = "";

	if (!is_loaded) {
		explain_not_loaded();
		return;
	}
	kmapx_read_word("/sys/module/kmapx/version", version, sizeof(version));
	if (strcmp(version, KMAPX_VERSION) == 0)
		check_ok("module", "version %s is loaded", version);
	else
		check_note(
			"module",
			"version %s is loaded, and this is %s: run 'rmmod kmapx && modprobe kmapx'",
			version, KMAPX_VERSION);
}

/* Takes the shell word, quoted or not, that starts @value. */
static void parse_value(const char *value, struct setting *setting)
{
	char quote = *value;
	size_t length;

	if (quote == '"' || quote == '\'') {
		value++;
		length = (size_t)(strchrnul(value, quote) - value);
	} else {
		length = strcspn(value, " \t;");
	}
	snprintf(setting->text, sizeof(setting->text), "%.*s", (int)length, value);
}

/* Takes the last NAME=VALUE for @name from a file of shell assignments, if it has one. */
static void read_setting(const char *path, const char *name, struct setting *setting)
{
	size_t name_length = strlen(name);
	struct kmapx_error ignored;
	struct kmapx_lines lines;

	if (kmapx_lines_open(&lines, path, &ignored))
		return;
	while (kmapx_lines_next(&lines, &ignored) > 0)
		if (kmapx_starts_with(lines.text, name) && lines.text[name_length] == '=')
			parse_value(lines.text + name_length + 1, setting);
	kmapx_lines_close(&lines);
}

/* dkms lets its settings name the kernel's release. */
static struct setting expand_release(const struct setting *setting)
{
	static const char *const forms[] = { "${kernelver}", "$kernelver" };
	struct setting expanded = *setting;
	struct utsname system;

	if (uname(&system))
		return expanded;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const char *at = strstr(setting->text, forms[i]);

		if (!at)
			continue;
		snprintf(expanded.text, sizeof(expanded.text), "%.*s%s%s",
			 (int)(at - setting->text), setting->text, system.release,
			 at + strlen(forms[i]));
	}
	return expanded;
}

static struct setting dkms_setting(const char *name)
{
	struct setting setting = { 0 };
	glob_t drop_ins;

	read_setting("/etc/dkms/framework.conf", name, &setting);
	if (glob("/etc/dkms/framework.conf.d/*.conf", 0, NULL, &drop_ins) == 0) {
		for (size_t i = 0; i < drop_ins.gl_pathc; i++)
			read_setting(drop_ins.gl_pathv[i], name, &setting);
		globfree(&drop_ins);
	}
	return expand_release(&setting);
}

static bool is_ubuntu_or_derived(void)
{
	struct setting id = { 0 };
	struct setting like = { 0 };

	read_setting("/etc/os-release", "ID", &id);
	read_setting("/etc/os-release", "ID_LIKE", &like);
	return strcmp(id.text, "ubuntu") == 0 || kmapx_starts_with(like.text, "ubuntu");
}

/* Chooses the certificate as dkms does. On Ubuntu, dkms uses the system's key unless given one. */
static struct setting dkms_certificate(void)
{
	const struct setting certificate = dkms_setting("mok_certificate");
	const struct setting key = dkms_setting("mok_signing_key");

	if (!*key.text && is_ubuntu_or_derived())
		return (struct setting){ .text = "/var/lib/shim-signed/mok/MOK.der" };
	if (!*certificate.text)
		return (struct setting){ .text = "/var/lib/dkms/mok.pub" };
	return certificate;
}

static void advise_on_signing(void)
{
	const struct setting certificate = dkms_certificate();
	const struct setting tool = dkms_setting("sign_tool");
	bool may_exist = access(certificate.text, F_OK) == 0 || errno == EACCES;

	if (may_exist)
		check_note("signing",
			   "enforced: enrol dkms's key with 'mokutil --import %s', and reboot",
			   certificate.text);
	else if (*tool.text)
		check_note(
			"signing",
			"enforced: enrol the key that %s signs with, by 'mokutil --import', and reboot",
			tool.text);
	else
		check_note(
			"signing",
			"enforced, and there is no %s for 'mokutil --import': dkms 3 makes it when it first builds; dkms 2 needs a key of your own, and sign_tool in /etc/dkms/framework.conf",
			certificate.text);
}

/* Any level of lockdown refuses unsigned modules too. */
static bool is_signing_enforced(void)
{
	char enforced[8] = "N";

	kmapx_read_word("/sys/module/module/parameters/sig_enforce", enforced, sizeof(enforced));
	return enforced[0] == 'Y' || strcmp(kmapx_host_lockdown().text, "none") != 0;
}

void check_signing(bool is_loaded)
{
	if (!is_signing_enforced())
		check_ok("signing", "not enforced");
	else if (is_loaded)
		check_ok("signing", "enforced, and the module is loaded");
	else
		advise_on_signing();
}
