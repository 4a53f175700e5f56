/* Reads each kernel's registers and stack from one chip's machine code, which is an ELF file. */
#ifndef MACHINE_CODE_H
#define MACHINE_CODE_H

#include <elf.h>
#include <stdbool.h>
#include <string.h>

/* The stack is the kernel's with all that it calls, and includes spills. */
typedef struct {
    const char *name;
    int registers, stack_bytes; /* -1 if the code does not state them */
} kernel_resources;

/* The section .nv.info is a run of attributes. Those that matter here hold a symbol and a value. */
typedef struct {
    uint8_t format;
    uint8_t name;
    uint16_t bytes; /* that follow, if the format is FORMAT_SIZED */
} code_attribute;

enum { FORMAT_SIZED = 4, ATTRIBUTE_STACK_BYTES = 0x12, ATTRIBUTE_REGISTERS = 0x2f };
enum { SYMBOL_IS_KERNEL = 0x10 }; /* a bit of st_other */

/* Returns NULL if there is none, or if the code is compressed. */
static inline const Elf64_Shdr *find_section(const char *elf, const char *name) {
    if (memcmp(elf, ELFMAG, SELFMAG) != 0) {
        return NULL;
    }
    const Elf64_Ehdr *header = (const void *)elf;
    const Elf64_Shdr *sections = (const void *)(elf + header->e_shoff);
    const char *names = elf + sections[header->e_shstrndx].sh_offset;
    for (int k = 0; k < header->e_shnum; k++) {
        if (strcmp(names + sections[k].sh_name, name) == 0) {
            return &sections[k];
        }
    }
    return NULL;
}

static inline int attribute_of(const char *elf, size_t symbol, int name) {
    const Elf64_Shdr *section = find_section(elf, ".nv.info");
    size_t at = 0;
    while (section && at < section->sh_size) {
        code_attribute next;
        memcpy(&next, elf + section->sh_offset + at, sizeof next);
        at += sizeof next;
        if (next.format == FORMAT_SIZED && next.name == name) {
            Elf64_Word symbol_and_value[2];
            memcpy(symbol_and_value, elf + section->sh_offset + at, sizeof symbol_and_value);
            if (symbol_and_value[0] == symbol) {
                return (int)symbol_and_value[1];
            }
        }
        at += next.format == FORMAT_SIZED ? next.bytes : 0;
    }
    return -1;
}

/* Finds the next kernel, or returns false if there are no more. `*symbol` must start as 0. */
static inline bool next_kernel(const char *elf, size_t *symbol, kernel_resources *found) {
    const Elf64_Shdr *table = find_section(elf, ".symtab");
    const Elf64_Shdr *names = find_section(elf, ".strtab");
    while (table && names && ++*symbol < table->sh_size / sizeof(Elf64_Sym)) {
        Elf64_Sym entry;
        memcpy(&entry, elf + table->sh_offset + *symbol * sizeof entry, sizeof entry);
        if (ELF64_ST_TYPE(entry.st_info) == STT_FUNC && (entry.st_other & SYMBOL_IS_KERNEL)) {
            found->name = elf + names->sh_offset + entry.st_name;
            found->registers = attribute_of(elf, *symbol, ATTRIBUTE_REGISTERS);
            found->stack_bytes = attribute_of(elf, *symbol, ATTRIBUTE_STACK_BYTES);
            return true;
        }
    }
    return false;
}

#endif
