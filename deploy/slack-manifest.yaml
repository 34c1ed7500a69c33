# Paste this at https://api.slack.com/apps, under Create New App > From a manifest.
# docs/slack.md has the remaining steps.
display_information:
  name: Reprise
  description: Explore once with a model. Review the plan. Replay it without one.
features:
  bot_user:
    display_name: reprise
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  # A name changed here must also be set under slack.commands in reprise.yaml.
  slash_commands:
    - command: /plan
      description: Investigate with reads only, and propose a plan
      usage_hint: what to look into
      should_escape: true
    - command: /execute
      description: Make a change, with approval where it is needed
      usage_hint: what to do
      should_escape: true
    - command: /chat
      description: Ask a question
      usage_hint: your question
      should_escape: true
    - command: /reprise
      description: Run any Reprise command
      usage_hint: help
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
      - commands
      - users:read # tell members from guests, external users and bots
      # Hear messages, read a thread's earlier ones, and catch up after downtime.
      - channels:history
      - groups:history
      - im:history
      - mpim:history
      # Know which conversations the bot is in.
      - channels:read
      - groups:read
      - im:read
      - mpim:read
      # Without one of these, only what it is for is refused.
      - files:read # read the files that people share
      - files:write # share files
      - im:write # start a DM
      - usergroups:read # give a role to a user group
settings:
  socket_mode_enabled: true
  token_rotation_enabled: false
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.channels
      - message.groups
      - message.im
      - message.mpim
