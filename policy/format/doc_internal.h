/* SPDX-License-Identifier: MIT */
#ifndef POLICY_FORMAT_DOC_INTERNAL_H
#define POLICY_FORMAT_DOC_INTERNAL_H

#include <yaml.h>

#include "fabric_policy/doc.h"

/* Turn libyaml's complaint about `bytes` into a problem, with a likely cure. */
void doc_report_syntax(const yaml_parser_t *parser, const char *file,
                       const char *bytes, size_t size,
                       struct problems *problems);

/* Resolve merge keys, and report and drop keys that are repeated. */
void doc_settle_map(struct doc *map, struct problems *problems);

#endif
