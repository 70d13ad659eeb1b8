/* SPDX-License-Identifier: MIT */
/* fabric-policy node */
#include <stdio.h>
#include <string.h>

#include "cli.h"
#include "fabric_policy/file.h"

enum { MAX_XML_BYTES = 16 << 20 };

static bool is_xml(const struct text *content)
{
    const char *start = text_str(content);

    start += strspn(start, "\xef\xbb\xbf \t\r\n");
    return text_starts(start, "<?xml") || text_starts(start, "<topology")
           || text_starts(start, "<!DOCTYPE");
}

static int read_node_file(struct arena *arena, const char *path,
                          struct node *node)
{
    struct problems problems = {.arena = arena};
    struct text content = {.arena = arena};
    const struct doc *doc;
    struct fp_error err;

    if (file_read(path, MAX_XML_BYTES, &content, &err) < 0)
        return -cli_fail("%s", err.text);
    if (is_xml(&content))
        return node_from_topology(arena, &content, node, &err) < 0
                   ? -cli_fail("%s: %s", path, err.text)
                   : 0;
    if (content.len > DOC_MAX_BYTES)
        return -cli_fail("%s: larger than the limit of %d KiB", path,
                         DOC_MAX_BYTES >> 10);
    if ((doc = doc_parse(path, text_str(&content), content.len, &problems)))
        node_from_doc(doc, node, &problems);
    return problems_conclude(&problems, &err) < 0
               ? print_problems(&problems, &err)
               : 0;
}

int load_node(struct arena *arena, const struct sources *sources,
              const struct site *site, enum node_depth depth, struct node *node)
{
    struct fp_error err;

    if (sources->node && sources->sysroot)
        return -cli_fail("give --node or --sysroot, not both");
    if (sources->node)
        return read_node_file(arena, sources->node, node);
    if (node_read_sysfs(arena, site->setup.sysroot, depth, node, &err) < 0)
        return -cli_fail("%s", err.text);
    if (depth == NODE_DETAILED && node_is_live(sources, site)
        && node->devices.count)
        node_query_verbs(node, QUERY_COPY_ON_FORK | QUERY_MAX_QP);
    return 0;
}

struct node_options {
    struct sources sources;
    enum format format;
};

static const struct field options[] = {
    OPTION_SYSROOT(node_options),
    OPTION_NODE(node_options),
    OPTION_FORMAT(node_options, text_or_json,
                  "text|json\ttext is the YAML that --node reads"),
};

static int run(struct arena *arena, const struct subcommand *self, int argc,
               char **argv)
{
    struct node_options o = {0};
    struct text out = {.arena = arena};
    struct writer w = {.out = &out};
    struct site site;
    struct node node;

    cli_parse(arena, self, FIELDS(options), &o, argc, argv);
    site_find(arena, &o.sources, &site);
    if (load_node(arena, &o.sources, &site, NODE_DETAILED, &node) < 0)
        return EXIT_USAGE;
    w.syntax = o.format == FORMAT_JSON ? WRITE_JSON : WRITE_YAML;
    write_map(&w, NULL);
    node_write(&w, &node);
    write_end(&w);
    fputs(text_str(&out), stdout);
    return 0;
}

const struct subcommand node_command = {
    "node", "", "Describe this node's fabric, in the form that --node reads",
    run};
