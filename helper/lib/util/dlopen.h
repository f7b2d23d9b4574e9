/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The libraries that are loaded on first use. They need some twenty others, which would be most of
 * a program's start-up time.
 *
 * Include this file in place of a library's header, call kmapx_dlopen(), and then call the
 * library's functions as usual. To use another function, add it to the library's list and give it
 * a macro; until then, the program doesn't link.
 */
#ifndef KMAPX_UTIL_DLOPEN_H
#define KMAPX_UTIL_DLOPEN_H

#include "lacking.h"
#include "util/error.h"

enum kmapx_library {
	KMAPX_LIBARCHIVE,
	KMAPX_LIBDW,
	KMAPX_LIBKDUMPFILE,
	KMAPX_LIBKMOD,
	KMAPX_LIBMD,
	KMAPX_LIBZSTD,
	KMAPX_NR_LIBRARIES,
};

/*
 * Loads @library, unless that has been done. Any thread may call this, and nothing is unloaded.
 * Returns 0, -ENOTSUP if kmapx was built without the library, or -ELIBACC if it can't be loaded.
 */
int kmapx_dlopen(enum kmapx_library library, struct kmapx_error *error);

/* A destructor takes NULL even if its library has never been loaded. */
#define KMAPX_DESTROY(function, object) ((object) ? (void)kmapx_dl.function(object) : (void)0)

/* clang-format off */
#ifdef KMAPX_LACKS_LIBARCHIVE
#define KMAPX_LIBARCHIVE_FUNCTIONS(X)
#else
#include <archive.h>
#include <archive_entry.h>

#define KMAPX_LIBARCHIVE_FUNCTIONS(X) \
	X(archive_copy_error) X(archive_entry_filetype) X(archive_entry_free) \
	X(archive_entry_new) X(archive_entry_pathname) X(archive_entry_set_mode) \
	X(archive_entry_set_mtime) X(archive_entry_set_pathname) X(archive_entry_set_size) \
	X(archive_entry_set_symlink) X(archive_errno) X(archive_error_string) \
	X(archive_filter_code) X(archive_filter_count) X(archive_format) X(archive_read_data) \
	X(archive_read_free) X(archive_read_new) X(archive_read_next_header) X(archive_read_open) \
	X(archive_read_open_fd) X(archive_read_open_memory) X(archive_read_support_filter_bzip2) \
	X(archive_read_support_filter_gzip) X(archive_read_support_filter_xz) \
	X(archive_read_support_filter_lz4) X(archive_read_support_filter_lzma) \
	X(archive_read_support_filter_lzop) \
	X(archive_read_support_filter_zstd) X(archive_read_support_format_empty) \
	X(archive_read_support_format_raw) X(archive_read_support_format_tar) \
	X(archive_read_support_format_zip) X(archive_set_error) \
	X(archive_write_add_filter_by_name) X(archive_write_close) X(archive_write_data) \
	X(archive_write_free) X(archive_write_header) X(archive_write_new) \
	X(archive_write_open_fd) X(archive_write_set_format_pax_restricted) \
	X(archive_write_set_options)

#define archive_copy_error(...) kmapx_dl.archive_copy_error(__VA_ARGS__)
#define archive_entry_filetype(...) kmapx_dl.archive_entry_filetype(__VA_ARGS__)
#define archive_entry_free(...) kmapx_dl.archive_entry_free(__VA_ARGS__)
#define archive_entry_new(...) kmapx_dl.archive_entry_new(__VA_ARGS__)
#define archive_entry_pathname(...) kmapx_dl.archive_entry_pathname(__VA_ARGS__)
#define archive_entry_set_mode(...) kmapx_dl.archive_entry_set_mode(__VA_ARGS__)
#define archive_entry_set_mtime(...) kmapx_dl.archive_entry_set_mtime(__VA_ARGS__)
#define archive_entry_set_pathname(...) kmapx_dl.archive_entry_set_pathname(__VA_ARGS__)
#define archive_entry_set_size(...) kmapx_dl.archive_entry_set_size(__VA_ARGS__)
#define archive_entry_set_symlink(...) kmapx_dl.archive_entry_set_symlink(__VA_ARGS__)
#define archive_errno(...) kmapx_dl.archive_errno(__VA_ARGS__)
#define archive_error_string(...) kmapx_dl.archive_error_string(__VA_ARGS__)
#define archive_filter_code(...) kmapx_dl.archive_filter_code(__VA_ARGS__)
#define archive_filter_count(...) kmapx_dl.archive_filter_count(__VA_ARGS__)
#define archive_format(...) kmapx_dl.archive_format(__VA_ARGS__)
#define archive_read_data(...) kmapx_dl.archive_read_data(__VA_ARGS__)
#define archive_read_free(object) KMAPX_DESTROY(archive_read_free, object)
#define archive_read_new(...) kmapx_dl.archive_read_new(__VA_ARGS__)
#define archive_read_next_header(...) kmapx_dl.archive_read_next_header(__VA_ARGS__)
#define archive_read_open(...) kmapx_dl.archive_read_open(__VA_ARGS__)
#define archive_read_open_fd(...) kmapx_dl.archive_read_open_fd(__VA_ARGS__)
#define archive_read_open_memory(...) kmapx_dl.archive_read_open_memory(__VA_ARGS__)
#define archive_read_support_filter_bzip2(...) \
	kmapx_dl.archive_read_support_filter_bzip2(__VA_ARGS__)
