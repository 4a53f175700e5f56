/* The layout of nvcc's fat binaries, which are a header and then a run of entries. */
#ifndef FATBIN_H
#define FATBIN_H

#include <stddef.h>
#include <stdint.h>

#define FATBIN_MAGIC 0xba55ed50

enum { FATBIN_PTX = 1, FATBIN_MACHINE_CODE = 2 };

typedef struct {
    uint32_t magic;
    uint32_t version_and_header_bytes;
    uint64_t bytes; /* of all the entries */
} fatbin_header;

typedef struct {
    uint16_t kind;
    uint16_t version;
    uint32_t header_bytes;
    uint64_t bytes; /* of the contents, which follow the header */
    uint32_t unused[3];
    uint32_t architecture; /* such as 90 */
} fatbin_entry;

static inline const char *fatbin_contents(const fatbin_entry *entry) {
    return (const char *)entry + entry->header_bytes;
}

/* The next entry of one kind after `last`, or the first if that is NULL. NULL if there is none. */
static inline const fatbin_entry *next_fatbin_entry(const fatbin_header *image,
                                                    const fatbin_entry *last, int kind) {
    const char *start = (const char *)(image + 1);
    const char *at = last ? fatbin_contents(last) + last->bytes : start;
    while (at < start + image->bytes) {
        const fatbin_entry *entry = (const void *)at;
        if (entry->kind == kind) {
            return entry;
        }
        at = fatbin_contents(entry) + entry->bytes;
    }
    return NULL;
}

#endif
