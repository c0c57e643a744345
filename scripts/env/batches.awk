# awk -f batches.awk compile_commands.json SOURCE...
# Prints the sources in lines, each of which can probably be read as one file: they are compiled in the same way, and
# declare different names.

BEGIN { most = 10 }

function place(   batch, count, k, clashes, names) {
    if (source == "") return
    count = split(declared, names)
    for (batch = 1; batch <= batches; batch++) {
        clashes = alone || way[batch] != options[ENVIRON["PWD"] "/" source] || size[batch] == most
        for (k = 1; k <= count; k++) clashes = clashes || (batch, names[k]) in taken
        if (!clashes) break
    }
    if (batch > batches) way[++batches] = alone ? "alone" : options[ENVIRON["PWD"] "/" source]
    for (k = 1; k <= count; k++) taken[batch, names[k]]
    size[batch]++
    members[batch] = members[batch] " " source
}

NR == FNR {
    if ($1 != "\"command\":") next
    file = $NF
    sub(/",$/, "", file)
    sub(/ -o .*/, "")
    options[file] = $0
    next
}

FNR == 1 {
    place()
    source = FILENAME
    declared = ""
    alone = source ~ /\.cu$/
}

/HWY_TARGET_INCLUDE|^int main/ { alone = 1 }

# The name before a declaration's first bracket or equals sign, unless it belongs to a class or is a macro's.
/^[A-Za-z[]/ && !/^(namespace|template|using namespace|public:|private:|protected:|static_assert)/ {
    line = $0
    sub(/^\[\[[a-z]+\]\]/, "", line)
    while (gsub(/<[^<>]*>/, "", line)) {}
    sub(/( final)?( ?[({=;[]| : ).*/, "", line)
    sub(/.*[ &*]/, "", line)
    if (line !~ /::|^[A-Z_]+$/) declared = declared " " line
}

END {
    place()
    for (batch = 1; batch <= batches; batch++) print members[batch]
}
