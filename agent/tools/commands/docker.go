package commands

import "github.com/reprise/reprise/storage/record"

func dockerSpecs() []Spec {
	p := map[string]string{"container": wordSchema, "lines": linesSchema}
	// The rest of what inspect prints includes the container's environment.
	state := declare("docker_state", record.EffectRead, "A container's state and health.", "docker container inspect ${container}", p)
	state.Argv = append(state.Argv, "--format={{json .State}}")
	return []Spec{
		declare("docker_ps", record.EffectRead, "List Docker containers.", "docker ps --all", p),
		state,
		declare("docker_logs", record.EffectRead, "A container's latest logs.", "docker logs --timestamps --tail=${lines} ${container}", p),
		declare("docker_stats", record.EffectRead, "Containers' CPU and memory.", "docker stats --no-stream", p),
		declare("docker_start", record.EffectChange, "Start a container.", "docker start ${container}", p),
		declare("docker_restart", record.EffectChange, "Restart a container.", "docker restart ${container}", p),
		declare("docker_stop", record.EffectDestructive, "Stop a container.", "docker stop ${container}", p),
	}
}
