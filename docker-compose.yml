# docker compose up --detach --build                 the service, on this machine's port 8000
# docker compose --profile tls up --detach --build   also HTTPS for other machines, at MSPW_DOMAIN
# docker compose --profile mqtt up --detach --build  also an MQTT broker: user mspw, password MSPW_MQTT_PASSWORD
name: mspw

x-unattended: &unattended
  restart: unless-stopped
  logging:
    driver: local # rotates, so that months of logs cannot fill the disk

services:
  mspw:
    <<: *unattended
    build: .
    init: true
    ports:
      - 127.0.0.1:8000:8000
    environment:
      MSPW_TOKEN: ${MSPW_TOKEN:-}
      MSPW_SOURCES: ${MSPW_SOURCES:-}
      FORWARDED_ALLOW_IPS: "*" # believe the proxy when it says that the browser used HTTPS
    volumes:
      - data:/data
      - media:/media
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  tls:
    <<: *unattended
    image: caddy:2
    profiles: [tls]
    ports:
      - 443:443
    configs:
      - source: caddyfile
        target: /etc/caddy/Caddyfile
    volumes:
      - certificates:/data

  broker:
    <<: *unattended
    image: eclipse-mosquitto:2
    profiles: [mqtt]
    ports:
      - 1883:1883
    environment:
      PASSWORD: ${MSPW_MQTT_PASSWORD:-}
    command:
      - sh
      - -ec
      - |
        rm -f /tmp/logins
        mosquitto_passwd -c -b /tmp/logins mspw "$${PASSWORD:?set MSPW_MQTT_PASSWORD}"
        chown mosquitto /tmp/logins
        exec mosquitto -c /mosquitto.conf
    configs:
      - source: mosquitto
        target: /mosquitto.conf
    volumes:
      - messages:/mosquitto/data

configs:
  mosquitto:
    content: |
      listener 1883
      password_file /tmp/logins
      persistence true
      persistence_location /mosquitto/data/
      autosave_interval 10
      max_queued_messages 100000
  caddyfile:
    content: |
      {
        skip_install_trust
        default_sni ${MSPW_DOMAIN:-localhost}
      }
      ${MSPW_DOMAIN:-localhost} {
        tls internal
        reverse_proxy mspw:8000
      }

volumes:
  data:
  media:
  certificates:
  messages:
