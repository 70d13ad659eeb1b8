# Comparing with the files in tests/golden; see `rewrite` there.

GOLDEN=$TOP/tests/golden

# golden NAME <TEXT: the text is that of NAME.txt. Each hunk of the diff names its case.
golden() {
    local file=$GOLDEN/$1.txt text
    # Where the data is installed depends on the build.
    text=$(sed -E 's|=/[^ =;]*/(openmpi-bcast.rules)|=DATA/\1|g')
    if [ -n "${GOLDEN_REWRITE:-}" ]; then
        cat >"$file" <<<"$text"
    elif ! diff -u -F '^[^ ]' --label "tests/golden/$1.txt" --label "this build" "$file" - <<<"$text" >&2; then
        echo "If that change is meant, run tests/golden/rewrite and commit the result." >&2
        return 1
    fi
}
