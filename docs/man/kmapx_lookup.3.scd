kmapx_lookup(3)

# NAME

kmapx_lookup - find a symbol by address or by name

# SYNOPSIS

*#include <kmapx.h>*

bool *kmapx_lookup*(const struct kmapx_snapshot \*snapshot, uint64_t address, struct kmapx_symbol \*symbol);

size_t *kmapx_lookup_batch*(const struct kmapx_snapshot \*snapshot, const uint64_t \*addresses, size_t count, struct kmapx_symbol \*symbols);

bool *kmapx_lookup_before*(const struct kmapx_snapshot \*snapshot, uint64_t address, struct kmapx_symbol \*symbol);

bool *kmapx_find_next*(const struct kmapx_snapshot \*snapshot, const char \*name, struct kmapx_symbol \*symbol);

bool *kmapx_alias_next*(const struct kmapx_symbol \*symbol, uint64_t address, struct kmapx_symbol \*alias);

# DESCRIPTION

*kmapx_lookup*() finds the symbol that holds _address_. In a hole or in padding it
returns false, and clears _symbol_ but for its _owner_, which is NULL unless one
has memory there. *kmapx_lookup_batch*() does the same for _count_ addresses, and
faster. It returns how many have a name.

*kmapx_lookup_before*() finds the last symbol at or before _address_ in its region.
That is only a hint, since the symbol need not hold the address.

*kmapx_find_next*() steps through the symbols called _name_, and those with a
suffix after it, such as *.cold*. *kmapx_alias_next*() steps through the other
symbols that start where _symbol_ does and hold _address_. For both, start with a
last argument of all zeros, and call until the result is false.

A *struct kmapx_symbol* has:

_address_, _size_, _name_
	Where it starts, how long it is, and what it is called.

_owner_
	The core, a module or generated code: see *kmapx_owner_name*(3).

_basis_, _is_exact_
	The word of *kmapx*(5) for where the size comes from, and whether that is one
	that is never wrong.

_kind_, _type_
	Such as *func* or *object*; and its letter in kallsyms.

# EXAMPLES

```
struct kmapx_symbol symbol = { 0 };

while (kmapx_find_next(snapshot, "vfs_read", &symbol))
	printf("%s has %" PRIu64 " bytes\\n", symbol.name, symbol.size);
```

# SEE ALSO

*libkmapx*(3), *kmapx_open*(3)
