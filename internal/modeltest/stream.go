package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// object is JSON on its way out.
type object = map[string]any

// stream writes one reply as server-sent events.
type stream struct {
	w      http.ResponseWriter
	gone   <-chan struct{} // closed when the client has left
	serial int             // the request's number
	model  string
}

// send writes an event, with a name if it has a type. A client may leave at
// any time, so write errors mean nothing.
func (s stream) send(event object) {
	if name, ok := event["type"]; ok {
		fmt.Fprintf(s.w, "event: %s\n", name)
	}
	data, _ := json.Marshal(event)
	fmt.Fprintf(s.w, "data: %s\n\n", data)
	_ = http.NewResponseController(s.w).Flush()
}

// wait honours [Reply.Hold] and reports whether the client is still there.
func (s stream) wait(hold <-chan struct{}) bool {
	if hold == nil {
		return true
	}
	select {
	case <-hold:
		return true
	case <-s.gone:
		return false
	}
}

func (s stream) callID(i int) string { return fmt.Sprintf("call_%d_%d", s.serial, i) }

// pieces cuts text into as many as three parts.
func pieces(text string) []string {
	var parts []string
	runes := []rune(text)
	for part := range slices.Chunk(runes, len(runes)/3+1) {
		parts = append(parts, string(part))
	}
	return parts
}

// tokens is a rough count for a number of bytes.
func tokens(size int) int { return size/4 + 1 }

func writeError(w http.ResponseWriter, status int, message string) {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After-Ms", "1") // so that no test waits for a retry
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error": object{"message": message, "type": kind, "param": nil, "code": nil}})
}
