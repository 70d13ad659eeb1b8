/* SPDX-License-Identifier: MIT */
/* Register a page, fork, and print what became of a child that reads it. */
#include <infiniband/verbs.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    struct ibv_device **list = ibv_get_device_list(NULL);
    struct ibv_context *card = list && *list ? ibv_open_device(*list) : NULL;
    struct ibv_pd *domain = card ? ibv_alloc_pd(card) : NULL;
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int status;
    pid_t child;

    if (!domain || page == MAP_FAILED
        || !ibv_reg_mr(domain, page, 1, IBV_ACCESS_LOCAL_WRITE)) {
        perror("forker: cannot register memory");
        return 2;
    }
    *page = 42;
    if ((child = fork()) == 0)
        _exit(*(volatile char *)page != 42);
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return 2;
    if (WIFSIGNALED(status))
        printf("signal %d\n", WTERMSIG(status));
    else
        printf("exit %d\n", WEXITSTATUS(status));
    return 0;
}
