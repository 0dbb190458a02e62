// Package leasefile keeps a fenced node's term on disk.
//
// The file `term` in a data folder has two lines: a JSON record, and the SHA-256 of that
// line without its newline.
//
//	{"version":1,"id":1,"members":[1,2,3],"timeout_ms":200,"term":5}
//	1313f147bfe128ec23f7d0206a7082175f6c0d4a4a59fd681478f5a8563c9c69
//
// A record may also have `identity`, the identities of its `peers`, and `drained`. Version
// 2 adds `change`, which is the rest of the roster of model/lease/members. A file keeps
// version 1 until its members first change.
package leasefile
