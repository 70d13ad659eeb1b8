/* SPDX-License-Identifier: MIT */
/* The node around the devices: CPUs, memory, module parameters. A launch reads
 * only the files that its fabric's rules need. */
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "fabric_policy/file.h"
#include "sysfs.h"

enum { ARPHRD_INFINIBAND = 32, MAX_INTERFACES = 256 };

static int64_t count_cpus(const struct sysfs *fs, const char *dir,
                          const char *name)
{
    struct cpuset cpus;

    cpuset_parse(&cpus, sysfs_line(fs, dir, name));
    return cpuset_count(&cpus);
}

static void read_cpus(const struct sysfs *fs)
{
    const char *dir = sysfs_path(fs, "/sys/devices/system/cpu");
    const int64_t cpus = count_cpus(fs, dir, "online");

    if (cpus > 0) {
        fs->node->cpus = cpus;
        fs->node->cores = divide_up(
            cpus, count_cpus(fs, dir, "cpu0/topology/thread_siblings_list"));
    }
}

/* The file gives the vendor, the family and the model (Linux's
 * drivers/base/cpu.c). The numbers are those of UCX's
 * src/ucs/arch/x86_64/cpu.c, whose number for Naples is not that CPU's. */
static void read_cpu_model(const struct sysfs *fs)
{
    static const struct {
        const char *glob;
        enum cpu_model model;
    } models[] = {
        {"*,ven0002fam0017mod0031:*", CPU_ROME},
        {"*,ven0002fam0019mod000[01]:*", CPU_MILAN},
        {"*,ven0002fam0019mod0011:*", CPU_GENOA},
        {"*,ven0002fam0019mod0090:*", CPU_GENOA},
        {"*,ven0002fam001Amod00[012467]?:*", CPU_TURIN},
        {"*,ven0000fam0006mod00CF:*", CPU_EMERALD_RAPIDS},
    };
    const char *alias =
        sysfs_line(fs, sysfs_path(fs, "/sys/devices/system/cpu"), "modalias");

    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (text_matches(alias, models[i].glob))
            fs->node->cpu_model = models[i].model;
}

/* Slurm numbers cores through one NUMA node after another, wherever the kernel
 * put their CPUs. */
static void read_near_cores(const struct sysfs *fs)
{
    const char *dir = sysfs_path(fs, "/sys/devices/system/node");
    const struct strings names = sysfs_list(fs, dir);
    const int64_t threads = node_threads(fs->node);
    struct cpuset numa_nodes = {0};
    int64_t first_core = 0;

    FOR_EACH (name, names)
        if (text_starts(*name, "node") && number_parse(*name + 4) >= 0)
            cpuset_add_range(&numa_nodes, number_parse(*name + 4), 1);
    for (int64_t numa = UNKNOWN;
         (numa = cpuset_next(&numa_nodes, numa)) >= 0;) {
        struct cpuset cpus;
        int64_t cores;

        cpuset_parse(&cpus, sysfs_line(fs, dir,
                                       arena_printf(fs->arena, "node%d/cpulist",
                                                    (int)numa)));
        cores = cpuset_count(&cpus) / threads;
        FOR_EACH (device, fs->node->devices) {
            if (device->numa == numa && cpuset_count(&device->cpus) == 0)
                device->cpus = cpus;
            if (cpuset_overlap(&device->cpus, &cpus) > 0)
                cpuset_add_range(&device->cores, first_core, cores);
        }
        first_core += cores;
    }
}

/* A copied tree may bring its own meminfo: "MemTotal:  65853416 kB". */
static void read_memory(const struct sysfs *fs)
{
    const struct strings words = text_split(
        fs->arena, sysfs_line(fs, sysfs_path(fs, "/proc"), "meminfo"), " \t");
    struct sysinfo info;

    if (words.count > 1 && number_parse(words.at[1]) >= 1024)
        fs->node->memory_mib = number_parse(words.at[1]) >> 10;
    else if (sysinfo(&info) == 0)
        fs->node->memory_mib = (int64_t)(info.totalram * info.mem_unit) / MIB;
}

/* The in-tree driver has no log_num_mtt, and sizes the table for the memory
 * itself. A value of 0 is an old OFED's default, whose size is not known. */
static void read_mtt(const struct sysfs *fs, struct device *device)
{
    const char *dir = sysfs_path(fs, "/sys/module/mlx4_core/parameters");
    const int64_t log_segments = sysfs_number(fs, dir, "log_num_mtt");
    const int64_t log_per_segment =
        larger(sysfs_number(fs, dir, "log_mtts_per_seg"), 0);

    if (log_segments <= 0 || log_segments > 40 || log_per_segment > 7)
        return;
    fs->node->page_size = sysconf(_SC_PAGESIZE);
    device->mtts_per_segment = INT64_C(1) << log_per_segment;
    device->mtt_bytes =
        product(device->mtts_per_segment << log_segments, fs->node->page_size);
}

