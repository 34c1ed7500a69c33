package slacktest

import (
	"io"
	"net/http"
	"net/url"
	"strconv"
)

// The requests that carry a file's bytes, as [Server.Inject] and [Server.Calls] name them.
const (
	Upload   = "upload"
	Download = "download"
)

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	var data []byte
	form, err := r.MultipartReader()
	if err == nil {
		part, err := form.NextPart()
		if err == nil && part.FormName() == "file" {
			data, err = io.ReadAll(part)
		}
		if err != nil {
			return // the bot was stopped or killed
		}
	}
	s.transfer(w, r, Upload, func(id string) ([]byte, *refusal) {
		f := s.files[id]
		if f == nil || f.shared || len(data) != f.Size {
			return nil, malformed("bad_upload", "the field file must hold the announced length for an open upload, not %d bytes", len(data))
		}
		f.Data = data
		return []byte("OK - " + strconv.Itoa(len(data))), nil
	})
}

func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	s.transfer(w, r, Download, func(id string) ([]byte, *refusal) {
		f, no := s.readableFile(id)
		if no != nil || f.Locked || !s.app.may("files:read") || r.Header.Get("Authorization") != "Bearer "+BotToken {
			w.Header().Set("Location", "/signin?redir="+url.QueryEscape(r.URL.Path))
			return nil, Fault{Status: http.StatusFound}.refusal()
		}
		return f.Data, nil
	})
}

// serveSignIn answers 200, so a client that follows redirects takes the page for the file.
func serveSignIn(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "<!DOCTYPE html><title>Sign in | Slack</title>") // the bot may be gone
}

// transfer answers and records a request to the file host, which speaks in HTTP statuses.
func (s *Server) transfer(w http.ResponseWriter, r *http.Request, name string, serve func(id string) ([]byte, *refusal)) {
	done := s.change()
	id, fault := r.PathValue("id"), s.nextFault(name)
	var body []byte
	no := fault.refusal()
	if no == nil {
		body, no = serve(id)
	}
	s.record(Call{Method: name, Params: params{"file": id}}, no)
	done()

	if !fault.release(s.t.Context(), r.Context()) {
		panic(http.ErrAbortHandler)
	}
	if no != nil {
		no.writeHeader(w, http.StatusBadRequest)
	}
	_, _ = w.Write(body) // the bot may be gone
}
