name: prune-old-logs
description: Archive the logs that are older than some days, check the archive, and only then delete them.
inputs:
  folder: {default: logs, pattern: "[A-Za-z0-9_][A-Za-z0-9_/]*"}
  days: {default: 30}
lock: prune-old-logs # every run lists its logs in the same file
steps:
  - id: old
    title: List the old logs
    tool: shell
    args:
      command: set -o pipefail; find "$DIR" -type f -name '*.log' -mtime "+$DAYS" -print0 | tee old-logs.txt | tr -cd '\0' | wc -c
      env: {DIR: "${inputs.folder}", DAYS: "${inputs.days}"}
  - id: archive
    title: Archive them, and compare
    if: int(trim(old.stdout)) > 0
    tool: shell
    args:
      command: name=logs-$(date +%Y%m%dT%H%M%S).tgz && tar --null -T old-logs.txt -czf "$name" && tar -dzf "$name" && echo "$name"
  - id: delete
    title: Delete the originals
    if: archive.ok
    tool: shell
    args: {command: xargs -0 rm -- < old-logs.txt}
report: Archived ${trim(old.stdout)} logs in ${trim(archive?.stdout ?? "nothing")}.
