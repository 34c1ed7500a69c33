name: release-notes
description: Write the subjects of this checkout's latest commits to a file.
inputs:
  count: {type: integer, default: 10}
  file: {type: string, default: NOTES.md}
steps:
  - id: log
    title: List the commits
    tool: shell
    args:
      command: git log -n "$COUNT" --format='- %s'
      env: {COUNT: "${inputs.count}"}
  - id: save
    title: Save the notes
    tool: write_file
    args:
      path: ${inputs.file}
      content: "# Latest changes\n\n${log.stdout}"
