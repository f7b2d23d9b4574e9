kmapx_module_at(3)

# NAME

kmapx_module_at - walk a snapshot's modules, regions and symbols

# SYNOPSIS

*#include <kmapx.h>*

const struct kmapx_owner \**kmapx_module_at*(const struct kmapx_snapshot \*snapshot, size_t index);

const struct kmapx_region \**kmapx_region_at*(const struct kmapx_snapshot \*snapshot, size_t index);

bool *kmapx_symbol_at*(const struct kmapx_snapshot \*snapshot, size_t index, struct kmapx_symbol \*symbol);

enum kmapx_owner_type *kmapx_owner_type*(const struct kmapx_owner \*owner);

const char \**kmapx_owner_name*(const struct kmapx_owner \*owner);

size_t *kmapx_owner_build_id*(const struct kmapx_owner \*owner, const uint8_t \*\*bytes);

const char \**kmapx_module_state*(const struct kmapx_owner \*module);

uint64_t *kmapx_module_base*(const struct kmapx_owner \*module);

uint64_t *kmapx_module_text_start*(const struct kmapx_owner \*module);

uint64_t *kmapx_module_text_size*(const struct kmapx_owner \*module);

uint64_t *kmapx_module_core_size*(const struct kmapx_owner \*module);

uint64_t *kmapx_module_load_id*(const struct kmapx_owner \*module);

const struct kmapx_owner \**kmapx_region_owner*(const struct kmapx_region \*region);

const char \**kmapx_region_kind*(const struct kmapx_region \*region);

uint64_t *kmapx_region_start*(const struct kmapx_region \*region);

uint64_t *kmapx_region_size*(const struct kmapx_region \*region);

# DESCRIPTION

The first three count from 0, and return NULL or false past the end. Regions come
by address. Symbols come by owner, and within one by address.

An owner's type is *KMAPX_OWNER_CORE*, *KMAPX_OWNER_MODULE* or
*KMAPX_OWNER_GENERATED*, and its name *vmlinux*, a module's, or one such as *[bpf]*.
*kmapx_owner_build_id*() points _bytes_ at its build-id, and returns the length of
that, or 0 if it is unknown.

A module's functions give the columns of _modules_ in *kmapx*(5). Where that has
no value, and for an owner that is no module, a number is *KMAPX_UNKNOWN* and the
state is NULL. Load ids compare only while the kmapx module stays loaded.

A region's kind is a word such as *text* or *data*. The start of a *percpu* one is
no address.

# SEE ALSO

*libkmapx*(3), *kmapx_lookup*(3)
