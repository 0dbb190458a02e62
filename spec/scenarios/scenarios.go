// Package scenarios holds the classic examples, as scripts for "elect run".
package scenarios

import "embed"

// Files has one script for each example, named *.txt.
//
//go:embed *.txt
var Files embed.FS
