/* SPDX-License-Identifier: MIT */
/* Whether the plugin is installed so that it works. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor.h"
#include "fabric_policy/file.h"
#include "paths.h"
#include "stack/elf_file.h"

#define say(health, ...) arena_printf((health)->arena, __VA_ARGS__)

static void read_version_output(const char *program, char *output, size_t size)
{
    char *const argv[] = {"slurmd", "-V", NULL};
    posix_spawn_file_actions_t actions;
    int ends[2];
    pid_t pid = -1;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    if (posix_spawn_file_actions_init(&actions) == 0) {
        if (posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO)
                != 0
            || posix_spawn(&pid, program, &actions, NULL, argv, environ) != 0)
            pid = -1;
        posix_spawn_file_actions_destroy(&actions);
    }
    close(ends[1]);
    (void)!read(ends[0], output, size - 1);
    close(ends[0]);
    if (pid > 0)
        waitpid(pid, NULL, 0);
}

/* slurmd -V prints "slurm 24.05.1". The working directory is not searched. */
static int64_t installed_release(struct arena *arena)
{
    const char *search = arena_printf(arena, "%s:/usr/sbin:/usr/local/sbin",
                                      text_or(getenv("PATH"), ""));
    const char *slurmd = program_find(arena, "slurmd", search);
    char output[128] = "";
    struct strings parts;

    if (text_starts(slurmd, "/"))
        read_version_output(slurmd, output, sizeof(output));
    parts = text_split(arena, output, " .\n");
    if (parts.count < 3 || number_parse(parts.at[1]) < 0
        || number_parse(parts.at[2]) < 0)
        return UNKNOWN;
    return sum(product(number_parse(parts.at[1]), 100),
               number_parse(parts.at[2]));
}

/* Slurm's version number has a byte each for the year, the month and
 * the patch. */
static int64_t plugin_release(struct arena *arena, const char *path)
{
    struct elf elf;
    Elf64_Sym symbol;
    uint32_t version;
    bool found;

    if (elf_open(arena, path, &elf) != ELF_OK)
        return UNKNOWN;
    found = elf_find(&elf, "plugin_version", &symbol)
            && elf_read(&elf, symbol.st_value, &version, sizeof(version));
    elf_close(&elf);
    return found ? (int64_t)(version >> 16 & 0xff) * 100 + (version >> 8 & 0xff)
                 : UNKNOWN;
}

const char *plugin_path(struct arena *arena, const struct install *install,
                        const char *name)
{
    const struct strings dirs =
        text_split(arena, text_or(install->slurm.plugin_dir, PLUGIN_DIR), ":");

    FOR_EACH (dir, dirs)
        if (name[0] != '/'
            && file_exists(arena_printf(arena, "%s/%s", *dir, name)))
            return arena_printf(arena, "%s/%s", *dir, name);
    return name;
}

static void check_release(struct health *health, const struct install *install)
{
    const char *path = plugin_path(health->arena, install, install->plugin);
    const int64_t built = plugin_release(health->arena, path);
    const int64_t slurm = installed_release(health->arena);

    if (slurm >= 0)
        health->slurm_release = slurm;
    if (built < 0)
        health_add(health, HEALTH_FAIL, "version",
                   "install the plugin there, or correct the path",
                   "%s is not a Slurm plugin that can be read", path);
    else if (slurm < 0)
        health_add(health, HEALTH_OK, "version", NULL,
                   "the plugin is built for Slurm %ld.%02ld; there is no "
                   "slurmd here to compare",
                   built / 100, built % 100);
    else
        health_add(
            health, built == slurm ? HEALTH_OK : HEALTH_FAIL, "version",
            "rebuild the plugin for the installed Slurm; until then Slurm does "
            "not load it",
            "the plugin is built for Slurm %ld.%02ld, and slurmd is %ld.%02ld",
            built / 100, built % 100, slurm / 100, slurm % 100);
}

static void check_programs(struct health *health, const struct setup *setup)
{
    const char *const programs[] = {setup->monitor, setup->planner};

    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (access(programs[i], X_OK) < 0)
            health_add(health, HEALTH_FAIL, "plugstack",
                       "install it, or name its directory with libexec=",
                       "no step can be planned without %s: %s", programs[i],
                       strerror(errno));
}

static bool is_our_line(const struct install *install, struct place place)
{
    return install->plugin && place.line == install->line.line
           && text_equal(place.file, install->line.file);
}

/* They come first, since one may be why the plugin is not enabled. */
static void check_flaws(struct health *health, const struct install *install)
{
    const char *configured = install->slurm.plugstack;

    if (configured && *configured != '/')
        health_add(
            health, HEALTH_FAIL, "plugstack",
            say(health, "give the absolute path in %s", install->slurm.path),
            "Slurm looks for PlugStackConfig=%s in each process's "
            "working directory",
            configured);
    FOR_EACH (flaw, install->flaws)
        health_add(
            health,
            !install->plugin || is_our_line(install, flaw->place) ? HEALTH_FAIL
                                                                  : HEALTH_WARN,
            "plugstack",
            "correct the file, and save it as plain text with Unix "
            "line ends",
            "%s%s",
            flaw->place.file
                ? say(health, "%s:%u: ", flaw->place.file, flaw->place.line)
                : "",
            flaw->text);
}

