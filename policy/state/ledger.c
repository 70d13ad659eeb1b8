/* SPDX-License-Identifier: MIT */
/* Locks are open-file-description locks, which belong to the descriptor and so
 * can be handed from one process to another. */
#include "fabric_policy/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fabric_policy/clock.h"
#include "fabric_policy/file.h"

enum {
    MAX_SLOTS = 4096,
    TURN_BYTE = MAX_SLOTS, /* byte N below it is the lock of slot N */
    RETRY_USEC = 250,
};

struct slot {
    int64_t job;
    int64_t step;
    int64_t unused; /* steps that began before an upgrade write a time here */
    char node[NAME_SIZE];
    struct {
        char device[NAME_SIZE];
        int64_t contexts; /* negative if they are open */
    } claims[LEDGER_MAX_CLAIMS];
    uint64_t checksum; /* of all that is above */
};

static uint64_t checksum(const struct slot *slot)
{
    return hash_bytes(HASH_START, slot, offsetof(struct slot, checksum));
}

int ledger_inspect(struct arena *arena, const char *state_dir,
                   struct ledger *ledger, struct fp_error *err)
{
    *ledger = (struct ledger)LEDGER_CLOSED;
    ledger->fd = file_open(arena_printf(arena, "%s/ledger", state_dir), err);
    return ledger->fd < 0 && errno != ENOENT ? -1 : 0;
}

static struct flock byte_lock(int64_t byte, short type)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

static bool set_lock(int fd, int64_t byte, short type)
{
    struct flock lock = byte_lock(byte, type);

    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

static bool is_held_by_another(int fd, int64_t byte)
{
    struct flock lock = byte_lock(byte, F_RDLCK);

    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Closing is not enough while a forked child still has the descriptor. */
void ledger_close(struct ledger *ledger)
{
    if (ledger->fd < 0)
        return;
    if (ledger->slot >= 0)
        set_lock(ledger->fd, ledger->slot, F_UNLCK);
    close(ledger->fd);
    *ledger = (struct ledger)LEDGER_CLOSED;
}

int ledger_begin(struct ledger *ledger, struct fp_error *err)
{
    const int64_t deadline = clock_usec() + LEDGER_WAIT_MS * INT64_C(1000);

    while (ledger->fd >= 0 && !set_lock(ledger->fd, TURN_BYTE, F_WRLCK)) {
        if (clock_usec() >= deadline)
            return errorf(err, "the ledger has been locked for %d ms",
                          LEDGER_WAIT_MS);
        clock_sleep_usec(RETRY_USEC);
    }
    return 0;
}

void ledger_end(struct ledger *ledger)
{
    if (ledger->fd >= 0)
        set_lock(ledger->fd, TURN_BYTE, F_UNLCK);
}

static const char *name_in(struct arena *arena, const char *field)
{
    return arena_strndup(arena, field, strnlen(field, NAME_SIZE));
}

static void add_claims(struct arena *arena, const struct slot *slot,
                       const char *node, struct claims *claims)
{
    if (slot->checksum != checksum(slot)
        || (node && strncmp(slot->node, node, NAME_SIZE - 1) != 0))
        return;
    for (size_t i = 0; i < LEDGER_MAX_CLAIMS; i++) {
        const int64_t contexts = slot->claims[i].contexts;

        if (contexts != 0 && contexts >= -DEVICE_MAX_COUNT
            && contexts <= DEVICE_MAX_COUNT)
            LIST_ADD(arena, *claims,
                     (struct claim){name_in(arena, slot->node),
                                    name_in(arena, slot->claims[i].device),
                                    slot->job, slot->step,
                                    larger(contexts, -contexts), contexts < 0});
    }
}

static off_t offset_of(int64_t index)
{
    return index * (off_t)sizeof(struct slot);
}

struct claims ledger_read(struct arena *arena, const struct ledger *ledger,
                          const char *node)
{
    struct claims claims = {0};
    struct stat st;
    struct slot slot;

    if (ledger->fd < 0 || fstat(ledger->fd, &st) < 0)
        return claims;
    for (int64_t i = 0; i < MAX_SLOTS && offset_of(i) < st.st_size; i++)
        if (is_held_by_another(ledger->fd, i)
            && pread(ledger->fd, &slot, sizeof(slot), offset_of(i))
                   == sizeof(slot))
            add_claims(arena, &slot, node, &claims);
    return claims;
}

int ledger_claim(struct ledger *ledger, struct claims claims,
                 struct fp_error *err)
{
    struct slot slot = {0};

    if (ledger->fd < 0 || (claims.count == 0 && ledger->slot < 0))
        return 0;
    for (int64_t i = 0; ledger->slot < 0 && i < MAX_SLOTS; i++)
        if (set_lock(ledger->fd, i, F_WRLCK))
            ledger->slot = i;
    if (ledger->slot < 0)
        return errorf(err, "the ledger is full, at its limit of %d steps",
                      MAX_SLOTS);
    for (size_t i = 0; i < claims.count && i < LEDGER_MAX_CLAIMS; i++) {
        const struct claim *claim = &claims.at[i];

        slot.job = claim->job;
        slot.step = claim->step;
        text_copy(slot.node, sizeof(slot.node), claim->node);
        text_copy(slot.claims[i].device, NAME_SIZE, claim->device);
        slot.claims[i].contexts =
            claim->is_open ? -claim->contexts : claim->contexts;
    }
    slot.checksum = checksum(&slot);
    if (pwrite(ledger->fd, &slot, sizeof(slot), offset_of(ledger->slot))
        == sizeof(slot))
        return 0;
    /* Left locked, the slot would speak for its last owner. */
    set_lock(ledger->fd, ledger->slot, F_UNLCK);
    ledger->slot = UNKNOWN;
    return errorf(err, "cannot write the ledger: %s", strerror(errno));
}

static bool has_opened(struct claims claims, const struct claim *forecast)
{
    FOR_EACH (claim, claims)
        if (claim->is_open && claim->job == forecast->job
            && claim->step == forecast->step)
            return true;
    return false;
}

struct claims claims_holders(struct arena *arena, struct claims claims)
{
    struct claims holders = {0};

    FOR_EACH (claim, claims)
        if (claim->is_open && *claim->device)
            LIST_ADD(arena, holders, *claim);
    FOR_EACH (claim, claims)
        if (!claim->is_open && !has_opened(claims, claim))
            LIST_ADD(arena, holders, *claim);
    return holders;
}

const char *claim_owner(struct arena *arena, const struct claim *claim)
{
    if (claim->step < 0)
        return arena_printf(arena, "job %ld (its script)", claim->job);
    return arena_printf(arena, "job %ld (step %ld)", claim->job, claim->step);
}

int64_t claims_on(struct claims claims, const char *device)
{
    int64_t total = 0;

    FOR_EACH (claim, claims)
        if (!claim->is_open && text_equal(claim->device, device))
            total = sum(total, claim->contexts);
    return total;
}
