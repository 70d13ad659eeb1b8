# HPE Slingshot.
slingshot:
  rx_match_mode: auto
  devices: nearest

profiles:
  nccl:
    description: MPI and NCCL in each rank, which makes two libfabric domains
    stack: {endpoints: 2}
    slingshot: {devices: auto}
    env:
      default: {FI_MR_CACHE_MONITOR: userfaultfd}

rules:
  # CSCS, OLCF and ALCF each tell their users of NCCL or RCCL to choose a cache
  # monitor. Take kdreg2 instead where its kernel module is loaded.
  - name: nccl-cache-monitor
    description: The default monitor, memhooks, can deadlock NCCL and RCCL
    when: {fabric: slingshot, gpus: {min: 1}}
    env:
      default: {FI_MR_CACHE_MONITOR: userfaultfd}

  # The same three set this for NCCL. Nothing shows that a Python program uses
  # NCCL, except that the job names its plugin.
  - name: nccl-host-buffers
    when: {fabric: slingshot, env: {NCCL_NET: ["AWS Libfabric", OFI]}}
    env:
      default: {FI_CXI_DISABLE_HOST_REGISTER: "1"}
