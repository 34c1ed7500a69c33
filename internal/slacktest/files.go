package slacktest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// File is a shared file. A test that shares one need set only Name and Data.
type File struct {
	ID   string // set by the workspace
	Name string
	Data []byte

	Size     int    // if set, the size that Slack reports
	URL      string // if set, where Slack says that the content is
	External bool   // kept in another service
	Locked   bool   // a download is redirected to the sign-in page
}

// hosted is a file that Slack holds, or has made room for.
type hosted struct {
	File
	owner  string
	shared bool
}

// BotFiles returns the files that the bot has shared, oldest first.
func (s *Server) BotFiles() (files []File) {
	for _, m := range s.BotMessages() {
		files = append(files, m.Files...)
	}
	return files
}

// host takes a person's files, and returns them with their ids.
func (s *Server) host(owner User, files []File) []File {
	defer s.change()()
	files = slices.Clone(files)
	for i := range files {
		files[i].ID = s.newID("F", "")
		s.files[files[i].ID] = &hosted{File: files[i], owner: owner.ID, shared: true}
	}
	return files
}

func withNames(text string, files []File) string {
	for _, f := range files {
		if text != "" {
			text += "\n"
		}
		text += f.Name
	}
	return text
}

// fileInMessage is a stub if the file is another organisation's.
func (s *Server) fileInMessage(f *hosted) object {
	if s.users[f.owner].team != TeamID {
		return object{"id": f.ID, "mode": "file_access", "file_access": "check_file_info", "created": 0, "timestamp": 0, "user": ""}
	}
	return s.fileInFull(f)
}

func (s *Server) fileInFull(f *hosted) object {
	address := cmp.Or(f.URL, s.url+"/files-pri/"+f.ID)
	return object{
		"id": f.ID, "name": f.Name, "title": f.Name, "user": f.owner, "size": cmp.Or(f.Size, len(f.Data)),
		"is_external": f.External, "url_private": address, "url_private_download": address,
	}
}

// readableFile finds a file that is shown in a conversation that the bot is in.
func (s *Server) readableFile(id string) (*hosted, *refusal) {
	for _, m := range s.messages {
		if !slices.ContainsFunc(m.Files, func(f File) bool { return f.ID == id }) || s.room(m.Channel).absent[BotUserID] {
			continue
		}
		if m.hidden {
			return nil, refuse("file_deleted")
		}
		return s.files[id], nil
	}
	return nil, refuse("file_not_found")
}

func (s *Server) filesInfo(p params) (object, *refusal) {
	f, no := s.readableFile(p["file"])
	if no != nil {
		return nil, no
	}
	return object{"file": s.fileInFull(f)}, nil
}

func (s *Server) getUploadURL(p params) (object, *refusal) {
	length, err := strconv.Atoi(p["length"])
	if err != nil || length < 1 || strings.TrimSpace(p["filename"]) == "" {
		return nil, malformed("invalid_arguments", "a file needs a name and a length above zero")
	}
	id := s.newID("F", "")
	s.files[id] = &hosted{File: File{ID: id, Name: p["filename"], Size: length}, owner: BotUserID}
	return object{"file_id": id, "upload_url": s.url + "/upload/" + id}, nil
}

// completeUpload does not name the message that it posts.
func (s *Server) completeUpload(p params) (object, *refusal) {
	var named []struct{ ID string }
	if json.Unmarshal([]byte(p["files"]), &named) != nil || len(named) != 1 || p["channel_id"] == "" {
		return nil, malformed("invalid_arguments", "only one file, shared in one channel, is modelled")
	}
	f := s.files[named[0].ID]
	if f == nil || f.shared || f.Data == nil {
		return nil, malformed("file_not_found", "a file is completed once, after its bytes are uploaded")
	}
	m, no := s.compose(params{"channel": p["channel_id"], "thread_ts": p["thread_ts"], "blocks": p["blocks"]}, f.File)
	if no != nil {
		return nil, no
	}
	f.shared, m.Unfurls = true, m.Links // there is no switch for previews
	s.add(m)
	return object{"files": []object{{"id": f.ID, "title": f.Name}}}, nil
}
