# Tags the version in VERSION.
name: tag-release
description: Tag the version, and note it for the café's changelog
inputs:
  remote: {enum: [origin, mirror], default: origin}
  prefix: {type: string, default: v, pattern: "[a-z]*", description: Goes before the number}
  lines: {type: integer, default: 1}
steps:
  - id: version
    tool: read_file
    args: {path: VERSION, end_line: "${inputs.lines}"}
  - id: tag
    title: Create the tag
    tool: shell
    args:
      env:
        TAG: ${inputs.prefix}${trim(version.text)}
      command: |
        git tag "${TAG}"
        echo "${HOME:-/}"
  - id: note
    tool: write_file
    args: {path: NOTES, content: "$${kept} ${inputs.remote}: ${tag.exit_code}"}
