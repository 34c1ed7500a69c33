package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/sashabaranov/go-openai"
)

const (
	openAIURL = "https://api.openai.com/v1"
	// defaultTimeout leaves a reasoning model time to think, and a local one time to load.
	defaultTimeout = 5 * time.Minute
	// needsResponses matches the models whose tool calling chat completions lacks or limits.
	needsResponses = `^(gpt-(5\.([4-9]|\d\d)|[6-9])|(gpt-5|o\d).*-(codex|pro)|codex-)`

	baseURLSetting = "OPENAI_BASE_URL (model.base_url)"
	nameSetting    = "REPRISE_MODEL (model.name)"
)

// API is a wire protocol. The zero value chooses one by the model's name.
type API string

// The protocols.
const (
	Chat      API = "chat"
	Responses API = "responses"
)

// Config says which model to use and how to reach it.
type Config struct {
	BaseURL         string // empty for OpenAI
	APIKey          string
	Name            string // on Azure, the deployment
	API             API
	AzureAPIVersion string
	ReasoningEffort string
	// MaxTokens and MaxCompletionTokens are two providers' names for one limit.
	MaxTokens, MaxCompletionTokens int
	// Timeout is the longest silence from the provider. Zero means five minutes.
	Timeout time.Duration
}

// resolve tidies the settings, fills in defaults and checks the result.
func (c *Config) resolve() error {
	for _, s := range []*string{&c.BaseURL, &c.APIKey, &c.Name, &c.AzureAPIVersion, &c.ReasoningEffort} {
		*s = strings.TrimSpace(*s)
	}
	c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
	if c.API == "" {
		c.API = Chat
		if regexp.MustCompile(needsResponses).MatchString(c.Name) {
			c.API = Responses
		}
	}
	switch {
	case c.Name == "":
		return errors.New("No model is named. Set " + nameSetting + " to the name that your provider uses.")
	case c.BaseURL == "" && c.AzureAPIVersion != "":
		return errors.New("model.azure_api_version needs an address. Set " + baseURLSetting + " to https://RESOURCE.openai.azure.com.")
	case c.BaseURL == "" && c.APIKey == "":
		return errors.New("OpenAI needs a key. Set OPENAI_API_KEY, or set " + baseURLSetting + " for another provider.")
	case strings.ContainsFunc(c.APIKey, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }):
		return errors.New("OPENAI_API_KEY holds a line break or another character that no key has. Copy the key again.")
	case c.API != Chat && c.API != Responses:
		return fmt.Errorf("model.api is %q. Use chat or responses, or leave it out.", c.API)
	case c.Timeout < 0:
		return errors.New("model.timeout is negative. Use a duration such as 5m, or leave it out.")
	case c.MaxTokens < 0 || c.MaxCompletionTokens < 0:
		return errors.New("model.max_tokens and model.max_completion_tokens cannot be negative. Leave them out for no limit.")
	case c.MaxTokens > 0 && c.MaxCompletionTokens > 0:
		return errors.New("model.max_tokens and model.max_completion_tokens are the same limit. Keep the one that your provider reads.")
	}
	return c.checkChat()
}

// checkChat finds now what go-openai would refuse on every turn.
func (c *Config) checkChat() error {
	if c.API != Chat {
		return nil
	}
	err := openai.NewReasoningValidator().Validate(c.chatRequest([]openai.Tool{{}}, nil))
	switch {
	case err == nil:
		return nil
	case errors.Is(err, openai.ErrReasoningModelMaxTokensDeprecated):
		return fmt.Errorf("%s does not take model.max_tokens. Use model.max_completion_tokens.", c.Name)
	case errors.Is(err, openai.ErrReasoningEffortUnsupported):
		return fmt.Errorf("%s does not take model.reasoning_effort %q. Use low, medium or high.", c.Name, c.ReasoningEffort)
	default:
		return fmt.Errorf("%s cannot call tools with model.api: chat. Set it to responses.", c.Name)
	}
}

// endpoint works out the address from a base URL, or from the whole URL of an
// operation, which is what providers' consoles show. The library's
// configuration gets no URL credentials; those stay in the returned URL.
func (c *Config) endpoint() (openai.ClientConfig, *url.URL, error) {
	// No error quotes the URL, which may hold a password.
	u, err := url.Parse(cmp.Or(c.BaseURL, openAIURL))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") || u.Fragment != "" {
		return openai.ClientConfig{}, nil, errors.New(baseURLSetting +
			" is not an http or https URL. Write it like http://localhost:11434/v1, and percent-encode any password.")
	}
	query := u.Query()
	version := cmp.Or(c.AzureAPIVersion, query.Get("api-version"))
	if query.Del("api-version"); len(query) > 0 {
		return openai.ClientConfig{}, nil, errors.New(baseURLSetting +
			" has a query. Remove it from the ? on; a key goes in OPENAI_API_KEY.")
	}
	origin, path := u.Scheme+"://"+u.Host, strings.TrimRight(u.EscapedPath(), "/")
	for _, operation := range []string{"/chat/completions", "/responses", "/embeddings"} {
		path = strings.TrimSuffix(path, operation)
	}

	library := openai.DefaultConfig(c.APIKey)
	switch {
	case version != "" && !strings.HasSuffix(path, "/openai/v1"):
		root, deployment, _ := strings.Cut(path, "/deployments/")
		path = strings.TrimSuffix(root, "/openai")
		deployment = cmp.Or(deployment, url.PathEscape(c.Name))
		library = openai.DefaultAzureConfig(c.APIKey, "")
		library.AzureModelMapperFunc = func(string) string { return deployment }
	case path == "" && strings.HasSuffix(u.Hostname(), ".azure.com"):
		path = "/openai/v1"
	}
	library.BaseURL, library.APIVersion = origin+path, version
	return library, u, nil
}
