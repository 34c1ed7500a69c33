//go:build !linux || !(amd64 || arm64)

package confine

import "errors"

// Init must be the first call of main and of TestMain. It has work only on Linux.
func Init() {}

// Bubblewrap fails on this system.
func Bubblewrap() (Sandbox, error) {
	return nil, errors.New("bubblewrap needs Linux on amd64 or arm64")
}

// Landlock fails on this system.
func Landlock() (Sandbox, error) { return nil, errors.New("Landlock needs the same") }
