# Reprise's settings. Every key is in docs/configuration.md.
# Keep credentials in the Secret, and write ${NAME} for them here.
admins: []