void check_plugin(struct health *health, const struct install *install)
{
    const char *where = say(health, "%s:%u", text_or(install->line.file, ""),
                            install->line.line);

    check_flaws(health, install);
    if (!install->plugin) {
        health_add(health, HEALTH_FAIL, "plugstack",
                   "add the line in " DATA_DIR "/zz-fabric-policy.conf to it",
                   "the plugin is not enabled in %s", install->plugstack);
        return;
    }
    health_add(health, install->required ? HEALTH_WARN : HEALTH_OK, "plugstack",
               "write optional: a required plugin drains nodes after a Slurm "
               "upgrade, and refusal works either way",
               "the plugin is %s at %s",
               install->required ? "required" : "enabled", where);
    if (install->error)
        health_add(health, HEALTH_FAIL, "plugstack",
                   say(health, "correct the arguments at %s", where), "%s",
                   install->error);
    if (install->lines > 1)
        health_add(health, HEALTH_FAIL, "plugstack", "keep one line",
                   "%zu lines name the plugin", install->lines);
    if (install->setup.max_mode < MODE_ADJUST)
        health_add(health, HEALTH_WARN, "plugstack",
                   "remove max_mode when the plugin is to act",
                   "max_mode=%s: no step is changed",
                   mode_names[install->setup.max_mode]);
    check_programs(health, &install->setup);
    check_release(health, install);
    check_rivals(health, install);
}

void check_policy(struct health *health, const struct install *install,
                  struct policy *policy)
{
    struct problems problems = {.arena = health->arena};
    struct setup setup = install->setup;
    const bool is_piped = install->policy_is_users && is_stream(setup.policy);
    struct fp_error err;
    char directory[PATH_MAX];
    const char *cure = NULL;

    if (!is_piped && setup.policy[0] != '/'
        && getcwd(directory, sizeof(directory)))
        setup.policy = say(health, "%s/%s", directory, setup.policy);
    if (read_policy(install, policy, &problems, &err) < 0)
        cure = say(health, "fabric-policy check %s lists the errors",
                   setup.policy);
    else if (!is_piped
             && setup_load_policy(&setup, POLICY_TRUSTED, policy, &problems,
                                  &err)
                    < 0)
        cure = "make it and the directories above it writable by root alone";
    if (cure) {
        health_add(health, HEALTH_FAIL, "policy", cure, "%s", err.text);
        return;
    }
    policy_lint(policy, &problems);
    health_add(health, problems.list.count ? HEALTH_WARN : HEALTH_OK, "policy",
               say(health, "fabric-policy check %s lists them", setup.policy),
               "%s, mode %s, hash %s%s",
               policy->files.count ? setup.policy : "the defaults",
               mode_names[policy->settings.mode],
               policy_hash(health->arena, policy),
               problems.list.count ? ", has warnings" : "");
}

/* The plugin makes the file and its directory, but nothing above that. */
static int check_own_file(struct arena *arena, const char *path,
                          struct fp_error *err)
{
    const char *existing = path;
    struct statvfs disk;
    struct stat st;

    if (lstat(path, &st) == 0 && !S_ISREG(st.st_mode))
        return errorf(err, "%s is not a regular file", path);
    for (int up = 0; up < 2 && !file_exists(existing); up++)
        existing = text_dirname(arena, existing);
    if (file_check_trust(existing, err) < 0)
        return -1;
    if (statvfs(existing, &disk) == 0
        && ((disk.f_flag & ST_RDONLY) || (disk.f_blocks && !disk.f_bfree)))
        return errorf(err, "%s is on a %s file system", path,
                      disk.f_flag & ST_RDONLY ? "read-only" : "full");
    return 0;
}

static void check_path(struct health *health, const char *name,
                       const char *path)
{
    struct fp_error err;

    if (check_own_file(health->arena, path, &err) < 0)
        health_add(
            health, HEALTH_WARN, name,
            "give it a directory with free space that only root can write to",
            "%s", err.text);
    else
        health_add(health, HEALTH_OK, name, NULL, "%s can be written", path);
}

static bool is_remote(struct arena *arena, const char *dir)
{
    const int fd = open(file_exists(dir) ? dir : text_dirname(arena, dir),
                        O_PATH | O_CLOEXEC);
    bool remote;

    if (fd < 0)
        return false;
    remote = !file_is_local(fd);
    close(fd);
    return remote;
}

/* Jobs run without either, so neither fails the node. */
void check_paths(struct health *health, const struct install *install,
                 const struct policy *policy)
{
    if (*policy->settings.audit.file)
        check_path(health, "audit-log",
                   setup_expand(health->arena, policy->settings.audit.file,
                                install->node));
    if (is_remote(health->arena, install->setup.state))
        health_add(health, HEALTH_WARN, "state",
                   "give the plugin a local directory, with state=DIR",
                   "%s is on a network file system, so there is no ledger",
                   install->setup.state);
    else
        check_path(health, "state",
                   say(health, "%s/ledger", install->setup.state));
}