#define archive_read_support_filter_gzip(...) kmapx_dl.archive_read_support_filter_gzip(__VA_ARGS__)
#define archive_read_support_filter_lz4(...) kmapx_dl.archive_read_support_filter_lz4(__VA_ARGS__)
#define archive_read_support_filter_lzma(...) kmapx_dl.archive_read_support_filter_lzma(__VA_ARGS__)
#define archive_read_support_filter_lzop(...) kmapx_dl.archive_read_support_filter_lzop(__VA_ARGS__)
#define archive_read_support_filter_xz(...) kmapx_dl.archive_read_support_filter_xz(__VA_ARGS__)
#define archive_read_support_filter_zstd(...) kmapx_dl.archive_read_support_filter_zstd(__VA_ARGS__)
#define archive_read_support_format_empty(...) \
	kmapx_dl.archive_read_support_format_empty(__VA_ARGS__)
#define archive_read_support_format_raw(...) kmapx_dl.archive_read_support_format_raw(__VA_ARGS__)
#define archive_read_support_format_tar(...) kmapx_dl.archive_read_support_format_tar(__VA_ARGS__)
#define archive_read_support_format_zip(...) kmapx_dl.archive_read_support_format_zip(__VA_ARGS__)
#define archive_set_error(...) kmapx_dl.archive_set_error(__VA_ARGS__)
#define archive_write_add_filter_by_name(...) kmapx_dl.archive_write_add_filter_by_name(__VA_ARGS__)
#define archive_write_close(...) kmapx_dl.archive_write_close(__VA_ARGS__)
#define archive_write_data(...) kmapx_dl.archive_write_data(__VA_ARGS__)
#define archive_write_free(object) KMAPX_DESTROY(archive_write_free, object)
#define archive_write_header(...) kmapx_dl.archive_write_header(__VA_ARGS__)
#define archive_write_new(...) kmapx_dl.archive_write_new(__VA_ARGS__)
#define archive_write_open_fd(...) kmapx_dl.archive_write_open_fd(__VA_ARGS__)
#define archive_write_set_format_pax_restricted(...) \
	kmapx_dl.archive_write_set_format_pax_restricted(__VA_ARGS__)
#define archive_write_set_options(...) kmapx_dl.archive_write_set_options(__VA_ARGS__)
#endif

#include <elfutils/libdwfl.h>

#define KMAPX_LIBDW_FUNCTIONS(X) \
	X(dwarf_addrdie) X(dwarf_aggregate_size) X(dwarf_attr) X(dwarf_attr_integrate) \
	X(dwarf_begin_elf) X(dwarf_child) X(dwarf_cu_info) X(dwarf_diename) X(dwarf_dieoffset) \
	X(dwarf_end) X(dwarf_errmsg) X(dwarf_filesrc) X(dwarf_formaddr) X(dwarf_formblock) \
	X(dwarf_formref_die) X(dwarf_formsdata) X(dwarf_formstring) X(dwarf_formudata) \
	X(dwarf_get_units) X(dwarf_getelf) X(dwarf_getlocation) X(dwarf_getlocation_attr) \
	X(dwarf_getsrc_die) X(dwarf_getsrcfiles) X(dwarf_hasattr) X(dwarf_lineno) X(dwarf_linesrc) \
	X(dwarf_ranges) X(dwarf_siblingof) X(dwarf_srclang) X(dwarf_tag) X(dwarf_whatform) \
	X(dwfl_begin) X(dwfl_end) X(dwfl_errmsg) X(dwfl_module_getdwarf) X(dwfl_module_info) \
	X(dwfl_report_end) X(dwfl_report_module)

