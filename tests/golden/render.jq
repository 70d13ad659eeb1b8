# Plans, records and environments as short lines, so that a diff names what changed.

def word: if type == "string" and test("^[^ \"]+$") then . else tojson end;
def is_flat: (type != "object" and type != "array") or (type == "array" and all(type == "string" and (test("[ =]") | not)));
def flat: if type == "array" then "[\(join(","))]" else word end;
def pairs: [to_entries[] | "\(.key)=\(.value | flat)"] | join(" ");

def edit:
    (if .value == null then "unset \(.name)" else "set \(.name)=\(.value | word)" end)
    + (if .was then " was=\(.was | word)" else "" end)
    + (del(.name, .value, .was, .rule, .reason) | if length > 0 then " \(pairs)" else "" end)
    + " # \(.rule): \(.reason)";

# An object's simple members share a line, and each of the others has lines of its own.
# Members that are null or empty are left out.
def lines($path):
    if type == "array" then .[] | lines($path)
    elif type != "object" then "\($path): \(.)"
    elif $path == "env" then edit
    else with_entries(select(.value | IN(null, [], {}) | not))
        | (with_entries(select(.value | is_flat)) | select(length > 0)
            | (if $path == "" then "" else "\($path): " end) + pairs),
          (to_entries[] | select(.value | is_flat | not) | .key as $key
            | .value | lines(if $path == "" then $key else "\($path).\($key)" end))
    end;

def indented: lines("") | "  \(.)";
