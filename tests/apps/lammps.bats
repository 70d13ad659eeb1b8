#!/usr/bin/env bats
# LAMMPS melts 2,048 Lennard-Jones atoms. The figure is their energy after 20 steps.

export PROGRAM="lmp -in in.melt -log log.lammps"
load apps

inputs() {
    cat >in.melt <<END
units lj
lattice fcc 0.8442
region box block 0 8 0 8 0 8
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
fix 1 all nve
thermo_style custom step etotal
run 20
END
}

figure() {
    awk '$1 == 20 && NF == 2 { print $2 }' log.lammps
}

setup() {
    cluster_setup
    need lmp
    take_reference
}

@test "LAMMPS dies for lack of contexts, and then gives its figure" {
    is_saved_on_omnipath
}

@test "LAMMPS is unharmed on a healthy Omni-Path" {
    is_unharmed_on_omnipath
}

@test "LAMMPS dies for lack of queue pairs, and then gives its figure" {
    is_saved_on_infiniband
}

@test "LAMMPS is unharmed on a healthy InfiniBand" {
    is_unharmed_on_infiniband
}
