package audit

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

const (
	keyName       = "reprise-audit"
	privatePrefix = "PRIVATE+KEY+"
)

// Key is a public key, which checks heads and bundles.
type Key struct {
	text     string
	verifier note.Verifier
}

// LooksLikeKey tells the text of a key from the name of a file.
func LooksLikeKey(text string) bool {
	return strings.HasPrefix(strings.TrimPrefix(strings.TrimSpace(text), privatePrefix), keyName+"+")
}

// ParseKey reads a key as [Log.PublicKey] gives it.
func ParseKey(text string) (Key, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, privatePrefix) {
		return Key{}, errors.New("that is the private key, which must stay on the server; give the line that `reprise audit key` prints")
	}
	verifier, err := note.NewVerifier(text)
	if err != nil {
		return Key{}, errors.New("that is not a public key; give the whole line that `reprise audit key` prints")
	}
	return Key{text, verifier}, nil
}

// Name is the start of the key, which is enough to tell it from others.
func (k Key) Name() string { return fmt.Sprintf("%s+%08x", k.verifier.Name(), k.verifier.KeyHash()) }

// open returns the text of a note that the key has signed.
func (k Key) open(signed string) (string, error) {
	n, err := note.Open([]byte(signed), note.VerifierList(k.verifier))
	if _, other := errors.AsType[*note.UnverifiedNoteError](err); other {
		return "", fmt.Errorf("it is not signed by the key %s", k.Name())
	}
	if err == nil { // base64 has spare bits, which Open ignores
		_, err = base64.StdEncoding.Strict().DecodeString(n.Sigs[0].Base64)
	}
	if err != nil {
		return "", errors.New("it does not match its signature")
	}
	return n.Text, nil
}

// signer is a private key.
type signer struct {
	Key
	private note.Signer
	source  string // the text of its file
}

func parseSigner(source string) (signer, error) {
	text := strings.TrimSpace(source)
	private, err := note.NewSigner(text)
	if err != nil {
		return signer{}, err
	}
	// The note package has checked the text, but has no way to derive the public half.
	seed, err := base64.StdEncoding.DecodeString(strings.SplitN(text, "+", 5)[4])
	if err != nil {
		return signer{}, err
	}
	public, err := note.NewEd25519VerifierKey(private.Name(), ed25519.NewKeyFromSeed(seed[1:]).Public().(ed25519.PublicKey))
	if err != nil {
		return signer{}, err
	}
	key, err := ParseKey(public)
	return signer{key, private, source}, err
}

func (s signer) sign(text string) (string, error) {
	signed, err := note.Sign(&note.Note{Text: text}, s.private)
	return string(signed), err
}
