#!/usr/bin/env bats
# Python writes a file through parallel HDF5. The figure is the sum that it reads back.

export PROGRAM="/usr/bin/python3 write.py"
export H5PY_ALWAYS_USE_MPI=1 # or Debian picks its serial build under srun
load apps

inputs() {
    cat >write.py <<END
from mpi4py import MPI
import h5py, numpy
world = MPI.COMM_WORLD
with h5py.File("out.h5", "w", driver="mpio", comm=world) as file:
    data = file.create_dataset("x", (120000,), dtype="f8")
    part = 120000 // world.size
    with data.collective:
        data[world.rank * part:(world.rank + 1) * part] = numpy.arange(world.rank * part, (world.rank + 1) * part)
world.Barrier()
if world.rank == 0:
    print("sum", int(h5py.File("out.h5")["x"][:].sum()))
END
}

figure() {
    grep -aoP '^sum \K[0-9]+' job.out
}

setup() {
    cluster_setup
    need /usr/lib/python3/dist-packages/h5py/_debian_h5py_mpi
    take_reference
}

@test "h5py dies for lack of contexts, and then gives its figure" {
    is_saved_on_omnipath
}

@test "h5py is unharmed on a healthy Omni-Path" {
    is_unharmed_on_omnipath
}

@test "h5py dies for lack of queue pairs, and then gives its figure" {
    is_saved_on_infiniband
}

@test "h5py is unharmed on a healthy InfiniBand" {
    is_unharmed_on_infiniband
}