static void read_huge_pages(const struct sysfs *fs)
{
    const char *dir = sysfs_path(fs, "/sys/kernel/mm/hugepages");
    const struct strings sizes = sysfs_list(fs, dir);

    /* A pool may be empty, and be filled on demand. */
    FOR_EACH (size, sizes) {
        const char *pool = arena_printf(fs->arena, "%s/%s", dir, *size);

        if (sysfs_number(fs, pool, "nr_hugepages") > 0
            || sysfs_number(fs, pool, "nr_overcommit_hugepages") > 0)
            fs->node->huge_pages = true;
    }
}

/* "5.14.0-427.el9.x86_64" */
static void read_kernel(const struct sysfs *fs)
{
    const struct strings parts = text_split(
        fs->arena,
        sysfs_line(fs, sysfs_path(fs, "/proc/sys/kernel"), "osrelease"), ".-+");

    if (parts.count > 1)
        text_copy(fs->node->kernel, sizeof(fs->node->kernel),
                  arena_printf(fs->arena, "%s.%s", parts.at[0], parts.at[1]));
}

/* UCX warns of a name in its list that it cannot use, and skips a bridge. */
static bool serves_tcp(const struct sysfs *fs, const char *name)
{
    const char *dir = sysfs_path(fs, "/sys/class/net/%s", name);

    return !text_matches(sysfs_line(fs, dir, "operstate"), "*down")
           && !file_exists(arena_printf(fs->arena, "%s/bridge", dir));
}

/* Those with an address, which sysfs does not show. Each line of the routing
 * table but the first starts with one. */
static void read_interfaces(const struct sysfs *fs)
{
    struct text table = {.arena = fs->arena};
    struct text names = {.arena = fs->arena};
    struct strings seen = {0};
    struct strings lines;

    if (file_read(sysfs_path(fs, "/proc/net/route"), MIB, &table, NULL) < 0)
        return;
    lines = text_split(fs->arena, text_str(&table), "\n");
    for (size_t i = 1; i < lines.count && seen.count < MAX_INTERFACES; i++)
        strings_add_once(
            fs->arena, &seen,
            arena_strndup(fs->arena, lines.at[i], strcspn(lines.at[i], " \t")));
    FOR_EACH (name, seen)
        if (!strpbrk(*name, "*$,") && serves_tcp(fs, *name)
            && names.len + strlen(*name) + 1 < sizeof(fs->node->interfaces))
            text_join(&names, ",", *name);
    text_copy(fs->node->interfaces, sizeof(fs->node->interfaces),
              text_str(&names));
}

static void read_ipoib(const struct sysfs *fs)
{
    const char *dir = sysfs_path(fs, "/sys/class/net");
    const struct strings interfaces = sysfs_list(fs, dir);
    struct text names = {.arena = fs->arena};

    if (interfaces.count > MAX_INTERFACES)
        return;
    FOR_EACH (name, interfaces)
        if (sysfs_number(fs, dir, arena_printf(fs->arena, "%s/type", *name))
                == ARPHRD_INFINIBAND
            && names.len + strlen(*name) + 1 < sizeof(fs->node->ipoib))
            text_join(&names, ",", *name);
    text_copy(fs->node->ipoib, sizeof(fs->node->ipoib), text_str(&names));
}

void sysfs_read_host(const struct sysfs *fs)
{
    const bool detailed = fs->depth == NODE_DETAILED;
    struct node *node = fs->node;
    bool needs_memory = detailed;
    bool may_need_fork_safety = detailed;
    bool needs_cpu_model = detailed;

    read_cpus(fs);
    if (detailed || node->devices.count > 1)
        read_near_cores(fs);
    FOR_EACH (device, node->devices) {
        device_guess_cores(device, node);
        if (device_is(device, "mlx4"))
            read_mtt(fs, device);
        needs_memory |= device_is(device, "mlx4") || device_is(device, "cxi");
        may_need_fork_safety |= device->contexts < 0;
        needs_cpu_model |= device_is_mellanox(device);
    }
    if (needs_cpu_model)
        read_cpu_model(fs);
    if (needs_memory)
        read_memory(fs);
    if (may_need_fork_safety) {
        read_huge_pages(fs);
        read_kernel(fs);
    }
    if (detailed || node_has(node, FABRIC_INFINIBAND))
        read_ipoib(fs);
    if (node->devices.count > 1
        && (node_has(node, FABRIC_INFINIBAND) || node_has(node, FABRIC_ROCE)))
        read_interfaces(fs);
}
