#!/usr/bin/env bats
# `doctor` against what Slurm really makes of plugstack.conf.

load cluster

@test "doctor passes a plugstack.conf if, and only if, the policy reaches a task" {
    local conf=$LAB/slurm/plugstack.conf line format expected
    lab_policy <<<'rules: [{env: {force: {UCX_MARK: seen}}}]'
    line="$LAB/bin/fabric_policy.so libexec=$LAB/bin sysroot=$LAB/nodes/%n state=$LAB/state policy=$LAB/policy.yaml"
    echo "optional $line" >"$LAB/slurm/ours.conf"
    while IFS='|' read -r expected format; do
        # shellcheck disable=SC2059 # the format is the case
        printf "$format" "$line" >"$conf"
        job srun printenv UCX_MARK </dev/null
        is "$format $status" "$format $expected"
        SLURMD_NODENAME=n1 run fabric-policy doctor
        is "$format $status" "$format $expected"
    done <<'END'
0|\toptional\t%s # a comment\r\n
0|\r\ninclude our*.conf\n#%s
1|optional %s\r\n
1|Optional %s\n
1|\xef\xbb\xbfoptional %s\n
1|Include ours.conf\n#%s
1|include ours.conf\r\n#%s
END
}
