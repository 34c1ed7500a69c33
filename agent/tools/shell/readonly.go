package shell

import (
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/lazy"
)

// readOnly lists programs with the flags that neither write, start a program,
// follow symlinks nor take names from a file. Git is absent, because a
// repository's config can make any of its commands start a program.
var readOnly = map[string]string{
	"basename":  "",
	"cat":       "-- -A -b -E -n -s -T -v",
	"cd":        "",
	"cmp":       "-- -l -s",
	"comm":      "-- -1 -2 -3",
	"cut":       "-- -b= -c= -d= -f= -s --complement",
	"date":      "-u -I= -R",
	"df":        "-h -i -k -P -T",
	"diff":      "-- -b -B -c -i -q -s -u -U= -w -y --brief --unified",
	"dirname":   "",
	"du":        "-- -a -b -c -d= -h -k -m -s --max-depth",
	"echo":      "-e -n",
	"false":     "",
	"find":      "-NUM -a -and -empty -iname -ipath -ls -maxdepth -mindepth -mmin -mtime -name -newer -not -o -or -path -print -print0 -prune -regex -size -type",
	"grep":      "-- -NUM -a -A= -b -B= -c -C= -e= -E -F -h -H -i -I -l -L -m= -n -o -P -q -r -s -v -w -x --color --count --exclude --exclude-dir --ignore-case --include --line-number --recursive",
	"head":      "-- -NUM -c= -n= -q -v --bytes --lines",
	"jq":        "-c -e -j -M -n -r -R -s -S --arg --compact-output --raw-output --slurp",
	"ls":        "-- -1 -a -A -d -F -h -i -l -n -p -r -R -s -S -t --all --color",
	"md5sum":    "--",
	"nl":        "-- -b=",
	"paste":     "-- -d= -s",
	"pwd":       "-P",
	"sed":       "-n",
	"sha256sum": "--",
	"sort":      "-- -b -f -g -h -k= -n -r -s -t= -u -V",
	"stat":      "-- -c= --format",
	"tac":       "--",
	"tail":      "-- -NUM -c= -n= -q -v --bytes --lines",
	"tr":        "-c -d -s",
	"true":      "",
	"uname":     "-a -m -r -s",
	"uniq":      "-c -d -i -u",
	"wc":        "-- -c -l -L -m -w",
}

var (
	printsLines = lazy.Regexp(`^\d+(,(\d+|\$))?p$`)
	loadsModule = lazy.Regexp(`import|include|modulemeta`)
)

// onlyReads judges the programs whose operands can do more than name what is read.
func onlyReads(program string, operands []string) bool {
	switch program {
	case "cd": // which reads .. without following symlinks, and - as the last folder
		return len(operands) == 1 && operands[0] != "-" && !slices.Contains(strings.Split(operands[0], "/"), "..")
	case "date": // anything but a format sets the clock
		return len(operands) == 0 || len(operands) == 1 && strings.HasPrefix(operands[0], "+")
	case "jq":
		return !slices.ContainsFunc(operands, loadsModule().MatchString)
	case "sed":
		return len(operands) > 0 && printsLines().MatchString(operands[0])
	case "uniq": // which writes to a second
		return len(operands) == 0
	}
	return true
}
