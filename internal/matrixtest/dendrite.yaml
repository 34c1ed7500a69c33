# Each database is a name after a dollar sign, for which the server puts a SQLite URL.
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
  database: {connection_string: "$federation"}
key_server:
  database: {connection_string: "$keys"}
media_api:
  base_path: media
  max_file_size_bytes: 62914560
  database: {connection_string: "$media"}
mscs:
  database: {connection_string: "$mscs"}
relay_api:
  database: {connection_string: "$relay"}
room_server:
  database: {connection_string: "$rooms"}
sync_api:
  database: {connection_string: "$sync"}
user_api:
  bcrypt_cost: 4
  account_database: {connection_string: "$users"}
logging: [{type: std, level: error}]
