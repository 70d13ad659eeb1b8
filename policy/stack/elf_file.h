/* SPDX-License-Identifier: MIT */
#ifndef POLICY_STACK_ELF_FILE_H
#define POLICY_STACK_ELF_FILE_H

/* The dynamic section and symbols of a 64-bit ELF file that a user supplies.
 * Everything is read with pread and checked, so a damaged or shrinking file
 * gives "not found" and never a signal. */

#include <elf.h>

#include "fabric_policy/text.h"

enum { ELF_MAX_SEGMENTS = 32 };

struct elf {
    int fd; /* -1 when closed */
    const char *path;
    Elf64_Half machine;
    bool is_dynamic;
    bool needs_too_much; /* its list of libraries is too long to be read */
    struct strings needed;
    const char *rpath;
    const char *runpath;

    Elf64_Phdr segments[ELF_MAX_SEGMENTS];
    size_t segment_count;
    Elf64_Addr strtab;
    Elf64_Xword strtab_size;
    Elf64_Addr symtab;
    Elf64_Addr gnu_hash;
    Elf64_Addr sysv_hash;
};

enum elf_result { ELF_OK, ELF_UNREADABLE, ELF_SCRIPT, ELF_OTHER };

/* Only ELF_OK leaves the file open. */
enum elf_result elf_open(struct arena *arena, const char *path,
                         struct elf *elf);
void elf_close(struct elf *elf);

/* A symbol that the file defines. `symbol` may be NULL. */
bool elf_find(const struct elf *elf, const char *name, Elf64_Sym *symbol);

/* Data by its link-time address. */
bool elf_read(const struct elf *elf, Elf64_Addr address, void *data,
              size_t size);
/* Up to `size` bytes; fewer where the file ends. */
size_t elf_read_some(const struct elf *elf, Elf64_Addr address, void *data,
                     size_t size);
const char *elf_string(struct arena *arena, const struct elf *elf,
                       Elf64_Addr address);

/* The text in the char array `name`, or NULL. */
const char *elf_text_symbol(struct arena *arena, const struct elf *elf,
                            const char *name);

/* The first of the file's constants, as far as their first 16 MiB, that ends
 * in text which matches `glob`; or NULL. The glob starts with plain text, and
 * sees only a few dozen bytes. This reads all the constants, so it is for what
 * no symbol can tell. */
const char *elf_find_text(struct arena *arena, const struct elf *elf,
                          const char *glob);

#endif
