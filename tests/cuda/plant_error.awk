# Plants an error in PTX. In each function whose name matches `functions`, it scales the first input
# of every float32 instruction of one `opcode` by `factor`, which is a PTX constant.

# A mangled name gives each part's length, and then the part. The function's own name is the last.
function plain_name(mangled,    name) {
    sub(/.*_ZN?/, "", mangled)
    while (match(mangled, /^[0-9]+/)) {
        name = substr(mangled, RLENGTH + 1, substr(mangled, 1, RLENGTH) + 0)
        mangled = substr(mangled, RLENGTH + length(name) + 1)
    }
    return name
}

/^\.func/ { chosen = plain_name($0) ~ functions }
/\.entry/ { chosen = $3 ~ functions }

chosen && $1 ~ "^" opcode "\\.(.*\\.)?f32$" && $3 ~ /^%/ {
    separator = substr($3, length($3))
    print "mul.f32 %planted1, " substr($3, 1, length($3) - 1) ", " factor ";"
    $3 = "%planted1" separator
    planted++
}

{ print }

END {
    if (!planted) {
        print "no function that matches " functions " has an instruction " opcode > "/dev/stderr"
        exit 1
    }
}
