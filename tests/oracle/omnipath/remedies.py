"""What an expert would try by hand on a job that fails, to learn whether it could be saved.

A remedy is bound as the plugin is: a variable that the job has set stands, but for the list
of BTLs, and so does what the site's policy forbids.
"""
import itertools
import uuid
from collections.abc import Iterator

from job import STRICT, Env, Place, Remedy
from mpis import MPIS
from omnipath.case import KEEP_BTL, Case

DRIVER_MAX_GROUP = 8  # HFI1_MAX_SHARED_CTXTS


def free_contexts(case: Case, node: int, step: int) -> list[int]:
    """The card of each context that this step can have."""
    free = list(case.cards_of(node))
    free[0] -= case.held if node == 0 else 0
    if "PSM2_MULTIRAIL" in case.env:  # an endpoint takes one on every card
        free = [min(free)]
    elif "HFI_UNIT" in case.env:
        free = [count * (str(unit) == case.env["HFI_UNIT"]) for unit, count in enumerate(free)]
    in_turn = [unit for turn in range(max(free)) for unit, count in enumerate(free) if turn < count]
    return in_turn if case.slow_start else in_turn[step::case.steps]


def deal_contexts(case: Case, share: bool) -> dict[Place, Env] | None:
    """Deal the ranks out over the free contexts. None if there are too few."""
    env: dict[Place, Env] = {}
    for node, step in itertools.product(range(case.nodes), range(case.steps)):
        contexts = free_contexts(case, node, step)
        if case.ranks > len(contexts) * (DRIVER_MAX_GROUP if share else 1):
            return None
        units = [contexts[rank % len(contexts)] for rank in range(case.ranks)]
        for rank, unit in enumerate(units):
            mine = env[node, step, rank] = {}
            if len(case.cards) > 1 and "PSM2_MULTIRAIL" not in case.env:
                mine["HFI_UNIT"] = str(unit)
            if share:  # PSM2 forms its groups among the ranks of one card
                mine |= {"PSM2_MULTI_EP": "0", "PSM2_SHAREDCONTEXTS": "1",
                         "PSM2_MAX_CONTEXTS_PER_JOB": str(contexts.count(unit)),
                         "MPI_LOCALNRANKS": str(units.count(unit)),
                         "MPI_LOCALRANKID": str(units[:rank].count(unit)),
                         # Steps with one key would join each other's groups.
                         "FI_PSM2_UUID": str(uuid.UUID(int=step + 1)),
                         "MPIR_CVAR_CH4_OFI_ENABLE_SCALABLE_ENDPOINTS": "0"}
    return env


def off_the_card(case: Case) -> dict[Place, Env] | None:
    if case.nodes > 1:
        return None
    intel = MPIS[case.mpi].family == "intelmpi"
    env = {"I_MPI_FABRICS": "shm"} if intel else {"PSM2_DEVICES": "self,shm"}
    return {(0, step, rank): env for step in range(case.steps) for rank in range(case.ranks)}


def without_ofi_btl(case: Case) -> Env:
    in_file = case.params.removeprefix("btl = ") if case.params.startswith("btl = ") else "^openib"
    btls = case.env.get("OMPI_MCA_btl", in_file)
    others = [name for name in btls.lstrip("^").split(",") if name != "ofi"]
    excluding = btls.startswith("^")
    env = {"OMPI_MCA_btl": "^" + ",".join(others + ["ofi"]) if excluding else ",".join(others)}
    # A file may have left one-sided calls no component but the one that needs this BTL.
    if "OMPI_MCA_osc" not in case.env and case.params != "none":
        env["OMPI_MCA_osc"] = "^ucx"
    return env


def remedies(case: Case) -> Iterator[Remedy]:
    if case.policy == STRICT:  # the site wants a refusal, and no trade
        return
    btl_choices: dict[str, Env] = {"": {}}
    if MPIS[case.mpi].family == "openmpi" and case.policy != KEEP_BTL:
        btl_choices = {", no ofi BTL": without_ofi_btl(case), "": {}}
    card_choices = {"a context for each rank": deal_contexts(case, share=False),
                    "shared contexts": deal_contexts(case, share=True),
                    "off the card": off_the_card(case)}
    tried: list[dict[Place, Env]] = []
    for (btl_name, btl), (name, ranks) in itertools.product(btl_choices.items(),
                                                            card_choices.items()):
        if ranks is None:
            continue
        env = {place: {key: value for key, value in wanted.items() if key not in case.env} | btl
               for place, wanted in ranks.items()}
        if any(env.values()) and env not in tried:
            tried.append(env)
            yield Remedy(name + btl_name, env)
