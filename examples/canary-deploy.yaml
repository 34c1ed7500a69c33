name: canary-deploy
description: Release a version to the canary, wait until it is healthy, let it soak, and promote it. Any failure rolls back.
inputs:
  api: {description: The deployment service, default: "http://deploy.internal:8080"}
  version: {pattern: "[0-9A-Za-z._-]+"}
  soak: {default: 5m}
lock: deploy ${inputs.api}
steps:
  - id: before
    title: Note the running version
    tool: http_request
    args: {url: "${inputs.api}/release"}
  - id: canary
    title: Release to the canary
    tool: http_request
    args: {method: PUT, url: "${inputs.api}/canary", body: {version: "${inputs.version}"}}
  - id: healthy
    title: Wait until it is healthy
    tool: http_request
    args: {url: "${inputs.api}/canary/health"}
    until: healthy.json.ready
    every: 1s
    timeout: 5m
  - id: soak
    wait: ${inputs.soak}
  - id: after
    title: Read its error rate
    tool: http_request
    args: {url: "${inputs.api}/canary/health"}
    retry: 2
  - id: quiet
    title: Under 1% errors
    check: after.json.error_rate < 0.01
  - id: promote
    title: Promote it
    tool: http_request
    args: {method: PUT, url: "${inputs.api}/release", body: {version: "${inputs.version}"}}
on_failure:
  - id: restore
    title: Put the old version back
    if: before.ok
    unattended: true
    tool: http_request
    args: {method: PUT, url: "${inputs.api}/canary", body: {version: "${before.json.version}"}}
    retry: 3
report: Released **${inputs.version}** in place of ${before.json.version}.
