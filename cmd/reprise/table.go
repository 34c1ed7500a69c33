package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/reprise/reprise/bot/chat"
)

// newTable aligns what [row] writes, on standard output.
func newTable() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

func printTable(rows [][]string) error {
	out := newTable()
	for _, cells := range rows {
		row(out, cells...)
	}
	return out.Flush()
}

// row prints cells, none of which can start a line or steer the terminal.
func row(out io.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(chat.VisibleCode(cell))
	}
	fmt.Fprintln(out, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}
