/* Reads a kernel's fat binary as the build left it, so that no check has to compile it again. A
 * minimal toolkit has no cuobjdump.
 *
 *   read_image ptx FILE         prints the PTX
 *   read_image resources FILE   prints a line for each chip: its name, registers and stack bytes */
#include <elf.h>
#include <string.h>

#include "emulator/fatbin.h"
#include "numbers.h"

/* The section .nv.info of a chip's machine code is a run of attributes. Those that matter here hold
 * a symbol and a value. The stack is the kernel's with all that it calls, and includes spills. */
typedef struct {
    uint8_t format;
    uint8_t name;
    uint16_t bytes; /* that follow, if the format is FORMAT_SIZED */
} attribute;

enum { FORMAT_SIZED = 4, ATTRIBUTE_STACK_BYTES = 0x12, ATTRIBUTE_REGISTERS = 0x2f };

static fatbin_header *read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    fatbin_header header;
    require(file && fread(&header, sizeof header, 1, file) == 1, "cannot read the file");
    require(header.magic == FATBIN_MAGIC, "the file is not a fat binary");
    fatbin_header *image = zeroed(1, sizeof header + header.bytes);
    *image = header;
    require(fread(image + 1, header.bytes, 1, file) == 1, "the fat binary is cut short");
    (void)fclose(file);
    return image;
}

static const Elf64_Shdr *find_section(const char *elf, const char *name) {
    require(memcmp(elf, ELFMAG, SELFMAG) == 0, "the machine code is compressed");
    const Elf64_Ehdr *header = (const void *)elf;
    const Elf64_Shdr *sections = (const void *)(elf + header->e_shoff);
    const char *names = elf + sections[header->e_shstrndx].sh_offset;
    int k = 0;
    while (strcmp(names + sections[k].sh_name, name) != 0) {
        k++;
        require(k < header->e_shnum, "the machine code has no section of attributes");
    }
    return &sections[k];
}

static uint32_t greatest_value(const char *elf, int name) {
    const Elf64_Shdr *section = find_section(elf, ".nv.info");
    const char *at = elf + section->sh_offset;
    const char *end = at + section->sh_size;
    int64_t greatest = -1;
    while (at < end) {
        attribute next;
        memcpy(&next, at, sizeof next);
        at += sizeof next;
        if (next.format == FORMAT_SIZED && next.name == name) {
            uint32_t value = 0;
            memcpy(&value, at + sizeof(Elf64_Word), sizeof value);
            greatest = value > greatest ? value : greatest;
        }
        at += next.format == FORMAT_SIZED ? next.bytes : 0;
    }
    require(greatest >= 0, "the machine code does not state its registers and stack");
    return (uint32_t)greatest;
}

int main(int argc, char **argv) {
    bool ptx = argc == 3 && strcmp(argv[1], "ptx") == 0;
    require(ptx || (argc == 3 && strcmp(argv[1], "resources") == 0),
            "usage: read_image ptx|resources FILE");
    fatbin_header *image = read_file(argv[2]);
    int kind = ptx ? FATBIN_PTX : FATBIN_MACHINE_CODE;
    const fatbin_entry *entry = next_fatbin_entry(image, NULL, kind);
    require(entry, "the fat binary holds none of that");
    for (; entry; entry = next_fatbin_entry(image, entry, kind)) {
        const char *contents = fatbin_contents(entry);
        if (ptx) {
            (void)fputs(contents, stdout);
        } else {
            printf("sm_%u %u %u\n", entry->architecture,
                   greatest_value(contents, ATTRIBUTE_REGISTERS),
                   greatest_value(contents, ATTRIBUTE_STACK_BYTES));
        }
    }
    free(image);
    return 0;
}
