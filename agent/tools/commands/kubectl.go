package commands

import "github.com/reprise/reprise/storage/record"

func kubectlSpecs() []Spec {
	p := map[string]string{
		// A list, because Secrets have many spellings and a custom resource may hold one too.
		"kind": `{"enum":["pods","deployments","statefulsets","daemonsets","replicasets","jobs","cronjobs","services","endpoints",` +
			`"ingresses","configmaps","pvc","pv","hpa","nodes","namespaces","events"]}`,
		"workload": `{"enum":["deployment","statefulset","daemonset"],"default":"deployment"}`,
		"name":     wordSchema, "pod": wordSchema, "namespace": emptySchema, "selector": emptySchema, "container": emptySchema,
		"all_namespaces": flagSchema, "previous": flagSchema, "lines": linesSchema, "replicas": `{"type":"integer","minimum":0}`,
	}
	kubectl := func(name record.ToolName, effect record.Effect, description, args string) Spec {
		return declare("kubectl_"+name, effect, description, "kubectl "+args+" --namespace=${namespace}", p)
	}
	return []Spec{
		kubectl("get", record.EffectRead, "List Kubernetes objects.", "get ${kind} --output=wide --selector=${selector} --all-namespaces=${all_namespaces}"),
		kubectl("describe", record.EffectRead, "A Kubernetes object's state and events.", "describe ${kind} ${name}"),
		kubectl("yaml", record.EffectRead, "A Kubernetes object's manifest.", "get ${kind} ${name} --output=yaml"),
		kubectl("logs", record.EffectRead, "A pod's latest logs.", "logs ${pod} --container=${container} --tail=${lines} --previous=${previous}"),
		kubectl("rollout_status", record.EffectRead, "How far a rollout is now.", "rollout status ${workload} ${name} --watch=false"),
		kubectl("restart", record.EffectChange, "Restart a workload's pods in turn.", "rollout restart ${workload} ${name}"),
		kubectl("undo", record.EffectDestructive, "Roll a workload back one revision.", "rollout undo ${workload} ${name}"),
		kubectl("scale", record.EffectDestructive, "Set a workload's replicas.", "scale ${workload} ${name} --replicas=${replicas}"),
		kubectl("delete_pod", record.EffectDestructive, "Delete a pod.", "delete pod ${pod} --wait=false"),
	}
}