#define dwarf_addrdie(...) kmapx_dl.dwarf_addrdie(__VA_ARGS__)
#define dwarf_aggregate_size(...) kmapx_dl.dwarf_aggregate_size(__VA_ARGS__)
#define dwarf_attr(...) kmapx_dl.dwarf_attr(__VA_ARGS__)
#define dwarf_attr_integrate(...) kmapx_dl.dwarf_attr_integrate(__VA_ARGS__)
#define dwarf_begin_elf(...) kmapx_dl.dwarf_begin_elf(__VA_ARGS__)
#define dwarf_child(...) kmapx_dl.dwarf_child(__VA_ARGS__)
#define dwarf_cu_info(...) kmapx_dl.dwarf_cu_info(__VA_ARGS__)
#define dwarf_diename(...) kmapx_dl.dwarf_diename(__VA_ARGS__)
#define dwarf_dieoffset(...) kmapx_dl.dwarf_dieoffset(__VA_ARGS__)
#define dwarf_end(object) KMAPX_DESTROY(dwarf_end, object)
#define dwarf_errmsg(...) kmapx_dl.dwarf_errmsg(__VA_ARGS__)
#define dwarf_filesrc(...) kmapx_dl.dwarf_filesrc(__VA_ARGS__)
#define dwarf_formaddr(...) kmapx_dl.dwarf_formaddr(__VA_ARGS__)
#define dwarf_formblock(...) kmapx_dl.dwarf_formblock(__VA_ARGS__)
#define dwarf_formref_die(...) kmapx_dl.dwarf_formref_die(__VA_ARGS__)
#define dwarf_formsdata(...) kmapx_dl.dwarf_formsdata(__VA_ARGS__)
#define dwarf_formstring(...) kmapx_dl.dwarf_formstring(__VA_ARGS__)
#define dwarf_formudata(...) kmapx_dl.dwarf_formudata(__VA_ARGS__)
#define dwarf_get_units(...) kmapx_dl.dwarf_get_units(__VA_ARGS__)
#define dwarf_getelf(...) kmapx_dl.dwarf_getelf(__VA_ARGS__)
#define dwarf_getlocation(...) kmapx_dl.dwarf_getlocation(__VA_ARGS__)
#define dwarf_getlocation_attr(...) kmapx_dl.dwarf_getlocation_attr(__VA_ARGS__)
#define dwarf_getsrc_die(...) kmapx_dl.dwarf_getsrc_die(__VA_ARGS__)
#define dwarf_getsrcfiles(...) kmapx_dl.dwarf_getsrcfiles(__VA_ARGS__)
#define dwarf_hasattr(...) kmapx_dl.dwarf_hasattr(__VA_ARGS__)
#define dwarf_lineno(...) kmapx_dl.dwarf_lineno(__VA_ARGS__)
#define dwarf_linesrc(...) kmapx_dl.dwarf_linesrc(__VA_ARGS__)
#define dwarf_ranges(...) kmapx_dl.dwarf_ranges(__VA_ARGS__)
#define dwarf_siblingof(...) kmapx_dl.dwarf_siblingof(__VA_ARGS__)
#define dwarf_srclang(...) kmapx_dl.dwarf_srclang(__VA_ARGS__)
#define dwarf_tag(...) kmapx_dl.dwarf_tag(__VA_ARGS__)
#define dwarf_whatform(...) kmapx_dl.dwarf_whatform(__VA_ARGS__)
#define dwfl_begin(...) kmapx_dl.dwfl_begin(__VA_ARGS__)
#define dwfl_end(object) KMAPX_DESTROY(dwfl_end, object)
#define dwfl_errmsg(...) kmapx_dl.dwfl_errmsg(__VA_ARGS__)
#define dwfl_module_getdwarf(...) kmapx_dl.dwfl_module_getdwarf(__VA_ARGS__)
#define dwfl_module_info(...) kmapx_dl.dwfl_module_info(__VA_ARGS__)
#define dwfl_report_end(...) kmapx_dl.dwfl_report_end(__VA_ARGS__)
#define dwfl_report_module(...) kmapx_dl.dwfl_report_module(__VA_ARGS__)

#ifdef KMAPX_LACKS_LIBKDUMPFILE
#define KMAPX_LIBKDUMPFILE_FUNCTIONS(X)
#else
#include <libkdumpfile/kdumpfile.h>

#define KMAPX_LIBKDUMPFILE_FUNCTIONS(X) \
	X(kdump_free) X(kdump_get_err) X(kdump_new) X(kdump_read) X(kdump_set_attr)

#define kdump_free(...) kmapx_dl.kdump_free(__VA_ARGS__)
#define kdump_get_err(...) kmapx_dl.kdump_get_err(__VA_ARGS__)
#define kdump_new(...) kmapx_dl.kdump_new(__VA_ARGS__)
#define kdump_read(...) kmapx_dl.kdump_read(__VA_ARGS__)
#define kdump_set_attr(...) kmapx_dl.kdump_set_attr(__VA_ARGS__)

