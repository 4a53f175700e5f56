/* A table of the names in a module, each within a numbered scope. */
#ifndef NAMES_H
#define NAMES_H

#include "ptx.h"

typedef struct {
    const char *text;
    int scope;
    int value;    /* a slot; or for a label, an instruction or a list */
    extent place; /* of a variable */
} name;

typedef struct {
    name *entries;
    size_t count, room;
} name_table;

/* Returns NULL if the scope has no such name. */
const name *find_name(const name_table *table, const char *text, int scope);

void add_name(name_table *table, name entry);

#endif
