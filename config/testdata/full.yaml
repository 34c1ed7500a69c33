# Every key, though no model takes both token limits.
admins: [U012ABC, "@ops:example.org"]
approvers:
  - S0ONCALL
members: []
data_dir: state
workspace: ~/work
database_url: postgres://reprise:${PGPASSWORD}@db/reprise
approval_timeout: 30m
limits: {tool_rounds: 20, tool_calls: 300}
model:
  name: gpt-5
  base_url: https://models.example.org/v1
  api_key: ${KEY}
  api: responses
  azure_api_version: 2025-04-01
  reasoning_effort: low
  max_tokens: 100
  max_completion_tokens: 200
  timeout: 90s
slack:
  bot_token: ${BOT}
  app_token: ${APP}
  api_url: https://slack.example.org/api
  commands: {plan: /ops-plan, execute: ops-do}
shell: {unsandboxed: true, timeout: 10m}
mcp:
  fs: {command: [npx, "@modelcontextprotocol/server-filesystem", docs]}
  gh:
    command: [bin/gh-mcp, --api, 1.10]
    dir: /srv/gh
    timeout: 2m
    env:
      TOKEN: ${GH}
      PORT: 8080
      PROMPT: $${USER}
    channels: [C0PROD]
tools:
  shell: {approval: two_person}
  gh__search: {effect: read}
  gh__merge: {deny: true, when: 'branch == "main"'}
channels:
  C0PROD: {mode: plan, level: manual, max_level: edit, approvers: [U0LEAD], workspace: prod}
  "!room:example.org":
