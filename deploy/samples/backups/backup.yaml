# make up provides the S3 server, its bucket and the Secret dev-s3.
apiVersion: database.windlass.dev/v1
kind: Backup
metadata: {name: mydb-now}
spec: {postgresql: mydb, type: Full, destination: "s3://backups/mydb", credentialsSecret: dev-s3}
---
apiVersion: database.windlass.dev/v1
kind: Backup
metadata: {name: mydb-nightly}
spec: {postgresql: mydb, type: Incremental, schedule: "30 2 * * *", retention: 14d, destination: "s3://backups/mydb", credentialsSecret: dev-s3}
