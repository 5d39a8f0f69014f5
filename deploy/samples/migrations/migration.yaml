# For the server in ../postgresql.yaml. From a folder: kubectl create configmap shop-sql --from-file=sql/
apiVersion: v1
kind: ConfigMap
metadata: {name: shop-sql}
data:
  001_create_orders.sql: |
    CREATE TABLE orders (
      id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      placed_at timestamptz NOT NULL DEFAULT now()
    );
  002_index_orders.sql: |
    CREATE INDEX CONCURRENTLY orders_placed_at ON orders (placed_at);
---
apiVersion: database.windlass.dev/v1
kind: Migration
metadata: {name: shop}
spec:
  postgresql: mydb
  configMaps: [shop-sql]
