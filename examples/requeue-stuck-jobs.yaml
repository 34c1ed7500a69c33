name: requeue-stuck-jobs
description: Put jobs that have been running too long back in the queue. It stops if there are suspiciously many.
inputs:
  minutes: {default: 60, description: How long is too long}
  at_most: {default: 50}
lock: requeue jobs
steps:
  - id: stuck
    title: Find the stuck jobs
    tool: sql_query
    args:
      database: jobs
      query: SELECT id, kind FROM jobs WHERE state = 'running' AND started_at < $1 ORDER BY id
      params: ["${unixTime(run.scheduled_at) - inputs.minutes * 60}"]
  - id: few
    title: Not an outage
    check: stuck.rows <= inputs.at_most
  - id: requeue
    title: Requeue each
    for_each: ${stuck.table}
    item: job
    unattended: true
    tool: sql_execute
    args:
      database: jobs
      query: UPDATE jobs SET state = 'queued' WHERE id = $1 AND state = 'running'
      params: ["${job.id}"]
report: |
  Requeued ${stuck.rows} jobs.
  ${stuck.table}
