# Elasticsearch or OpenSearch, alone on loopback.
network.host: $HOST
http.port: $INDEX_HTTP
transport.port: $INDEX_TRANSPORT
discovery.type: single-node
# A developer's disk is often fuller than the 90% at which indexes stop being placed.
cluster.routing.allocation.disk.threshold_enabled: false
