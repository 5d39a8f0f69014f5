# Connect to mydb-pool in place of mydb-rw.
apiVersion: database.windlass.dev/v1
kind: Pooler
metadata: {name: mydb}
spec:
  postgresql: mydb
