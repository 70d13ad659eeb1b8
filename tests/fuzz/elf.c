/* SPDX-License-Identifier: MIT */
/* The bytes as a program, as a libmpi, and as the dynamic linker's cache. */
#include "fuzz.h"
#include "stack/detect.h"

void fuzz(struct arena *arena, const char *text, size_t size)
{
    static const char *const env[] = {"OMPI_MCA_mca_base_param_files=none",
                                      NULL};
    const struct command command = {.program = file_holding(text, size)};
    const struct text cache = {.at = (char *)text, .len = size};
    struct stack stack;
    struct detector d = {
        .arena = arena, .command = &command, .env = env, .stack = &stack};
    struct object library = {0};

    stack_detect(arena, &command, env, &stack);
    REQUIRE(stack_is_valid(&stack));
    if (elf_open(arena, command.program, &library.elf) == ELF_OK)
        identify_mpi(&d, &library);
    elf_close(&library.elf);
    REQUIRE(stack_is_valid(&stack));
    ld_cache_lookup(&cache, "libmpi.so.40", 0);
}
