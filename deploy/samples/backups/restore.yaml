# Apply backup.yaml first. Without targetTime, this restores all that the bucket holds.
apiVersion: database.windlass.dev/v1
kind: Postgresql
metadata: {name: mydb-restored}
spec:
  restore: {source: "s3://backups/mydb", credentialsSecret: dev-s3}
