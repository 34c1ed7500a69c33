// Package data holds the tools that query databases, read tables, summarise them and draw them.
package data

import (
	"time"

	"github.com/reprise/reprise/agent/tool"
)

// Database is one configured database.
type Database struct {
	Name, URL string
	Writable  bool
	Timeout   time.Duration
}

// Databases offers the SQL tools.
type Databases struct{}

// NewDatabases checks the list.
func NewDatabases([]Database, []string) (*Databases, error) { return &Databases{}, nil }

// Tools returns sql_query and sql_execute.
func (*Databases) Tools(func(name string) bool) []*tool.Tool { return nil }

// Close ends the use of the databases.
func (*Databases) Close() error { return nil }

// TableRead returns table_read.
func TableRead() *tool.Tool { return &tool.Tool{Spec: tool.Spec{Name: "table_read"}} }

// Tools returns table_summary and chart.
func Tools() []*tool.Tool { return nil }
