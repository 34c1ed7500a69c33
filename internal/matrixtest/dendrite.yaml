version: 2
global:
  server_name: localhost
  private_key: key.pem
  disable_federation: true
  trusted_third_party_id_servers: []
  jetstream: {storage_path: ., in_memory: true}
  cache: {max_size_estimated: 32mb}
client_api:
  registration_disabled: false
  rate_limiting: {enabled: false}
federation_api:
  key_perspectives: []
  database: {connection_string: "file:federation.db"}
key_server:
  database: {connection_string: "file:keys.db"}
media_api:
  base_path: media
  max_file_size_bytes: 62914560
  database: {connection_string: "file:media.db"}
mscs:
  database: {connection_string: "file:mscs.db"}
relay_api:
  database: {connection_string: "file:relay.db"}
room_server:
  database: {connection_string: "file:rooms.db"}
sync_api:
  database: {connection_string: "file:sync.db"}
user_api:
  bcrypt_cost: 4
  account_database: {connection_string: "file:users.db"}
logging: [{type: std, level: error}]
