/* SPDX-License-Identifier: MIT */
/* Lists of components, as Open MPI, libfabric and UCX all write them. */
#include <string.h>

#include "planner.h"

enum { MAX_REASON_BYTES = 600 };

bool list_is_exclusion(const char *list)
{
    return !list || !*list || *list == '^';
}

static const char *items_of(const char *list)
{
    return list ? list + (*list == '^') : "";
}

static bool names_it(const char *list, const char *name)
{
    const size_t len = strlen(name);

    for (const char *item = items_of(list); *item; item += *item == ',') {
        if (strcspn(item, ",") == len && !strncmp(item, name, len))
            return true;
        item += strcspn(item, ",");
    }
    return false;
}

bool list_admits(const char *list, const char *name)
{
    return list_is_exclusion(list) != names_it(list, name);
}

/* Name the component if the list does not, and strike it out if it does. */
static const char *toggle(struct arena *arena, const char *list,
                          const char *name)
{
    const struct strings items = text_split(arena, items_of(list), ",");
    struct text out = {.arena = arena};

    if (strpbrk(items_of(list), "^ \t"))
        return NULL;
    FOR_EACH (item, items)
        if (!text_equal(*item, name))
            text_join(&out, ",", *item);
    if (!names_it(list, name))
        text_join(&out, ",", name);
    if (!list_is_exclusion(list))
        return out.at;
    return out.len ? arena_printf(arena, "^%s", text_str(&out)) : "";
}

const char *list_without(struct arena *arena, const char *list,
                         const char *name)
{
    return list_admits(list, name) ? toggle(arena, list, name) : list;
}

const char *list_with(struct arena *arena, const char *list, const char *name)
{
    return list_admits(list, name) ? text_or(list, "")
                                   : toggle(arena, list, name);
}

struct mca_value mca_get(const struct planner *p, enum mca_param param)
{
    const struct mca_setting *file = &p->stack->mca[param];
    struct mca_value result = {
        .origin = file->origin,
        .variable = say(p, "OMPI_MCA_%s", mca_param_name(param)),
        .base = file->origin == MCA_UNSET ? NULL : file->value,
    };

    if (p->files_doubted && file->origin != MCA_USER_FILE)
        result.origin = MCA_UNSET;
    if (result.origin != MCA_UNSET)
        result.value = file->value;
    if (result.origin == MCA_OVERRIDE_FILE)
        return result;
    for (const char *const *name = mca_param_names(param); *name; name++) {
        const char *variable = say(p, "OMPI_MCA_%s", *name);
        const char *value = env_value(p, variable);

        if (value)
            return (struct mca_value){value, MCA_ENVIRONMENT, variable, value};
    }
    return result;
}

bool mca_admits(const struct planner *p, enum mca_param param,
                const char *component)
{
    return list_admits(mca_get(p, param).value, component);
}

/* A list that several rules extend keeps the reason of each. */
static bool extend(struct planner *p, const char *name, const char *value,
                   struct cause cause)
{
    const struct edit *earlier = edits_find(p->plan->edits, name);

    if (earlier && earlier->value
        && !strstr(earlier->cause.reason, cause.reason)) {
        const char *reason =
            say(p, "%s; %s", earlier->cause.reason, cause.reason);

        if (earlier->cause.kind > cause.kind)
            cause = earlier->cause;
        if (strlen(reason) < MAX_REASON_BYTES)
            cause.reason = reason;
    }
    return env_replace(p, name, value, cause);
}

bool mca_set(struct planner *p, enum mca_param param, const char *value,
             struct cause cause)
{
    const struct mca_value present = mca_get(p, param);

    if (text_equal(present.value, value))
        return true;
    return value && present.origin != MCA_OVERRIDE_FILE
           && extend(p, present.variable, value, cause);
}

/* Setting the variable hides the MPI's own list. If that could not be read, the
 * site's baseline stands in for it. */
static const char *mca_without(const struct planner *p, enum mca_param param,
                               const char *component)
{
    const struct mca_value present = mca_get(p, param);
    const char *list = present.base;

    if (present.origin == MCA_UNSET && p->files_doubted) {
        if (!list_is_exclusion(list))
            list = NULL;
        if (param == MCA_BTL)
            FOR_EACH (name, p->settings->stack.btl_baseline)
                list = text_or(list_without(p->arena, list, *name), list);
    }
    if (present.origin == MCA_OVERRIDE_FILE
        || !env_can_set(p, present.variable))
        return NULL;
    return list_without(p->arena, list, component);
}

bool mca_can_exclude(const struct planner *p, enum mca_param param,
                     const char *component)
{
    return !mca_admits(p, param, component) || mca_without(p, param, component);
}

bool mca_exclude(struct planner *p, enum mca_param param, const char *component,
                 struct cause cause)
{
    const char *list;

    if (!mca_admits(p, param, component))
        return true;
    return (list = mca_without(p, param, component))
           && mca_set(p, param, list, cause);
}

bool env_exclude(struct planner *p, const char *name, const char *component,
                 struct cause cause)
{
    const char *list = env_value(p, name);

    for (enum mca_param param = MCA_BTL; param <= MCA_OSC; param++)
        if (text_starts(name, "OMPI_MCA_")
            && names_find(mca_param_names(param), name + strlen("OMPI_MCA_"))
                   >= 0)
            return mca_exclude(p, param, component, cause);
    if (!list_admits(list, component))
        return true;
    return (list = list_without(p->arena, list, component))
           && extend(p, name, list, cause);
}
