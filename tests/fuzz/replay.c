/* SPDX-License-Identifier: MIT */
/* Run a fuzz target over the files on the command line, without libFuzzer. */
#include <stdio.h>

#include "fabric_policy/file.h"
#include "fuzz.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct arena arena = {0};
        struct text input = {.arena = &arena};
        struct fp_error err;

        REQUIRE(file_read(argv[i], 16 << 20, &input, &err) == 0);
        LLVMFuzzerTestOneInput((const uint8_t *)text_str(&input), input.len);
        arena_release(&arena);
    }
    printf("%d inputs\n", argc - 1);
    return 0;
}