/* The header's inline function of this name would call libkdumpfile directly. */
#define kdump_set_number_attr(ctx, key, value) \
	kdump_set_attr(ctx, key, &(kdump_attr_t){ .type = KDUMP_NUMBER, .val.number = (value) })
#endif

#ifdef KMAPX_LACKS_LIBKMOD
#define KMAPX_LIBKMOD_FUNCTIONS(X)
#else
#include <libkmod.h>

#define KMAPX_LIBKMOD_FUNCTIONS(X) \
	X(kmod_list_next) X(kmod_module_get_info) X(kmod_module_get_path) \
	X(kmod_module_info_free_list) X(kmod_module_info_get_key) X(kmod_module_info_get_value) \
	X(kmod_module_new_from_name) X(kmod_module_unref) X(kmod_new) X(kmod_set_log_priority) \
	X(kmod_unref)

#define kmod_list_next(...) kmapx_dl.kmod_list_next(__VA_ARGS__)
#define kmod_module_get_info(...) kmapx_dl.kmod_module_get_info(__VA_ARGS__)
#define kmod_module_get_path(...) kmapx_dl.kmod_module_get_path(__VA_ARGS__)
#define kmod_module_info_free_list(...) kmapx_dl.kmod_module_info_free_list(__VA_ARGS__)
#define kmod_module_info_get_key(...) kmapx_dl.kmod_module_info_get_key(__VA_ARGS__)
#define kmod_module_info_get_value(...) kmapx_dl.kmod_module_info_get_value(__VA_ARGS__)
#define kmod_module_new_from_name(...) kmapx_dl.kmod_module_new_from_name(__VA_ARGS__)
#define kmod_module_unref(...) kmapx_dl.kmod_module_unref(__VA_ARGS__)
#define kmod_new(...) kmapx_dl.kmod_new(__VA_ARGS__)
#define kmod_set_log_priority(...) kmapx_dl.kmod_set_log_priority(__VA_ARGS__)
#define kmod_unref(object) KMAPX_DESTROY(kmod_unref, object)
#endif

#ifdef KMAPX_LACKS_LIBMD
#define KMAPX_LIBMD_FUNCTIONS(X)
#else
#include <sha1.h>

#define KMAPX_LIBMD_FUNCTIONS(X) \
	X(SHA1Final) X(SHA1Init) X(SHA1Update)

#define SHA1Final(...) kmapx_dl.SHA1Final(__VA_ARGS__)
#define SHA1Init(...) kmapx_dl.SHA1Init(__VA_ARGS__)
#define SHA1Update(...) kmapx_dl.SHA1Update(__VA_ARGS__)
#endif

#ifdef KMAPX_LACKS_LIBZSTD
#define KMAPX_LIBZSTD_FUNCTIONS(X)
#else
#include <zstd.h>

#define KMAPX_LIBZSTD_FUNCTIONS(X) \
	X(ZSTD_createDStream) X(ZSTD_decompressStream) X(ZSTD_findFrameCompressedSize) \
	X(ZSTD_freeDStream) X(ZSTD_isError)

#define ZSTD_createDStream(...) kmapx_dl.ZSTD_createDStream(__VA_ARGS__)
#define ZSTD_decompressStream(...) kmapx_dl.ZSTD_decompressStream(__VA_ARGS__)
#define ZSTD_findFrameCompressedSize(...) kmapx_dl.ZSTD_findFrameCompressedSize(__VA_ARGS__)
#define ZSTD_freeDStream(object) KMAPX_DESTROY(ZSTD_freeDStream, object)
#define ZSTD_isError(...) kmapx_dl.ZSTD_isError(__VA_ARGS__)
#endif

#define KMAPX_FUNCTION_POINTER(function) __typeof__(&(function))(function);

/* Each pointer is NULL until its library has been loaded, and then never changes. */
extern struct kmapx_dl {
	KMAPX_LIBARCHIVE_FUNCTIONS(KMAPX_FUNCTION_POINTER)
	KMAPX_LIBDW_FUNCTIONS(KMAPX_FUNCTION_POINTER)
	KMAPX_LIBKDUMPFILE_FUNCTIONS(KMAPX_FUNCTION_POINTER)
	KMAPX_LIBKMOD_FUNCTIONS(KMAPX_FUNCTION_POINTER)
	KMAPX_LIBMD_FUNCTIONS(KMAPX_FUNCTION_POINTER)
	KMAPX_LIBZSTD_FUNCTIONS(KMAPX_FUNCTION_POINTER)
} kmapx_dl;
/* clang-format on */

#endif
