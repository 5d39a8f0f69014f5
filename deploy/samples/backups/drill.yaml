# Runs once, as soon as backup.yaml has made a backup. With a schedule, such as "0 6 * * sun", it repeats.
apiVersion: database.windlass.dev/v1
kind: RestoreDrill
metadata: {name: mydb}
spec:
  postgresql: mydb
  checks:
    - {name: right-database, query: "SELECT current_database() = 'pgowner'"}
