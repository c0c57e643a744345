# awk -v names=FILE -f link-reference.awk TAGS PAGE...
# Reads Doxygen's tag file. Writes an index of its names to FILE, which brings them into the site's search, and changes the
# pages in place.
#
# In the checkout a page links to a header, as in [`Context::adopt()`](../engine/include/texelink/context.hpp). Here that
# link is led to the reference: to what its text names, or to the header's page if the text is the header's name. A name
# that the reference lacks is an error.

function text_of(line) {
    gsub(/^ *<[a-z]+>|<\/[a-z]+>$/, "", line)
    return line
}

function short(name) {
    sub(/^texelink(::|$)/, "", name)
    return name
}

FNR == NR && /<compound / {
    kind = $2
    gsub(/kind=|[">]/, "", kind)
    compound = ""
    in_member = 0
}
FNR == NR && /<member / { in_member = 1 }
FNR == NR && /<name>/ {
    if (in_member) member = text_of($0)
    else compound = text_of($0)
}
FNR == NR && /<filename>/ && kind != "page" && kind != "dir" {
    if (kind == "file") {
        address[compound] = text_of($0)
    } else {
        address[short(compound)] = text_of($0)
        section[++sections] = compound
    }
}
FNR == NR && /<anchorfile>/ { file = text_of($0) }
FNR == NR && /<anchor>/ && kind != "file" && kind != "page" && member !~ /^(operator|~)/ {
    name = short(compound "::" member)
    if (!(name in address)) {
        address[name] = file "#" text_of($0)
        members[compound] = members[compound] sprintf("[`%s`](reference/%s)\n", member, address[name])
    }
}
FNR == NR { next }

{
    rest = $0
    done = ""
    while (match(rest, /\[`[^`]+`\]\(\.\.\/(engine\/include|cuda)\/[^)]+\)/)) {
        done = done substr(rest, 1, RSTART - 1)
        split(substr(rest, RSTART, RLENGTH), parts, "`")
        rest = substr(rest, RSTART + RLENGTH)
        name = parts[2]
        gsub(/\(.*|^<|>$|^.*\//, "", name)
        if (!(name in address)) {
            printf "%s:%d: the reference has no %s\n", FILENAME, FNR, name >"/dev/stderr"
            failed = 1
        }
        done = done sprintf("[`%s`](reference/%s)", parts[2], address[name])
    }
    page[FILENAME] = page[FILENAME] done rest "\n"
}

END {
    for (path in page) printf "%s", page[path] >path
    print "# Index of names\n\nEach of these leads to its entry in the [API reference](reference/index.html)." >names
    for (i = 1; i <= sections; ++i) {
        name = section[i]
        gsub(/&lt;/, "<", name)
        gsub(/&gt;/, ">", name)
        printf "\n## [`%s`](reference/%s)\n\n%s", name, address[short(section[i])], members[section[i]] >names
    }
    exit failed
}
