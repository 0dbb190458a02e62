package spec

// The format and version that a LogHeader carries.
const (
	LogFormat  = "elect-log"
	LogVersion = 1
)

// A LogHeader is the first line of a log, which is JSON Lines. A process that
// restarts and appends to its log writes the header again.
type LogHeader struct {
	Format    string `json:"format"`
	Version   int    `json:"version"`
	Algorithm string `json:"algorithm"`
}

// A LogEntry is one step of one process. Each process's entries are in its own
// order and begin with OpStart. An entry is written before its messages are sent.
type LogEntry struct {
	Process ID     `json:"process"`
	Input   Input  `json:"input"`
	Output  Output `json:"output"`
}
