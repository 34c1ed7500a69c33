package extract

import "github.com/tetratelabs/wazero/experimental"

// mapping keeps the PDF reader's memory off the heap, where growing by copying takes
// three times the limit. Only the pages that are used take room. It serves one module.
type mapping []byte

// Allocate gives the module the whole mapping.
func (m mapping) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate is never asked for more than the runtime's limit, which is the mapping's size.
func (m mapping) Reallocate(size uint64) []byte { return m[:size] }

// Free leaves that to whoever made the mapping, since the library may still read a module that was stopped.
func (mapping) Free() {}
