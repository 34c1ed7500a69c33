name: hello
description: Find the Markdown files in this folder, and show the first lines of one.
inputs:
  file: {type: string, default: README.md}
steps:
  - id: docs
    title: Find the docs
    tool: find_files
    args: {pattern: "**/*.md"}
  - id: opening
    title: Read the opening
    tool: read_file
    args: {path: "${inputs.file}", end_line: 5}
