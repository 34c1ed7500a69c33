package commands_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

const (
	template   = `{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"name":"app","image":"web:%d"}]}}`
	pod        = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web","namespace":"prod"},"spec":{"containers":[{"name":"app"}]}}`
	deployment = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web","namespace":"prod","uid":"1"},` +
		`"spec":{"replicas":1,"selector":{"matchLabels":{"app":"web"}},"template":` + template + `}}`
	replicaSet = `{"metadata":{"name":"web-%d","annotations":{"deployment.kubernetes.io/revision":"%[1]d"},` +
		`"ownerReferences":[{"uid":"1","controller":true}]},"spec":{"replicas":1,"template":{"spec":{"containers":[{"name":"app","image":"web:%[1]d"}]}}}}`
)

// apiReplies holds what a stub cluster answers, by the end of the path.
var apiReplies = map[string]string{
	"api":  `{"versions":["v1"]}`,
	"apis": `{"groups":[{"name":"apps","versions":[{"groupVersion":"apps/v1","version":"v1"}]}]}`,
	"/api/v1": `{"groupVersion":"v1","resources":[{"name":"pods","singularName":"pod","kind":"Pod","namespaced":true},` +
		`{"name":"secrets","singularName":"secret","kind":"Secret","namespaced":true}]}`,
	"/apis/apps/v1": `{"groupVersion":"apps/v1","resources":[{"name":"deployments","singularName":"deployment","kind":"Deployment","namespaced":true},` +
		`{"name":"deployments/scale","group":"autoscaling","version":"v1","kind":"Scale","namespaced":true}]}`,
	"pods":        `{"apiVersion":"v1","kind":"PodList","items":[` + pod + `]}`,
	"pods/web":    pod,
	"log":         "a line",
	"events":      `{"apiVersion":"v1","kind":"EventList"}`,
	"web":         fmt.Sprintf(deployment, 2),
	"deployments": `{"apiVersion":"apps/v1","kind":"DeploymentList","items":[` + fmt.Sprintf(deployment, 2) + `]}`,
	"replicasets": `{"apiVersion":"apps/v1","kind":"ReplicaSetList","items":[` + fmt.Sprintf(replicaSet, 1) + "," + fmt.Sprintf(replicaSet, 2) + `]}`,
	"scale":       `{"apiVersion":"autoscaling/v1","kind":"Scale"}`,
}

// stubCluster returns the kubectl set for a server on loopback, and a function that takes the requests so far.
func stubCluster(t *testing.T) (tool.Catalog, func() string) {
	testenv.Program(t, "kubectl", "install kubernetes-client")
	var mu sync.Mutex
	var requests strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(&requests, r.Method, r.URL.Path, r.URL.RawQuery, string(body))
		w.Header().Set("Content-Type", "application/json")
		dir, last := path.Split(r.URL.Path)
		for _, key := range []string{r.URL.Path, path.Base(dir) + "/" + last, last} {
			if reply, ok := apiReplies[key]; ok {
				fmt.Fprint(w, reply)
				return
			}
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	home := t.TempDir()
	put(t, home+"/config", fmt.Sprintf(`{"apiVersion":"v1","kind":"Config","current-context":"c","clusters":[{"name":"c","cluster":{"server":%q}}],
		"contexts":[{"name":"c","context":{"cluster":"c","namespace":"own"}}]}`, server.URL))
	return fromSet(t, "kubectl", map[string]string{"HOME": home, "KUBECONFIG": home + "/config"}), func() string {
		mu.Lock()
		defer mu.Unlock()
		defer requests.Reset()
		return requests.String()
	}
}

func TestKubectlAcceptsEachToolsArguments(t *testing.T) {
	tools, requests := stubCluster(t)
	const web, apps = `{"name":"web","namespace":"prod"}`, " /apis/apps/v1/namespaces/prod/deployments"
	cases := map[record.ToolName]map[string]string{
		"kubectl_get": {
			`{"kind":"pods"}`: "GET /api/v1/namespaces/own/pods ", `{"kind":"pods","all_namespaces":true,"selector":"a in (b)"}`: "GET /api/v1/pods labelSelector=a+in",
		},
		"kubectl_describe": {`{"kind":"pods","name":"web"}`: "GET /api/v1/namespaces/own/pods/web"},
		"kubectl_yaml":     {`{"kind":"deployments","name":"web","namespace":"prod"}`: "GET" + apps + "/web"},
		"kubectl_logs": {
			`{"pod":"web"}`: "tailLines=200", `{"pod":"web","container":"app","lines":5,"previous":true}`: "container=app&previous=true&tailLines=5",
		},
		"kubectl_rollout_status": {web: "GET" + apps},
		"kubectl_restart":        {web: "restartedAt"},
		"kubectl_undo":           {web: "web:1"},
		"kubectl_scale":          {`{"name":"web","replicas":3}`: `"replicas":3`},
		"kubectl_delete_pod":     {`{"pod":"web","namespace":"prod"}`: "DELETE /api/v1/namespaces/prod/pods/web"},
	}
	for _, made := range tools {
		if len(cases[made.Name]) == 0 {
			t.Errorf("%s has no case", made.Name)
		}
		for args, want := range cases[made.Name] {
			out, err := use(t, made, in(t.TempDir()), args)
			sent := requests()
			onlyGets := strings.Count("\n"+sent, "\nGET ") == strings.Count(sent, "\n")
			if err != nil || out.ExitCode != 0 || !strings.Contains(sent, want) || onlyGets != (made.Effect == record.EffectRead) {
				t.Errorf("%s %s: got %+v, %v after\n%s", made.Name, args, out, err, sent)
			}
		}
	}
}

func TestKubectlNeverAsksForASecret(t *testing.T) {
	tools, requests := stubCluster(t)
	for name, calls := range map[record.ToolName][]string{
		"kubectl_get":            {`{"kind":"secrets"}`, `{"kind":"pods,secrets"}`, `{"kind":"Secret.v1."}`, `{"kind":"pods","namespace":"prod/secrets/a?"}`},
		"kubectl_yaml":           {`{"kind":"secret","name":"a"}`, `{"kind":"pods","name":"secrets/a"}`, `{"kind":"pods","name":"a","namespace":"prod/secrets/a/.."}`},
		"kubectl_describe":       {`{"kind":"secrets","name":"a"}`, `{"kind":"pods","name":"../secrets/a"}`, `{"kind":"pods","name":"-A"}`},
		"kubectl_logs":           {`{"pod":"secrets/a"}`},
		"kubectl_rollout_status": {`{"workload":"secret","name":"a"}`},
	} {
		for _, args := range calls {
			out, err := use(t, tools.Find(name), in(t.TempDir()), args)
			if sent := requests(); err == nil && out.ExitCode == 0 || strings.Contains(sent, "secrets") {
				t.Errorf("%s %s: got %+v after\n%s", name, args, out, sent)
			}
		}
	}
}
