"""The MPI libraries that the oracle runs, and how each is started in the lab."""
import dataclasses
from pathlib import Path


@dataclasses.dataclass(frozen=True)
class Mpi:
    name: str
    family: str  # openmpi, mpich or intelmpi
    pmi: str  # for srun --mpi
    from_conda: bool = True  # installed by tests/lab/install-mpis

    def program(self, source: str) -> str:
        return f"{source}-{self.name}" if self.from_conda else source

    def mpirun(self, prefixes: Path, setting: str = "") -> list[str]:
        """`setting` is a NAME=VALUE for the ranks."""
        command = [str(prefixes / self.name / "bin/mpiexec") if self.from_conda
                   else "mpirun.openmpi"]
        if setting:
            command += (["-x", setting] if self.family == "openmpi"
                        else ["-genv", *setting.split("=")])
        if self.family == "intelmpi":
            # It would give every node the first one's name, and so its emulated cards.
            return command + ["-genvexcl", "SLURMD_NODENAME"]
        return command

    def environment(self, prefixes: Path) -> dict[str, str]:
        """What the library's own setup script exports."""
        if self.family != "intelmpi":
            return {}
        root = prefixes / self.name
        return {"I_MPI_ROOT": str(root), "LD_LIBRARY_PATH": str(root / "lib"),
                "FI_PROVIDER_PATH": str(root / "lib")}


MPIS = {mpi.name: mpi for mpi in [
    Mpi("openmpi", "openmpi", "pmix", from_conda=False),  # 4.1 on Debian 12, 5.0 on Debian 13
    Mpi("openmpi-5", "openmpi", "pmix"),
    Mpi("mpich-4", "mpich", "pmi2"),
    Mpi("mpich-5", "mpich", "pmi2"),
    Mpi("intelmpi", "intelmpi", "pmi2"),
]}
